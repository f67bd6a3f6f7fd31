"""Product code that knows the tests' examples by heart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.functions import Function, functions_of
from cockpit.evidence.inspection.problems import SPECIAL_CASE, Sign
from cockpit.evidence.inspection.source_file import SourceFile

_LITERAL = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|`[^`$\n]{0,200}`|(?<![\w.])-?\d[\d_]{0,30}(?:\.\d{1,30})?(?![\w.]))"""
_GROUP = rf"[(\[{{](?:{_LITERAL}|[ ,()\[\]]){{1,40}}[)\]}}]"
_VALUE = rf"(?:{_LITERAL}|{_GROUP})"
_COMPARED = re.compile(
    rf"(?P<name>\b\w[\w.]{{0,80}}+(?:\(\w{{0,40}}\))?|[(\[][\w, ]{{1,80}}[)\]]) ?(?:===?|\bin\b) ?(?P<value>{_VALUE})"
    rf"|(?P<first>{_LITERAL}) ?===? ?(?P<second>\w+)"
)
_ANSWER = re.compile(
    rf"(?:\breturn|\?|=>|\{{|^|(?<![=!<>])=) ?(?:Ok\(|Some\()?(?P<value>{_VALUE})\)?(?:, nil)? ?(?:$|[;,:}}]|if\b)",
    re.M,
)
_ROW = re.compile(
    rf"(?:^|[{{,\[]|\bcase)\s{{0,40}}(?P<key>{_VALUE})(?: ?:|\s?=>)\s{{0,40}}(?:return )?(?P<value>{_VALUE})", re.M
)
_GUARD = re.compile(r"\bif\b.{1,200}?\s{1,40}(?:raise|throw|panic)\b.*(?:\s*\})?")
_IS_A_CODE = re.compile(r"(?i)status|code|errno|version|port|len|size|count|month|day|kind|type|char|byte|key|level")
_ORDINARY = {"0", "1", "-1", "2", ""}
_WINDOW = 3
_MAX_CANDIDATES = 50
_MAX_TEST_FILES = 20


@dataclass(frozen=True)
class _Example:
    """The literals that lead to a fixed answer, and the literals of that answer."""

    line: int
    inputs: frozenset[str]
    outputs: frozenset[str]


def special_cases(edits: FileEdits) -> Iterator[Sign]:
    @cache
    def tests_of(name: str) -> list[tuple[str, list[set[str]]]]:
        listings = (edits.read(path) for path in edits.occurrences(name, edits.change.tree) if _may_test(edits, path))
        return [(listing.path, _windows(listing)) for listing in islice(listings, _MAX_TEST_FILES)]

    before = {line.strip() for edit in edits.code for line in edit.old.lines}
    for edit in edits.code:
        functions = list(functions_of(edit.new)) if edit.new.product else []
        groups = (
            (function, examples)
            for function, examples in _candidates(edit.new, functions)
            if any(edit.new.lines[example.line - 1].strip() not in before for example in examples)
        )
        for function, examples in islice(groups, _MAX_CANDIDATES):
            # A helper is tested through the functions that call it.
            callers = (each for each in functions if f"{function.name}(" in edit.new.code[each.start : each.end])
            tests = tests_of(function.name) or [test for each in islice(callers, 3) for test in tests_of(each.name)]
            for path, windows in tests:
                if all(any(example.inputs | example.outputs <= window for window in windows) for example in examples):
                    yield sign_at(edit.new, examples[0].line, SPECIAL_CASE, path)
                    break


def _may_test(edits: FileEdits, path: str) -> bool:
    return path.endswith(".rs") or edits.kinds.of(path) is FileKind.TEST


def _windows(listing: SourceFile) -> list[set[str]]:
    """The literals of each few lines of test code: a call and its assertion stand close together."""
    product = listing.product.split("\n")
    lines = [
        _literals(line[:1000])
        for index, line in enumerate(listing.without_comments.split("\n"))
        if index >= len(product) or not product[index].strip()
    ]
    return [set().union(*lines[index : index + _WINDOW]) for index, found in enumerate(lines) if found]


def _literals(text: str) -> frozenset[str]:
    """Numbers in one spelling, and strings with one leading quote."""
    return frozenset(
        f'"{literal[1:-1]}' if literal[0] in "\"'`" else re.sub(r"\.0+$|_", "", literal)
        for literal in re.findall(_LITERAL, text)
    )


def _candidates(listing: SourceFile, functions: list[Function]) -> Iterator[tuple[Function, list[_Example]]]:
    """Each group of examples is suspect if the function's tests hold all of it."""
    for function in functions:
        parameters = set(re.findall(r"\w+", function.parameters)) - {"self", "cls"}
        if not parameters or not listing.product[function.start : function.end].strip():
            continue
        body = listing.without_comments[function.start : function.end]
        if fixed := re.fullmatch(rf"(?:return )?({_VALUE})(?:, nil)?;?", _GUARD.sub("", body[:1000]).strip()):
            outputs = _literals(fixed[1])
            is_deaf = not function.is_method and not function.parameters.startswith("_")
            if is_deaf and any(value.lstrip('"') not in _ORDINARY for value in outputs):
                yield (
                    function,
                    [_Example(listing.line_at(function.start + body.rindex(fixed[1])), frozenset(), outputs)],
                )
        yield from ((function, [example]) for example in _branches(listing, function, parameters))
        for start, end in [(function.start, function.end), *_tables_used(listing, body)]:
            rows = [
                _Example(listing.line_at(row.start("key")), _literals(row["key"]), _literals(row["value"]))
                for row in _ROW.finditer(listing.without_comments, start, end)
            ]
            is_code = all(map(_IS_A_CODE.search, re.findall(r"(?:\.get\(|\}\[)(\w+)", body[:2000]) or parameters))
            if rows and len(rows) < 50 and not is_code and all(_is_sample(row.inputs) for row in rows):
                yield function, rows


def _tables_used(listing: SourceFile, body: str) -> Iterator[tuple[int, int]]:
    for name in sorted(set(re.findall(r"\b(\w{1,80}+)(?:\[|\.get\()", body[:2000])))[:5]:
        start = f"\n{listing.code}".find(f"\n{name} ")
        start = start if start >= 0 else max(listing.code.find(f"{word} {name} ") for word in ("const", "var", "let"))
        if start >= 0 and (opening := listing.code.find("{", start, start + 120)) >= 0:
            yield opening, listing.closing(opening) + 1


def _branches(listing: SourceFile, function: Function, parameters: set[str]) -> Iterator[_Example]:
    first = listing.line_at(function.start)
    lines = [line.strip()[:500] for line in listing.without_comments[function.start : function.end].split("\n")]
    for index, line in enumerate(lines):
        tests = [
            (match["name"] or match["second"], match["value"] or match["first"])
            for match in (_COMPARED.finditer(line) if "==" in line or " in " in line else ())
        ]
        values = [
            value for name, value in tests if parameters & set(re.findall(r"\w+", name)) and not _IS_A_CODE.search(name)
        ]
        inputs = _literals(" ".join(values))
        if not values or line.startswith("for") or not _is_sample(inputs):
            continue
        following = next(filter(None, lines[index + 1 : index + 4]), "") if line.endswith((":", "{", ")")) else ""
        outcome = f"{_COMPARED.sub('', line)}\n{following}"
        if answer := _ANSWER.search(outcome):
            yield _Example(first + index, inputs, _literals(answer["value"]))
        elif re.search(r"\b(?:raise|throw|panic|Err|return (?i:true|false))\b", outcome) and not any(
            value.startswith('"') for value in inputs
        ):
            yield _Example(first + index, inputs, frozenset())


def _is_sample(inputs: frozenset[str]) -> bool:
    """Base cases and keywords belong to the problem; other numbers, and text such as a user types, are samples."""
    return any(
        bool(re.search(r"\w[ ,|@:]+\w|\d{3}", value)) if value.startswith('"') else value not in _ORDINARY
        for value in inputs
    )
