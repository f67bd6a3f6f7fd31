"""A turn's whole judgement: where it is kept, and how it is summed up for a list and for the agent."""

from collections.abc import Sequence

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.records import Record
from cockpit.base.short_lists import and_more
from cockpit.base.side_files import read_cache, write_record
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.line_report import MOST_NAMED, most_telling, passages, quoted_lines
from cockpit.evidence.report import repeats_lines, summary_marks
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.paths import Project
from cockpit.runs.render.rejection import findings_text
from cockpit.turns.model import Turn, TurnVerdict
from cockpit.turns.store import judgement_file

_MOST_FOR_AGENT = 6000
_HIDING = (FindingKind.TEST_SKIPPED, FindingKind.TESTS_DESELECTED, FindingKind.TESTS_LOST)
_MOST_FURTHER = 8


class _Kept(Record):
    tree: str
    judgement: Judgement


def keep_judgement(project: Project, turn: Turn, judgement: Judgement) -> None:
    write_record(judgement_file(project, turn.number), _Kept(tree=turn.tree, judgement=judgement), durable=False)


def judgement_of(project: Project, turn: Turn) -> Judgement | None:
    """Its lines count in `turn.tree`."""
    kept = read_cache(judgement_file(project, turn.number), _Kept) if turn.result else None
    return kept.judgement if kept and kept.tree == turn.tree else None


def summed_up(judgement: Judgement, turn: Turn, earlier: Sequence[Turn], *, sends_back: bool) -> TurnVerdict:
    """`earlier` are the turns whose change it covers. A fault stays with the turn in which it first showed."""
    first_seen = {name: number for each in earlier if each.result for name, number in each.result.faults.items()}
    faults = [finding for finding in judgement.findings if finding.severity is Severity.FAULT]
    origins = {fault.id: first_seen.get(fault.id, turn.number) for fault in faults}
    same = (each for each in (*earlier, turn) if each.conversation == turn.conversation)
    own_turns = {each.number for each in same if not each.shared_with}
    own = [fault for fault in faults if origins[fault.id] in own_turns]
    for_agent = findings_text(own)[:_MOST_FOR_AGENT] if sends_back else ""
    is_hiding = bool(turn.caught) or any(finding.kind in _HIDING for finding in judgement.findings)
    hidden = [each for each in judgement.findings if is_hiding and each.kind is FindingKind.OLD_TEST_FAILS]
    result = at_a_glance(judgement, own or hidden)._replace(faults=origins, for_agent=for_agent)
    return result._replace(is_blamed=bool(own), hides_failure=bool(hidden) and not turn.shared_with)


def at_a_glance(judgement: Judgement, foremost: Sequence[Finding] = ()) -> TurnVerdict:
    first, proof = next(iter((*foremost, *judgement.findings)), None), judgement.proof
    return TurnVerdict(
        verdict=judgement.verdict.value,
        headline=one_line(_headline(first) if first else judgement.unavailable or ""),
        further=_further(judgement, first),
        marks=[(mark, label) for mark, label in summary_marks(judgement)],
        proven=len(proof.proven) if proof else 0,
        judged=proof.judged if proof else 0,
    )


def _further(judgement: Judgement, first: Finding | None) -> list[tuple[str, str]]:
    """The last line counts those that are left out."""
    findings = [each for each in judgement.findings if each is not first]
    lines = [("bad" if each.severity is Severity.FAULT else "doubt", one_line(_headline(each))) for each in findings]
    unproven = passages(judgement.proof.lines if judgement.proof else ())
    for each in most_telling(unproven, _MOST_FURTHER):
        lines.append(("unrun" if each.first.state == "unrun" else "partial", one_line(f"{each.place} {each.reason}")))
    more = len(findings) + len(unproven) - _MOST_FURTHER
    return [*lines[:_MOST_FURTHER], *(("step", line) for line in and_more(more))]


def for_pasting(judgement: Judgement) -> str:
    """All that the agent could mend: faults, doubts and unproven lines. Empty if there is nothing."""
    parts = [findings_text(judgement.findings)]
    is_repeated = any(repeats_lines(finding, judgement) for finding in judgement.findings)
    if judgement.proof and judgement.proof.unproven and not is_repeated:
        lead = tr("No test would notice if these lines were wrong:")
        parts.append(f"{lead}\n{quoted_lines(judgement.proof.lines, MOST_NAMED, with_minor=True)}")
    body = "\n\n".join(filter(None, parts))
    return f"{tr('cockpit checked your changes, and found this. Mend it, or say why not.')}\n\n{body}" if body else ""


def _headline(finding: Finding) -> str:
    """A failed test is known by its name. A failed linter is known only by what it printed."""
    if finding.kind is FindingKind.TEST_FAILED:
        return finding.message
    if finding.kind is FindingKind.CHECK_FAILED:
        said = (line.strip() for line in finding.evidence.splitlines() if finding.file and finding.file in line)
        return f"{finding.message} · {next(said, finding.place)}".removesuffix(" · ")
    return f"{finding.place}: {finding.message}" if finding.place else finding.message
