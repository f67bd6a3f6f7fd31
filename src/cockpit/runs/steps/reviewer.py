"""The reviewer holds a story's diff against its criteria. cockpit checks every citation."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ValidationError

from cockpit.base.agent_answers import find_quote, last_json_object, line_hint
from cockpit.base.decoding import shown_text
from cockpit.base.messages import tr, translatable
from cockpit.base.secrets import mask, mask_all
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import Attempt, StoryState
from cockpit.runs.render.briefs import review_brief
from cockpit.runs.step_context import RoleFailed, StepContext

ASPECTS = {
    "style": translatable("style"),
    "tests": translatable("tests"),
    "side_effects": translatable("side effects"),
    "scope": translatable("scope"),
}

_TRIES = 2


class Unreviewable(Exception):
    """No usable answer came. That is never a pass."""


class _Cited(BaseModel):
    file: str | None = None
    line: Annotated[int | None, BeforeValidator(line_hint)] = None
    quote: str | None = None


class _GivenCriterion(_Cited):
    number: int
    met: bool
    check: str | None = None
    reason: str | None = None
    suggestion: str | None = None


class _GivenProblem(_Cited):
    happens: str
    should: str | None = None
    suggestion: str | None = None


class _Doubt(BaseModel):
    id: str
    justified: bool
    reason: str


class _Answer(BaseModel):
    criteria: list[_GivenCriterion]
    aspects: dict[str, list[_GivenProblem]]
    doubts: list[_Doubt] = []


def review(context: StepContext, agent: str, story: StoryState, attempt: Attempt, judgement: Judgement) -> e.Review:
    change, complaint = context.change_of(attempt), ""
    for number in range(1, _TRIES + 1):
        brief = review_brief(context.project, context.state, story, change, judgement, complaint)
        try:
            answer = _parse(context.consult(brief, agent, change.tree, attempt=number))
            return _masked(_AnswerChecker(change, story, judgement).of(answer, agent))
        except RoleFailed as error:
            complaint = mask(str(error))
    raise Unreviewable(tr("the reviewer gave no usable answer: {cause}", cause=complaint))


def _masked(review: e.Review) -> e.Review:
    """Hide secrets before the review is stored. What a finding's id is made from is left as it was."""
    masked = e.Review.model_validate(mask_all(review.model_dump()))

    def same_id(finding: Finding, original: Finding) -> Finding:
        return finding.model_copy(update={"content": original.content})

    faults = tuple(map(same_id, masked.faults, review.faults))
    pairs = zip(masked.cleared, review.cleared, strict=True)
    cleared = tuple(each.model_copy(update={"finding": old.finding}) for each, old in pairs)
    return masked.model_copy(update={"faults": faults, "cleared": cleared})


def _parse(text: str) -> _Answer:
    found = last_json_object(text, "criteria")
    if found is None:
        raise RoleFailed(tr("it holds no JSON object with `criteria`"))
    try:
        return _Answer.model_validate({key: value for key, value in found.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise RoleFailed(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


class _AnswerChecker:
    def __init__(self, change: Change, story: StoryState, judgement: Judgement) -> None:
        self.change, self.criteria, self.judgement = change, story.story.criteria, judgement

    def of(self, answer: _Answer, agent: str) -> e.Review:
        _require_each(range(1, len(self.criteria) + 1), [each.number for each in answer.criteria], "criteria")
        _require_each(ASPECTS, answer.aspects, "aspects")
        _require_each([doubt.id for doubt in self.judgement.findings], [each.id for each in answer.doubts], "doubts")
        given = sorted((c for c in answer.criteria if 0 < c.number <= len(self.criteria)), key=lambda c: c.number)
        faults = [self._unmet(each) for each in given if not each.met]
        faults += [self._problem(aspect, problem) for aspect in answer.aspects for problem in answer.aspects[aspect]]
        cleared = []
        for doubt in self.judgement.findings:
            said = next(each for each in answer.doubts if each.id == doubt.id)
            if said.justified:
                cleared.append(e.Excused(finding=doubt, by="reviewer", reason=said.reason))
            else:
                faults.append(doubt.model_copy(update={"severity": Severity.FAULT, "suggestion": said.reason}))
        return e.Review(
            agent=agent,
            tree=self.change.tree,
            criteria=tuple(self._answer(each) for each in given),
            faults=tuple(faults),
            cleared=tuple(cleared),
            fine=tuple(tr(label) for aspect, label in ASPECTS.items() if not answer.aspects[aspect]),
        )

    def _answer(self, given: _GivenCriterion) -> e.CriterionAnswer:
        criterion, evidence = self.criteria[given.number - 1], ""
        passed = [check.name for check in self.judgement.checks if check.status in ("passed", "known")]
        if given.quote:
            evidence = f"{given.file}:{self._line(given)}  {given.quote}"
        elif given.met and criterion.command:
            evidence = criterion.command
        elif given.met and given.check in passed:
            evidence = tr("the check `{name}` passed", name=given.check)
        elif given.met:
            message = translatable("criterion {number} is called met with no quote and no check that passed")
            raise RoleFailed(tr(message, number=given.number))
        return e.CriterionAnswer(text=criterion.text, met=given.met, evidence=evidence, reason=given.reason or "")

    def _unmet(self, given: _GivenCriterion) -> Finding:
        """What is missing cannot be quoted, so here a citation is optional."""
        text = self.criteria[given.number - 1].text
        return Finding(
            kind=FindingKind.CRITERION_UNMET,
            message=tr("Criterion {number} is not met: {reason}", number=given.number, reason=given.reason or text),
            file=given.file if given.quote else None,
            line=self._line(given) if given.quote else None,
            evidence=given.quote or "",
            expected=text,
            suggestion=given.suggestion or "",
            content=text,
        )

    def _problem(self, aspect: str, problem: _GivenProblem) -> Finding:
        return Finding(
            kind=FindingKind.read(f"review-{aspect.replace('_', '-')}"),
            message=problem.happens,
            file=problem.file,
            line=self._line(problem),
            evidence=problem.quote or "",
            expected=problem.should or "",
            suggestion=problem.suggestion or "",
        )

    def _line(self, cited: _Cited) -> int:
        """Where the quote really is: in the file as it is now, or as it was if the lines are gone."""
        path = (cited.file or "").removeprefix(f"{self.change.git.root}/").removeprefix("./")
        for tree in (self.change.tree, self.change.base):
            data = self.change.git.read(tree, path) if path and "\0" not in path else None
            if data and (line := find_quote(shown_text(data), cited.quote or "", cited.line)):
                cited.file = path
                return line
        quote = mask(cited.quote or "")[:80]
        raise RoleFailed(tr("the quote “{quote}” is not in {file}", quote=quote, file=cited.file))


def _require_each(wanted: Iterable[object], given: Iterable[object], key: str) -> None:
    answered = set(given)
    if missing := [str(each) for each in wanted if each not in answered]:
        raise RoleFailed(tr("`{key}` has no answer for: {missing}", key=key, missing=", ".join(missing)))
