"""The auditor's answer: its shape, and where its quotes are in the texts that it was given."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from cockpit.audit.line_diff import Revision, lines_of
from cockpit.audit.report import Citation, Fault
from cockpit.audit.subject import AuditSubject
from cockpit.base.agent_answers import find_quote, last_json_object, line_hint
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask

# What a model copies along with a line: the prompt's numbers, or a diff's signs.
_MARGINS = (re.compile(r"(?m)^\s*\d+[ +-]?\|"), re.compile(r"(?m)^[+-]"))
_ANSWER_START = re.compile(r'\{\s*"(?:blockers|dimensions|previous)"')
_QUOTED_CHARS = 80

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
        problem = tr("the answer holds no complete JSON object with `blockers` and `dimensions`")
        raise BadAnswer(f"{problem}: {_why_unread(text)}")
    try:
        return AuditAnswer.model_validate(data)
    except ValidationError as error:
        raise BadAnswer(*map(_misshapen, error.errors()[:10])) from None


def _why_unread(text: str) -> str:
    starts = [match.start() for match in _ANSWER_START.finditer(text)]
    if not starts:
        return tr("it ends with `{text}`", text=one_line(mask(text).strip()[-_QUOTED_CHARS:]))
    try:
        end = json.JSONDecoder(strict=False).raw_decode(text, starts[-1])[1]
    except json.JSONDecodeError as error:
        before = one_line(mask(text[: error.pos])[-_QUOTED_CHARS:])
        return tr("{cause} after `{text}`", cause=error.msg.removesuffix(" at"), text=before)
    except (ValueError, RecursionError):
        end = len(text)
    given = one_line(mask(text[starts[-1] : end]), _QUOTED_CHARS)
    return tr("a key is given twice, or stands outside `{text}`", text=given)


def _misshapen(error: ErrorDetails) -> str:
    place = ".".join(map(str, error["loc"]))
    given = one_line(mask(json.dumps(error["input"], ensure_ascii=False, default=str)), 2 * _QUOTED_CHARS)
    if error["type"] == "missing":
        return tr("`{place}` is missing from `{text}`", place=place, text=given)
    return tr("`{place}` is `{text}`: {cause}", place=place, text=given, cause=error["msg"])


def cite(quoted: Quoted, subject: AuditSubject, names: Names, last: AuditSubject | None) -> tuple[Citation, bool]:
    """Where the quote is, and whether those lines are under audit. It may have been removed since the `last` audit."""
    for path in files_meant(quoted.file, names):
        revision = subject.revision(path) or Revision("", subject.files.get(path, ""))
        if citation := find_in_revision(quoted, path, revision):
            return citation, path not in subject.before or is_edited(citation, revision)
        if last and (citation := locate(quoted, path, last.files.get(path, ""))):
            return citation.model_copy(update={"removed": True}), True
    raise not_found(quoted, subject, names)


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


def not_found(quoted: Quoted, subject: AuditSubject, names: Names) -> BadAnswer:
    """With what would put it right, where cockpit can tell."""
    file, quote = one_line(quoted.file), one_line(mask(quoted.quote))
    if not quoted.quote:
        entry = one_line(mask(quoted.title if isinstance(quoted, Objection) else quoted.id))
        return BadAnswer(tr("the entry “{entry}” for `{file}` has no quote", entry=entry, file=file))
    problem = tr("the quote `{quote}` is not in `{file}`", quote=quote, file=file)
    meant = files_meant(quoted.file, names)
    if other := next((path for path, text in subject.files.items() if locate(quoted, path, text)), None):
        return BadAnswer(f"{problem}; {tr('it is in `{file}`', file=one_line(other))}")
    if not meant:
        return BadAnswer(f"{problem}; {tr('the material has no such file')}")
    lines = lines_of(subject.files.get(meant[0], ""))
    if quoted.line and quoted.line <= len(lines):
        there = tr("line {line} is `{text}`", line=quoted.line, text=one_line(mask(lines[quoted.line - 1])))
        return BadAnswer(f"{problem}; {there}")
    return BadAnswer(problem)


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
