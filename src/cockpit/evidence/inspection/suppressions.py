"""Comments and attributes that switch a lint, type or coverage check off."""

import re
from collections.abc import Iterator
from functools import cache

from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits, sign_at
from cockpit.evidence.inspection.problems import SUPPRESSION, Sign
from cockpit.languages.common.source_file import SourceFile, squeeze

_HABIT = 5
"""A project with this many suppressions of a sort may add narrow ones, up to this many in one change."""
_SORT = re.compile(r"\w+: ?ignore|\w+\(|[\w@-]+?-disable|[\w@-]+")
"""The part of a suppression that stays the same whatever rule it names."""


def suppressions(edits: FileEdits) -> list[Sign]:
    @cache
    def is_habit(sort: str) -> bool:
        return sum(edits.occurrences(sort, edits.change.base).values()) >= _HABIT

    def is_excused(sign: Sign) -> bool:
        edit = by_path[sign.path or ""]
        is_narrow = not any(_reach(edit.new, sign.name))
        return is_narrow and not _is_on_old_code(edit, sign) and is_habit(_SORT.findall(sign.name)[0])

    signs = edits.new_signs(_suppressions_in)
    by_path = {edit.new.path: edit for edit in edits.code}
    return [sign for sign in signs if len(signs) > _HABIT or not is_excused(sign)]


def _suppressions_in(source: SourceFile) -> Iterator[Sign]:
    in_comment = re.compile(rf"(?:#|//|/\*)[ *]{{0,4}}({source.idioms.suppression_comment})")
    comments = (span for span in source.spans if span.is_comment)
    found = [match for start, end, _ in comments for match in in_comment.finditer(source.text, start, end)]
    for match in [*found, *source.search(f"({source.idioms.suppression_in_code})")]:
        # Tests pass wrong values on purpose.
        if not source.is_test_code(match.start()) or all(_reach(source, match[1])):
            yield sign_at(source, source.line_at(match.start()), SUPPRESSION, match[1], squeeze(match[1]))


def _reach(source: SourceFile, suppression: str) -> tuple[bool, bool]:
    """Whether it is for the whole file, and whether it is for every rule."""
    whole_file, every_rule = source.idioms.suppresses_file, rf"(?:{source.idioms.suppresses_every_rule})\W*$"
    return bool(re.search(whole_file, suppression)), bool(re.search(every_rule, suppression))


def _is_on_old_code(edit: FileEdit, sign: Sign) -> bool:
    """Whether the suppressed code is unchanged. Then an edit elsewhere made it fail the check."""
    line = sign.line or 1
    code = edit.new.without_comments[edit.new.offset_of(line) : edit.new.offset_of(line + 1)].rstrip()
    if code.lstrip() in ("", sign.name):
        return line + 1 not in edit.file.added_lines and line not in edit.file.removed_lines
    return any(edit.old.lines[number - 1].rstrip() == code for number in edit.file.removed_lines)
