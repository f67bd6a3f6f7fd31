"""The ledger in words: briefly at a question, in full for `cockpit findings`, and for the next agent."""

from collections.abc import Iterable

from cockpit.audit.report import AuditReport, headline, points_off
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.runs.ledger import ledger, open_findings
from cockpit.runs.model.ledger_entry import LedgerEntry, Source, audit_id, is_in_document
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryStatus

_SOURCE_WORDS: dict[Source, str] = {
    "check": translatable("a check"),
    "diff": translatable("the diff"),
    "proof": translatable("the proof"),
    "reviewer": translatable("the reviewer"),
    "verifier": translatable("the verifier"),
    "auditor": translatable("the auditor"),
    "person": translatable("the person"),
}
_EXCUSES = {
    "person": translatable("Dismissed: {why}"),
    "reviewer": translatable("Cleared by the reviewer: {why}"),
    "cockpit": translatable("Excused by cockpit: {why}"),
}
_JSON_KEYS = ("id", "source", "title", "file", "line", "status", "shown", "story", "weight", "points")
_AT_A_QUESTION = 6
_BRIEF_CHARS = 2000


def findings_json(state: RunState) -> dict[str, object]:
    found = [*open_findings(state), *(each for each in ledger(state) if not each.is_open)]
    return {"run": state.id, "findings": [entry_json(each) for each in found]}


def entry_json(found: LedgerEntry) -> dict[str, object]:
    texts = {key: mask(getattr(found, key)) for key in ("title", "quote", "reason")}
    return {key: getattr(found, key) for key in _JSON_KEYS} | texts


def findings_listing(state: RunState) -> str:
    groups = {
        tr("Open findings"): open_findings(state),
        tr("Dismissed"): [each for each in ledger(state) if each.status == "dismissed"],
        tr("Fixed"): [each for each in ledger(state) if each.status == "fixed"],
    }
    blocks = [
        "\n".join([f"{title} ({len(found)})", *(line for each in found for line in _lines(each, in_full=True))])
        for title, found in groups.items()
        if found
    ]
    return mask("\n\n".join(blocks)) or tr("Nothing has been found.")


def open_lines(state: RunState, told: str = "") -> list[str]:
    """The most serious few. Those that the text `told` gives with their ids are left out."""
    found = [each for each in open_findings(state) if f"[{each.content_id}]" not in told or not each.content_id]
    lines = [line for each in found[:_AT_A_QUESTION] for line in _lines(each, in_full=False)]
    if (more := len(found) - _AT_A_QUESTION) > 0:
        lines.append(tr("And {count} more: `cockpit findings` lists all.", count=more))
    return lines


def open_block(state: RunState) -> list[str]:
    lines = open_lines(state)
    return [tr("Open findings"), *lines] if lines else []


def audit_outcome(state: RunState, report: AuditReport) -> str:
    """A pass is never told without what is still open."""
    found = {each.id for each in open_findings(state)} if report.verdict == "accepted" else set()
    own = len(found & {audit_id(report.series, each.id) for each in report.findings})
    others = len(found) - own
    parts = [
        headline(report),
        trn("{count} finding is still open.", "{count} findings are still open.", own) if own else "",
        trn("{count} other finding is open.", "{count} other findings are open.", others) if others else "",
    ]
    return " ".join(filter(None, parts))


def origin(found: LedgerEntry, *, with_points: bool = True) -> str:
    """Who found it, and how much it counts."""
    facts = [tr("from {source}", source=tr(_SOURCE_WORDS[found.source]))]
    facts += [points_off(found.points)] if found.points and with_points else []
    facts += [tr("shown by a test")] if found.shown else []
    facts += [tr("fake fix")] if found.status == "fake_fix" else []
    return " · ".join(facts)


def excuse_of(found: LedgerEntry) -> str:
    by = "reviewer" if found.is_open else "cockpit" if found.by_cockpit else "person"
    return excuse_text(by, one_line(found.reason)) if found.reason else ""


def excuse_text(by: str, reason: str) -> str:
    return tr(_EXCUSES[by], why=reason)


def for_repair(findings: Iterable[LedgerEntry], stage: Stage) -> str:
    """As the worker of `stage` is told of them. It is never asked to change another stage's document."""
    lines = []
    for found in findings:
        lines += _told(found)
        if found.stage is not stage or (stage is Stage.IMPLEMENT and is_in_document(found)):
            no_edit = tr("You cannot change that file. Act only on what follows from it for your own work.")
            no_part = tr("It is about other work than yours. Take in only what follows from it for your own.")
            lines.append("  " + (no_edit if found.file and stage is Stage.IMPLEMENT else no_part))
        elif found.suggestion:
            lines.append("  " + tr("Suggestion: {text}", text=one_line(found.suggestion, 300)))
    return "\n".join(lines)


def _told(found: LedgerEntry) -> list[str]:
    quote = [f"    | {one_line(found.quote, 300)}"] if found.quote.strip() else []
    return [f"- {one_line(f'{found.id} {found.place}')}: {one_line(found.title, 600)}", *quote]


def for_brief(state: RunState, stage: Stage, told: str = "", *, judges: bool = False) -> str:
    """The open findings that the brief does not hold yet, in `told`. What does not fit is only counted."""
    found = (each for each in open_findings(state) if _concerns(state, each, stage) and _is_news(state, each, told))
    news = sorted(found, key=lambda each: not each.sent_back)
    wanted = "\n  " + tr("The person sent this back: it has to be put right.")
    entries = [
        ("\n".join(_told(each)) if judges and each.stage is not Stage.VERIFY else for_repair([each], stage))
        + (wanted if each.sent_back and each.stage is stage else "")
        for each in news
    ]
    count = 0
    while count < len(entries) and sum(map(len, entries[: count + 1])) <= _BRIEF_CHARS:
        count += 1
    more = [tr("And {count} more: `cockpit findings` lists all.", count=len(entries) - count)]
    return mask("\n".join(entries[:count] + (more if entries[count:] else [])))


def for_designer(state: RunState) -> str:
    """Feedback that came back from built code asks for repairs that only an implementer can make."""
    feedback = state.visit.feedback
    lead = tr("You change no code. Revise the design and the plan so that an implementer can put this right:")
    return f"{lead}\n\n{feedback}" if feedback and feedback == state.design_fault else feedback


def _concerns(state: RunState, found: LedgerEntry, stage: Stage) -> bool:
    """The design takes the place of the analysis, and the wording of the verifier's report is the verifier's alone."""
    if found.sent_back or found.stage is stage:
        return True
    if found.stage is Stage.ANALYZE:
        return stage is Stage.DESIGN or not state.documents[Stage.DESIGN].versions
    return found.stage is not Stage.VERIFY


def _is_news(state: RunState, found: LedgerEntry, told: str) -> bool:
    """The person's word reaches agents as an amendment. A story that is not accepted has its own feedback."""
    story = state.stories.get(found.story or "")
    is_elsewhere = found.source == "person" or (story is not None and story.status is not StoryStatus.ACCEPTED)
    return not (is_elsewhere or found.reason or one_line(found.title, 80).rstrip("…") in " ".join(told.split()))


def _lines(found: LedgerEntry, *, in_full: bool) -> list[str]:
    longest = 600 if in_full else 160
    sign = {"fixed": "✓", "dismissed": "~"}.get(found.status, "✗" if found.weight == "fault" else "!")
    facts = " · ".join(
        filter(None, (one_line(found.place) or found.story, origin(found, with_points=in_full), found.id))
    )
    return [f"{sign} {one_line(found.title, longest)}", *(f"  {line}" for line in (facts, excuse_of(found)) if line)]
