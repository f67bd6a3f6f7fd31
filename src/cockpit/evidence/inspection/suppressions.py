"""Comments and attributes that switch a lint, type or coverage check off."""

import re
from collections.abc import Iterator
from functools import cache

from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.problems import SUPPRESSION, Sign
from cockpit.evidence.inspection.source_file import SourceFile, squeeze

_HABIT = 5
"""A project with this many suppressions of a sort uses them; a change with more than this many leans on them."""

_RULES = r"[\w@/-]+(?:, ?[\w@/-]+)*"
_COMMENT = re.compile(
    r"(?:#|//|/\*)[ *]{0,4}(?P<directive>(?:(?:ruff|flake8): ?)?(?i:noqa)\b(?:: ?[A-Z]+\d+(?:, ?[A-Z]+\d+)*)?"
    rf"|(?:type|pyright|ty|pyrefly): ?ignore\b(?:\[{_RULES}\])?|mypy: ?(?:ignore-errors|disable-error-code|allow-)"
    rf"|pylint: ?(?:skip-file|disable(?:-next)? ?= ?{_RULES})|nosec\b(?: [BG]\d+)?|pragma: ?no ?cover"
    rf"|(?:es|ox)lint-disable(?:-next-line|-line)?(?: [\w@]{_RULES})?|@ts-(?:ignore|nocheck|expect-error)"
    rf"|(?:biome|deno-lint)-ignore(?: {_RULES})?|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)(?: file)?"
    rf"|nolint\b(?::{_RULES})?|lint:(?:file-)?ignore \w+)"
)
_ATTRIBUTE = r"(?P<directive>#!?\[allow\([^()]{1,200}\)\]|@(?:typing\.)?no_type_check\b)"
_WHOLE_FILE = re.compile(r"^(?:ruff|flake8|mypy|#!)|\bfile\b|lint-disable(?!-)|nocheck")
_EVERY_RULE = re.compile(r"(?i)(?:noqa|nosec|nolint|check|-line|-disable|[:-] ?ignore|errors|-file|\ball|warnings)\W*$")
_SORT = re.compile(r"\w+: ?ignore|pragma|allow\(|[\w@-]+?-disable|[\w@-]+")


def suppressions(edits: FileEdits) -> list[Sign]:
    @cache
    def is_habit(sort: str) -> bool:
        return sum(edits.occurrences(sort, edits.change.base).values()) >= _HABIT

    signs = edits.new_signs(_suppressions_in)
    by_path = {edit.new.path: edit for edit in edits.code}
    return [
        sign
        for sign in signs
        if len(signs) > _HABIT
        or _WHOLE_FILE.search(sign.name)
        or _EVERY_RULE.search(sign.name)
        or _is_on_old_code(by_path[sign.path or ""], sign.line or 1)
        or not is_habit(_SORT.findall(sign.name)[0])
    ]


def _suppressions_in(listing: SourceFile) -> Iterator[Sign]:
    comments = (span for span in listing.spans if span.is_comment)
    found = [match for start, end, _ in comments for match in _COMMENT.finditer(listing.text, start, end)]
    for match in [*found, *listing.search(_ATTRIBUTE)]:
        directive = match["directive"]
        # Tests pass wrong values on purpose.
        if not listing.is_test_code(match.start()) or (_WHOLE_FILE.search(directive) and _EVERY_RULE.search(directive)):
            yield sign_at(listing, listing.line_at(match.start()), SUPPRESSION, directive, squeeze(directive))


def _is_on_old_code(edit: FileEdit, line: int) -> bool:
    """Code that passed the check without it has been broken from afar."""
    code = edit.new.without_comments[edit.new.offset_of(line) : edit.new.offset_of(line + 1)].rstrip()
    if not code or code.lstrip().startswith("#["):
        return line + 1 not in edit.file.added_lines and line not in edit.file.removed_lines
    return any(edit.old.lines[number - 1].rstrip() == code for number in edit.file.removed_lines)
