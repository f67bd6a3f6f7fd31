"""The Review screen's keys for reading: they move through the panes, and change nothing but the view."""

from dataclasses import replace
from functools import partialmethod

from cockpit.base.messages import tr
from cockpit.review.notes import Note, placed
from cockpit.review.session import ReviewRequest
from cockpit.review.subjects import PLAN
from cockpit.screens.base import MainScreen
from cockpit.screens.review.diff_model import CursorPlace, search_ahead
from cockpit.screens.review.loading import LoadedReview
from cockpit.screens.review.panes import LEAST_TO_SPLIT, NAMES, WIDE, search_pattern
from cockpit.widgets.dialogs import Ask
from cockpit.widgets.keys import next_of
from cockpit.widgets.lines import LineView

_OPENED_LINES = 20


class Navigation:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes
        self.why_not_open = self.why_not_back = review.needs_session
        self.why_not_switch = self.why_not_switch_back = self.why_not_search = self.why_not_fold = review.needs_files
        self.why_not_next_file = self.why_not_previous_file = self.why_not_tree = review.needs_files
        self.why_not_next_hunk = self.why_not_previous_hunk = review.needs_files

    def follow_cursor(self, moved: LineView) -> None:
        """Bring the other panes in step with the one whose cursor the person moved."""
        panes = self._panes
        name = next((name for name, view in panes.views.items() if view is moved), None)
        if name is None or panes.diff_model is None:
            return
        if name == "files" and panes.diff_model.files:
            panes.diff.jump(panes.diff_model.files[panes.tree[panes.files.cursor].files[0]], 0)
        if name != panes.active:
            panes.activate(name)
            self._screen.update_bars()
        if name == "report" and panes.diff.display and panes.note:
            panes.go_to(self._place_of(panes.note), activate=False)
        panes.follow()

    def do_switch(self, by: int = 1) -> None:
        self._panes.activate(next_of(NAMES, self._panes.active, by))

    do_switch_back = partialmethod(do_switch, -1)

    def do_back(self) -> None:
        panes = self._panes
        if panes.diff.anchor_item is not None:
            panes.diff.anchor_item = None
            panes.diff.refresh()
        elif panes.search:
            panes.find("")
        else:
            panes.activate("report")

    async def do_open(self) -> None:
        panes, entry = self._panes, self._panes.entry
        if entry and entry.note and entry.note.file:
            await self._open_note(entry.note)
        elif entry and entry.subject:
            await self._review.load(ReviewRequest(self._review.pinned().run, entry.subject))
        elif entry and entry.checkout:
            self._screen.feed.all_runs.show(entry.checkout)
            await self._screen.app.switch_mode(self._screen.NAME)
        elif panes.folder:
            self.do_fold()
        elif panes.file and panes.active != "diff":
            if panes.active == "files" and panes.file.path in self._review.diff_model.folded:
                self.do_fold()
            panes.activate("diff")
        elif panes.file and (block := self._review.diff_model.at(panes.diff.cursor)[0]).kind == "gap":
            path, hidden = block.file.path, block.hidden
            more = {*hidden[-_OPENED_LINES:], *(hidden[:_OPENED_LINES] if hidden.start > 1 else ())}
            judged = self._review.session.judged.get(path, {})
            more |= {line for line in hidden if line in judged} if block.proven else set()
            request = self._review.request
            opened = (request.opened.get(path) or frozenset()) | more
            await self._review.refold(replace(request, opened={**request.opened, path: opened}))
        elif panes.file and block.kind == "file":
            self.do_fold()
        elif panes.file:
            self._screen.press(self._screen.key_for("comment"))

    async def _open_note(self, note: Note) -> None:
        """Its file may be in another subject: a draft's own, the whole of this one, or the plan."""
        draft = self._review.session.draft(note)
        for key in (None, draft.subject if draft else self._review.session.subject.key, PLAN):
            if key and (subject := self._review.session.find(key)) and (key != PLAN or note.file in list(subject.new)):
                await self._review.load(replace(self._review.pinned(), subject=key, since=None))
            if self._panes.diff_model is None or self._panes.go_to(self._place_of(note)):
                return
        self._screen.tell(tr("{path} is not in this change.", path=note.file))

    def _place_of(self, note: Note) -> CursorPlace:
        file = next((file for file in self._review.session.files if file.path == note.file), None)
        note = placed(self._review.git, note, file) if file and not note.id else note
        return CursorPlace(note.file or "", note.line, note.removed, note.id or None)

    def do_fold(self) -> None:
        if row := self._panes.folder:
            self._panes.closed_folders ^= {row.folder}
            self._panes.list_files()
            return
        assert self._panes.file
        path = self._panes.file.path
        self._panes.folds[path] = path not in self._review.diff_model.folded
        self._panes.lay_out()

    def do_tree(self) -> None:
        self._panes.shows_tree = not self._panes.shows_tree
        self._panes.list_files()
        self._panes.activate("files")

    def why_not_white_space(self) -> str | None:
        is_whole = self._panes.diff_model and self._review.session.is_whole
        return self._review.needs_files() or (tr("This is a document, and no change.") if is_whole else None)

    async def do_white_space(self) -> None:
        request = self._review.request
        await self._review.load(replace(request, ignores_space=not request.ignores_space))

    def go_to_line(self, number: int) -> None:
        if file := self._panes.file:
            self._panes.go_to(CursorPlace(file.path, number, removed=file.new is None))

    def why_not_whole(self) -> str | None:
        file = self._panes.file
        return self._review.needs_files() or (None if file and file.has_text else tr("This file has no lines to show."))

    async def do_whole(self) -> None:
        assert self._panes.file
        path, opened = self._panes.file.path, self._review.request.opened
        self._panes.folds[path] = False
        wanted: frozenset[int] | None = frozenset() if opened.get(path, ()) is None else None
        await self._review.refold(replace(self._review.request, opened={**opened, path: wanted}))

    def why_not_split(self) -> str | None:
        if self._panes.width < LEAST_TO_SPLIT:
            return tr("Side by side needs {count} columns.", count=LEAST_TO_SPLIT)
        return self._review.needs_files()

    def do_split(self) -> None:
        panes = self._panes
        panes.wants_split = not (panes.width >= WIDE if panes.wants_split is None else panes.wants_split)
        panes.activate("diff")

    def do_next_file(self, direction: int = 1) -> None:
        if self._panes.active == "report":
            self._panes.activate("diff")
        if not self._panes.step(self._review.diff_model.files, direction, lead=0):
            self._screen.tell(tr("No more files that way."))

    do_previous_file = partialmethod(do_next_file, -1)

    def do_next_hunk(self, direction: int = 1) -> None:
        self._panes.enter_diff()
        if not self._panes.step(self._review.diff_model.changes, direction):
            self._screen.tell(tr("No more changes that way."))

    do_previous_hunk = partialmethod(do_next_hunk, -1)

    def why_not_next_note(self) -> str | None:
        has_stops = self._panes.diff_model and self._panes.diff_model.files_with_stops
        none = tr("No finding, comment or unproven line is in these files.")
        return None if has_stops else self._review.needs_session() or none

    why_not_previous_note = why_not_next_note

    def do_next_note(self, direction: int = 1) -> None:
        if hidden := self._review.diff_model.folded & self._review.diff_model.files_with_stops:
            self._panes.folds |= dict.fromkeys(hidden, False)
            self._panes.lay_out()
        self._panes.enter_diff()
        self._panes.step(self._review.diff_model.stops, direction, wraps=True)

    do_previous_note = partialmethod(do_next_note, -1)

    async def do_search(self) -> None:
        text = await self._screen.ask(Ask(tr("Search the diff"), optional=True))
        if text and self._review.request.folds_proven:
            await self._review.refold(replace(self._review.request, folds_proven=False))
        if text and (diff_model := self._panes.diff_model):
            holds = search_pattern(text).search
            async with self._screen.keys_held:  # keys typed meanwhile are meant for the first match
                await self._screen.in_background(tr("reading"), lambda job: search_ahead(diff_model.layouts, holds))
        if text is not None and self._panes.diff_model:
            self._panes.find(text)
            if text:
                self.do_next_match()

    def why_not_next_match(self) -> str | None:
        advice = tr("Search first, with {key}.", key=self._screen.key_for("search").shown)
        return self._review.needs_files() or (None if self._panes.search else advice)

    why_not_previous_match = why_not_next_match

    def do_next_match(self, direction: int = 1) -> None:
        self._panes.enter_diff()
        if not self._panes.step(self._panes.hits, direction, wraps=True):
            self._screen.tell(tr("Nothing in the diff matches."))

    do_previous_match = partialmethod(do_next_match, -1)
