"""The part of the fold that keeps the ledger. A finding leaves it only as fixed, by evidence, or as dismissed."""

from collections.abc import Iterable

from cockpit.evidence.judgement import Finding, Judgement, Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.audits import last_graded
from cockpit.runs.model.ledger_entry import LedgerEntry, Source, audit_id, of_audit, of_finding
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.same_finding import dismissal_of
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState

_MACHINES: tuple[Source, ...] = ("check", "diff", "proof")
_REPORTERS: tuple[Source, ...] = ("reviewer", "verifier")
_WORKED_ON_AT = {Stage.CONFIRM: Stage.ANALYZE, Stage.VERIFY: Stage.IMPLEMENT, Stage.JUDGE: Stage.IMPLEMENT}
_APPROVED_STAGES = {
    Topic.CONFIRM: (Stage.ANALYZE,),
    Topic.PLAN: (Stage.ANALYZE, Stage.DESIGN),
    Topic.REVIEW: tuple(Stage),
}


def keep_ledger(entry: e.Entry, state: RunState) -> None:  # noqa: C901 - a flat table
    """Call it once the rest of the state has taken the entry in."""
    match entry:
        case e.Judged():
            _judged(entry, state)
        case e.ProofAsked():
            _enter_findings(state, entry, entry.judgement.findings, state.active_story_id)
        case e.Verified():
            _close_others(state, _enter_findings(state, entry, entry.judgement.findings, None), None, _MACHINES)
        case e.Merged():
            _enter_findings(state, entry, entry.doubts, None)
        case e.Reported():
            _reported(entry, state)
        case e.Audited():
            for finding in entry.report.findings:
                _enter(state, entry, of_audit(entry.report, finding, entry.stage))
            _close(state, (each.id for each in _open(state) if each.id in entry.report.settled))
        case e.SentBack():
            _sent_back(entry, state)
        case e.Moved() if entry.story and entry.by_person:
            state.sent_with |= {name: entry.story.id for name, story in state.sent_with.items() if story is None}
        case e.Committed():
            _committed(entry, state)
        case e.Approved() if not entry.unattended:
            stages = _APPROVED_STAGES.get(entry.topic, ())
            _close(state, (each.id for each in _open(state) if each.source == "person" and each.stage in stages))
        case e.Waived():
            _waived(entry, state)
        case e.Overridden() if audit := state.documents[entry.stage].audit:
            for finding in audit.open_findings:
                _dismiss(state, audit_id(audit.series, finding.id), entry.reason)


def dismissals(state: RunState) -> list[LedgerEntry]:
    """Of earlier runs, and then of this one. The person's own findings are not among them."""
    own = (each for each in state.findings.values() if each.status == "dismissed" and each.source != "person")
    return [*state.opened.dismissed, *own]


def _open(state: RunState) -> list[LedgerEntry]:
    return [each for each in state.findings.values() if each.is_open]


def _enter(state: RunState, entry: e.Entry, found: LedgerEntry) -> LedgerEntry:
    """Add the finding or bring it up to date. One that is dismissed stays so."""
    known = state.findings.get(found.id)
    if known and known.status == "dismissed":
        return known
    kept = {"raised": known.raised, "sent_back": known.sent_back} if known else {"raised": entry.seq}
    state.findings[found.id] = found = found.model_copy(update=kept)
    if reason := state.waivers_for(found.story).get(found.content_id):
        _dismiss(state, found.id, reason)
    # A finding that holds a story up is dismissed by its gate, or not at all.
    elif not known and not isinstance(entry, e.Judged) and (same := dismissal_of(found, dismissals(state))):
        _dismiss(state, found.id, same.reason)
    return state.findings[found.id]


def _enter_findings(state: RunState, entry: e.Entry, findings: Iterable[Finding], story: str | None) -> set[str]:
    """Their ids. A reported defect is entered from its own record."""
    own = (_of_story(state, each, story) for each in findings if each.id not in state.defects)
    return {_enter(state, entry, each).id for each in own}


def _of_story(state: RunState, finding: Finding, story: str | None) -> LedgerEntry:
    """A finding that names no file, as "nothing changed", has the same content in every story."""
    found, known = of_finding(finding, story), state.findings.get(finding.id)
    if known and not finding.file and known.story != story:
        return found.model_copy(update={"id": f"{finding.id}-{story or 'final'}"})
    return found


def _change(state: RunState, name: str, **fields: object) -> None:
    state.findings[name] = state.findings[name].model_copy(update=fields)


def _dismiss(state: RunState, name: str, reason: str) -> None:
    if name in state.findings and state.findings[name].is_open:
        _change(state, name, status="dismissed", reason=reason)


def _close(state: RunState, names: Iterable[str]) -> None:
    for name in list(names):
        _change(state, name, status="fixed", reason="")
        if name in state.defects:
            state.defects[name].is_fixed = True


def _close_others(state: RunState, present: set[str], story: str | None, sources: Iterable[Source]) -> None:
    """The `sources` looked again, and found only what is `present`."""
    own = (each for each in _open(state) if each.story == story and each.source in sources)
    _close(state, (each.id for each in own if each.id not in present and each.id not in state.defects))


def _judged(entry: e.Judged, state: RunState) -> None:
    story = state.active_story_id
    present = _enter_findings(state, entry, entry.judgement.findings, story)
    for excused in entry.excused:
        for name in _enter_findings(state, entry, [excused.finding], story):
            present.add(name)
            if excused.by == "person":
                _dismiss(state, name, excused.reason)
            elif excused.by == "cockpit" and state.findings[name].is_open:
                _change(state, name, status="dismissed", reason=excused.reason, by_cockpit=True)
            elif state.findings[name].is_open:
                _change(state, name, weight="note", reason=excused.reason)
    _close_others(state, present, story, _sources_that_looked(entry.judgement, has_review=entry.review is not None))


def _sources_that_looked(judgement: Judgement, *, has_review: bool) -> list[Source]:
    """A fault ends the examination early, and what was not looked at again is not fixed."""
    if judgement.verdict in (Verdict.ACCEPTED, Verdict.HELD):
        return [*_MACHINES, "reviewer"]
    checks = judgement.checks
    looked: dict[Source, bool] = {
        "diff": judgement.inspected,
        "check": has_review or (bool(checks) and all(each.status not in ("skipped", "unavailable") for each in checks)),
        "proof": has_review or judgement.proof is not None,
        "reviewer": has_review,
    }
    return [source for source, has_looked in looked.items() if has_looked]


def _reported(entry: e.Reported, state: RunState) -> None:
    for defect in (each for each in entry.defects if each.id in state.defects):
        facts = {"source": defect.source, "shown": defect.is_shown, "weight": "fault" if defect.is_shown else "note"}
        found = _enter(state, entry, of_finding(defect.finding, defect.story).model_copy(update=facts))
        if found.status == "dismissed":
            state.waivers.setdefault(found.id, found.reason)
        for old in _open(state):  # a report that is made again takes the place of the first
            if old.id not in state.defects and old.source in _REPORTERS and (old.file, old.title) == defect.subject:
                del state.findings[old.id]
    _close_fixed_defects(state)


def _close_fixed_defects(state: RunState) -> None:
    _close(state, (each.id for each in _open(state) if each.id in state.defects and state.defects[each.id].is_fixed))


def _sent_back(entry: e.SentBack, state: RunState) -> None:
    """The note and each comment are findings of the person's. Sending a dismissed finding back opens it again."""
    names = [each.id for each in entry.findings if each.id in state.findings]
    for name in names:
        found = state.findings[name]
        state.waivers.pop(found.content_id or name, None)
        _change(
            state, name, sent_back=True, status=found.status if found.is_open else "open", reason="", by_cockpit=False
        )
    stage = _WORKED_ON_AT.get(state.working_stage, state.working_stage)
    said: list[dict[str, object]] = [{"title": entry.note}] if entry.note else []
    said += [{"title": c.text, "file": c.file, "line": c.line or None, "quote": c.quote} for c in entry.comments]
    for fields in said:
        name = f"P{1 + sum(each.source == 'person' for each in state.findings.values())}"
        found = LedgerEntry(id=name, source="person", title="", story=entry.story, stage=stage, sent_back=True)
        names.append(_enter(state, entry, found.model_copy(update=fields)).id)
    if stage is Stage.IMPLEMENT:
        state.sent_with |= dict.fromkeys(names, entry.story)


def _committed(entry: e.Committed, state: RunState) -> None:
    """What its finder will not look for again is fixed once the reviewer has accepted the story that repairs it."""
    _close_fixed_defects(state)
    for story in state.accepted:
        if story.commit == entry.commit and story.last and story.last.judged and story.last.judged.review:
            sent = (each for each in _open(state) if state.sent_with.get(each.id) == story.id)
            _close(state, (each.id for each in sent if not _is_judged_again(state, each)))


def _is_judged_again(state: RunState, found: LedgerEntry) -> bool:
    if found.source == "auditor":
        latest = filter(None, (last_graded(state, stage) for stage in Stage))
        standing = {audit_id(report.series, each.id) for report in latest for each in report.open_findings}
        return found.stage is not Stage.ANALYZE and found.id in standing
    return found.shown if found.id in state.defects else found.source in _MACHINES and found.story is None


def _waived(entry: e.Waived, state: RunState) -> None:
    series, *rest = entry.finding.rsplit("/", 2)  # earlier versions stored an audit's finding as SERIES/ROUND/F1
    name = audit_id(series, rest[-1]) if rest else entry.finding
    for found in _open(state):
        is_waived = found.content_id == name and name in state.waivers_for(found.story)
        if is_waived or (found.id == name and not found.content_id):
            _dismiss(state, found.id, entry.reason)
