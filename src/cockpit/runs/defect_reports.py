"""Find every report of a defect in a reviewer's or verifier's answer, in whatever form it comes."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from cockpit.base.agent_answers import line_hint
from cockpit.base.printable import one_line
from cockpit.evidence.shown.records import GivenTest

_LISTS = re.compile(r"(?i)(?:\w+_)?(?:defect|bug|issue|problem|finding|concern|correctness)s?(?:_found)?|缺陷")
_NOTES = re.compile(r"(?i)notes?|remarks?|(?:older|pre_?existing)(?:_\w+)?|备注")
_TITLES = (
    "title",
    "happens",
    "summary",
    "description",
    "message",
    "problem",
    "defect",
    "what",
    "reason",
    "text",
    "note",
)
_DETAILS = ("should", "expected", "suggestion", "fix")
_NOTHING = re.compile(r"(?i)\W*(?:none(?: found)?|n/?a|ok|fine|nothing(?: found)?|no \w+(?: found)?|无|没有)?\W*")
_IN_PROSE = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!fixes )(?<!fixed )\b(?:an?|one) (?:\w+ )?(?:bug|defect)\b(?![ -]?fix)"
    r"|^\W*(?:bug|defect|缺陷)\W{0,3}[:：](?!\W*(?:none|无))|(?<![没未])(?:有|发现了?)一?[个处](?:缺陷|bug)"
)
_EARLIER = re.compile(r"(?i)\b(?:earlier|previous(?:ly)?|prior|reported|[0-9a-f]{8})\b|此前|之前|先前")
_RESOLVED = re.compile(
    r"(?i)\b(?:is|are|was|were|has been|have been) (?:now |all |both |fully )*(?:resolved|fixed|mended|addressed)\b"
    r"|已经?(?:解决|修复|修好)"
)
_RESERVATION = re.compile(
    r"(?i)\b(?:but|however|(?:al)?though|yet|still|not?|only|except|partly|partially|while|unless|remains?"
    r"|should|could|might|may|breaks?|fails?|crash\w*|new (?:bug|problem|issue))\b"
    r"|n't|[.!?] +\S|[;；]|。.|[但仍未不没只却]|部分"
)
_TITLE_IN_BROKEN_JSON = re.compile(r'"(?:title|happens)"\s*:\s*"((?:[^"\\\n]|\\.)+)"')
_TITLE_CHARS = 600


@dataclass(frozen=True)
class Report:
    """As it was given: nothing in it is checked yet."""

    title: str
    file: str | None = None
    line: int | None = None
    quote: str = ""
    expected: str = ""
    test: GivenTest | None = None


class Repair(NamedTuple):
    """A judge's claim that an earlier note is mended, and the new code that it quotes for that."""

    id: str
    file: str
    quote: str


def reports_in(answer: str, fields: Mapping[str, object] | None, *, in_prose: bool = True) -> list[Report]:
    """`fields` is the answer's JSON object, if it has one that can be read. Prose counts only where none is listed."""
    if fields is None:
        titles = [Report(one_line(title, _TITLE_CHARS)) for title in _TITLE_IN_BROKEN_JSON.findall(answer)]
        return titles or _in_prose(answer)
    notes = [each for key, value in fields.items() if _NOTES.fullmatch(key) for each in reports_of(value)]
    # With no test, a bug that is older sends nothing back.
    notes = [replace(each, test=None) for each in notes if not _only_says_resolved(each)]
    rest = {key: value for key, value in fields.items() if not _NOTES.fullmatch(key)}
    listed = [each for key, value in rest.items() if _LISTS.fullmatch(key) for each in reports_of(value)]
    if in_prose and not listed:
        listed = _in_prose("\n".join([answer.partition("{")[0], answer.rpartition("}")[2], *_texts(rest)]))
    return listed + notes


def items_of(value: object, key: str = "id", verdict: str = "") -> list[dict[str, object]]:
    """A list may come as one item, or as an object by `key` whose values are items or their bare `verdict`."""
    if verdict and isinstance(value, dict) and not value.keys() & {key, verdict, *_TITLES}:
        return [{key: name} | (each if isinstance(each, dict) else {verdict: each}) for name, each in value.items()]
    items = value if isinstance(value, list) else [value] if value else []
    said = (each for each in items if isinstance(each, dict) or _report(each))
    return [each if isinstance(each, dict) else {"title": each} for each in said]


def repairs_in(value: object) -> list[Repair]:
    """Of an answer's `fixed`. An id that comes with no quote claims nothing that could be checked."""
    items = items_of(value, "id", "quote")
    return [
        Repair(plain_id(each.get("id")), str(each.get("file") or ""), quote)
        for each in items
        if isinstance(quote := each.get("quote"), str)
    ]


def reports_of(value: object) -> list[Report]:
    """Of a list, or of one item that stands alone."""
    items = value if isinstance(value, list) else [value]
    return [report for item in items if (report := _report(item))]


def strays(items: list[dict[str, object]], known: Collection[str]) -> list[dict[str, object]]:
    """In a list of answers by id, those about something that nobody asked about."""
    return [each for each in items if plain_id(each.get("id")) not in known]


def plain_id(value: object) -> str:
    return str(value).strip("[] ")


def given_test(value: object) -> GivenTest | None:
    """A bare name is that of a test which the project has. Bare code lacks a path, and is sent back for one."""
    if isinstance(value, list) and value:
        return given_test(value[0])
    if isinstance(value, dict):
        content = next((value[key] for key in ("content", "code", "text", "source") if value.get(key)), "")
        content = "\n".join(map(str, content)) if isinstance(content, list) else str(content)
        path = str(value.get("path") or value.get("file") or "")
        return GivenTest(path=path, content=content) if path or content else None
    return GivenTest(path="", content=value) if isinstance(value, str) and "\n" in value.strip() else None


def _report(item: object) -> Report | None:
    if isinstance(item, str):
        return None if _NOTHING.fullmatch(item) else Report(one_line(item, _TITLE_CHARS))
    if not isinstance(item, dict) or not any(item.values()):
        return None
    test = given_test(item.get("test"))
    said = [str(item[key]) for key in _TITLES if item.get(key)]
    rest = json.dumps({key: value for key, value in item.items() if key != "test"}, ensure_ascii=False)
    return Report(
        title=one_line(said[0] if said else rest, _TITLE_CHARS),
        file=str(item.get("file") or item.get("path") or "") or None,
        line=line_hint(item.get("line")),
        quote=str(item.get("quote") or ""),
        expected=" ".join([*said[1:], *(str(item[key]) for key in _DETAILS if item.get(key))]),
        test=test,
    )


def _only_says_resolved(note: Report) -> bool:
    """One sentence that calls an earlier finding mended, with no reservation. Any other note is kept."""
    is_plain = not (note.expected or _RESERVATION.search(note.title))
    return is_plain and bool(_EARLIER.search(note.title) and _RESOLVED.search(note.title))


def _texts(value: object) -> Iterator[str]:
    """The answer's own sentences, without the code that it quotes or gives."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for each in value for text in _texts(each))
    elif isinstance(value, Mapping) and value.get("met") is not False:
        kept = (each for key, each in value.items() if key not in ("quote", "test", "aspects", "doubts", "failures"))
        yield from (text for each in kept for text in _texts(each))


def _in_prose(text: str) -> list[Report]:
    lines = (line.strip(" -*") for line in text.split("\n"))
    return [Report(one_line(line, _TITLE_CHARS)) for line in dict.fromkeys(lines) if _IN_PROSE.search(line)]
