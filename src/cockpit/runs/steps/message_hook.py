"""Word cockpit's own commit messages so that the project's `commit-msg` hook takes them. No agent can mend those."""

import os
from pathlib import Path

from cockpit.agents.streams import Tail
from cockpit.agents.supervisor import supervise
from cockpit.base.errors import Stopped
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.base.secrets import mask
from cockpit.git.gateway import REDIRECTING_VARIABLES
from cockpit.runs.commit_message import Message, forms_of, usual_form
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.render.commit_words import own_message
from cockpit.runs.step_context import StepContext

_KEPT_OUTPUT = 2000


def own_commit(context: StepContext, parent: str, tree: str, verb: str) -> str:
    """A commit of cockpit's own files, or `parent` if they are as they were. It moves no branch."""
    message = own_message(context.state, verb)
    if context.state.in_place or tree == context.git.tree_of(parent):
        return context.checkout.own_commit(parent, tree, message.text)
    return context.checkout.own_commit(parent, tree, accepted(context, message)[1])


def accepted(context: StepContext, message: Message, *others: Message) -> tuple[Message, str]:
    """The first form that the hook takes, and its text as the hooks left it. If there is none, the person is asked."""
    wording, folder = context.state.wording, _hooks_folder(context)
    if not os.access(folder / "commit-msg", os.X_OK):
        return (usual := usual_form(message, wording)), usual.text
    file, refusal = context.journal.folder / "tried-message.txt", ""
    for name, form in (each for one in (message, *others) for each in forms_of(one, wording)):
        write_atomic(file, form.text.encode(errors="replace"), durable=False)
        _run_hook(context, folder / "prepare-commit-msg", str(file), "message")  # it may add what the other wants
        if (said := _run_hook(context, folder / "commit-msg", str(file))) is None:
            if name != wording.form:
                context.record(e.Worded(form=name))
            return form, file.read_text(errors="replace")
        refusal = refusal or f"{form.subject}\n\n{said}".strip()
    context.record(e.Worded(form=wording.form, refused=message.subject))
    raise NeedsPerson(
        Topic.MESSAGE, tr("The commit-msg hook refuses cockpit's message."), _with_advice(context, refusal)
    )


def _with_advice(context: StepContext, refusal: str) -> str:
    advice = translatable("Give a message that it takes with `{command}`; later commits follow its form.")
    command = "cockpit answer TEXT"
    if context.state.closed:
        command = f"cockpit approve {'--squash' if context.state.landing.squash else '--merge'} -m TEXT"
    later = tr("For later runs, set `commit_message` in cockpit.yaml.")
    return f"{refusal}\n\n{tr(advice, command=command)}\n{later}"


def _hooks_folder(context: StepContext) -> Path:
    return context.project.top / context.git.top.run("rev-parse", "--git-path", "hooks")


def _run_hook(context: StepContext, hook: Path, *arguments: str) -> str | None:
    """What it printed, if it refused. Not `git hook run`, which is newer than the oldest git that cockpit runs on."""
    if not os.access(hook, os.X_OK):
        return None
    output, seconds = Tail(_KEPT_OUTPUT), context.state.settings.limits.check_seconds
    finished = supervise(
        ["sh", "-c", '"$0" "$@"', str(hook), *arguments],  # as git does, it runs a script with no `#!` too
        project=context.project,
        cwd=context.project.top,
        timeout=seconds,
        on_stdout=output.feed,
        env={**dict.fromkeys(REDIRECTING_VARIABLES), "GIT_EDITOR": ":"},
        should_stop=context.should_stop,
    )
    if finished.ending == "stopped":
        raise Stopped
    if finished.ending == "timeout":  # another form would take as long
        cause = tr("it did not finish within {seconds:g} seconds", seconds=seconds)
        raise NeedsPerson(Topic.UNAVAILABLE, f"{hook.name}: {cause}")
    return mask(printable(output.text)).strip() if finished.exit_code else None
