"""Whether a change changes anything, and whether it stays where the story said."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits
from cockpit.evidence.inspection.problems import NO_CHANGE, ONLY_COMMENTS, OUT_OF_SCOPE, Sign
from cockpit.evidence.judgement import Terms
from cockpit.languages.source import changes_code

_MEANT_TO_BE_EMPTY = ("py.typed", ".nojekyll")
_ALWAYS_IN_SCOPE = (FileKind.TEST, FileKind.TEST_DATA, FileKind.BOOKKEEPING)


def emptiness(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    if not terms.in_run or any(map(_is_work, edits.all)):
        return
    if terms.comments_count and any(edit.new.kind is not FileKind.BOOKKEEPING for edit in edits.all):
        return
    if edits.all:
        first = edits.all[0].file
        yield Sign(ONLY_COMMENTS, first.path, min(first.added_lines, default=None), ", ".join(edits.change.paths[:20]))
    else:
        yield Sign(NO_CHANGE, None)


def out_of_scope(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    listed = [path.removeprefix("./") for path in terms.listed_paths]
    if not listed:
        return
    # `[id]` is more often a folder of that name than a class of characters.
    patterns = GitIgnoreSpec.from_lines(path.replace("\\", "/").replace("[", r"\[").lstrip("!") for path in listed)
    for edit in edits.all:
        file, kind = edit.file, edit.new.kind
        is_implied = kind is FileKind.DEPENDENCIES and "lock" in file.path.lower().replace("go.sum", "lock")
        is_support = file.path.endswith("conftest.py") or (file.path.endswith("__init__.py") and not edit.new.text)
        if not (kind in _ALWAYS_IN_SCOPE or is_implied or is_support or any(map(patterns.match_file, file.paths))):
            line = min(file.added_lines, default=None)
            yield Sign(OUT_OF_SCOPE, file.path, line, edit.new.lines[line - 1][:1000] if line else "")


def _is_work(edit: FileEdit) -> bool:
    old, new = edit.file.old, edit.file.new
    if edit.old.kind is edit.new.kind is FileKind.BOOKKEEPING:
        return False
    if any(side and side.text is None for side in (old, new)) or not new:
        return True
    if old and (old.path, old.mode) != (new.path, new.mode):
        return True
    is_marker = not old and PurePosixPath(new.path).name in _MEANT_TO_BE_EMPTY
    return is_marker or changes_code(new.path, edit.old.text, edit.new.text)
