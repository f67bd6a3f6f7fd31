"""The dialogs in which a review ends: confirm, send back, restore."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.actions import conclusion, restoring
from cockpit.actions.decisions import Decisions, lighter_flows
from cockpit.audit.report import drift_warning
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.review.diffs import FileDiff
from cockpit.review.notes import of_comment
from cockpit.review.session import ReviewSession
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.evidence_artifacts import exceptions
from cockpit.screens import deciding
from cockpit.screens.review.colours import shown
from cockpit.screens.review.report_pane import whereabouts
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import BAD, DOUBT, GOOD, QUIET, Line, document_lines, plain, plain_lines

if TYPE_CHECKING:
    from cockpit.screens.review.navigation import Reader

_KEEP = Key("yes", "y", translatable("keep the branch"), translatable("Approve it"))
_MERGE = Key("merge", "m", translatable("merge"), translatable("Approve it, and merge"))
_LISTED = 8
_SHOWN_LINES = 2000


async def confirm(screen: "Reader") -> bool:
    """Whether it was approved. The desk is the one on screen now, whatever loads while the dialog is open."""
    session, app = screen.session, screen.app
    state = session.state
    assert state
    unread = await screen.in_background(tr("reading"), lambda job: conclusion.unreviewed(session))
    screen.update_bars()
    can_merge = state.can_merge
    keys = [_KEEP, _MERGE] if can_merge else [deciding.APPROVE, *[deciding.LIGHTER] * bool(lighter_flows(state))]
    answer = await app.push_screen_wait(Pager(tr("Confirm?"), _cautions(session, state, unread, can_merge), keys))
    flow = await app.push_screen_wait(deciding.flow_choice(state)) if answer == "flow" else None
    if answer is None or (answer == "flow" and flow is None):
        return False

    def approve(decisions: Decisions) -> None:
        conclusion.confirm(session, decisions, merge=answer == "merge", flow=flow.value if flow else None)

    try:
        await deciding.decide(screen, None, approve)
    except conclusion.Changed as refusal:
        screen.feed.refresh()
        screen.update()
        await app.push_screen_wait(Pager(tr("Nothing is approved"), _refusal_lines(screen, state, refusal)))
        return False
    return True


async def send_back(screen: "Reader") -> bool:
    session, app = screen.session, screen.app
    state, drafts = session.state, conclusion.outgoing(session)
    body = [f"» {of_comment(draft).place} {one_line(draft.text, 120)}" for draft in drafts]
    to_run = conclusion.can_send_back(session)
    story = conclusion.held_story(session)
    title = " · ".join(filter(None, (tr("Send it back"), story))) if to_run else tr("Copy the comments for your agent")
    prompt = tr("A note, if any") if drafts else tr("What is wrong?")
    note = await app.push_screen_wait(Ask(title, body, placeholder=prompt, optional=bool(drafts)))
    if note is None:
        return False
    if not to_run:
        text, path = await screen.in_background(
            tr("recording the decision"), lambda job: conclusion.export_comments(session, note)
        )
        app.copy_to_clipboard(text)
        await app.push_screen_wait(Pager(tr("Copied."), [*plain_lines(text), "", plain(path, QUIET)]))
        return True
    assert state
    redesign = False
    if state.stage is Stage.JUDGE and not state.skips(Stage.DESIGN):
        ways = [Option(False, tr("To the implementer"), "IMPLEMENT"), Option(True, tr("To the designer"), "DESIGN")]
        if (way := await app.push_screen_wait(Choose(tr("Send it back"), ways))) is None:
            return False
        redesign = way.value
    await deciding.decide(
        screen, None, lambda decisions: conclusion.send_back(session, decisions, note, redesign=redesign)
    )
    return True


async def restore(screen: "Reader") -> None:
    state, name = screen.session.state, screen.session.subject.saved_as
    assert state and name
    body = tr("The files on disk become those of this copy. The present ones are saved first, and no branch moves.")
    if await screen.app.push_screen_wait(confirmation(tr("Restore {name}?", name=name), body, translatable("restore"))):
        saved = await screen.in_background(tr("restore"), lambda job: restoring.restore(screen.project, state, name))
        screen.feed.refresh()  # freeing the run lock changes no file
        screen.tell(restoring.outcome(saved))
        await screen.load()


def _cautions(session: ReviewSession, state: RunState, unread: Sequence[str], can_merge: bool) -> list[Line]:
    """All that the person would be vouching for without having seen it pass."""
    lines: list[Line] = [plain(state.question.summary if state.question else state.target.title, "bold")]
    if unread:
        text = trn("{count} file is not marked reviewed:", "{count} files are not marked reviewed:", len(unread))
        lines += [plain(f"! {text}", DOUBT), *(plain(f"  {path}") for path in unread[:_LISTED])]
        lines += ["  …"] * (len(unread) > _LISTED)
    else:
        lines.append(plain(f"✓ {tr('Every file is marked reviewed.')}", GOOD))
    doubts = exceptions(state) if state.head else []
    if count := len(session.pages.drafts):
        doubts.append(trn("{count} comment has not been sent.", "{count} comments have not been sent.", count))
    audit = state.documents[Stage.JUDGE].audit
    if audit and (count := len(audit.open_findings)):
        doubts.append(trn("The audit leaves {count} finding open.", "The audit leaves {count} findings open.", count))
    if alarmed := next((each for document in state.documents.values() for each in document.audits if each.drift), None):
        doubts.append(drift_warning(alarmed.auditor))
    lines += [plain(f"! {text}", DOUBT) for text in doubts]
    if can_merge:
        lines += ["", plain(whereabouts(state))]
    return lines + (["", *document_lines(session.terms)] if session.terms else [])


def _refusal_lines(screen: "Reader", state: RunState, refusal: conclusion.Changed) -> list[Line]:
    """With the way on, if the change came from outside the run, as a merge by hand does."""
    lines: list[Line] = []
    now = screen.feed.open_state
    if now and state.question and state.question.topic is Topic.REVIEW and (now.id, now.head) == (state.id, state.head):
        advice = translatable(
            "To take the change in, go back and press {key}. It is verified, and you are asked again."
        )
        lines += [plain(tr(advice, key=screen.key_for("retry").shown)), ""]
    if not refusal.files:
        return [plain(refusal, f"bold {DOUBT}"), *lines[:1]]
    return [*lines, plain(tr("It has changed since it was shown:"), f"bold {DOUBT}"), *_patch_lines(refusal.files)]


def _patch_lines(files: Sequence[FileDiff]) -> list[Line]:
    lines: list[Line] = []
    for file in files:
        lines += ["", plain(f"{file.letter} {file.path}", "bold")]
        rows = [line for hunk in file.hunks for line in hunk.lines][: max(0, _SHOWN_LINES - len(lines))]
        lines += [
            plain(f"{row.sign} {shown(row.text[:500])}", {"+": GOOD, "-": BAD}.get(row.sign, QUIET)) for row in rows
        ]
    return lines + ["…"] * (len(lines) >= _SHOWN_LINES)
