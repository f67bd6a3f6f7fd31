"""The Review screen: it keeps a desk in step with the files, and forwards the person's decisions."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cockpit.actions import conclusion
from cockpit.audit.on_demand import audit_now
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.evidence.verification import verify_checkout
from cockpit.project.settings import load_settings
from cockpit.project.templates import bundled
from cockpit.review.session import NO_RUN, SINCE_WORDS, ReviewRequest, ReviewSession, earlier_runs
from cockpit.review.subjects import BRANCH, WORKING, awaited
from cockpit.runs.model.questions import ANSWERS
from cockpit.screens import deciding
from cockpit.screens.feed import RunFeed
from cockpit.screens.review import decision_dialogs
from cockpit.screens.review.commenting import Commenter
from cockpit.screens.review.drawing import legend
from cockpit.screens.review.keys import FOOTERS, KEYS
from cockpit.screens.review.report_pane import Other
from cockpit.screens.run import tools
from cockpit.screens.run_list.marks import name_of, need_of
from cockpit.widgets.dialogs import Choose, Option
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import QUIET, Line

_REST_SECONDS = 0.25


class ReviewScreen(Commenter):
    NAME = "review"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "review.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self._moment: tuple[str | None, int] = (feed.state.id if feed.state else None, 0)
        self._rested_at = 0.0
        self._asked: object = None
        self._is_away = True
        self._queued = False
        self._read: ReviewSession | None = None
        """The last desk whose diff was in view."""

    @property
    def is_loading(self) -> bool:
        return self._queued or super().is_loading

    @property
    def is_settled(self) -> bool:
        return not (self.is_loading or self.colours.is_busy or self.is_busy)

    async def open(self, subject: str) -> None:
        """A subject of this checkout's run."""
        self.update()
        self.panes.active, state = "report", self.feed.state
        await self.load(ReviewRequest(subject=None if state and subject == awaited(state) else subject))

    def on_mount(self) -> None:
        self.panes.say(tr("reading"), QUIET)
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.panes.lay_out())

    def legend(self) -> list[Line]:
        return [*legend()]

    def footer_keys(self) -> list[Key]:
        """With comments written, sending them comes first."""
        first = ["reject"] * bool(self.panes.diff_model and self.session.pages.drafts)
        return [self.key_for(action) for action in dict.fromkeys([*first, *FOOTERS[self.panes.active]])]

    def reload(self, changed: set[Path]) -> None:
        """A desk follows its run's journal, and the files only where it has read them from the disk."""
        if self.project.git_dir is None:
            self.panes.say(self.init_advice())
            return
        state = self.feed.state
        moment = (state.id, state.seq) if state else (None, 0)
        # What the person chose stays in view, until another run opens or they come back to a new question.
        if moment[0] != self._moment[0] or (self._is_away and self._asked != self._question()):
            self.request, self.panes.active = ReviewRequest(verified=self.request.verified), "report"
        if self._is_away or self.request.subject is None:
            self._asked = self._question()
        touched = bool(self.folders()) and changed != {self.project.checkout_dir}
        if (self._is_away or touched or moment != self._moment) and not self._queued:
            self._queued = True
            self.run_worker(self._catch_up())
        needy = (feed for feed in self.feed.all_runs.needy if feed is not self.feed)
        others = [Other(feed.project, name_of(feed), need_of(feed)) for feed in needy]
        if others != self.panes.others:
            self.panes.others = others
            self.panes.write_report(self.panes.report.cursor)
        self.panes.report.redraw()  # its hints depend on whether a runner is at work
        self._moment, self._is_away = moment, False

    def _question(self) -> object:
        state = self.feed.state
        return state and (state.question, state.stage, state.head, awaited(state))

    async def _catch_up(self) -> None:
        """Changes that come meanwhile share the one load, so a log that never rests costs little."""
        async with self.loading_lock:
            await asyncio.sleep(self._rested_at - time.monotonic())
            self._queued = False
        await self.load()
        self._rested_at = time.monotonic() + _REST_SECONDS

    def update_bars(self) -> None:
        if self.app.is_running:  # a load may end while the app closes
            super().update_bars()
        if self.panes.diff_model and self.panes.diff.display:
            self._read = self.session

    async def on_screen_suspend(self) -> None:
        if self not in self.app.screen_stack:
            self._is_away = True
            await self._note_look()

    async def on_unmount(self) -> None:
        self.colours.close()
        await self._note_look()
        self.viewer.close()

    async def _note_look(self) -> None:
        """Outside a run, only for one who has begun to review: a mere look at a project writes nothing."""
        session, self._read = self._read, None
        if session and (session.state or session.notebook.path.exists()):
            with suppress(CockpitError, OSError):
                await asyncio.to_thread(session.notebook.note_look, self.viewer, session.subject.key, session.tree)

    async def do_refresh(self) -> None:
        await self.load()

    # What is shown

    why_not_subject = Commenter.needs_session

    async def do_subject(self) -> None:
        session, request = self.session, self.pinned()
        options = [
            Option(
                ReviewRequest(request.run, each.key), "  " * each.key.startswith("attempt:") + each.title, each.detail
            )
            for each in session.subjects
        ]
        if session.state:
            options.append(Option(ReviewRequest(NO_RUN, WORKING), tr("Uncommitted work")))
        elif state := self.feed.state:
            options.append(Option(ReviewRequest(state.id), state.target.title, state.stage))
        await self._choose(Choose(tr("Review what?"), options, first=session.subjects.index(session.subject)))

    def why_not_runs(self) -> str | None:
        has_runs = self.project.git_dir and (self.project.state_dir / "runs").exists()
        return None if has_runs else tr("No run yet.")

    async def do_runs(self) -> None:
        runs = await self.in_background(tr("reading"), lambda job: earlier_runs(self.project))
        options = [Option(ReviewRequest(run), title, detail) for run, title, detail in runs]
        await self._choose(Choose(tr("Which run?"), options, filters=True))

    async def _choose(self, dialog: Choose[ReviewRequest]) -> None:
        if chosen := await self.app.push_screen_wait(dialog):
            await self._note_look()
            await self.load(replace(chosen.value, verified=self.request.verified))

    def why_not_since(self) -> str | None:
        return self.needs_session() or (
            None if self.session.starts else tr("There is no earlier version to compare with.")
        )

    async def do_since(self) -> None:
        ways = [None, *(since for since in SINCE_WORDS if since in self.session.starts)]
        await self.load(replace(self.pinned(), since=ways[(ways.index(self.session.since) + 1) % len(ways)]))
        if self.panes.file:
            self.panes.activate("diff")

    def why_not_earlier(self) -> str | None:
        return self.needs_session() or (None if self.session.round > 0 else tr("There is no earlier audit."))

    def why_not_later(self) -> str | None:
        has_later = self.panes.diff_model and self.session.round < len(self.session.subject.audits) - 1
        return None if has_later else tr("There is no later audit.")

    async def do_earlier(self, by: int = -1) -> None:
        index = self.session.round + by
        await self.load(replace(self.pinned(), round=index if index < len(self.session.subject.audits) - 1 else None))

    async def do_later(self) -> None:
        await self.do_earlier(1)

    # Decisions

    def _needs_own_run(self) -> str | None:
        if self.panes.diff_model and self.session.is_current:
            return None
        if self.is_loading:
            return tr("Still reading.")
        return tr("This is not the checkout's run.") if self.feed.state else tr("No run is open.")

    def why_not_approve(self) -> str | None:
        return self._needs_own_run() or (
            None if conclusion.to_confirm(self.session) else tr("Nothing awaits approval.")
        )

    async def do_approve(self) -> None:
        """Only what is on screen can be approved."""
        subject = conclusion.to_confirm(self.session)
        if subject and subject is not self.session.subject:
            await self.load(ReviewRequest(subject=subject.key))
            self.tell(tr("This is what awaits approval. Press {key} again.", key=self.key_for("approve").shown))
        else:
            await self._conclude(await decision_dialogs.confirm(self))

    def why_not_reject(self) -> str | None:
        if self.needs_session() or conclusion.can_send_back(self.session):
            return self.needs_session()
        if self.session.state and not self.session.state.closed:
            return tr("Nothing awaits your decision yet. Your comments are kept until something does.")
        return None if self.session.pages.drafts else tr("Write a comment first.")

    async def do_reject(self) -> None:
        await self._conclude(await decision_dialogs.send_back(self))

    async def _conclude(self, is_decided: bool) -> None:
        """Go on to whatever this run asks next."""
        if is_decided and self.panes.diff_model:
            await self._note_look()
            self.panes.activate("report")
            await self.load(ReviewRequest(self.pinned().run, verified=self.request.verified))

    def why_not_waive(self) -> str | None:
        state = self.feed.open_state
        return self._needs_own_run() or (
            None if state and deciding.waiver_options(state) else tr("No finding is open.")
        )

    async def do_waive(self) -> None:
        state, note = self.session.state, self.panes.note
        assert state
        await deciding.waive(self, state, first=note.id if note else None)

    def why_not_retry(self) -> str | None:
        state = self.session.state if self.panes.diff_model else None
        can = state and state.question and "retry" in ANSWERS[state.question.topic]
        return self._needs_own_run() or (None if can else tr("That answers nothing that is being asked."))

    async def do_retry(self) -> None:
        assert self.session.state and self.session.state.question
        await deciding.retry(self, self.session.state.question)

    def _needs_idle_checkout(self) -> str | None:
        return tr("cockpit is at work in this checkout.") if self.feed.running or self.is_busy else self.needs_session()

    def why_not_restore(self) -> str | None:
        is_saved = self.panes.diff_model and self.session.subject.saved_as
        advice = tr("Choose an attempt first, with {key}.", key=self.key_for("subject").shown)
        return self._needs_idle_checkout() if is_saved else advice

    async def do_restore(self) -> None:
        await decision_dialogs.restore(self)

    why_not_verify = why_not_audit = why_not_calibrate = _needs_idle_checkout

    async def do_verify(self) -> None:
        subject = self.session.subject
        key, base = (BRANCH, subject.old) if subject.key == BRANCH else (WORKING, None)
        verified = await self.in_background(
            tr("verifying"),
            lambda job: verify_checkout(self.project, base, on_progress=job.on_progress, should_stop=job.should_stop),
        )
        self.feed.refresh()  # freeing the run lock changes no file
        self.panes.active, self.feed.verified = "report", verified.judgement
        await self.load(ReviewRequest(NO_RUN, key, verified=verified))

    async def do_audit(self) -> None:
        await self.in_background(
            tr("the auditor is reading"),
            lambda job: audit_now(self.project, load_settings(self.project), should_stop=job.should_stop),
        )
        self.panes.active = "report"
        await self.load(ReviewRequest(NO_RUN, WORKING, verified=self.request.verified))

    async def do_calibrate(self) -> None:
        await tools.calibrate(self)
