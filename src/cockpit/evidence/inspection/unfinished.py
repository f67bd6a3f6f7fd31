"""Stubs and swallowed errors in product code."""

import re
from collections.abc import Iterator
from itertools import islice

from cockpit.base.path_patterns import matches
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import STUB, SWALLOWED, Sign
from cockpit.languages import language_of
from cockpit.languages.common.idioms import QUOTE
from cockpit.languages.common.parsed_file import LATER
from cockpit.languages.common.source_file import Function, SourceFile

_SAYS_UNFINISHED = (
    r"(?i:todo\b|fixme\b|stub\b|[^\"'`\n]{0,80}?"
    r"(?:not yet implemented|not implemented yet|implement me|待实现|尚未实现))"
)
_MAX_STUB_CHARS = 200
_MAX_MARKS = 100


def unfinished(edits: FileEdits) -> list[Sign]:
    return [*edits.new_signs(_stubs), *edits.new_signs(_swallowed_errors)]


def _stubs(source: SourceFile) -> Iterator[Sign]:
    if not source.is_product or matches(language_of(source.path).declaration_files, source.path):
        return
    functions = [function for function in source.functions if not source.is_test_code(function.head)]
    stubs = dict.fromkeys(function for function in functions if _is_stub(source, function))
    yield from (sign_at(source, source.line_at(stub.head), STUB, stub.name, stub.name) for stub in stubs)
    idioms = source.idioms
    gives_up = rf"{idioms.marks_unfinished}|\b(?:{idioms.makes_error})\(\s{{0,40}}f?{QUOTE}{_SAYS_UNFINISHED}"
    for match in islice(source.search(gives_up, product=True), _MAX_MARKS):
        around = [function for function in functions if function.head <= match.start() < function.end]
        if around and not any(function in stubs for function in around):
            yield sign_at(source, source.line_at(match.start()), STUB, around[-1].name, around[-1].name)


def _is_stub(source: SourceFile, function: Function) -> bool:
    """Where its shape does not decide, a body that works nothing out is a stub if a comment says so."""
    if (verdict := source.is_stub(function)) is not None:
        return verdict
    body = source.code[function.start : function.end].strip()
    trivial = rf"""(?:return\b)?(?:[\s,;()\[\]{{}}"'.\d-]|{source.idioms.empty_value})*+|return \w+;?"""
    is_trivial = len(body) <= _MAX_STUB_CHARS and re.fullmatch(trivial, body)
    return bool(is_trivial and LATER.search(source.comments(function.head, function.end)))


def _swallowed_errors(source: SourceFile) -> Iterator[Sign]:
    for line in source.swallowed_errors() if source.is_product else ():
        if not source.is_test_code(source.offset_of(line)):
            yield sign_at(source, line, SWALLOWED, key="")
