"""The review that is in view: load it, and keep it in step with the journal and the files."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual.message import Message

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.session import NO_RUN, ReviewRequest, ReviewSession, load_review, refolded
from cockpit.review.subjects import awaited
from cockpit.runs.model.questions import Topic
from cockpit.screens.base import FoldersChanged, MainScreen
from cockpit.screens.review.colours import Colours
from cockpit.screens.review.diff_model import DiffModel, Layouts, lay_out_files, search_ahead
from cockpit.screens.review.panes import ReviewPanes
from cockpit.screens.review.report_pane import OtherRun
from cockpit.screens.signs import name_of, need_of
from cockpit.widgets.frames import FRAME_SECONDS
from cockpit.widgets.safe_text import BAD

_SECONDS_BETWEEN_LOADS = 0.25
_MANY_JUDGED_LINES = 500


class Coloured(Message):
    """Syntax colours are ready for lines that were drawn without them."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Coloured)


_Work = asyncio.Future[tuple[ReviewSession, Layouts]]


class _Folds(NamedTuple):
    of: ReviewSession
    request: ReviewRequest
    work: _Work


class LoadedReview:
    def __init__(self, screen: MainScreen) -> None:
        self._screen, state = screen, screen.feed.state
        self.git = ReadOnlyGit(screen.project)
        self.colours = Colours(self.git, lambda: screen.post_message(Coloured()))
        self.panes = ReviewPanes(self.colours, self._hint, screen.init_advice)
        self.request = ReviewRequest()
        self.is_away = True
        """Whether another tab has been in view since the last `follow`."""
        self._lock = asyncio.Lock()
        self._last_entry: tuple[str | None, int] = (state.id if state else None, 0)
        self._next_load_at = 0.0
        self._asked: object = None
        self._queued = False
        self.edited: ReviewRequest | None = None
        """What was discarded from or edited on this screen, while the run checks it."""
        self._shown: ReviewRequest | None = None
        self._other_folds: _Folds | None = None
        self.is_shown = asyncio.Event()
        """Clear while something else is about to replace what is in view. Keys wait for it."""
        self.is_shown.set()
        self._read: ReviewSession | None = None
        """The last session whose diff was in view."""

    @property
    def diff_model(self) -> DiffModel:
        assert self.panes.diff_model
        return self.panes.diff_model

    @property
    def session(self) -> ReviewSession:
        return self.diff_model.session

    @property
    def is_loading(self) -> bool:
        return self._queued or self._lock.locked()

    def needs_session(self) -> str | None:
        if self.panes.diff_model:
            return None
        return tr("Still reading.") if self.is_loading else tr("There is nothing to review here.")

    def needs_files(self) -> str | None:
        return None if self.panes.file else self.needs_session() or tr("There is nothing to review here.")

    def needs_diff(self) -> str | None:
        return self.needs_files() or (tr("Go to the diff first.") if self.panes.active == "report" else None)

    def needs_place(self) -> str | None:
        """A file or some of its lines, to say something about."""
        return None if self.panes.note and self.panes.note.file else self.needs_diff()

    def _hint(self, action: str) -> Text:
        key = self._screen.key_for(action)
        return Text() if self._screen.why_not(key) else key.button()

    async def load(self, request: ReviewRequest | None = None) -> None:
        """Read in a thread. While the same is only read anew, the keys work on the session that is in view."""
        self.request = request or self.request
        if request and request != self._shown:
            self.is_shown.clear()
        try:
            await self._load()
        finally:
            self._release_keys()

    def _release_keys(self) -> None:
        """Unless something else was asked for meanwhile, whose own load will."""
        if self.request == self._shown:
            self.is_shown.set()

    async def _load(self) -> None:
        async with self._lock:
            self._shown = self.request
            problem = ""
            try:
                session, layouts = await asyncio.to_thread(self._read_session, self.request, self.panes.diff_model)
                session.record = session.notebook.read()  # a mark may have been made meanwhile
            except (CockpitError, OSError) as error:
                problem = str(error)
            if not self._screen.app.is_running:
                return
            if problem:
                self.panes.show_text(problem, BAD)
            else:
                self.panes.show(session, layouts)
                self._prepare_other_folds()
        self._screen.update_bars()
        self._screen.post_message(FoldersChanged())

    async def refold(self, request: ReviewRequest) -> None:
        """For a request that differs only in which lines are in view."""
        self.request = request
        self.is_shown.clear()
        try:
            async with self._lock:
                self._shown, model, ready = request, self.panes.diff_model, self._other_folds
                if model is None:
                    return
                if not (ready and ready.request == request and ready.of is model.session):
                    ready = _Folds(model.session, request, self._refolded(model, request))
                session, layouts = await ready.work
                session.record = model.session.record
                self.panes.show(session, layouts)
                self._prepare_other_folds()
        finally:
            self._release_keys()

    def _refolded(self, model: DiffModel, request: ReviewRequest, after: float = 0) -> _Work:
        def work() -> tuple[ReviewSession, Layouts]:
            time.sleep(after)
            session = refolded(model.session, request)
            return session, self._laid_out(session, model)

        return asyncio.get_running_loop().run_in_executor(None, work)

    def _prepare_other_folds(self) -> None:
        """Folding the proven code of a large change takes longer than a frame, so it is done beforehand."""
        model, request = self.diff_model, replace(self.request, folds_proven=not self.request.folds_proven, opened={})
        is_worth_it = sum(map(len, model.session.judged.values())) > _MANY_JUDGED_LINES
        work = self._refolded(model, request, after=FRAME_SECONDS) if is_worth_it else None
        self._other_folds = _Folds(model.session, request, work) if work else None

    def _read_session(self, request: ReviewRequest, last: DiffModel | None) -> tuple[ReviewSession, Layouts]:
        session = load_review(self.git, request, last.session if last else None, self._screen.feed.verified)
        return session, self._laid_out(session, last)

    def _laid_out(self, session: ReviewSession, last: DiffModel | None) -> Layouts:
        layouts = lay_out_files(session, last.layouts if last else None)
        if search := self.panes.search:
            search_ahead(layouts, search.search)
        return layouts

    def folders(self) -> list[Path]:
        return self.session.folders if self.panes.diff_model else [self._screen.project.root]

    def pinned(self) -> ReviewRequest:
        """A request for exactly the run and the subject that are in view."""
        state = self.session.state
        return replace(self.request, run=state.id if state else NO_RUN, subject=self.session.subject.key)

    def path_in_view(self) -> str:
        """The file of the finding under the cursor, or else the file in view."""
        note, file = self.panes.note, self.panes.file
        return (note and note.file) or (file.path if file else "")

    def file_on_disk(self) -> Path | None:
        name, session = self.path_in_view(), self.session
        is_artifact = session.is_current and session.subject.old is None and name.startswith("_")
        path = (self._screen.project.harness_dir if is_artifact else self._screen.project.root) / name
        return path if path.is_file() and path.resolve().is_relative_to(self._screen.project.top) else None

    def follow(self, changed: set[Path]) -> None:
        """Load again if the journal has a new entry, or if files that were read from the disk have changed."""
        if self._screen.project.git_dir is None:
            self.panes.show_text(self._screen.init_advice())
            return
        state = self._screen.feed.state
        last_entry = (state.id, state.seq) if state else (None, 0)
        # What the person chose stays in view, until another run opens or they come back to a new question.
        is_stale = self._asked != self._question() or self.panes.diff_model is None
        if last_entry[0] != self._last_entry[0] or (self.is_away and is_stale):
            self.request, self.panes.active = ReviewRequest(), "report"
        self._tell_outcome_of_edit()
        if self.is_away or self.request.subject is None:
            self._asked = self._question()
        touched = bool(self.folders()) and changed != {self._screen.project.checkout_dir}
        if (self.is_away or touched or last_entry != self._last_entry) and not self._queued:
            self._queued = True
            if self.is_away and is_stale:
                self.is_shown.clear()
            self._screen.run_worker(self._load_soon())
        waiting = (feed for feed in self._screen.feed.all_runs.needing_person if feed is not self._screen.feed)
        others = [OtherRun(feed.project, name_of(feed), need_of(feed)) for feed in waiting]
        if others != self.panes.others:
            self.panes.others = others
            self.panes.write_report(self.panes.report.cursor)
        self.panes.report.redraw()  # its hints depend on whether a runner is at work
        self._last_entry, self.is_away = last_entry, False

    def _tell_outcome_of_edit(self) -> None:
        """The person is still in the diff, where the question that follows their edit does not show."""
        state = self._screen.feed.open_state
        if state and state.question and self.edited:
            if self.request.subject == self.edited.subject:  # from here on it follows what the run asks again
                self.request = replace(self.request, subject=None)
            self.edited, self._last_entry = None, (state.id, 0)
            if self.panes.active != "report" and not self.is_away:
                self._screen.tell(tr("The checks pass.") if state.topic is Topic.REVIEW else state.question.summary)

    def _question(self) -> object:
        state = self._screen.feed.state
        return state and (state.question, state.stage, state.head, awaited(state))

    async def _load_soon(self) -> None:
        """Changes that come during the wait share one load, so a log that keeps growing costs little."""
        async with self._lock:
            await asyncio.sleep(self._next_load_at - time.monotonic())
            self._queued = False
        await self.load()
        self._next_load_at = time.monotonic() + _SECONDS_BETWEEN_LOADS

    def notice_diff(self) -> None:
        """Remember that the diff was in view, for `note_look`."""
        if self.panes.diff_model and self.panes.diff.display:
            self._read = self.session

    async def close(self) -> None:
        self.colours.close()
        await self.note_look()
        self.git.close()

    async def note_look(self) -> None:
        """Record what was read, for "since I last looked". Outside a run, only once the person has begun to review."""
        session, self._read = self._read, None
        if session and (session.state or session.notebook.path.exists()):
            with suppress(CockpitError, OSError):
                await asyncio.to_thread(session.notebook.note_look, self.git, session.subject.key, session.tree)
