"""The Review screen. It has the keys that choose, verify or audit what is reviewed. Its parts have the others."""

from dataclasses import replace
from functools import partialmethod
from pathlib import Path

from textual import events
from textual.app import ComposeResult

from cockpit.base.messages import tr
from cockpit.project.templates import bundled
from cockpit.review.session import NO_RUN, SINCE_WORDS, ReviewRequest, earlier_runs
from cockpit.review.subjects import BRANCH, WORKING, awaited
from cockpit.review.turn_subjects import since_key, since_title, turn_key, turn_title
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.review.asking import Asking
from cockpit.screens.review.commenting import Commenting
from cockpit.screens.review.decisions import ReviewDecisions
from cockpit.screens.review.drawing import legend
from cockpit.screens.review.editing import Editing
from cockpit.screens.review.keys import FOOTERS, KEYS, PROOF_FOOTER
from cockpit.screens.review.loading import LoadedReview
from cockpit.screens.review.marking import Marking
from cockpit.screens.review.navigation import Navigation
from cockpit.screens.review.proof_keys import ProofKeys
from cockpit.turns.judgements import for_pasting
from cockpit.turns.text import status_of
from cockpit.widgets.dialogs import Choose, Option
from cockpit.widgets.keys import MOTION_KEYS, Key, find_key, next_of, pressed
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import QUIET, AnyText

_COUNT_DIGITS = 6


class ReviewScreen(MainScreen):
    NAME = "review"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "review.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.review = review = LoadedReview(self)
        self.panes = review.panes
        self._navigation, self._commenting = Navigation(self, review), Commenting(self, review)
        self.why_not_subject, self.do_refresh = review.needs_session, review.load
        asking = Asking(self, review, self._commenting.new_draft)
        self.parts = [self._navigation, self._commenting, ReviewDecisions(self, review), ProofKeys(self, review)]
        self.parts += [Marking(self, review), Editing(self, review, asking.cancel), asking]

    @property
    def is_settled(self) -> bool:
        return not (self.review.is_loading or self.review.colours.is_busy or self.is_busy)

    async def open(self, subject: str) -> None:
        """Show a subject of this checkout's run, a turn, or the uncommitted work."""
        self.update()
        self.panes.active, state = "report", self.feed.state
        run = NO_RUN if subject == WORKING else None
        await self.review.load(ReviewRequest(run, None if state and subject == awaited(state) else subject))
        if self.panes.diff_model and self.review.session.subject.turn:
            session = self.review.session
            has_more_to_say = any(note.kind == "fault" or not note.file for note in session.notes)
            self.panes.activate("report" if has_more_to_say or not self.panes.file else "diff")

    async def ready_for_keys(self) -> None:
        await super().ready_for_keys()
        await self.review.is_shown.wait()

    def on_key(self, event: events.Key) -> None:
        """A digit that is no other key's begins a count, and any digit goes on with one."""
        press, count = pressed(event), self.panes.count
        key = find_key(self.all_keys(), press)
        if press.isascii() and press.isdecimal() and (count or key is None or key.action == "count"):
            self._set_count((count + press)[:_COUNT_DIGITS])
        elif count and (key is None or key.action == "back"):
            self._set_count("")
        else:
            return
        event.stop()
        event.prevent_default()

    def press(self, key: Key) -> None:
        count, view = int(self.panes.count or 0), self.moving_view()
        if count and key.action in ("down", "up"):
            view.move_items(count if key.action == "down" else -count)
        elif count and key.action in ("top", "bottom") and self.panes.active == "diff":
            self._navigation.go_to_line(count)
        else:
            for _ in range(min(count, view.count // view.page + 1) if count and key in MOTION_KEYS else 1):
                super().press(key)
        if key.action != "count":
            self._set_count("")

    def do_count(self) -> None:
        self._set_count("0")

    def _set_count(self, digits: str) -> None:
        if digits != self.panes.count:
            self.panes.count = digits
            self.panes.follow()

    def body(self) -> ComposeResult:
        yield from self.panes.compose()

    def moving_view(self) -> LineView:
        return self.panes.views[self.panes.active]

    def legend(self) -> list[AnyText]:
        return legend()

    def footer_keys(self) -> list[Key]:
        """With comments written, sending them comes first. The keys for judged lines show only where there are any."""
        record = self.review.session.record if self.panes.diff_model else None
        first = ["reject"] if record and (record.drafts or record.to_fix) else []
        note = self.panes.note
        if record and self.review.session.name_of(note):
            first += ["fix", "waive"]
        if note and note.kind in ("draft", "question"):
            first.append("delete")
        if self.panes.diff_model and self.review.session.judged and self.panes.active == "diff":
            first += PROOF_FOOTER
        return [self.key_for(action) for action in dict.fromkeys([*first, *FOOTERS[self.panes.active]])]

    def folders(self) -> list[Path]:
        return self.review.folders()

    def reload(self, changed: set[Path]) -> None:
        self.review.follow(changed)

    def update_bars(self) -> None:
        super().update_bars()
        self.review.notice_diff()

    def texts_to_paste(self) -> dict[str, str]:
        session = self.review.session if self.panes.diff_model else None
        found = for_pasting(session.judgement) if session and session.subject.turn and session.judgement else ""
        return self._commenting.texts_to_paste() | ({tr("The turn's findings"): found} if found else {})

    def feedback_defaults(self) -> dict[str, str]:
        return self._commenting.feedback_defaults()

    def on_mount(self) -> None:
        self.panes.show_text(tr("reading"), QUIET)
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.panes.lay_out())

    async def on_screen_suspend(self) -> None:
        if self not in self.app.screen_stack:
            self.review.is_away = True
            await self.review.note_look()

    async def on_unmount(self) -> None:
        await self.review.close()

    def on_coloured(self) -> None:
        self.panes.diff.redraw()

    def on_resize(self, event: events.Resize) -> None:
        self.panes.activate(self.panes.active)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.panes.tabs and (name := self.panes.tab_at(event.screen_x)):
            self.attempt(lambda: self.panes.activate(name))

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        self._navigation.follow_cursor(message.view)

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        self.press(self.key_for("open"))

    async def do_subject(self) -> None:
        session, request = self.review.session, self.review.pinned()
        options = []
        for each in session.subjects:
            indent = "  " if each.key.startswith("attempt:") else ""
            options.append(Option(ReviewRequest(request.run, each.key), indent + each.title, each.detail))
        if turn := session.subject.turn:
            ways = ((turn_key(turn.number), turn_title(turn)), (since_key(turn.number), since_title(turn)))
            options += [Option(ReviewRequest(NO_RUN, key), title) for key, title in ways if key != session.subject.key]
        if session.state or turn:
            options.append(Option(ReviewRequest(NO_RUN, WORKING), tr("Uncommitted work")))
        if (state := self.feed.state) and not session.state:
            options.append(Option(ReviewRequest(state.id), state.target.title, state.stage))
        for other in reversed(self.feed.turns.recent):
            if other.file_count and not (turn and turn.number == other.number):
                options.append(
                    Option(ReviewRequest(NO_RUN, turn_key(other.number)), turn_title(other), status_of(other)[1])
                )
        await self._choose(Choose(tr("Review what?"), options, first=session.subjects.index(session.subject)))

    def why_not_runs(self) -> str | None:
        has_runs = self.project.git_dir and (self.project.state_dir / "runs").exists()
        return None if has_runs else tr("No run yet.")

    async def do_runs(self) -> None:
        runs = await self.in_background(tr("reading"), lambda job: earlier_runs(self.project))
        options = [Option(ReviewRequest(run), title, detail) for run, title, detail in runs]
        await self._choose(Choose(tr("Which run?"), options, filters=True))

    async def _choose(self, dialog: Choose[ReviewRequest]) -> None:
        if chosen := await self.ask(dialog):
            await self.review.note_look()
            await self.review.load(chosen.value)

    def why_not_since(self) -> str | None:
        has_earlier = self.panes.diff_model and self.review.session.starts
        no_version = tr("There is no earlier version to compare with.")
        return None if has_earlier else self.review.needs_session() or no_version

    async def do_since(self) -> None:
        session = self.review.session
        ways = [None, *(since for since in SINCE_WORDS if since in session.starts)]
        await self.review.load(replace(self.review.pinned(), since=next_of(ways, session.since)))
        if self.panes.file:
            self.panes.activate("diff")

    def why_not_earlier(self) -> str | None:
        has_earlier = self.panes.diff_model and self.review.session.round > 0
        return None if has_earlier else self.review.needs_session() or tr("There is no earlier audit.")

    def why_not_later(self) -> str | None:
        has_later = self.panes.diff_model and self.review.session.round < len(self.review.session.subject.audits) - 1
        return None if has_later else tr("There is no later audit.")

    async def do_earlier(self, by: int = -1) -> None:
        index, latest = self.review.session.round + by, len(self.review.session.subject.audits) - 1
        await self.review.load(replace(self.review.pinned(), round=index if index < latest else None))

    do_later = partialmethod(do_earlier, 1)

    def why_not_verify(self) -> str | None:
        return self.why_unavailable("verify") or self.review.needs_session()

    def why_not_audit(self) -> str | None:
        return self.why_unavailable("audit") or self.review.needs_session()

    why_not_calibrate = why_not_audit

    async def do_verify(self) -> None:
        subject = self.review.session.subject
        key, base = (BRANCH, subject.old) if subject.key == BRANCH else (WORKING, None)
        await deciding.verify(self, base)
        self.panes.active = "report"
        await self.review.load(ReviewRequest(NO_RUN, key))

    async def do_audit(self) -> None:
        await deciding.audit(self)
        self.panes.active = "report"
        await self.review.load(ReviewRequest(NO_RUN, WORKING))

    async def do_calibrate(self) -> None:
        await deciding.calibrate(self)
