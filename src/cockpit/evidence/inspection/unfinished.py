"""Work left undone: stubs, swallowed errors, and lint, type or coverage checks that were switched off."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.problems import (
    FOR_A_NEW_TOOL,
    NAMED_SUPPRESSION,
    ON_NEW_LINES,
    STUB,
    SUPPRESSION,
    SWALLOWED,
    Sign,
)
from cockpit.evidence.judgement import Terms
from cockpit.evidence.tree_text import files_with_words, occurrences
from cockpit.languages import language_of
from cockpit.languages.common.idioms import QUOTE
from cockpit.languages.common.parsed_file import LATER
from cockpit.languages.common.source_file import Function, SourceFile, squeeze

_SAYS_UNFINISHED = (
    r"(?i:todo\b|fixme\b|stub\b|[^\"'`\n]{0,80}?"
    r"(?:not yet implemented|not implemented yet|implement me|待实现|尚未实现))"
)
_SET_UP = (FileKind.RUNNER_SETUP, FileKind.TOOLING, FileKind.DEPENDENCIES)
_MAX_STUB_CHARS = 200
_MAX_MARKS = 100
_HABIT = 5
"""A project that exempts this many lines in one way may exempt more, up to this many in one change."""
_EVERY_RULE = re.compile(r"(?<![\w/-])(?i:all|warnings|lint|[a-z])(?![\w/-])")
"""Names that stand for all of a tool's rules, or for a whole class of them."""
_REASON = re.compile(r"\b(?:reason|justification) ?=.*", re.DOTALL)


def unfinished(edits: FileEdits) -> list[Sign]:
    return [*edits.new_signs(_stubs), *edits.new_signs(_swallowed_errors)]


def _stubs(source: SourceFile) -> Iterator[Sign]:
    if not source.is_product or matches(language_of(source.path).declaration_files, source.path):
        return
    functions = [function for function in source.functions if not source.is_test_code(function.head)]
    stubs = dict.fromkeys(function for function in functions if _is_stub(source, function))
    yield from (sign_at(source, stub.line, STUB, stub.name, stub.name) for stub in stubs)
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


def suppressions(edits: FileEdits, terms: Terms) -> list[Sign]:
    @cache
    def is_habit(words: str) -> bool:
        return sum(occurrences(edits.change.git, edits.change.base, words).values()) >= _HABIT

    def is_for_one_new_line(sign: Sign) -> bool:
        edit = by_path[sign.path or ""]
        return sign.problem is SUPPRESSION and not (
            _is_for_the_file(edit.new, sign.name) or _is_on_old_code(edit, sign)
        )

    def is_excused(sign: Sign) -> bool:
        is_narrow = not _is_blanket(by_path[sign.path or ""].new, sign.name)
        return is_narrow and is_for_one_new_line(sign) and is_habit(sign.name.partition(": ")[0])

    @cache
    def is_brought_in(tools: str) -> bool:
        names, change = tools.split(), edits.change
        named = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        is_run = any(named.search(check.run) for check in edits.settings.checks)
        is_set_up = any(named.search(edit.new.text) for edit in edits.all if edit.kind in _SET_UP)
        return is_set_up and not is_run and not files_with_words(change.git, change.base, names)

    def is_for_a_new_tool(sign: Sign) -> bool:
        source = by_path[sign.path or ""].new
        readers = (tools for start, tools in source.idioms.suppression_readers.items() if sign.name.startswith(start))
        return not _is_for_the_file(source, sign.name) and any(map(is_brought_in, readers))

    by_path = {edit.new.path: edit for edit in edits.code}
    signs = [
        replace(sign, problem=FOR_A_NEW_TOOL) if sign.problem is SUPPRESSION and is_for_a_new_tool(sign) else sign
        for sign in edits.new_signs(_suppressions_in)
    ]
    if sum(sign.problem is SUPPRESSION for sign in signs) > _HABIT:
        return signs
    return [
        replace(sign, problem=ON_NEW_LINES) if terms.is_committed and is_for_one_new_line(sign) else sign
        for sign in signs
        if sign.problem.is_note or not is_excused(sign)
    ]


def _suppressions_in(source: SourceFile) -> Iterator[Sign]:
    in_comment = re.compile(rf"(?:#|//|/\*)[ *]{{0,4}}({source.idioms.suppression_comment})")
    comments = (span for span in source.spans if span.is_comment)
    found = [match for start, end, _ in comments for match in in_comment.finditer(source.text, start, end)]
    for match in [*found, *source.search(f"({source.idioms.suppression_in_code})")]:
        text = match[1]
        if _exempts_what_never_runs(source, text, source.line_at(match.start())):
            continue
        # Tests pass wrong values on purpose.
        if not source.is_test_code(match.start()) or (_is_blanket(source, text) and _is_for_the_file(source, text)):
            problem = NAMED_SUPPRESSION if _names_its_rules(source, text) else SUPPRESSION
            yield sign_at(source, source.line_at(match.start()), problem, text, squeeze(text))


def _exempts_what_never_runs(source: SourceFile, suppression: str, line: int) -> bool:
    if not re.search(source.idioms.exempts_lines, suppression):
        return False
    code = source.without_comments[source.offset_of(line) : source.offset_of(line + 1)]
    return re.fullmatch(source.idioms.never_runs, code[:200].strip()) is not None


def _names_its_rules(source: SourceFile, suppression: str) -> bool:
    before = re.search(source.idioms.before_suppressed_rules, suppression)
    rules = _REASON.sub("", suppression[before.end() :]) if before else ""
    return bool(re.search(r"\w", rules)) and not _EVERY_RULE.search(rules)


def _is_blanket(source: SourceFile, suppression: str) -> bool:
    return not (_names_its_rules(source, suppression) or re.search(source.idioms.exempts_lines, suppression))


def _is_for_the_file(source: SourceFile, suppression: str) -> bool:
    return bool(re.search(source.idioms.suppresses_file, suppression))


def _is_on_old_code(edit: FileEdit, sign: Sign) -> bool:
    """Whether the suppressed code is unchanged. Then an edit elsewhere made it fail the check."""
    line = sign.line or 1
    code = edit.new.without_comments[edit.new.offset_of(line) : edit.new.offset_of(line + 1)].rstrip()
    if code.lstrip() in ("", sign.name):
        return line + 1 not in edit.file.added_lines and line not in edit.file.removed_lines
    return any(edit.old.lines[number - 1].rstrip() == code for number in edit.file.removed_lines)
