"""Read the difference between two trees from git."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence

from cockpit.evidence.file_kinds import matches
from cockpit.evidence.inspection.edits import NOT_WRITTEN_HERE
from cockpit.review.diffs import SUBMODULE, FileDiff, Hunk, Line, Side, split_lines
from cockpit.review.viewer import Viewer
from cockpit.text.decoding import MAX_BYTES
from cockpit.workspace.changes import Change, FileChange
from cockpit.workspace.git import nul_joined
from cockpit.workspace.project import ARCHIVE_DIR, PROGRESS_FILE

_GENERATED = f"""{NOT_WRITTEN_HERE} *.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum
    *.min.css *.js.map *.css.map *.snap __snapshots__/ /{ARCHIVE_DIR}/ /{PROGRESS_FILE}"""
_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_PATCH = ("diff-tree", "-r", "-p", "--find-renames", "--histogram", "--no-ext-diff", "--no-textconv", "--no-color")


def read_diff(viewer: Viewer, old: str, new: str) -> list[FileDiff]:
    git = viewer.git
    changes = Change(git, old, new).files
    patch = git.raw(*_PATCH, "--inter-hunk-context=2", "--submodule=short", "--ignore-submodules=none", old, new)
    # A file that changes its type has two patches under one header.
    patches: dict[bytes, list[bytes]] = {}
    for part in (b"\n" + patch).split(b"\ndiff --git ")[1:]:
        header, _, body = part.partition(b"\n")
        patches.setdefault(header, []).append(body)
    files = [_file(viewer, *each) for each in zip(changes, patches.values(), strict=True)]
    _mark_generated(viewer, files)
    return files


def read_files(viewer: Viewer, tree: str, paths: Sequence[str] | None = None) -> list[FileDiff]:
    """Files to read as they are: those of `paths` that `tree` has, or all of its own."""
    wanted = None if paths is None else set(paths)
    files = []
    for entry in viewer.git.fields("ls-tree", "-r", "-z", tree) if wanted != set() else ():
        facts, _, path = entry.partition("\t")
        if wanted is None or path in wanted:
            side = Side(path, *facts.split()[::2])
            files.append(FileDiff(side, side))
    return files


def _file(viewer: Viewer, change: FileChange, bodies: list[bytes]) -> FileDiff:
    old, new = (Side(side.path, side.mode, side.blob) if side else None for side in (change.old, change.new))
    file = FileDiff(old, new)
    for body in bodies:
        if (start := body.find(b"\n@@ ")) >= 0 and len(body) <= 2 * MAX_BYTES:
            _add_hunks(file, split_lines(_decoded(body[start + 1 :])))
        elif start >= 0 or b"\nBinary files " in body:
            _read_binary(viewer, file)
            break
    return file


def _read_binary(viewer: Viewer, file: FileDiff) -> None:
    """Git calls UTF-16 binary, and any file that `.gitattributes` says is. Neither must hide a change."""
    sides = [side if side and side.mode != SUBMODULE else None for side in (file.old, file.new)]
    before, after = (int(viewer.git.run("cat-file", "-s", side.blob)) if side else 0 for side in sides)
    texts = [viewer.text(side.blob) if side else "" for side in sides if max(before, after) <= MAX_BYTES]
    file.hunks = []
    if len(readable := [split_lines(text) for text in texts if text is not None]) == 2:
        _add_hunks(file, list(difflib.unified_diff(readable[0], readable[1], lineterm=""))[2:])
    else:
        file.sizes = (before, after)


def _add_hunks(file: FileDiff, rows: Iterable[str]) -> None:
    lines: list[Line] = []
    old = new = 0
    for row in rows:
        sign = row[:1]
        if sign == "@" and (header := _HEADER.match(row)):
            # An empty range is named by the line before it.
            old, new = int(header[1]) + (header[2] == "0"), int(header[3]) + (header[4] == "0")
            lines = []
            file.hunks.append(Hunk(lines, header[5].strip()))
        elif sign == "\\":
            file.unended += lines[-1].sign.strip()
        else:
            lines.append(Line(sign, old, new, row[1:]))
            old, new = old + (sign != "+"), new + (sign != "-")


def _decoded(patch: bytes) -> str:
    """Line by line if need be, since the two sides of a change may differ in their encoding."""
    try:
        return patch.decode()
    except UnicodeDecodeError:
        return "\n".join(map(_decoded_line, patch.split(b"\n")))


def _decoded_line(line: bytes) -> str:
    for encoding in ("utf-8", "gb18030"):
        try:
            return line.decode(encoding)
        except UnicodeDecodeError:
            continue
    return line.decode(errors="replace")


def _mark_generated(viewer: Viewer, files: list[FileDiff]) -> None:
    paths = nul_joined([file.path for file in files])
    answers = viewer.git.attempt("check-attr", "-z", "--stdin", "linguist-generated", stdin=paths).stdout.split(b"\0")
    said = {os.fsdecode(path): value for path, value in zip(answers[::3], answers[2::3], strict=False)}
    for file in files:
        value = said.get(file.path, b"unspecified")
        file.generated = matches(_GENERATED, file.path) if value == b"unspecified" else value in (b"set", b"true")
