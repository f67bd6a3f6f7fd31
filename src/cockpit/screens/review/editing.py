"""The Review screen's keys that change or remove something, and the one that undoes it."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cockpit.actions import editing, editing_run
from cockpit.base.agent_answers import find_quote
from cockpit.base.decoding import read_bytes, source_text
from cockpit.base.messages import tr
from cockpit.review.discarding import Selection
from cockpit.review.notebook import LineQuestion, Notebook, UnsentComment
from cockpit.review.session import ReviewSession
from cockpit.review.subjects import CHANGE
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.review.loading import LoadedReview
from cockpit.screens.starting import resume

T = TypeVar("T")


class Editing:
    def __init__(self, screen: MainScreen, review: LoadedReview, on_delete: Callable[[str], None]) -> None:
        """`on_delete` is given the id of a comment or a question."""
        self._screen, self._review, self._panes, self._on_delete = screen, review, review.panes, on_delete
        self._history: list[tuple[Notebook, UnsentComment] | None] = []
        """What was deleted here. None stands for a discard or an edit, which have records of their own."""

    def _why_unchangeable(self) -> str | None:
        return editing.why_not(self._review.session) or self._why_agent_writes()

    def _why_agent_writes(self) -> str | None:
        """A run takes a change to its own record in between two steps."""
        state, session = self._screen.feed.open_state, self._review.session
        is_recorded = editing.run_behind(session) and not editing.why_not(session)
        is_working = state and self._screen.feed.running and not state.question
        return tr("Pause first: an edit now would count as the agent's.") if is_working and not is_recorded else None

    def why_not_discard_file(self) -> str | None:
        if reason := self._review.needs_diff() or self._why_unchangeable():
            return reason
        return None if self._whole_files() else tr("This file has not changed.")

    def why_not_discard(self) -> str | None:
        if self._panes.has_range:  # going through a long one would slow every key
            return self._why_unchangeable()
        return self.why_not_discard_file() or (None if self._selections() else tr("Put the cursor on a changed line."))

    async def do_discard(self) -> None:
        await self._discard(self._selections())

    async def do_discard_file(self) -> None:
        await self._discard(self._whole_files())

    def _whole_files(self) -> list[Selection]:
        return [Selection(file) for file in self._panes.chosen_files if file.old != file.new]

    def _selections(self) -> list[Selection]:
        """The range; or else the hunk, the file or the folder under the cursor."""
        panes, model = self._panes, self._review.diff_model
        if panes.has_range:
            return [
                Selection(file, frozenset(lines)) for file, lines in model.changed_lines(panes.diff.selection).items()
            ]
        if panes.active == "files" or model.at(panes.diff.cursor)[0].kind == "file":
            return self._whole_files()
        return [Selection(panes.file, frozenset(run.lines)) for run in panes.hunks if panes.file]

    async def _discard(self, selections: list[Selection]) -> None:
        if not selections:
            self._screen.tell(tr("Put the cursor on a changed line."))
            return
        session = self._review.session
        place = await self._change(session, lambda: editing.discard(session, selections))
        self._history.append(None)
        self._screen.tell(tr("Discarded {place}. {key} brings it back.", place=place, key=self._undo_key))

    def why_not_edit(self) -> str | None:
        if reason := self._review.needs_files() or self._why_agent_writes():
            return reason
        return None if self._review.file_on_disk() or self._path_in_run() else tr("That file is not on disk.")

    async def do_edit(self) -> None:
        session, on_disk = self._review.session, self._review.file_on_disk()
        if editing.run_behind(session):
            path = self._path_in_run()
        else:
            path = None if editing.why_not(session) else self._review.path_in_view()
        if path:
            async with self._screen.keys_held:
                opened = await asyncio.to_thread(editing.open_file, session, path)
            try:
                self._open_at_line(opened.file)
            finally:  # an editor that fails may still have saved
                if await self._change(session, opened.take_in):
                    self._history.append(None)
        elif on_disk:  # a document, or work that awaits no review
            self._open_at_line(on_disk)
            await deciding.notice_edits(self._screen)

    def _path_in_run(self) -> str | None:
        """The file in view, if an edit of it can join the run's work."""
        session, path = self._review.session, self._review.path_in_view()
        state = editing.run_behind(session)
        if state is None or editing.why_not(session) or editing_run.is_agreed(state, path):
            return None
        return path if any(file.path == path and file.has_text for file in session.files) else None

    def _open_at_line(self, file: Path) -> None:
        note, (old, new) = self._panes.note, self._review.diff_model.at(self._panes.diff.cursor)[1]
        if note and note.file:
            number, quote = note.line, note.quote
        else:
            number, quote = line.new if (line := new or old) else None, new.text if new else ""
        # The file on disk may be a later version, or an artifact with its header.
        moved = find_quote(source_text(read_bytes(file)) or "", quote, number) if quote else None
        self._screen.edit_file(file, moved or number)

    def why_not_delete(self) -> str | None:
        return None if self._panes.diff_model and self._written() else tr("Put the cursor on a comment of yours.")

    async def do_delete(self) -> None:
        if written := self._written():
            self._review.session.notebook.remove([written.id])
            self._on_delete(written.id)
            self._history.append((self._review.session.notebook, written))
            self._screen.tell(tr("Deleted. {key} brings it back.", key=self._undo_key))
            await self._review.load()

    def _written(self) -> UnsentComment | None:
        return self._review.session.draft(self._panes.note) or self._review.session.question(self._panes.note)

    def why_not_undo(self) -> str | None:
        if self._review.needs_session() or (self._history and self._history[-1]):
            return self._review.needs_session()
        if editing.can_undo(self._review.session):
            return self._why_unchangeable()
        return None if any(self._history) else tr("There is nothing to undo.")

    async def do_undo(self) -> None:
        session = self._review.session
        if not (self._history and self._history[-1]) and editing.can_undo(session):
            place = await self._change(session, lambda: editing.undo(session))
            del self._history[-1:]
            self._screen.tell(tr("{place} is as it was before.", place=place))
            return
        while (deleted := self._history.pop()) is None:
            pass
        notebook, written = deleted
        if not isinstance(written, LineQuestion):
            notebook.put(written)
        else:
            is_cancelled = written.asked_by and not (written.answer or written.failure)
            notebook.put_question(written.model_copy(update={"failure": tr("Stopped.")} if is_cancelled else {}))
        await self._review.load()

    @property
    def _undo_key(self) -> str:
        return self._screen.key_for("undo").shown

    async def _change(self, session: ReviewSession, change: Callable[[], T]) -> T:
        """Make it, and show the result before the next key counts. The subject stays in view, even if empty."""
        screen, state = self._screen, editing.run_behind(session)
        request = self._review.pinned()
        if state and not editing_run.story_in(session, state):
            request = replace(request, subject=CHANGE)

        def work() -> T:
            outcome = change()
            if state and outcome:
                resume(screen.project)
            return outcome

        async with screen.keys_held:
            try:
                outcome = await screen.in_background(tr("changing the files"), lambda job: work())
                self._panes.diff.anchor_item = None
                screen.feed.refresh()
                self._review.edited = request if state and outcome else self._review.edited
            finally:
                await self._review.load(request)
        return outcome
