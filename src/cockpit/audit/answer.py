"""The auditor's answer: its shape, and where its quotes are in the texts that it was given."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from cockpit.audit.line_diff import Revision, lines_of
from cockpit.audit.report import Citation, Fault
from cockpit.audit.subject import AuditSubject
from cockpit.base.agent_answers import find_quote, last_json_object, line_hint
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask

# What a model copies along with a line: the prompt's numbers, or a diff's signs.
_MARGINS = (re.compile(r"(?m)^\s*\d+[ +]?\|"), re.compile(r"(?m)^[+-]"))

Names = Mapping[str, list[str]]
"""The files that each name in the auditor's folder stands for."""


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


def cite(quoted: Quoted, subject: AuditSubject, names: Names) -> tuple[Citation, bool]:
    """Where the quote is, and whether those lines are under audit."""
    for path in files_meant(quoted.file, names):
        revision = subject.revision(path) or Revision("", subject.files[path])
        if citation := find_in_revision(quoted, path, revision):
            return citation, path not in subject.before or is_edited(citation, revision)
    raise not_found(quoted)


def find_in_revision(quoted: Quoted, path: str, revision: Revision) -> Citation | None:
    """The stated line if the quote is there; else its nearest place among the edited lines; else among any."""
    anywhere = locate(quoted, path, revision.new)
    if anywhere and (anywhere.line == quoted.line or is_edited(anywhere, revision)):
        return anywhere
    if added := locate(quoted, path, _keep(revision.new, revision.added)):
        return added
    gone = locate(quoted, path, _keep(revision.old, revision.removed))
    if not (gone or anywhere):
        gone = locate(quoted, path, revision.old)
    # A quote that is in both the old and the new text means the new, unless the auditor gave the old line.
    if gone and (not anywhere or gone.line == quoted.line):
        return gone.model_copy(update={"removed": True})
    return anywhere


def is_edited(citation: Citation, revision: Revision) -> bool:
    """Whether the lines were written, were removed, or stand on both sides of a removal."""
    return citation.removed or any(
        edit.new.start <= citation.last_line and citation.line < edit.new.stop for edit in revision.edits
    )


def locate(quoted: Quoted, path: str, text: str) -> Citation | None:
    for quote in _readings(quoted.quote):
        if line := find_quote(text, quote, quoted.line):
            return Citation(file=path, line=line, last_line=_last_line(text, quote, line), quote=mask(quote.strip()))
    return None


def files_meant(name: str, names: Names) -> list[str]:
    """Models add `./`, `b/` or their folder to a path, or leave its start out."""
    name = name.replace("\\", "/")
    if name in names:
        return names[name]
    longer = sorted((known for known in names if name.endswith(f"/{known}")), key=len)[-1:]
    shorter = [known for known in names if not name or known.endswith(f"/{name}")]
    return list(dict.fromkeys(path for known in longer or shorter for path in names[known]))


def not_found(quoted: Quoted) -> BadAnswer:
    if not quoted.quote:
        return BadAnswer(tr("an entry for `{file}` has no quote", file=one_line(quoted.file)))
    quote = one_line(mask(quoted.quote))
    return BadAnswer(tr("the quote `{quote}` is not in `{file}`", quote=quote, file=one_line(quoted.file)))


def _readings(quote: str) -> Iterator[str]:
    yield quote
    yield from (margin.sub("", quote) for margin in _MARGINS if margin.search(quote))


def _last_line(text: str, quote: str, first: int) -> int:
    rest = lines_of(text)[first - 1 :]
    reach = 1
    while reach < len(rest) and not find_quote("\n".join(rest[:reach]), quote):
        reach *= 2
    return first + bisect_left(range(reach), True, key=lambda end: bool(find_quote("\n".join(rest[: end + 1]), quote)))


def _keep(text: str, lines: Collection[int]) -> str:
    """Those lines alone, at their own numbers. No quote can run across the others."""
    return "\n".join(line if number in lines else "\0" for number, line in enumerate(lines_of(text), 1))
