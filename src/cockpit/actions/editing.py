"""Change what a review shows: discard some of it, edit a file, or undo either. A file that has moved on is refused."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cockpit.actions import editing_files, editing_run
from cockpit.actions.availability import require_caller
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.gateway import SUBMODULE
from cockpit.review.discarding import Selection, in_short
from cockpit.review.disk_edits import read_content
from cockpit.review.session import ReviewSession
from cockpit.review.subjects import UNSUBMITTED
from cockpit.runs.checkout import RunCheckout, generated_by_checks
from cockpit.runs.model.state import RunState
from cockpit.runs.store import require_run


class OpenFile(NamedTuple):
    file: Path
    """For the editor."""
    take_in: Callable[[], bool]
    """Call it once the editor has closed. False if nothing was changed."""


def run_behind(session: ReviewSession) -> RunState | None:
    """The run whose record holds the work in view."""
    return None if session.subject.key == UNSUBMITTED else session.state


def why_not(session: ReviewSession) -> str | None:
    if session.subject.old is None:
        return tr("This is a document, and no change.")
    return editing_run.why_not(session, state) if (state := run_behind(session)) else None


def discard(session: ReviewSession, selections: Sequence[Selection]) -> str:
    """Gives the place that was discarded."""
    _require(session)
    for file in (each.file for each in selections):
        if any(side and side.mode == SUBMODULE for side in (file.old, file.new)):
            raise CockpitError(tr("{path} is a submodule; change it with git", path=file.path))
    place = in_short([each.place for each in selections])
    (editing_run if run_behind(session) else editing_files).discard(session, selections, place)
    return place


def can_undo(session: ReviewSession) -> bool:
    state = run_behind(session)
    return bool(editing_run.last_edit(session, state) if state else session.disk_edits)


def undo(session: ReviewSession) -> str:
    """The last discard or edit. Gives its place."""
    _require(session)
    if (state := run_behind(session)) is None:
        editing_files.undo(session, session.disk_edits[-1])
        return session.disk_edits[-1].place
    edit = editing_run.last_edit(session, state)
    assert edit
    editing_run.undo(session, edit)
    return edit.place


def open_file(session: ReviewSession, path: str) -> OpenFile:
    """The file itself, unless the run is busy with the checkout or has set this work aside. Then it is a copy."""
    _require(session)
    project = session.reader.project
    if run_behind(session) is None:
        before = read_content(project, path)
        return OpenFile(project.root / path, partial(editing_files.record_edit, session, path, before))
    state = require_run(project).state
    if not editing_run.is_on_disk(session, state):
        return _open_copy(session, path)
    checkout = RunCheckout(project, state.id)
    start = checkout.trees.snapshot()

    def take_in() -> bool:
        others = checkout.touched(start, checkout.trees.snapshot(), generated_by_checks(project, state.settings))
        return editing_run.take_from_disk(session, {path, *others})

    return OpenFile(project.root / path, take_in)


def _open_copy(session: ReviewSession, path: str) -> OpenFile:
    if (content := session.reader.git.read(session.tree, path)) is None:
        raise CockpitError(tr("{path} is not in this change.", path=path))
    session.notebook.folder.mkdir(parents=True, exist_ok=True)
    copy = Path(tempfile.mkdtemp(prefix="editing-", dir=session.notebook.folder), Path(path).name)
    copy.write_bytes(content)

    def take_in() -> bool:
        try:
            is_changed = copy.read_bytes() != content and editing_run.take_content(session, path, copy.read_bytes())
        except CockpitError as error:
            raise CockpitError(f"{error}\n{tr('Your version is in {file}', file=copy)}") from None
        shutil.rmtree(copy.parent)
        return is_changed

    return OpenFile(copy, take_in)


def _require(session: ReviewSession) -> None:
    require_caller("reject", session.reader.project)
    if reason := why_not(session):
        raise CockpitError(reason)
