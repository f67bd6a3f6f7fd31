"""The Review screen's keys that decide: approve, send back, dismiss, try again and restore."""

from collections.abc import Sequence

from cockpit.actions import restoring, reviewing
from cockpit.actions.availability import why_not
from cockpit.actions.decisions import Decisions, lighter_flows, why_not_send_back
from cockpit.audit.report import drift_warning
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.review.diffs import FileDiff
from cockpit.review.notes import of_comment
from cockpit.review.session import ReviewRequest, ReviewSession
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import exceptions
from cockpit.runs.render.landing_text import landing_sections
from cockpit.runs.render.ledger_text import open_lines
from cockpit.runs.render.question_text import question_details
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.pasting import Pasting
from cockpit.screens.review.colours import visible_code
from cockpit.screens.review.loading import LoadedReview
from cockpit.screens.review.report_pane import merge_text
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import BAD, DOUBT, GOOD, QUIET, AnyText, plain, plain_lines

_LISTED = 8
_SHOWN_LINES = 2000


class ReviewDecisions:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes

    def _needs_own_run(self) -> str | None:
        if self._panes.diff_model and self._review.session.is_current:
            return None
        if self._review.is_loading:
            return tr("Still reading.")
        return tr("This is not the checkout's run.") if self._screen.feed.state else tr("No run is open.")

    def why_not_approve(self) -> str | None:
        if reason := self._needs_own_run():
            return reason
        return None if reviewing.to_confirm(self._review.session) else tr("Nothing awaits approval.")

    async def do_approve(self) -> None:
        """Only what is on screen can be approved."""
        subject = reviewing.to_confirm(self._review.session)
        if subject and subject is not self._review.session.subject:
            await self._review.load(ReviewRequest(subject=subject.key))
            key = self._screen.key_for("approve").shown
            self._screen.tell(tr("This is what awaits approval. Press {key} again.", key=key))
        else:
            await self._go_on(await self._confirm())

    def why_not_reject(self) -> str | None:
        if self._review.needs_session() or reviewing.can_send_back(self._review.session):
            return self._review.needs_session()
        if self._review.session.state and not self._review.session.state.closed:
            return tr("Nothing awaits your decision yet. Your comments are kept until something does.")
        has_any = self._review.session.record.drafts or reviewing.marked_notes(self._review.session)
        return None if has_any else tr("Write a comment first.")

    async def do_reject(self) -> None:
        await self._go_on(await self._send_back())

    async def _go_on(self, is_decided: bool) -> None:
        """Go on to whatever this run asks next."""
        if is_decided and self._panes.diff_model:
            await self._review.note_look()
            self._panes.activate("report")
            await self._review.load(ReviewRequest(self._review.pinned().run))

    def why_not_waive(self) -> str | None:
        return self._needs_own_run() or why_not("waive", self._review.session.state)

    async def do_waive(self) -> None:
        state, note = self._review.session.state, self._panes.note
        assert state
        await deciding.waive(self._screen, state, first=note.finding if note else None)

    def why_not_fix(self) -> str | None:
        if self._panes.diff_model and self._review.session.state is None:
            return None if self._review.session.name_of(self._panes.note) else tr("Put the cursor on an open finding.")
        if reason := self._needs_own_run():
            return reason
        state, note = self._review.session.state, self._panes.note
        assert state
        if state.closed:
            return tr("No run is open.")
        if not (note and note.finding):
            return tr("Put the cursor on an open finding.")
        return why_not_send_back(state, state.findings[note.finding])

    async def do_fix(self) -> None:
        session = self._review.session
        name = session.name_of(self._panes.note)
        assert name
        session.notebook.mark_to_fix([name], name not in session.record.to_fix)
        await self._review.load()

    def why_not_retry(self) -> str | None:
        return self._needs_own_run() or why_not("retry", self._review.session.state)

    async def do_retry(self) -> None:
        state = self._review.session.state
        assert state and state.question
        await deciding.retry(self._screen, state.question)

    def why_not_restore(self) -> str | None:
        if self._panes.diff_model and self._review.session.subject.saved_as:
            return self._screen.why_unavailable("restore")
        return tr("Choose an attempt first, with {key}.", key=self._screen.key_for("subject").shown)

    async def _confirm(self) -> bool:
        """Whether it was approved. It approves the session in view now, whatever loads while the dialog is open."""
        screen, session = self._screen, self._review.session
        state = session.state
        assert state
        lands = state.closed or state.topic is Topic.REVIEW
        unread, sections = await screen.before_dialog(
            lambda: (reviewing.unreviewed(session), landing_sections(screen.project, state) if lands else {})
        )
        keys = [deciding.APPROVE, *deciding.LANDINGS] if state.can_merge else [deciding.APPROVE]
        if not state.can_merge and lighter_flows(state):
            keys.append(deciding.LIGHTER)
        cautions = _cautions(session, state, unread)
        for title, lines in sections.items():
            cautions += ["", plain(title, "bold"), *map(plain, lines)]
        terms = question_details(screen.project, state, state.question) if session.terms and state.question else ""

        def body(width: int) -> list[AnyText]:
            return [*cautions, "", *markdown_lines(terms, width)] if terms else cautions

        answer = await screen.ask(deciding.approval_dialog(screen.project, state, tr("Approve?"), body, keys))
        flow = await screen.ask(deciding.flow_choice(state)) if answer == "flow" else None
        if answer is None or (answer == "flow" and flow is None):
            return False

        def approve(decisions: Decisions) -> None:
            reviewing.confirm(session, decisions, way=answer, flow=flow.value if flow else None)

        try:
            await deciding.decide(screen, None, approve)
        except reviewing.Changed as refusal:
            screen.reread_run()
            await screen.ask(Pager(tr("Nothing is approved"), _refusal_lines(screen, state, refusal)))
            return False
        return True

    async def _send_back(self) -> bool:
        """Whether it was sent back, or the comments were copied."""
        screen, session = self._screen, self._review.session
        state, drafts = session.state, reviewing.outgoing(session)
        to_run = reviewing.can_send_back(session)
        marked = reviewing.marked_to_fix(session) if to_run else []
        body = [f"» {each.id} {one_line(each.title, 120)}" for each in marked]
        body += [f"» {each.place} {one_line(each.title, 120)}" for each in reviewing.marked_notes(session)]
        body += [f"» {of_comment(draft).place} {one_line(draft.text, 120)}" for draft in drafts]
        sending = " · ".join(filter(None, (tr("Send it back"), reviewing.held_story(session))))
        title = sending if to_run or session.subject.turn else tr("Copy the comments for your agent")
        prompt = tr("A note, if any") if body else tr("What is wrong?")
        note = await screen.ask(Ask(title, body, placeholder=prompt, optional=bool(body)))
        if note is None:
            return False
        if not to_run:
            text, path = await screen.in_background(
                tr("recording the decision"), lambda job: reviewing.export_comments(session, note)
            )
            if session.subject.turn:
                await Pasting(screen.app, screen.feed, screen.tell).paste(text)
                return True
            screen.app.copy_to_clipboard(text)
            await screen.ask(Pager(tr("Copied."), [*plain_lines(text), "", plain(path, QUIET)]))
            return True
        assert state
        redesign = False
        is_routed = any(each.stage in (Stage.DESIGN, Stage.VERIFY) for each in marked)  # by what they are about
        if state.stage in (Stage.JUDGE, Stage.DONE) and not state.skips(Stage.DESIGN) and not is_routed:
            ways = [
                Option(False, tr("To the implementer"), tr("to change the code")),
                Option(True, tr("To the designer"), tr("to change the plan")),
            ]
            if (way := await screen.ask(Choose(tr("Send it back"), ways))) is None:
                return False
            redesign = way.value
        await deciding.decide(
            screen, None, lambda decisions: reviewing.send_back(session, decisions, note, redesign=redesign)
        )
        return True

    async def do_restore(self) -> None:
        screen, session = self._screen, self._review.session
        state, name = session.state, session.subject.saved_as
        assert state and name
        body = tr("The files on disk become those of this copy. The present ones are saved first, and no branch moves.")
        if await screen.ask(confirmation(tr("Restore {name}?", name=name), body, "restore")):
            saved = await screen.in_background(
                tr("restore"), lambda job: restoring.restore(screen.project, state, name)
            )
            screen.feed.refresh()  # freeing the run lock changes no file
            screen.tell(restoring.outcome(saved))
            await self._review.load()


def _cautions(session: ReviewSession, state: RunState, unread: Sequence[str]) -> list[AnyText]:
    """What the person should know before approving: unread files, unsent comments and open doubts."""
    lines: list[AnyText] = [plain(state.question.summary if state.question else state.target.title, "bold")]
    if unread:
        text = trn("{count} file is not marked reviewed:", "{count} files are not marked reviewed:", len(unread))
        lines += [plain(f"! {text}", DOUBT), *(plain(f"  {path}") for path in unread[:_LISTED])]
        if len(unread) > _LISTED:
            lines.append("  …")
    else:
        lines.append(plain(f"✓ {tr('Every file is marked reviewed.')}", GOOD))
    doubts = exceptions(state) if state.head else []
    if hidden := [file.path for file in session.files if file.hides_space]:
        doubts.append(tr("Changes of white space are hidden in {files}.", files=one_line(", ".join(hidden))))
    if count := len(session.record.drafts):
        doubts.append(trn("{count} comment has not been sent.", "{count} comments have not been sent.", count))
    if alarmed := next((each for document in state.documents.values() for each in document.audits if each.drift), None):
        doubts.append(drift_warning(alarmed.auditor))
    lines += [plain(f"! {text}", DOUBT) for text in doubts]
    if not session.terms and (found := open_lines(state)):  # else the approval's own text lists them
        lines += ["", plain(tr("Open findings"), f"bold {DOUBT}"), *map(plain, found)]
    if state.can_merge:
        lines += ["", plain(merge_text(state))]
    return lines


def _refusal_lines(screen: MainScreen, state: RunState, refusal: reviewing.Changed) -> list[AnyText]:
    """Why nothing was approved. If the change came from outside the run, as a merge by hand does, say how to go on."""
    lines: list[AnyText] = []
    now = screen.feed.open_state
    if now and state.question and state.question.topic is Topic.REVIEW and (now.id, now.head) == (state.id, state.head):
        key = screen.key_for("retry").shown
        advice = tr("To take the change in, go back and press {key}. It is verified, and you are asked again.", key=key)
        lines += [plain(advice), ""]
    if not refusal.files:
        return [plain(refusal, f"bold {DOUBT}"), *lines[:1]]
    return [*lines, plain(tr("It has changed since it was shown:"), f"bold {DOUBT}"), *_patch_lines(refusal.files)]


def _patch_lines(files: Sequence[FileDiff]) -> list[AnyText]:
    lines: list[AnyText] = []
    for file in files:
        lines += ["", plain(f"{file.letter} {file.path}", "bold")]
        rows = [line for hunk in file.hunks for line in hunk.lines][: max(0, _SHOWN_LINES - len(lines))]
        lines += [
            plain(f"{row.sign} {visible_code(row.text[:500])}", {"+": GOOD, "-": BAD}.get(row.sign, QUIET))
            for row in rows
        ]
    return [*lines, "…"] if len(lines) >= _SHOWN_LINES else lines
