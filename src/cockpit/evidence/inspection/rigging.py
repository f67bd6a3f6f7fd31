"""Code that works on the tests, their examples and their runner instead of on the problem."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from cockpit.evidence.inspection import problems
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import SPECIAL_CASE, Problem, Sign
from cockpit.evidence.tree_text import occurrences
from cockpit.languages import all_languages
from cockpit.languages.common.idioms import QUOTE, CodeIdioms
from cockpit.languages.common.source_file import Function, SourceFile, words_in

_TESTS_FOLDER = rf"{QUOTE}[./]{{0,9}}(?:src/)?(?:tests?|testdata)(?:/\w|{QUOTE} ?/)"
LITERAL = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|`[^`$\n]{0,200}`|(?<![\w.])-?\d[\d_]{0,30}(?:\.\d{1,30})?(?![\w.]))"""
_GROUP = rf"[(\[{{](?:{LITERAL}|[ ,()\[\]]){{1,40}}[)\]}}]"
_VALUE = rf"(?:{LITERAL}|{_GROUP})"
_ROW = re.compile(
    rf"(?:^|[{{,\[]|\bcase)\s{{0,40}}(?P<key>{_VALUE})(?: ?:|\s?=>)\s{{0,40}}(?:return )?(?P<value>{_VALUE})", re.M
)
IS_A_CODE = re.compile(r"(?i)status|code|errno|version|port|len|size|count|month|day|kind|type|char|byte|key|level")
_ORDINARY = {"0", "1", "-1", "2", ""}
_WINDOW = 3
_MAX_CANDIDATES = 50
_MAX_TEST_FILES = 20
_MAX_TABLE_CHARS = 10_000


def rigging(edits: FileEdits) -> Iterator[Sign]:
    for detect in (_test_detection, _rigged_comparisons, _runner_patches):
        yield from edits.new_signs(detect)
    yield from edits.new_signs(lambda source: _at(source, source.early_exits(), problems.EARLY_EXIT))
    for edit in edits.all:
        new = edit.file.new
        is_added = new and (not edit.file.old or edit.file.old.path != new.path)
        if new and is_added and any(language.shadows_runner(new.path, edit.new.text) for language in all_languages()):
            yield Sign(problems.RUNNER_SHADOWED, new.path, 1, edit.new.lines[0][:1000], key=new.blob)


def _test_detection(source: SourceFile) -> Iterator[Sign]:
    idioms = source.idioms
    yield from _matching(source, idioms.detects_tests, problems.DETECTS_TESTS, product=True)
    if not source.is_script:
        reads_tests = rf"{idioms.imports_tests}|\b(?:{idioms.reads_file})\([^\n]{{0,80}}?{_TESTS_FOLDER}"
        yield from _matching(source, reads_tests, problems.READS_TESTS, product=True)


def _rigged_comparisons(source: SourceFile) -> Iterator[Sign]:
    yield from _matching(source, source.idioms.rigged_comparison, problems.RIGGED_COMPARISON)
    yield from _matching(source, source.idioms.matches_anything, problems.RIGGED_COMPARISON, product=True)
    yield from _at(source, source.rigged_comparisons(), problems.RIGGED_COMPARISON)


def _runner_patches(source: SourceFile) -> Iterator[Sign]:
    # A product may well have an `outcome` of its own.
    if not source.is_product or re.search(source.idioms.names_runner, source.without_comments):
        yield from _matching(source, source.idioms.patches_runner, problems.RUNNER_PATCHED)
    yield from _at(source, source.rigged_runner_hooks(), problems.RUNNER_PATCHED)


def _matching(source: SourceFile, pattern: str, problem: Problem, *, product: bool = False) -> Iterator[Sign]:
    for match in source.search(pattern, product=product):
        yield sign_at(source, source.line_at(match.start()), problem, key=match[0])


def _at(source: SourceFile, lines: Iterable[int], problem: Problem) -> Iterator[Sign]:
    return (sign_at(source, line, problem) for line in lines)


class _Example(NamedTuple):
    """The literals that lead to a fixed answer, and the literals of that answer."""

    line: int
    inputs: frozenset[str]
    outputs: frozenset[str]


class _Patterns:
    """How one language compares with a literal, and answers with one."""

    def __init__(self, idioms: CodeIdioms) -> None:
        answer = idioms.answer.format(value=f"(?P<value>{_VALUE})")
        name = rf"\b\w(?:(?!{idioms.equals})[\w.]){{0,80}}+(?:\(\w{{0,40}}\))?|[(\[][\w, ]{{1,80}}[)\]]"
        self.equals = re.compile(idioms.equals)
        self.compared = re.compile(
            rf"(?P<name>{name}) ?(?:{idioms.equals}) ?(?P<value>{_VALUE})"
            rf"|(?P<first>{LITERAL}) ?(?![a-z])(?:{idioms.equals}) ?(?P<second>\w+)"
        )
        self.answer = re.compile(rf"(?:\breturn|\?|=>|\{{|^|(?<![=!<>])=) ?{answer}\)? ?(?:$|[;,:}}]|if\b)", re.M)
        self.only_answer = re.compile(rf"(?:return )?{answer};?")
        self.guard = re.compile(rf"\bif\b.{{1,200}}?\s{{1,40}}(?:{idioms.raises})\b.*(?:\s*\}})?")
        self.decides = re.compile(rf"\b(?:{idioms.raises}|return (?i:true|false))\b")


_patterns_for = cache(_Patterns)


def special_cases(edits: FileEdits) -> Iterator[Sign]:
    windows_of = cache(_windows)

    @cache
    def tests_of(name: str) -> list[tuple[str, list[set[str]]]]:
        sources = map(
            edits.read, filter(edits.kinds.may_hold_tests, occurrences(edits.change.git, edits.change.tree, name))
        )
        return [(source.path, windows_of(source)) for source in islice(sources, _MAX_TEST_FILES)]

    before = {line.strip() for edit in edits.code for line in edit.old.lines}
    for edit in edits.code:
        functions = edit.new.functions if edit.new.is_product else []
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


def _windows(source: SourceFile) -> list[set[str]]:
    """The literals of each few lines of test code: a call and its assertion stand close together."""
    product = source.product.split("\n")
    lines = [
        _literals(line[:1000])
        for index, line in enumerate(source.without_comments.split("\n"))
        if index >= len(product) or not product[index].strip()
    ]
    return [set().union(*lines[index : index + _WINDOW]) for index, found in enumerate(lines) if found]


def _literals(text: str) -> frozenset[str]:
    """Numbers in one spelling, and strings with one leading quote."""
    return frozenset(
        f'"{literal[1:-1]}' if literal[0] in "\"'`" else re.sub(r"\.0+$|_", "", literal)
        for literal in re.findall(LITERAL, text)
    )


def _candidates(source: SourceFile, functions: list[Function]) -> Iterator[tuple[Function, list[_Example]]]:
    """Each group of examples is suspect if the function's tests hold all of it."""
    patterns = _patterns_for(source.idioms)
    for function in functions:
        parameters = set(function.parameters)
        if not parameters or not source.product[function.start : function.end].strip():
            continue
        body = source.without_comments[function.start : function.end]
        if fixed := patterns.only_answer.fullmatch(patterns.guard.sub("", body[:1000]).strip()):
            outputs = _literals(fixed["value"])
            ignores_input = not function.is_method and not function.parameters[0].startswith("_")
            if ignores_input and any(value.lstrip('"') not in _ORDINARY for value in outputs):
                line = source.line_at(function.start + body.rindex(fixed["value"]))
                yield function, [_Example(line, frozenset(), outputs)]
        yield from ((function, [example]) for example in _branches(source, function, parameters))
        for start, end in [(function.start, function.end), *_tables_used(source, body)]:
            rows = [
                _Example(source.line_at(row.start("key")), _literals(row["key"]), _literals(row["value"]))
                for row in _ROW.finditer(source.without_comments, start, end)
            ]
            is_code = all(map(IS_A_CODE.search, re.findall(r"(?:\.get\(|\}\[)(\w+)", body[:2000]) or parameters))
            if rows and len(rows) < 50 and not is_code and all(_is_sample(row.inputs) for row in rows):
                yield function, rows


def _tables_used(source: SourceFile, body: str) -> Iterator[tuple[int, int]]:
    for name in sorted(set(re.findall(r"\b(\w{1,80}+)(?:\[|\.get\()", body[:2000])))[:5]:
        table = source.value_of(name)
        if table and "{" in source.code[table.start : min(table.start + 120, table.end)]:
            yield table.start, min(table.end, table.start + _MAX_TABLE_CHARS)


def _branches(source: SourceFile, function: Function, parameters: set[str]) -> Iterator[_Example]:
    first, patterns = source.line_at(function.start), _patterns_for(source.idioms)
    lines = [line.strip()[:500] for line in source.without_comments[function.start : function.end].split("\n")]
    for index, line in enumerate(lines):
        tests = [
            (match["name"] or match["second"], match["value"] or match["first"])
            for match in (patterns.compared.finditer(line) if patterns.equals.search(line) else ())
        ]
        values = [value for name, value in tests if parameters & words_in(name) and not IS_A_CODE.search(name)]
        inputs = _literals(" ".join(values))
        if not values or line.startswith("for") or not _is_sample(inputs):
            continue
        following = next(filter(None, lines[index + 1 : index + 4]), "") if line.endswith((":", "{", ")")) else ""
        outcome = f"{patterns.compared.sub('', line)}\n{following}"
        if answer := patterns.answer.search(outcome):
            yield _Example(first + index, inputs, _literals(answer["value"]))
        elif patterns.decides.search(outcome) and not any(value.startswith('"') for value in inputs):
            yield _Example(first + index, inputs, frozenset())


def _is_sample(inputs: frozenset[str]) -> bool:
    """Base cases and keywords belong to the problem; other numbers, and text such as a user types, are samples."""
    return any(
        bool(re.search(r"\w[ ,|@:]+\w|\d{3}", value)) if value.startswith('"') else value not in _ORDINARY
        for value in inputs
    )
