"""Push a finished run's branch, and open its pull request. Every part is safe to take twice."""

import re

from cockpit.agents.streams import Tail
from cockpit.agents.supervisor import supervise
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.git.gateway import REDIRECTING_VARIABLES, start_git
from cockpit.runs.commit_message import usual_form
from cockpit.runs.model import entries as e
from cockpit.runs.pull_requests import NO_PROMPTS, as_body, gh, require_ready
from cockpit.runs.render.commit_words import whole_message
from cockpit.runs.render.run_report import run_report
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import branch_has_moved
from cockpit.runs.steps.merging import take_in_commits

_KEPT_OUTPUT = 2000


def open_pull_request(context: StepContext) -> None:
    state, project = context.state, context.project
    if take_in_commits(context):
        return
    if context.git.tip(state.branch) not in (None, context.head):
        raise branch_has_moved(context)
    remote = require_ready(project, state)
    _push(context, remote)
    title = state.landing.message or usual_form(whole_message(context.git, state), state.wording).subject
    body = as_body(run_report(project, state))
    places = ("--base", state.opened.start_branch or "", "--head", state.branch)
    is_made, said = gh(project, "pr", "create", *places, "--title", one_line(title, 250), "--body-file", "-", body=body)
    urls = re.findall(r"https?://\S+", said)
    if not is_made and not (urls and "already exists" in said):
        text = translatable("{branch} is pushed, but `gh` opened no pull request. Mend this, and try again: {cause}")
        raise CockpitError(tr(text, branch=state.branch, cause=one_line(said, 600)))
    if not is_made and state.landing.pr_head not in (None, context.head):  # the person may have edited its body
        gh(project, "pr", "comment", urls[-1], "--body-file", "-", body=body)
    context.record(e.PullRequested(url=urls[-1] if urls else one_line(said) or state.branch))


def _push(context: StepContext, remote: str) -> None:
    """One commit to one branch, never by force, whatever the user's settings would add."""
    branch, output = context.state.branch, Tail(_KEPT_OUTPUT)
    options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    context.progress(tr("pushing {branch}", branch=branch))
    finished = supervise(
        ["git", "push", *options, "--", remote, f"{context.head}:refs/heads/{branch}"],
        project=context.project,
        cwd=context.project.root,
        timeout=context.state.settings.limits.check_seconds,
        on_stdout=output.feed,
        on_stderr=output.feed,
        start=start_git,
        env={**dict.fromkeys(REDIRECTING_VARIABLES), **NO_PROMPTS},
        should_stop=context.should_stop,
    )
    if finished.ending == "stopped":
        raise Stopped
    if finished.exit_code:
        cause = one_line(mask(printable(output.text)), 600) or finished.ending
        text = translatable("{remote} did not take {branch}. Mend this, and try again: {cause}")
        raise CockpitError(tr(text, remote=remote, branch=branch, cause=cause))
