"""Open a run, and start its runner. Everything that can be refused is refused before anything is written."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.secrets import mask
from cockpit.base.yaml_files import suggestion
from cockpit.git.checkout_state import exclude_harness
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import begin_work, end_work, ignored_paths
from cockpit.git.trees import Trees
from cockpit.plans.plan_file import read_plan
from cockpit.plans.remarks import remarks_on
from cockpit.project.own_writes import start_recording
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, run_lock
from cockpit.project.settings import Settings, parse_settings
from cockpit.runs.checkout import RunCheckout, generated_by_checks, require_no_git_operation, uncommitted_work
from cockpit.runs.earlier_dismissals import earlier_dismissals
from cockpit.runs.journal import Journal
from cockpit.runs.model.entries import Opened, Target
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.queue_order import task_of
from cockpit.runs.store import current_run, make_current, open_journal, open_run_among, require_run
from cockpit.runs.targets import find_target, short_name, target_agreement, target_path
from cockpit.tasks.store import TaskStore


class Occupied(CockpitError):
    """The checkout is dirty or busy; a worktree would do."""

    def __init__(self, message: str, cause: str) -> None:
        """`cause` says what is in the way, with no advice on commands."""
        super().__init__(message)
        self.cause = cause


class OpenAlready(CockpitError):
    def __init__(self, checkout: Project) -> None:
        name = shlex.quote(checkout.name)
        super().__init__(tr("it has an open run already; `cockpit --run {name} run` goes on with it", name=name))
        self.checkout = checkout


def checkout_running(project: Project, target: Target) -> Project | None:
    """The checkout in which a run of `target` is open. A journal that cannot be read hides no other."""
    board = TaskStore(project).read() if target.kind == "task" else None
    for checkout in project.checkouts():
        with suppress(CockpitError):
            if (journal := current_run(checkout)) and not (state := journal.state).closed:
                task = task_of(board, state) if board else None
                if (task.file if task else state.target.path or state.target.text) == (target.path or target.text):
                    return checkout
    return None


def require_commit(project: Project) -> None:
    project.require_git()
    if Git(project.root).head() is None:
        raise CockpitError(tr("the repository has no commit yet; make a first one"), project.root)


def require_agent(settings: Settings, agent: str | None) -> None:
    if agent and agent not in settings.agents:
        hint = suggestion(agent, list(settings.agents))
        raise CockpitError(tr("no agent `{name}` under `agents`; {hint}", name=agent, hint=hint))


def opening_for(
    project: Project, words: str | None, flow: Flow | None = None, agent: str | None = None, *, beside: bool = False
) -> Opened | None:
    """The run to open for `words`; None when they name the checkout's present run, or nothing."""
    if words is None:
        require_run(project)
        return None
    last = current_run(project)
    if last and _is_target_of(project, last.state, words):
        if flow not in (None, last.state.flow, last.state.opened.flow):
            raise CockpitError(tr("this run has the flow `{flow}`; only CONFIRM can switch it", flow=last.state.flow))
        return None
    return prepare_run(project, find_target(project, words), flow, agent, beside=beside)


def prepare_run(
    project: Project, target: Target, flow: Flow | None = None, agent: str | None = None, *, beside: bool = False
) -> Opened:
    """The opening entry for this checkout, or the reason why there can be none. It writes nothing of the user's."""
    opened, git = describe_run(project, target, flow, agent), Git(project.root)
    last = current_run(project)
    if last and not last.state.closed:
        message = translatable("a run of “{title}” is open; `cockpit run` goes on with it, and `cockpit abort` ends it")
        title = last.state.target.title
        raise Occupied(f"{tr(message, title=title)}\n{_elsewhere()}", tr("“{title}” is open here.", title=title))
    require_no_neighbours_run(project)
    require_no_git_operation(project)
    if beside:
        checkout = RunCheckout(project, opened.run, in_place=True)
        found = checkout.own_commit(git.head() or "", checkout.trees.snapshot(), checkout.found_message)
        return opened.model_copy(update={"found": found, "branch": git.branch() or "HEAD"})
    generated = generated_by_checks(project, parse_settings(opened.agreement.settings_text))
    if dirty := uncommitted_work(project, target, generated):
        files = "".join(f"\n  {path}" for path in dirty)
        advice = f"{tr('commit or stash these changes first:')}{files}\n{_elsewhere()}"
        raise Occupied(advice, tr("These changes are uncommitted, so the run will not see them:") + files)
    return opened


def require_no_neighbours_run(project: Project) -> None:
    if other := open_run_among(*project.neighbours()):
        message = translatable("“{title}” is open in this checkout, for the project in {folder}.")
        cause = tr(message, title=other.target.title, folder=other.opened.root)
        raise Occupied(f"{cause}\n{_elsewhere()}", cause)


def describe_run(project: Project, target: Target, flow: Flow | None, agent: str | None) -> Opened:
    """All that does not depend on the state of the checkout. Every way of opening a run goes through here."""
    require_commit(project)
    if checkout := checkout_running(project, target):
        raise OpenAlready(checkout)
    flow = flow or (Flow.QUICK if target.kind == "plan" else Flow.DEVELOP)
    agreement = target_agreement(project, target, flow)
    _require_something_to_do(agreement, target)
    require_agent(parse_settings(agreement.settings_text), agent)
    git, name = Git(project.root), short_name(target)
    wish = agreement.plan.branch if agreement.plan else None
    return Opened(
        run=f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}",
        name=name,
        target=target,
        flow=flow,
        root=str(project.root),
        checkout=project.checkout_name,
        folder=project.folder,
        start_branch=git.branch(),
        branch=free_branch(git, wish if wish and mask(wish) == wish else None, f"cockpit/{name}", f"cockpit-{name}"),
        agreement=agreement,
        first_agent=agent,
    )


def open_or_resume(project: Project, opened: Opened | None) -> Journal:
    """Call it under the run lock."""
    last = current_run(project)
    if opened is None and last:
        return last
    if opened is None or (last and not last.state.closed):
        raise Busy(tr("another run has just opened in this checkout"))
    require_no_neighbours_run(project)
    exclude_harness(project)
    start_recording(project)
    git, uncovered = Git(project.root), Trees(project).uncovered()
    end_work(project, uncovered)  # a crash may have left the last run's record
    begin_work(project, git.head() or "", ignored_paths(git))
    journal = open_journal(project, opened.run)
    make_current(project, opened.run)  # first: it counts only once the journal is there, and none is left behind
    journal.append(opened.model_copy(update={"dismissed": earlier_dismissals(project)}))
    return journal


def free_branch(git: Git, *names: str | None) -> str:
    """The first of `names` that is a legal branch name, with a number if it is in use."""
    taken = set(git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n"))
    taken |= set(git.run("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split())  # it may be pushed

    def usable(name: str) -> bool:
        legal = git.attempt("check-ref-format", f"refs/heads/{name}").returncode == 0
        return legal and not name.startswith("-") and not any(name.startswith(f"{other}/") for other in taken)

    stem = next((name for name in names if name and usable(name)), "cockpit-run")
    numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in numbered if not any(f"{other}/".startswith(f"{name}/") for other in taken))


def _is_target_of(project: Project, state: RunState, words: str) -> bool:
    """Whether `words` name this run. They name a finished one until its plan has an unticked story again."""
    target = state.target
    path = target_path(project, words)
    if (path or words.strip()) not in (target.path or target.text, state.agreement.plan_path):
        return False
    if state.stage is Stage.DONE and path and path == state.agreement.plan_path:
        return all(story.passes for story in read_plan(project.root / path, path).stories)
    return not state.closed


def _require_something_to_do(agreement: Agreement, target: Target) -> None:
    if agreement.plan_path and agreement.plan and all(story.passes for story in agreement.plan.stories):
        message = tr("every story is ticked already; untick those to run, or judge the work with `cockpit verify`")
        if remarks := remarks_on(agreement.plan):
            message = "\n".join([tr("no story is left to run"), *remarks])
        raise CockpitError(message, target.path)


def _elsewhere() -> str:
    return tr("`--worktree` runs it in a checkout of its own.")


LOG_FILE = "runner.log"


def start_runner(
    project: Project, opened: Opened | None = None, *, unattended: bool = False, until: str | None = None
) -> subprocess.Popen[bytes]:
    """Start a runner that outlives the caller, for the run that is `opened` here, or else for the checkout's own."""
    with run_lock(project):  # refuse now what the runner would refuse unseen
        open_or_resume(project, opened)
    options = [*(["--yes"] if unattended else []), *(["--until", until] if until else [])]
    return detached(project, ["run", *options], project.checkout_dir)


def detached(project: Project, arguments: Sequence[str], folder: Path) -> "subprocess.Popen[bytes]":
    """`cockpit ARGUMENTS` in a session of its own, with its log in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOG_FILE).open("wb") as log:
        return subprocess.Popen(
            # -P: a `cockpit` folder in the project must not stand in for the program.
            [sys.executable, "-P", "-m", "cockpit", *arguments],
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
