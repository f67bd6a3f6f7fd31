"""Turn an answer into findings that cockpit has checked, or say all that is wrong with it.

The auditor's "fixed" is a claim; the edit is the evidence.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count

from cockpit.audit.answer import (
    AuditAnswer,
    BadAnswer,
    Deduction,
    Names,
    Objection,
    Previous,
    cite,
    files_meant,
    find_in_revision,
    locate,
    not_found,
)
from cockpit.audit.dismissals import Dismissals
from cockpit.audit.line_diff import Revision
from cockpit.audit.report import AuditFinding, Citation, Fake
from cockpit.audit.rubrics import FULL_MARKS, Rubric
from cockpit.audit.subject import AuditSubject, is_prose
from cockpit.base.agent_answers import find_quote
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import MASK, mask
from cockpit.git.hunks import PatchHunk
from cockpit.languages import changes_code

_HIDDEN = re.compile(r"<!--.*?-->", re.DOTALL)
# Every revision of an artifact raises its version, and a list renumbers itself when an item goes.
_BOOKKEEPING = re.compile(
    r"(?im)^\W*(?:artifact |产物|文档)?(?:version|版本)\W*v?[\d.]+\W*?$|^\s*(?:\d+[.)、]\s|[-*+] \[.\])"
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+|[<>=≤≥]")


def between(earlier: AuditSubject, now: AuditSubject, path: str) -> Revision:
    """What happened to a file from one audit to another. One that left a change is back as it was before it."""
    old = earlier.files.get(path, "" if path in earlier.before else now.before.get(path, ""))
    return Revision(old, now.files.get(path, "" if path in now.before else earlier.before.get(path, "")))


def judge_fix(
    finding: AuditFinding, claim: Previous, baseline: AuditSubject, last: AuditSubject, now: AuditSubject, names: Names
) -> AuditFinding:
    """`baseline` is the subject when the finding was last seen open, and `last` that of the last audit."""
    path = _present_path(finding, last, now)
    moved = path != finding.file
    own, latest = (
        Revision(each.files.get(finding.file, ""), now.files[path]) if moved else between(each, now, path)
        for each in (baseline, last)
    )
    finding = _followed(finding, path, latest)
    hollow = _hollow(path, own)
    if finding.about_code:  # its author could not mend it, so no rewording of the report is a fake fix
        return finding.model_copy(update={"status": "fixed"}) if claim.fixed and now.tree != baseline.tree else finding
    if not claim.fixed:
        if find_quote(mask(own.new), finding.quote) or finding.removed:
            return finding
        if hollow in ("comment", "description"):
            return _faked(finding, hollow)
        fresh = locate(claim, path, own.new)
        return finding.model_copy(update=dict(fresh)) if fresh else finding
    fake, meant = hollow, files_meant(claim.file, {**{name: [name] for name in baseline.paths}, **names})
    for cited in meant:
        revision = own if cited == path else between(baseline, now, cited)
        if evidence := find_in_revision(claim, cited, revision):
            edits = [edit for edit in revision.edits if _shows(evidence, edit)]
            fake = _hollow(cited, revision) or (_hollow(cited, revision.only(edits)) if edits else "no_evidence")
            if not fake:
                return finding.model_copy(update={"status": "fixed", "fix": evidence})
            break
    if fake:
        return _faked(finding, fake)
    raise not_found(claim, now, names)


def _require_evidence_elsewhere(finding: AuditFinding, baseline: AuditSubject, now: AuditSubject) -> None:
    """The cause may be mended in another file. An auditor that quoted the old place must not cost the author that."""
    if finding.fake != "unchanged":
        return
    others = [path for path in now.audited_texts if path != finding.file]
    if edited := [path for path in others if not _hollow(path, between(baseline, now, path))]:
        message = translatable("{id} is called fixed, but its quote is no changed line. Quote the fix, from: {files}")
        raise BadAnswer(tr(message, id=finding.id, files=one_line(", ".join(edited))))


def _present_path(finding: AuditFinding, last: AuditSubject, now: AuditSubject) -> str:
    """Renaming a file fixes nothing: the finding moves with its lines."""
    if finding.file in now.files:
        return finding.file
    arrived = (path for path in now.files if path not in last.files)
    return next((path for path in arrived if find_quote(mask(now.files[path]), finding.quote)), finding.file)


def _followed(finding: AuditFinding, path: str, revision: Revision) -> AuditFinding:
    line = finding.line if finding.removed else revision.follow(finding.line)
    place = {"file": path, "line": line, "last_line": line + len(finding.lines) - 1}
    return finding.model_copy(update={**place, "status": "open", "fake": None})


def _faked(finding: AuditFinding, why: Fake) -> AuditFinding:
    return finding.model_copy(update={"status": "fake_fix", "fake": why})


def _shows(evidence: Citation, edit: PatchHunk) -> bool:
    """A deletion leaves nothing to quote, so the lines on either side of the gap show it."""
    lines = edit.old if evidence.removed else edit.new or range(edit.new.start - 1, edit.new.start + 1)
    return any(line in lines for line in evidence.lines)


def _hollow(path: str, revision: Revision) -> Fake | None:
    """Why a revision can have repaired nothing; None if it may have."""
    if revision.old == revision.new:
        return "unchanged"
    # A credential does its harm in a comment too, and deleting it is the whole repair.
    if mask(revision.new).count(MASK) < mask(revision.old).count(MASK):
        return None
    if not is_prose(path):
        return None if changes_code(path, revision.old, revision.new) else "comment"
    old, new = _words(revision.old), _words(revision.new)
    if old == new:
        return "comment"
    # The same words in a new order can be a repair (of the order of steps); fewer of them cannot.
    return "description" if _is_within(new, old) else None


def _words(text: str) -> list[str]:
    return _WORD.findall(_BOOKKEEPING.sub("", _HIDDEN.sub("", text)).casefold())


def _is_within(part: list[str], whole: list[str]) -> bool:
    rest = iter(whole)
    return all(word in rest for word in part)


@dataclass(frozen=True)
class Past:
    """What a re-audit needs of the earlier rounds. The defaults are those of a first audit."""

    round: int = 0
    findings: tuple[AuditFinding, ...] = ()
    """Those of the last audit that were not fixed."""
    subjects: Mapping[int, AuditSubject] = field(default_factory=dict)
    """By round: the last one, and each in which one of `findings` was last seen open."""
    ids_used: int = 0
    dismissals: Dismissals = field(default_factory=Dismissals)

    @property
    def last(self) -> AuditSubject | None:
        return self.subjects.get(self.round)

    def without(self, dismissals: Dismissals) -> "Past":
        kept = tuple(finding for finding in self.findings if finding.id not in dismissals.ids)
        return replace(self, findings=kept, dismissals=dismissals)

    @property
    def unsettled(self) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.stands]


def check_answer(
    answer: AuditAnswer, subject: AuditSubject, rubric: Rubric, past: Past, names: Names, *, is_last_try: bool
) -> list[AuditFinding]:
    problems: list[str] = []
    earlier, raised = [], []
    claims = {claim.id.upper(): claim for claim in answer.previous}
    for finding in past.unsettled:
        with _collecting(problems):
            if finding.id not in claims:
                raise BadAnswer(tr("`previous` does not answer {id}", id=f"{finding.id} (“{finding.title}”)"))
            baseline, last = past.subjects[finding.since], past.subjects[past.round]
            earlier.append(_in_rubric(judge_fix(finding, claims[finding.id], baseline, last, subject, names), rubric))
            if not is_last_try and finding.file in subject.files:
                _require_evidence_elsewhere(earlier[-1], baseline, subject)
    for objection, dimension in _objections(answer, rubric, problems):
        with _collecting(problems):
            raised.append(_checked(objection, dimension, subject, names, past))
    if not any(finding.blocker and finding.stands for finding in (*earlier, *raised)):
        answered = [rubric.dimension(marks.name) for marks in answer.dimensions]
        missing = (each.name for each in rubric.dimensions if each not in answered)
        problems += [tr("the dimension `{name}` is missing", name=name) for name in missing]
    if problems:
        raise BadAnswer(*problems)
    findings = _merged(earlier, [each for each in raised if not past.dismissals.is_told_again(each)], past)
    return [each.model_copy(update={"since": past.round + 1}) if each.status == "open" else each for each in findings]


def settled_by(answer: AuditAnswer, subject: AuditSubject) -> tuple[str, ...]:
    """The inherited findings that are called settled with a quote that is there. Any other simply stays open."""
    claims = {claim.id.casefold(): claim for claim in answer.previous if claim.fixed}
    texts = {path: text for path, text in subject.files.items() if path not in subject.agreed}
    claimed = ((name, claims.get(name.casefold())) for name in subject.inherited)
    return tuple(name for name, claim in claimed if claim and any(locate(claim, *each) for each in texts.items()))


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
            problem = tr("the rubric has no dimension `{name}`", name=one_line(marks.name))
            problems.append(f"{problem} ({', '.join(each.name for each in rubric.dimensions)})")


def _checked(
    objection: Objection, dimension: str | None, subject: AuditSubject, names: Names, past: Past
) -> AuditFinding:
    citation, under_audit = cite(objection, subject, names, past.last)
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
        elsewhere=objection.elsewhere or citation.file in subject.agreed,
        about_code=subject.is_report and objection.elsewhere,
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
