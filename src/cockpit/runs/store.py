"""Where runs are kept, and which one is this checkout's."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.runs.journal import JOURNAL_FILE, Journal
from cockpit.runs.model.entries import Opened, Parked
from cockpit.runs.model.state import RunState


def run_folder(project: Project, run: str) -> Path:
    return project.state_dir / "runs" / run


def open_journal(project: Project, run: str) -> Journal:
    """Reading writes nothing; every append also brings the baton and the artifacts up to date."""
    return Journal(run_folder(project, run), partial(_publish, project), partial(_located, project))


def _located(project: Project, opened: Opened) -> Opened:
    """With the place where its checkout is now. A run that names no checkout belongs to the one that points to it."""
    checkouts = [] if opened.root == str(project.root) else project.checkouts()
    if all(opened.root != str(each.root) for each in checkouts):
        for each in checkouts:
            if each.checkout_name == opened.checkout if opened.checkout else current_run_id(each) == opened.run:
                return opened.model_copy(update={"root": str(each.root)})
    return opened


def _publish(project: Project, state: RunState) -> None:
    from cockpit.runs.render.harness_folder import publish  # here, so that a reader of the run does not load it

    publish(project, state)


def current_run_id(project: Project) -> str | None:
    try:
        run = project.run_pointer.read_text(errors="replace").strip()
    except FileNotFoundError:
        return None
    return run if (run_folder(project, run) / JOURNAL_FILE).exists() else None


def current_run(project: Project) -> Journal | None:
    """The open run, or the last one until another opens."""
    run = current_run_id(project)
    return open_journal(project, run) if run else None


def open_run_among(*projects: Project) -> RunState | None:
    """The projects of a checkout share its branch, so one of them at most has a run open."""
    journals = filter(None, map(current_run, projects))
    return next((journal.state for journal in journals if not journal.state.closed), None)


def require_run(project: Project) -> Journal:
    project.require_git()
    journal = current_run(project)
    if journal is None:
        if names := _runs_elsewhere(project):
            text = translatable("no run is open here, but a worktree has {runs}; say `cockpit --run {first} COMMAND`")
            raise CockpitError(tr(text, runs=", ".join(names), first=names[0]))
        raise CockpitError(tr("no run is open; start one with `cockpit run TARGET`"))
    return journal


def _runs_elsewhere(project: Project) -> list[str]:
    """Those of the other checkouts that are open, or wait to be merged."""
    found = []
    for checkout in project.checkouts()[1:]:
        with suppress(CockpitError):  # a damaged journal is for its own checkout to report
            if (journal := current_run(checkout)) and (not journal.state.closed or journal.state.can_merge):
                found.append(journal.state.id)
    return found


def make_current(project: Project, run: str) -> None:
    write_atomic(project.run_pointer, run)


def all_run_ids(project: Project) -> list[str]:
    """Of every checkout of the project, oldest first."""
    return sorted(path.parent.name for path in (project.state_dir / "runs").glob(f"*/{JOURNAL_FILE}"))


def parked_runs(project: Project) -> list[Journal]:
    """Of this checkout, oldest first."""
    mark = json.dumps(Parked.stored_as).encode()  # quicker than folding every journal
    marked = (run for run in all_run_ids(project) if mark in (run_folder(project, run) / JOURNAL_FILE).read_bytes())
    journals = (open_journal(project, run) for run in marked)
    return [journal for journal in journals if journal.state.parked and journal.state.opened.root == str(project.root)]


def run_is_working(project: Project) -> bool:
    """A runner that waits for the person holds the lock too, and then the edits are the person's."""
    try:
        journal = current_run(project) if lock_holder(project) else None
    except CockpitError:
        return False
    return bool(journal and journal.state and not journal.state.closed and not journal.state.question)
