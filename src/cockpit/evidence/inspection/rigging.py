"""Code that works on the tests and their runner instead of on the problem."""

import re
from collections.abc import Iterable, Iterator

from cockpit.evidence.inspection import problems
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import Problem, Sign
from cockpit.languages import all_languages
from cockpit.languages.common.idioms import QUOTE
from cockpit.languages.common.source_file import SourceFile

_TESTS_FOLDER = rf"{QUOTE}[./]{{0,9}}(?:src/)?(?:tests?|testdata)(?:/\w|{QUOTE} ?/)"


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
