"""The Review screen's keys for reading: they move through the panes, and change nothing but the view."""

import asyncio
from dataclasses import replace
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.message import Message

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.notes import Note, placed
from cockpit.review.session import NO_RUN, ReviewRequest, ReviewSession, load_review
from cockpit.review.subjects import PLAN
from cockpit.screens.base import FoldersChanged, MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.review.colours import Colours
from cockpit.screens.review.diff_model import CursorPlace, DiffModel, Layouts, lay_out_files, search_ahead
from cockpit.screens.review.panes import LEAST_TO_SPLIT, NAMES, WIDE, ReviewPanes, search_pattern
from cockpit.widgets.dialogs import Ask
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import BAD

_OPENED_LINES = 20


class Coloured(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Coloured)


class Reader(MainScreen):
    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.viewer = ReadOnlyGit(feed.project)
        self.colours = Colours(self.viewer, lambda: self.post_message(Coloured()))
        self.panes = ReviewPanes(self.colours, self.hint, self.init_advice)
        self.request = ReviewRequest()
        self.loading_lock = asyncio.Lock()

    @property
    def diff_model(self) -> DiffModel:
        assert self.panes.diff_model
        return self.panes.diff_model

    @property
    def session(self) -> ReviewSession:
        return self.diff_model.session

    @property
    def is_loading(self) -> bool:
        return self.loading_lock.locked()

    def body(self) -> ComposeResult:
        yield from self.panes.compose()

    def moving_view(self) -> LineView:
        return self.panes.views[self.panes.active]

    def hint(self, action: str) -> Text:
        key = self.key_for(action)
        return Text() if self.why_not(key) else key.button()

    async def load(self, request: ReviewRequest | None = None) -> None:
        """Off the event loop; keys go on working on the desk that is in view."""
        self.request = request or self.request
        async with self.loading_lock:
            problem = ""
            try:
                session, layouts = await asyncio.to_thread(self._read_session, self.request, self.panes.diff_model)
                session.pages = session.notebook.read()  # a mark may have been made meanwhile
            except (CockpitError, OSError) as error:
                problem = str(error)
            if not self.app.is_running:
                return
            if problem:
                self.panes.say(problem, BAD)
            else:
                self.panes.show(session, layouts)
        self.update_bars()
        self.post_message(FoldersChanged())

    def _read_session(self, request: ReviewRequest, last: DiffModel | None) -> tuple[ReviewSession, Layouts]:
        session = load_review(self.viewer, request, last.session if last else None)
        layouts = lay_out_files(session, last.layouts if last else None)
        if search := self.panes.search:
            search_ahead(layouts, search.search)
        return session, layouts

    def folders(self) -> list[Path]:
        return self.session.folders if self.panes.diff_model else [self.project.root]

    def pinned(self) -> ReviewRequest:
        """The request, held to what is in view."""
        state = self.session.state
        return replace(self.request, run=state.id if state else NO_RUN, subject=self.session.subject.key)

    def on_coloured(self) -> None:
        self.panes.diff.redraw()

    def on_resize(self) -> None:
        self.panes.activate(self.panes.active)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.panes.tabs and (name := self.panes.tab_at(event.screen_x)):
            self.attempt(lambda: self.panes.activate(name))

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        panes = self.panes
        name = next((name for name, view in panes.views.items() if view is message.view), None)
        if name is None or panes.diff_model is None:
            return
        if name == "files" and panes.diff_model.files:
            panes.diff.jump(panes.diff_model.files[panes.files.cursor], 0)
        if name != panes.active:
            panes.activate(name)
            self.update_bars()
        if name == "report" and panes.diff.display and panes.note:
            panes.go_to(self._place_of(panes.note), activate=False)
        panes.follow()

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        self.press(self.key_for("open"))

    def needs_session(self) -> str | None:
        if self.panes.diff_model:
            return None
        return tr("Still reading.") if self.is_loading else tr("There is nothing to review here.")

    def needs_files(self) -> str | None:
        return None if self.panes.file else self.needs_session() or tr("There is nothing to review here.")

    why_not_open = why_not_back = needs_session
    why_not_switch = why_not_switch_back = why_not_search = why_not_fold = needs_files
    why_not_next_file = why_not_previous_file = why_not_next_hunk = why_not_previous_hunk = needs_files

    def do_switch(self, by: int = 1) -> None:
        names = list(NAMES)
        self.panes.activate(names[(names.index(self.panes.active) + by) % len(names)])

    def do_switch_back(self) -> None:
        self.do_switch(-1)

    def do_back(self) -> None:
        panes = self.panes
        if panes.diff.anchor_item is not None:
            panes.diff.anchor_item = None
            panes.diff.refresh()
        elif panes.search:
            panes.find("")
        else:
            panes.activate("report")

    async def do_open(self) -> None:
        panes, entry = self.panes, self.panes.entry
        if entry and entry.note and entry.note.file:
            await self._open_note(entry.note)
        elif entry and entry.subject:
            await self.load(ReviewRequest(self.pinned().run, entry.subject))
        elif entry and entry.checkout:
            self.feed.all_runs.show(entry.checkout)
            await self.app.switch_mode(self.NAME)
        elif panes.file and panes.active != "diff":
            if panes.active == "files" and panes.file.path in self.diff_model.folded:
                self.do_fold()
            panes.activate("diff")
        elif panes.file and (block := self.diff_model.at(panes.diff.cursor)[0]).kind == "gap":
            path, hidden = block.file.path, block.hidden
            more = {*hidden[-_OPENED_LINES:], *hidden[: _OPENED_LINES * (hidden.start > 1)]}
            opened = (self.request.opened.get(path) or frozenset()) | more
            await self.load(replace(self.request, opened={**self.request.opened, path: opened}))
        elif panes.file and block.kind == "file":
            self.do_fold()
        elif panes.file:
            self.press(self.key_for("comment"))

    async def _open_note(self, note: Note) -> None:
        """Its file may be in another subject: a draft's own, the whole of this one, or the plan."""
        draft = self.session.draft(note)
        for key in (None, draft.subject if draft else self.session.subject.key, PLAN):
            if key and (subject := self.session.find(key)) and (key != PLAN or note.file in list(subject.new)):
                await self.load(replace(self.pinned(), subject=key, since=None))
            if self.panes.diff_model is None or self.panes.go_to(self._place_of(note)):
                return
        self.tell(tr("{path} is not in this change.", path=note.file))

    def _place_of(self, note: Note) -> CursorPlace:
        file = next((file for file in self.session.files if file.path == note.file), None)
        note = placed(self.viewer, note, file) if file and not note.id else note
        return CursorPlace(note.file or "", note.line, note.removed, note.id or None)

    def do_fold(self) -> None:
        assert self.panes.file
        path = self.panes.file.path
        self.panes.folds[path] = path not in self.diff_model.folded
        self.panes.lay_out()

    def why_not_whole(self) -> str | None:
        file = self.panes.file
        return self.needs_files() or (None if file and file.has_text else tr("This file has no lines to show."))

    async def do_whole(self) -> None:
        assert self.panes.file
        path, opened = self.panes.file.path, self.request.opened
        self.panes.folds[path] = False
        wanted: frozenset[int] | None = frozenset() if opened.get(path, ()) is None else None
        await self.load(replace(self.request, opened={**opened, path: wanted}))

    def why_not_split(self) -> str | None:
        is_narrow = self.panes.width < LEAST_TO_SPLIT
        return tr("Side by side needs {count} columns.", count=LEAST_TO_SPLIT) if is_narrow else self.needs_files()

    def do_split(self) -> None:
        panes = self.panes
        panes.wants_split = not (panes.width >= WIDE if panes.wants_split is None else panes.wants_split)
        panes.activate("diff")

    def do_next_file(self, direction: int = 1) -> None:
        if self.panes.active == "report":
            self.panes.activate("diff")
        if not self.panes.step(self.diff_model.files, direction, lead=0):
            self.tell(tr("No more files that way."))

    def do_previous_file(self) -> None:
        self.do_next_file(-1)

    def do_next_hunk(self, direction: int = 1) -> None:
        self.panes.enter_diff()
        if not self.panes.step(self.diff_model.changes, direction):
            self.tell(tr("No more changes that way."))

    def do_previous_hunk(self) -> None:
        self.do_next_hunk(-1)

    def why_not_next_note(self) -> str | None:
        diff_model = self.panes.diff_model
        has_notes = diff_model and any(file.path in diff_model.notes for file in diff_model.session.files)
        return None if has_notes else tr("No finding or comment is on these files.")

    why_not_previous_note = why_not_next_note

    def do_next_note(self, direction: int = 1) -> None:
        if hidden := self.diff_model.folded & self.diff_model.notes.keys():
            self.panes.folds |= dict.fromkeys(hidden, False)
            self.panes.lay_out()
        self.panes.enter_diff()
        self.panes.step(self.diff_model.note_items, direction, wraps=True)

    def do_previous_note(self) -> None:
        self.do_next_note(-1)

    async def do_search(self) -> None:
        text = await self.app.push_screen_wait(Ask(tr("Search the diff"), optional=True))
        if text and (diff_model := self.panes.diff_model):
            holds = search_pattern(text).search
            async with self.keys_held:  # they are meant for the place that is found
                await self.in_background(tr("reading"), lambda job: search_ahead(diff_model.layouts, holds))
        if text is not None and self.panes.diff_model:
            self.panes.find(text)
            if text:
                self.do_next_match()

    def why_not_next_match(self) -> str | None:
        return self.needs_files() or (
            None if self.panes.search else tr("Search first, with {key}.", key=self.key_for("search").shown)
        )

    why_not_previous_match = why_not_next_match

    def do_next_match(self, direction: int = 1) -> None:
        self.panes.enter_diff()
        if not self.panes.step(self.panes.hits, direction, wraps=True):
            self.tell(tr("Nothing in the diff matches."))

    def do_previous_match(self) -> None:
        self.do_next_match(-1)

    def why_not_edit(self) -> str | None:
        state = self.feed.open_state
        if state and self.feed.running and not state.question:
            return tr("Pause first: an edit now would count as the agent's.")
        return self.needs_files() or (None if self.file_on_disk() else tr("That file is not on disk."))

    def file_on_disk(self) -> Path | None:
        """That of the finding under the report's cursor, or else the one in view."""
        note, file, session = self.panes.note, self.panes.file, self.session
        name = (note and note.file) or (file.path if file else "")
        is_artifact = session.is_current and session.subject.old is None and name.startswith("_")
        path = (self.project.harness_dir if is_artifact else self.project.root) / name
        return path if path.is_file() and path.resolve().is_relative_to(self.project.root) else None
