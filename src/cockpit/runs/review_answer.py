"""Read the reviewer's answer, and check that each verdict rests on something."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ValidationError

from cockpit.base.agent_answers import line_hint
from cockpit.base.messages import comma_list, tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.shown.records import TriedTest
from cockpit.git.changes import Change
from cockpit.plans.model import Criterion
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.settings import Check
from cockpit.runs.citations import can_show, checks_named, is_about_a_tool, locate
from cockpit.runs.defect_reports import Report, given_test, items_of, plain_id, reports_of, strays
from cockpit.runs.model import entries as e

ASPECTS = {
    "style": translatable("style"),
    "tests": translatable("tests"),
    "side_effects": translatable("side effects"),
    "scope": translatable("scope"),
}

_QUOTED_CHARS = 300
_FORMS = {
    "criteria": '[{"number": 1, "met": true, "file": "a.py", "line": 3, "quote": "...", "reason": "..."}]',
    "aspects": '{"style": [], "tests": [], "side_effects": [], '
    '"scope": [{"file": "a.py", "quote": "...", "happens": "..."}]}',
    "doubts": '[{"id": "...", "justified": true, "reason": "..."}]',
}


class Refused(Exception):
    """The answer cannot be used, for this reason."""


def _joined(value: object) -> object:
    return "\n".join(map(str, value)) if isinstance(value, list) else value


def _is_quoted_problem(item: Mapping[str, object]) -> bool:
    """With a test it is a defect, whatever it is listed under. With no quote it is a note."""
    return bool(item.get("quote")) and not given_test(item.get("test"))


def _quoted_problems(problems: object) -> object:
    quoted = filter(_is_quoted_problem, items_of(problems))
    return [each | {"happens": _joined(each.get("happens")) or reports_of(each)[0].title} for each in quoted]


_Text = Annotated[str | None, BeforeValidator(_joined)]


class _Cited(BaseModel):
    file: str | None = None
    line: Annotated[int | None, BeforeValidator(line_hint)] = None
    quote: _Text = None


class _GivenCriterion(_Cited):
    number: int
    met: bool
    check: _Text = None
    checks: _Text = None
    evidence: _Text = None
    reason: _Text = None
    suggestion: _Text = None


class _GivenProblem(_Cited):
    happens: str
    should: _Text = None
    suggestion: _Text = None


class _Doubt(BaseModel):
    id: Annotated[str, BeforeValidator(plain_id)]
    justified: bool
    reason: Annotated[str, BeforeValidator(_joined)]


class _Answer(BaseModel):
    criteria: list[_GivenCriterion]
    aspects: dict[str, Annotated[list[_GivenProblem], BeforeValidator(_quoted_problems)]]
    doubts: list[_Doubt] = []


def criterion_tests(fields: Mapping[str, object], criteria: Sequence[Criterion]) -> dict[int, Report]:
    """By the criterion's number: its test, as the defect that it is if that fails."""
    found = {}
    for each in _criteria_in(fields):
        number = line_hint(each.get("number")) or 0
        if 0 < number <= len(criteria) and given_test(each.get("test")):
            text, report = criteria[number - 1].text, reports_of(each)[0]
            if each.get("met") is False and each.get("reason"):
                title = tr("Criterion {number} is not met: {reason}", number=number, reason=report.title)
            else:  # its reason, if any, says why the code is right
                title = tr(
                    "Criterion {number} fails the reviewer's test: {text}", number=number, text=one_line(text, 80)
                )
            found[number] = replace(report, title=title, expected=text)
    return found


def side_reports(fields: Mapping[str, object], doubts: Collection[str]) -> list[Report]:
    """What stands in a list and is not what the list asks for: a remark, or a defect with its test."""
    invented = [each for each in strays(_doubts_in(fields), doubts) if not each.get("justified")]
    remarks = [each for each in items_of(fields.get("criteria"), "number", "met") if each.keys() == {"title"}]
    return reports_of([*(each for each in _under_aspects(fields) if not _is_quoted_problem(each)), *invented, *remarks])


def objections(fields: Mapping[str, object]) -> list[Report]:
    """What would have sent the story back, had the answer not been refused."""
    unmet = [each | {"test": None} for each in _criteria_in(fields) if each.get("met") is False]
    return reports_of([*filter(_is_quoted_problem, _under_aspects(fields)), *unmet])


def _under_aspects(fields: Mapping[str, object]) -> list[dict[str, object]]:
    aspects = fields.get("aspects")
    return [each for value in aspects.values() for each in items_of(value)] if isinstance(aspects, dict) else []


def _criteria_in(fields: Mapping[str, object]) -> list[dict[str, object]]:
    """One with no number has that of its place."""
    given = (each for each in items_of(fields.get("criteria"), "number", "met") if each.keys() != {"title"})
    return [{"number": line_hint(each.get("id")) or place} | each for place, each in enumerate(given, 1)]


def _doubts_in(fields: Mapping[str, object]) -> list[dict[str, object]]:
    return items_of(fields.get("doubts"), "id", "justified")


class AnswerChecker:
    def __init__(
        self, change: Change, criteria: Sequence[Criterion], judgement: Judgement, checks: Sequence[Check]
    ) -> None:
        self._change, self._criteria, self._doubts = change, criteria, judgement.findings
        passed = {check.name for check in judgement.checks if check.status in ("passed", "known")}
        self._passed = [check for check in checks if check.name in passed]
        self.doubt_ids = [doubt.id for doubt in self._doubts]

    def of(
        self, text: str, fields: Mapping[str, object] | None, tried: Mapping[int, TriedTest], agent: str
    ) -> e.Review:
        """`tried` has the criteria's tests, by number. Raises `Refused`."""
        answer, numbers = _parse(text, fields, self.doubt_ids), range(1, len(self._criteria) + 1)
        _require_each(numbers, [each.number for each in answer.criteria], "criteria")
        _require_each(ASPECTS, answer.aspects, "aspects")
        _require_each(self.doubt_ids, [each.id for each in answer.doubts], "doubts")
        given = sorted((each for each in answer.criteria if each.number in numbers), key=lambda each: each.number)
        shown = {number for number, each in tried.items() if each.result == "failed"}
        faults = [self._unmet(each) for each in answer.criteria if not each.met and each.number not in shown]
        faults += [self._problem(aspect, problem) for aspect in answer.aspects for problem in answer.aspects[aspect]]
        cleared = []
        for doubt in self._doubts:
            said = next(each for each in answer.doubts if each.id == doubt.id)
            if said.justified:
                cleared.append(e.Excused(finding=doubt, by="reviewer", reason=said.reason))
            else:
                faults.append(doubt.model_copy(update={"severity": Severity.FAULT, "suggestion": said.reason}))
        return e.Review(
            agent=agent,
            tree=self._change.tree,
            criteria=tuple(self._answer(each, tried.get(each.number)) for each in given),
            faults=tuple(faults),
            cleared=tuple(cleared),
            fine=tuple(tr(label) for aspect, label in ASPECTS.items() if not answer.aspects[aspect]),
        )

    def _answer(self, given: _GivenCriterion, tried: TriedTest | None) -> e.CriterionAnswer:
        text = self._criteria[given.number - 1].text
        if tried and tried.result == "failed":
            return e.CriterionAnswer(text=text, met=False, evidence="", reason=f"{tried.test.path}: {tried.cause}")
        evidence = ""
        if given.met and tried and tried.result == "passed":
            evidence = tr("tried: the reviewer's own test passes")
        elif given.met:
            evidence = self._evidence(given, had_no_way=bool(tried and tried.result == "not run"))
        return e.CriterionAnswer(text=text, met=given.met, evidence=evidence, reason=given.reason or "")

    def _evidence(self, given: _GivenCriterion, *, had_no_way: bool) -> str:
        """`had_no_way`: it gave a test, which could not be run through no fault of its own."""
        criterion, quote = self._criteria[given.number - 1], given.quote or given.evidence or ""
        if quote and (place := locate(self._change, given.file, quote, given.line)):
            return f"{place[0]}:{place[1]}  {quote}"
        is_from_a_file = given.quote and given.file and self._change.git.read(self._change.tree, one_line(given.file))
        if is_from_a_file:
            raise _not_found(given)
        if criterion.command:
            return criterion.command
        cited = "\n".join(filter(None, (given.check, given.checks, quote)))
        named = checks_named(cited, self._passed)
        if showing := [check.name for check in named if can_show(check, criterion.text)]:
            return "; ".join(tr("the check `{name}` passed", name=name) for name in showing)
        has_no_check = not any(can_show(check, criterion.text) for check in self._passed)
        if had_no_way or (has_no_check and is_about_a_tool(criterion.text)):
            return tr("the reviewer's word alone: no check is known to show it")
        if named:
            message = translatable(
                "criterion {number} cites “{cited}”, which cannot show “{text}”. Give a `quote` or a `test`"
            )
            raise Refused(tr(message, number=given.number, cited=_short(cited), text=_short(criterion.text)))
        if given.quote:
            raise _not_found(given)
        message = translatable(
            "criterion {number} is called met with no quote and no check that passed ({passed}). You wrote: {given}"
        )
        wrote = _short(given.model_dump_json(exclude_none=True))
        raise Refused(tr(message, number=given.number, passed=comma_list(c.name for c in self._passed), given=wrote))

    def _unmet(self, given: _GivenCriterion) -> Finding:
        """What is missing cannot be quoted, so here a citation is optional. So is being among the criteria."""
        text = self._criteria[given.number - 1].text if 0 < given.number <= len(self._criteria) else given.reason or ""
        place = locate(self._change, given.file, given.quote, given.line) if given.quote else None
        return Finding(
            kind=FindingKind.CRITERION_UNMET,
            message=tr("Criterion {number} is not met: {reason}", number=given.number, reason=given.reason or text),
            file=place[0] if place else None,
            line=place[1] if place else None,
            evidence=(place and given.quote) or "",
            expected=text,
            suggestion=given.suggestion or "",
            content=text,
        )

    def _problem(self, aspect: str, problem: _GivenProblem) -> Finding:
        if not (place := locate(self._change, problem.file, problem.quote or "", problem.line)):
            raise _not_found(problem)
        return Finding(
            kind=FindingKind.read(f"review-{aspect.replace('_', '-')}"),
            message=problem.happens,
            file=place[0],
            line=place[1],
            evidence=problem.quote or "",
            expected=problem.should or "",
            suggestion=problem.suggestion or "",
        )


def _parse(text: str, fields: Mapping[str, object] | None, doubts: Collection[str]) -> _Answer:
    if fields is None:
        ending = _short(mask(text)[-_QUOTED_CHARS:])
        raise Refused(tr("it holds no JSON object with `criteria` that can be read. It ends: {ending}", ending=ending))
    decided = [each for each in _doubts_in(fields) if plain_id(each.get("id")) in doubts]
    try:
        return _Answer.model_validate(
            {"criteria": _criteria_in(fields), "aspects": fields.get("aspects") or {}, "doubts": decided}
        )
    except ValidationError as error:
        first = error.errors()[0]
        wrote = _short(json.dumps(first["input"], ensure_ascii=False))
        where = ".".join(part for part in first["loc"] if isinstance(part, str))
        wrong = tr("`{key}` is missing or cannot be read. You wrote: {given}", key=where, given=wrote)
        raise _with_form(wrong, str(first["loc"][0])) from None


def _with_form(wrong: str, key: str) -> Refused:
    return Refused(f"{wrong}\n{tr('The form is: {form}', form=f'{json.dumps(key)}: {_FORMS[key]}')}")


def _not_found(cited: _Cited) -> Refused:
    file = cited.file or tr("any changed file")
    return Refused(tr("the quote “{quote}” is not in {file}", quote=_short(cited.quote or ""), file=file))


def _short(text: str) -> str:
    return one_line(mask(text), _QUOTED_CHARS)


def _require_each(wanted: Iterable[object], given: Iterable[object], key: str) -> None:
    answered = list(map(str, given))
    if missing := [str(each) for each in wanted if str(each) not in answered]:
        message = translatable("`{key}` has no answer for: {missing}. You answered for: {given}")
        raise _with_form(tr(message, key=key, missing=", ".join(missing), given=_short(comma_list(answered))), key)
