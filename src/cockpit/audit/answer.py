"""The auditor's answer as it was written: the right shape, but nothing in it checked yet."""

import json
from typing import Annotated, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from cockpit.audit.report import Fault
from cockpit.base.json_answers import last_json_object, line_hint
from cockpit.base.messages import tr
from cockpit.base.printable import one_line


class BadAnswer(Exception):
    """The answer cannot be used. Each argument is one thing wrong, worded for the auditor."""

    def __str__(self) -> str:
        return "; ".join(self.args)


def _text(value: object) -> object:
    return value.encode(errors="replace").decode() if isinstance(value, str) else "" if value is None else value


def _points(value: object) -> object:
    return None if isinstance(value, bool) else value


def _fault(value: object) -> str:
    name = str(value).strip().lower()
    return name if name in get_args(Fault) else "implementation"


Text = Annotated[str, BeforeValidator(_text)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True)


class Quoted(_Part):
    id: Text = ""
    file: Text = ""
    line: Annotated[int | None, BeforeValidator(line_hint)] = None
    quote: Text = ""


class Objection(Quoted):
    title: Text = Field(min_length=1)
    suggestion: Text = ""
    fault: Annotated[Fault, BeforeValidator(_fault)] = "implementation"
    elsewhere: Annotated[bool, BeforeValidator(lambda value: value is True)] = False


class Deduction(Objection):
    points: Annotated[float, BeforeValidator(_points), Field(ge=0, allow_inf_nan=False)]


class _PartWithFindings(_Part):
    @model_validator(mode="before")
    @classmethod
    def _refuse_misplaced_findings(cls, data: object) -> object:
        """Findings under a key of the auditor's own making would be dropped unseen."""
        if not isinstance(data, dict):
            return data
        for key, value in data.items():
            if key not in cls.model_fields and '"quote":' in json.dumps(value):
                raise BadAnswer(tr("findings under `{key}` belong to a dimension or a blocker", key=one_line(key)))
        return {key: value for key, value in data.items() if value is not None}


class DimensionAnswer(_PartWithFindings):
    name: Text
    deductions: list[Deduction]


class Previous(Quoted):
    fixed: bool


class AuditAnswer(_PartWithFindings):
    blockers: list[Objection] = []
    dimensions: list[DimensionAnswer] = []
    previous: list[Previous] = []


def parse_answer(text: str) -> AuditAnswer:
    data = last_json_object(text, "blockers", "dimensions")
    blockers = (last_json_object(text, "blockers") or {}).get("blockers")
    if data is None or (blockers and "blockers" not in data):  # they stand in an object of their own
        raise BadAnswer(tr("the answer holds no complete JSON object with `blockers` and `dimensions`"))
    try:
        return AuditAnswer.model_validate(data)
    except ValidationError as error:
        problems = (f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}" for each in error.errors()[:10])
        raise BadAnswer(*problems) from None
