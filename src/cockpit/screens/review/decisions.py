"""The dialogs in which a review ends: confirm, send back, restore."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.audit.report import drift_warning
from cockpit.pipeline.decisions import Decisions, lighter_flows
from cockpit.pipeline.papers.reports import exceptions
from cockpit.pipeline.questions import Topic
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState
from cockpit.review import restoring, verdicts
from cockpit.review.desk import Desk
from cockpit.review.diffs import FileDiff
from cockpit.review.notes import of_comment
from cockpit.screens import deciding
from cockpit.screens.review.colours import shown
from cockpit.screens.review.report import whereabouts
from cockpit.text.messages import later, tr, trn
from cockpit.text.printable import one_line
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.ink import BAD, DOUBT, GOOD, QUIET, Line, document_lines, ink, plain_lines
from cockpit.widgets.keys import Key

if TYPE_CHECKING:
    from cockpit.screens.review.reading import Reader

_KEEP = Key("yes", "y", later("keep the branch"), later("Approve it"))
_MERGE = Key("merge", "m", later("merge"), later("Approve it, and merge"))
_LISTED = 8
_SHOWN_LINES = 2000


async def confirm(screen: "Reader") -> bool:
    """Whether it was approved. The desk is the one on screen now, whatever loads while the dialog is open."""
    desk, app = screen.desk, screen.app
    state = desk.state
    assert state
    unread = await screen.in_background(tr("reading"), lambda job: verdicts.unreviewed(desk))
    screen.update_bars()
    can_merge = verdicts.can_merge(state)
    keys = [_KEEP, _MERGE] if can_merge else [deciding.APPROVE, *[deciding.LIGHTER] * bool(lighter_flows(state))]
    answer = await app.push_screen_wait(Pager(tr("Confirm?"), _cautions(desk, state, unread, can_merge), keys))
    flow = await app.push_screen_wait(deciding.flow_choice(state)) if answer == "flow" else None
    if answer is None or (answer == "flow" and flow is None):
        return False

    def approve(decisions: Decisions) -> None:
        verdicts.confirm(desk, decisions, merge=answer == "merge", flow=flow.value if flow else None)

    try:
        await deciding.decide(screen, None, approve)
    except verdicts.Changed as refusal:
        screen.feed.refresh()
        screen.update()
        await app.push_screen_wait(Pager(tr("Nothing is approved"), _refusal_lines(screen, state, refusal)))
        return False
    return True


async def send_back(screen: "Reader") -> bool:
    desk, app = screen.desk, screen.app
    state, drafts = desk.state, verdicts.outgoing(desk)
    body = [f"» {of_comment(draft).place} {one_line(draft.text, 120)}" for draft in drafts]
    to_run = verdicts.can_send_back(desk)
    story = verdicts.held_story(desk)
    title = " · ".join(filter(None, (tr("Send it back"), story))) if to_run else tr("Copy the comments for your agent")
    prompt = tr("A note, if any") if drafts else tr("What is wrong?")
    note = await app.push_screen_wait(Ask(title, body, placeholder=prompt, optional=bool(drafts)))
    if note is None:
        return False
    if not to_run:
        text, path = await screen.in_background(
            tr("recording the decision"), lambda job: verdicts.hand_over(desk, note)
        )
        app.copy_to_clipboard(text)
        await app.push_screen_wait(Pager(tr("Copied."), [*plain_lines(text), "", ink(path, QUIET)]))
        return True
    assert state
    redesign = False
    if state.stage is Stage.JUDGE and not state.skips(Stage.DESIGN):
        ways = [Option(False, tr("To the implementer"), "IMPLEMENT"), Option(True, tr("To the designer"), "DESIGN")]
        if (way := await app.push_screen_wait(Choose(tr("Send it back"), ways))) is None:
            return False
        redesign = way.value
    await deciding.decide(screen, None, lambda decisions: verdicts.send_back(desk, decisions, note, redesign=redesign))
    return True


async def restore(screen: "Reader") -> None:
    state, name = screen.desk.state, screen.desk.subject.saved_as
    assert state and name
    body = tr("The files on disk become those of this copy. The present ones are saved first, and no branch moves.")
    if await screen.app.push_screen_wait(confirmation(tr("Restore {name}?", name=name), body, later("restore"))):
        saved = await screen.in_background(tr("restore"), lambda job: restoring.restore(screen.project, state, name))
        screen.feed.refresh()  # freeing the run lock changes no file
        screen.tell(restoring.outcome(saved))
        await screen.load()


def _cautions(desk: Desk, state: RunState, unread: Sequence[str], can_merge: bool) -> list[Line]:
    """All that the person would be vouching for without having seen it pass."""
    lines: list[Line] = [ink(state.question.summary if state.question else state.target.title, "bold")]
    if unread:
        text = trn("{count} file is not marked reviewed:", "{count} files are not marked reviewed:", len(unread))
        lines += [ink(f"! {text}", DOUBT), *(ink(f"  {path}") for path in unread[:_LISTED])]
        lines += ["  …"] * (len(unread) > _LISTED)
    else:
        lines.append(ink(f"✓ {tr('Every file is marked reviewed.')}", GOOD))
    doubts = exceptions(state) if state.head else []
    if count := len(desk.pages.drafts):
        doubts.append(trn("{count} comment has not been sent.", "{count} comments have not been sent.", count))
    audit = state.documents[Stage.JUDGE].audit
    if audit and (count := len(audit.open_findings)):
        doubts.append(trn("The audit leaves {count} finding open.", "The audit leaves {count} findings open.", count))
    if alarmed := next((each for document in state.documents.values() for each in document.audits if each.drift), None):
        doubts.append(drift_warning(alarmed.auditor))
    lines += [ink(f"! {text}", DOUBT) for text in doubts]
    if can_merge:
        lines += ["", ink(whereabouts(state))]
    return lines + (["", *document_lines(desk.terms)] if desk.terms else [])


def _refusal_lines(screen: "Reader", state: RunState, refusal: verdicts.Changed) -> list[Line]:
    """With the way on, if the change came from outside the run, as a merge by hand does."""
    lines: list[Line] = []
    now = screen.feed.open_state
    if now and state.question and state.question.topic is Topic.REVIEW and (now.id, now.head) == (state.id, state.head):
        advice = later("To take the change in, go back and press {key}. It is verified, and you are asked again.")
        lines += [ink(tr(advice, key=screen.key_for("retry").shown)), ""]
    if not refusal.files:
        return [ink(refusal, f"bold {DOUBT}"), *lines[:1]]
    return [*lines, ink(tr("It has changed since it was shown:"), f"bold {DOUBT}"), *_patch_lines(refusal.files)]


def _patch_lines(files: Sequence[FileDiff]) -> list[Line]:
    lines: list[Line] = []
    for file in files:
        lines += ["", ink(f"{file.letter} {file.path}", "bold")]
        rows = [line for hunk in file.hunks for line in hunk.lines][: max(0, _SHOWN_LINES - len(lines))]
        lines += [
            ink(f"{row.sign} {shown(row.text[:500])}", {"+": GOOD, "-": BAD}.get(row.sign, QUIET)) for row in rows
        ]
    return lines + ["…"] * (len(lines) >= _SHOWN_LINES)
