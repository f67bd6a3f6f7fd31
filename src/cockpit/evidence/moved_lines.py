"""Follow judged lines into a later tree. A line that was rewritten or removed on the way loses its state."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from cockpit.evidence.judgement import JudgedLine
from cockpit.git.changes import Change
from cockpit.git.hunks import PatchHunk


def followed(lines: Iterable[JudgedLine], change: Change) -> list[JudgedLine]:
    """`lines` count in the change's base, and the result in its tree."""
    by_file: dict[str, list[JudgedLine]] = {}
    for line in lines:
        by_file.setdefault(line.file, []).append(line)
    moved: list[JudgedLine] = []
    for file in change.files if by_file and change.base != change.tree else ():
        own = by_file.pop(file.old.path, []) if file.old else []
        if own and file.old and file.new and file.new.text is not None:
            moved += _shifted(own, file.new.path, change.hunks_between(file.old.blob, file.new.blob))
    return [*moved, *(line for own in by_file.values() for line in own)]


def _shifted(lines: Iterable[JudgedLine], path: str, edits: Sequence[PatchHunk]) -> Iterator[JudgedLine]:
    starts = [edit.old.start for edit in edits]
    for line in lines:
        earlier = bisect_right(starts, line.line)
        edit = edits[earlier - 1] if earlier else None
        if edit is None or line.line not in edit.old:
            shift = edit.new.stop - edit.old.stop if edit else 0
            yield line.model_copy(update={"file": path, "line": line.line + shift})
