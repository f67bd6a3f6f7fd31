"""Turn an answer into findings that cockpit has checked, or say all that is wrong with it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from cockpit.audit.answer import AuditAnswer, BadAnswer, Deduction, Names, Objection, cite
from cockpit.audit.fixes import judge_fix
from cockpit.audit.report import AuditFinding
from cockpit.audit.rubrics import FULL_MARKS, Rubric
from cockpit.audit.subject import AuditSubject
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask


@dataclass(frozen=True)
class Past:
    """What a re-audit needs of the earlier rounds. The defaults are those of a first audit."""

    round: int = 0
    findings: tuple[AuditFinding, ...] = ()
    """Those of the last audit that were not fixed."""
    subjects: Mapping[int, AuditSubject] = field(default_factory=dict)
    """By round: the last one, and each in which one of `findings` was last seen open."""
    ids_used: int = 0

    @property
    def unsettled(self) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.stands]


def check_answer(
    answer: AuditAnswer, subject: AuditSubject, rubric: Rubric, past: Past, names: Names
) -> list[AuditFinding]:
    problems: list[str] = []
    earlier, raised = [], []
    claims = {claim.id.upper(): claim for claim in answer.previous}
    for finding in past.unsettled:
        with _collecting(problems):
            if finding.id not in claims:
                raise BadAnswer(tr("`previous` does not answer {id}", id=finding.id))
            baseline, last = past.subjects[finding.since], past.subjects[past.round]
            earlier.append(_in_rubric(judge_fix(finding, claims[finding.id], baseline, last, subject, names), rubric))
    for objection, dimension in _objections(answer, rubric, problems):
        with _collecting(problems):
            raised.append(_checked(objection, dimension, subject, names))
    if not any(finding.blocker and finding.stands for finding in (*earlier, *raised)):
        answered = [rubric.dimension(marks.name) for marks in answer.dimensions]
        missing = (each.name for each in rubric.dimensions if each not in answered)
        problems += [tr("the dimension `{name}` is missing", name=name) for name in missing]
    if problems:
        raise BadAnswer(*problems)
    findings = _merged(earlier, raised, past)
    return [each.model_copy(update={"since": past.round + 1}) if each.status == "open" else each for each in findings]


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except BadAnswer as error:
        problems += error.args


def _objections(answer: AuditAnswer, rubric: Rubric, problems: list[str]) -> Iterator[tuple[Objection, str | None]]:
    yield from ((blocker, None) for blocker in answer.blockers)
    for marks in answer.dimensions:
        if dimension := rubric.dimension(marks.name):
            yield from ((deduction, dimension.name) for deduction in marks.deductions)
        elif marks.deductions:
            problems.append(tr("the rubric has no dimension `{name}`", name=one_line(marks.name)))


def _checked(objection: Objection, dimension: str | None, subject: AuditSubject, names: Names) -> AuditFinding:
    citation, under_audit = cite(objection, subject, names)
    return AuditFinding(
        **dict(citation),
        id=objection.id.upper(),
        title=one_line(mask(objection.title), 500),
        suggestion=one_line(mask(objection.suggestion), 1000),
        blocker=dimension is None,
        dimension=dimension,
        points=min(objection.points, FULL_MARKS) if isinstance(objection, Deduction) and under_audit else 0,
        note=not under_audit,
        fault=objection.fault,
        elsewhere=objection.elsewhere,
    )


def _in_rubric(finding: AuditFinding, rubric: Rubric) -> AuditFinding:
    """If the rubric was edited and the finding's dimension went, its points go to the heaviest."""
    if finding.dimension is None:
        return finding
    dimension = rubric.dimension(finding.dimension) or max(rubric.dimensions, key=lambda each: each.weight)
    return finding.model_copy(update={"dimension": dimension.name})


def _merged(earlier: list[AuditFinding], raised: list[AuditFinding], past: Past) -> list[AuditFinding]:
    """A finding that is raised again keeps its id and is charged once."""
    merged = {finding.id: finding for finding in earlier}
    unmatched = [each for each in (*earlier, *(each for each in past.findings if each.note)) if each.status != "fixed"]
    numbers = count(past.ids_used + 1)
    for finding in raised:
        same = max(unmatched, key=lambda old: _likeness(old, finding), default=None)
        if same is None or _likeness(same, finding) < 2:
            name = f"F{next(numbers)}"
            merged[name] = finding.model_copy(update={"id": name})
            continue
        unmatched.remove(same)
        kept = same.model_dump(include={"id", "status", "fake", "since", "elsewhere"})
        # A finding that is raised again with fewer points, or in a lighter dimension, keeps its earlier cost.
        if same.stands and not finding.blocker:
            kept |= {"points": max(same.points, finding.points), "dimension": same.dimension}
        milder = same.stands and (finding.note or (same.blocker and not finding.blocker))
        merged[same.id] = same if milder else finding.model_copy(update=kept)
    return list(merged.values())


def _likeness(old: AuditFinding, new: AuditFinding) -> float:
    """A score of 2 or more means that they are the same finding."""
    if old.file != new.file:
        return 0
    same_lines = old.line <= new.last_line and new.line <= old.last_line
    same_title, same_quote = old.title.casefold() == new.title.casefold(), old.quote.split() == new.quote.split()
    same_kind = old.dimension == new.dimension
    signs = ((old.id == new.id, 1), (same_title, 1), (same_quote, 0.5), (same_kind, 0.5))
    return sum(weight for holds, weight in signs if holds) + (1 if same_lines else -0.25)
