"""Whether a change changes anything, and whether it stays where the story said."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import LOCK_FILES, FileKind
from cockpit.evidence.inspection.file_edits import FileEdit, FileEdits
from cockpit.evidence.inspection.problems import NO_CHANGE, ONLY_COMMENTS, OUT_OF_SCOPE, Sign
from cockpit.evidence.judgement import Terms
from cockpit.languages import all_paths, changes_code, language_of
from cockpit.project.find_checkout import is_outside

_MEANT_TO_BE_EMPTY = f".nojekyll {all_paths(lambda each: each.marker_files)}"
_ALWAYS_IN_SCOPE = (FileKind.TEST, FileKind.TEST_DATA, FileKind.BOOKKEEPING)


def emptiness(edits: FileEdits, terms: Terms) -> Iterator[Sign]:
    if not terms.in_run or any(_is_work(edit, edits) for edit in edits.all):
        return
    if terms.comments_count and any(edit.kind is not FileKind.BOOKKEEPING for edit in edits.all):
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
        if is_outside((file := edit.file).path):  # that has a finding of its own
            continue
        is_index = PurePosixPath(file.path).stem == language_of(file.path).index_name
        is_empty_index = is_index and file.new is not None and not edit.new.text
        is_implied = is_empty_index or matches(LOCK_FILES, file.path) or edits.kinds.is_test_code(file.path)
        if not (edit.kind in _ALWAYS_IN_SCOPE or is_implied or any(map(patterns.match_file, file.paths))):
            line = min(file.added_lines, default=None)
            yield Sign(OUT_OF_SCOPE, file.path, line, edit.new.lines[line - 1][:1000] if line else "")


def _is_work(edit: FileEdit, edits: FileEdits) -> bool:
    old, new = edit.file.old, edit.file.new
    if edits.kinds.of(edit.old.path) is edit.kind is FileKind.BOOKKEEPING:
        return False
    if any(side and side.text is None for side in (old, new)) or not new:
        return True
    if old and (old.path, old.mode) != (new.path, new.mode):
        return True
    is_marker = not old and matches(_MEANT_TO_BE_EMPTY, new.path)
    return is_marker or changes_code(new.path, edit.old.text, edit.new.text)
