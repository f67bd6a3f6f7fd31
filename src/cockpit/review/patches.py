"""Read the difference between two trees from git."""

from collections.abc import Iterable, Sequence

from cockpit.base.decoding import MAX_BYTES
from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import LOCK_FILES, NOT_WRITTEN_HERE
from cockpit.git.changes import Change, FileChange
from cockpit.git.clean_filters import attribute, lfs_size
from cockpit.git.gateway import SUBMODULE
from cockpit.git.hunks import PLAIN_DIFF, parse_hunks, patch_text, split_by_file
from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.paths import ARCHIVE_DIR, PROGRESS_FILE
from cockpit.review.diffs import FileDiff, Hunk, Line, Side

_GENERATED = f"""{NOT_WRITTEN_HERE} {LOCK_FILES}
    *.min.css *.js.map *.css.map *.snap __snapshots__/ /{ARCHIVE_DIR}/ /{PROGRESS_FILE}"""
# Patience reads as well as histogram, which takes a hundred times as long on a file that repeats itself.
_STYLE = ("--patience", "--unified=3", "--inter-hunk-context=2", *PLAIN_DIFF)
_PATCH = ("--literal-pathspecs", "diff-tree", "-r", "-p", *_STYLE, "--submodule=short", "--ignore-submodules=none")
_MOST_PATHS = 100
_POINTER_LINES = 12

Sides = tuple[Side | None, Side | None]


def read_diff(reader: ReadOnlyGit, old: str, new: str, known: Iterable[FileDiff] = ()) -> list[FileDiff]:
    """A file that is among the `known`, with the same two sides, is not read again."""
    changes = [_sides(change) for change in Change(reader.git, old, new).files]
    files = {(file.old, file.new): file for file in known}
    if unread := [sides for sides in changes if sides not in files]:
        patches = _some_patches(reader, old, new, unread) if len(unread) < len(changes) else None
        patches = patches or dict(zip(changes, _patches(reader, "--find-renames", old, new), strict=True))
        files |= {sides: _file(reader, sides, patches[sides]) for sides in unread}
    found = [files[sides] for sides in changes]
    _mark_generated(reader, found)
    return found


def read_files(reader: ReadOnlyGit, tree: str, paths: Sequence[str] | None = None) -> list[FileDiff]:
    """Files to read as they are: those of `paths` that `tree` has, or all of its own."""
    wanted = None if paths is None else set(paths)
    files = []
    for entry in reader.git.fields("ls-tree", "-r", "-z", tree) if wanted != set() else ():
        facts, _, path = entry.partition("\t")
        if wanted is None or path in wanted:
            side = Side(path, *facts.split()[::2])
            files.append(FileDiff(side, side))
    return files


def _sides(change: FileChange) -> Sides:
    old, new = (Side(side.path, side.mode, side.blob) if side else None for side in (change.old, change.new))
    return old, new


def _patches(reader: ReadOnlyGit, *arguments: str) -> list[bytes]:
    return split_by_file(reader.git.raw(*_PATCH, *arguments))


def _some_patches(reader: ReadOnlyGit, old: str, new: str, wanted: list[Sides]) -> dict[Sides, bytes] | None:
    """Ask git for only these files. None if paths cannot select them, as with a rename, or a file that was a folder."""
    paths = [path for sides in wanted for path in {side.path for side in sides if side}]
    if not len(wanted) == len(paths) <= _MOST_PATHS:
        return None
    patches = _patches(reader, "--no-renames", old, new, "--", *paths)
    return dict(zip(wanted, patches, strict=True)) if len(patches) == len(wanted) else None


def _file(reader: ReadOnlyGit, sides: Sides, patch: bytes) -> FileDiff:
    file = FileDiff(*sides)
    if b"\nBinary files " in patch or len(patch) > 2 * MAX_BYTES:
        _read_binary(reader, file)
    else:
        _add_hunks(file, patch)
    if len(file.hunks) == 1 and len(file.hunks[0].lines) <= _POINTER_LINES:
        _read_pointers(file, file.hunks[0].lines)
    return file


def _read_binary(reader: ReadOnlyGit, file: FileDiff) -> None:
    """Git calls UTF-16 binary, and any file that `.gitattributes` says is. Neither must hide a change."""
    sides = [side if side and side.mode != SUBMODULE else None for side in (file.old, file.new)]
    before, after = (int(reader.git.run("cat-file", "-s", side.blob)) if side else 0 for side in sides)
    texts = [reader.text(side.blob) if side else "" for side in sides if max(before, after) <= MAX_BYTES]
    if len(blobs := [reader.blob_of(text) for text in texts if text is not None]) == 2:
        _add_hunks(file, reader.git.raw("diff", *_STYLE, "--text", *blobs))
    else:
        file.sizes = (before, after)


def _read_pointers(file: FileDiff, lines: list[Line]) -> None:
    """Git LFS pointers say nothing but the sizes. A file that moves into or out of LFS keeps its lines."""
    before, after = (
        lfs_size("\n".join(line.text for line in lines if line.sign != other)) if side else 0
        for side, other in ((file.old, "+"), (file.new, "-"))
    )
    if before is not None and after is not None and lines[0].old == lines[0].new == 1:
        file.hunks, file.sizes, file.in_lfs = [], (before, after), True


def _add_hunks(file: FileDiff, patch: bytes) -> None:
    for hunk in parse_hunks(patch_text(patch)):
        lines: list[Line] = []
        old, new = hunk.old.start, hunk.new.start
        for row in hunk.rows:
            if (sign := row[:1]) == "\\":
                file.unended += lines[-1].sign.strip()
            else:
                lines.append(Line(sign, old, new, row[1:]))
                old, new = old + (sign != "+"), new + (sign != "-")
        file.hunks.append(Hunk(lines, hunk.heading))


def _mark_generated(reader: ReadOnlyGit, files: list[FileDiff]) -> None:
    said = attribute(reader.git, "linguist-generated", [file.path for file in files])
    for file in files:
        file.generated = said[file.path] in ("set", "true") if file.path in said else matches(_GENERATED, file.path)
