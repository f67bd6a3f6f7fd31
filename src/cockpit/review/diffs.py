"""The difference between two trees, read from git as files of lines to show."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import groupby, zip_longest
from math import sqrt
from typing import NamedTuple

from cockpit.audit.line_diff import lines_of
from cockpit.base.decoding import MAX_BYTES
from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import LOCK_FILES, NOT_WRITTEN_HERE
from cockpit.git.changes import Change, FileChange
from cockpit.git.gateway import SUBMODULE
from cockpit.git.hunks import parse_hunks, patch_text, split_by_file
from cockpit.git.read_only import ReadOnlyGit, attribute, lfs_size
from cockpit.project.archive import ANY_RECORD
from cockpit.project.find_checkout import is_outside
from cockpit.project.paths import ARCHIVE_DIR, PROGRESS_FILE

CONTEXT = 3

Span = tuple[int, int]

_WORD = re.compile(r"[^\W\u2e80-\uffef]+|\s+|.")
_MOST_WORDS = 300
_LOOK_AHEAD = 12


class Line(NamedTuple):
    sign: str
    """`+`, `-` or a space."""
    old: int
    new: int
    """The line's number on each side. A side that lacks the line gives the number of its next one."""
    text: str


Pair = tuple[Line | None, Line | None]


@dataclass(eq=False)
class Hunk:
    lines: list[Line]
    heading: str = ""

    @cached_property
    def pairs(self) -> list[Pair]:
        """The rows of a side-by-side view: a removed line stands beside the one that it became."""
        pairs: list[Pair] = []
        for same, run in groupby(self.lines, lambda line: line.sign == " "):
            lines = list(run)
            if same:
                pairs += zip(lines, lines, strict=True)
            else:
                pairs += _align(*([line for line in lines if line.sign == sign] for sign in "-+"))
        return pairs

    @cached_property
    def partners(self) -> dict[Line, Line]:
        edited = [(old, new) for old, new in self.pairs if old and new and old is not new]
        return dict(edited) | {new: old for old, new in edited}


class ChangedRun(NamedTuple):
    """Changed lines with none between them: a hunk, as the keys mean it."""

    key: str
    """From its content, so it is the same wherever the lines move."""
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Side:
    path: str
    mode: str
    blob: str


@dataclass(eq=False)
class FileDiff:
    """`old` is None for an added file and `new` for a deleted one. They are equal for one that is only read."""

    old: Side | None
    new: Side | None
    hunks: list[Hunk] = field(default_factory=list)
    sizes: tuple[int, int] | None = None
    """In bytes, for a file that is not text."""
    generated: bool = False
    untracked: bool = False
    unended: str = ""
    """`-`, `+` or both: the sides whose changed last line has no line end."""
    in_lfs: bool = False
    unfiltered: bool = False
    """Its new side is as it is on disk, although git would clean it first."""
    hides_space: bool = False
    """It has changes of white space that its hunks leave out."""

    @cached_property
    def path(self) -> str:
        side = self.new or self.old
        return side.path if side else ""

    @property
    def letter(self) -> str:
        if self.old is None or self.new is None:
            return "D" if self.old else "?" if self.untracked else "A"
        return " " if self.old == self.new else "M" if self.old.path == self.new.path else "R"

    @property
    def has_text(self) -> bool:
        return self.sizes is None and self.new is not None and self.new.mode != SUBMODULE

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Lines added and removed."""
        signs = "".join(line.sign for hunk in self.hunks for line in hunk.lines)
        return signs.count("+"), signs.count("-")

    @cached_property
    def is_crlf(self) -> bool:
        """Whether every line ends in CRLF, so that the line ends need not be shown."""
        return all(line.text.endswith("\r") for hunk in self.hunks for line in hunk.lines[:-1] or hunk.lines)

    @cached_property
    def runs(self) -> list[ChangedRun]:
        groups = (group for hunk in self.hunks for group in groupby(hunk.lines, lambda line: line.sign == " "))
        runs, seen = [], Counter[int]()
        for lines in (tuple(group) for is_same, group in groups if not is_same):
            text = "\n".join(line.sign + line.text for line in lines).encode(errors="replace")
            seen[content := int.from_bytes(blake2b(text, digest_size=6).digest())] += 1
            runs.append(ChangedRun(f"{content:x}-{seen[content]}", lines))
        return runs

    def run_of(self, line: Line | None) -> ChangedRun | None:
        """None for a line that did not change."""
        if line is None or line.sign == " ":
            return None
        after = bisect_right(self.runs, (line.new, line.old), key=lambda run: (run.lines[0].new, run.lines[0].old))
        return self.runs[after - 1]

    def widened(self, text: str, wanted: Collection[int] | None) -> list[Hunk]:
        """The hunks with the `wanted` lines of the new `text` in view as well; None wants them all."""
        source = lines_of(text)
        hunks: list[Hunk] = []

        def add(lines: list[Line], heading: str = "") -> None:
            last = hunks[-1].lines[-1] if hunks else None
            if last and last.new + (last.sign != "-") == lines[0].new:
                hunks[-1].lines += lines
            else:
                hunks.append(Hunk(list(lines), heading))

        def fill(start: int, stop: int, shift: int) -> None:
            for number in range(start, min(stop, len(source) + 1)):
                if wanted is None or number in wanted:
                    add([Line(" ", number + shift, number, source[number - 1])])

        start, shift = 1, 0
        for hunk in self.hunks:
            fill(start, hunk.lines[0].new, shift)
            add(hunk.lines, hunk.heading)
            last = hunk.lines[-1]
            start = last.new + (last.sign != "-")
            shift = last.old + (last.sign != "+") - start
        fill(start, len(source) + 1, shift)
        return hunks


@lru_cache(maxsize=1024)
def changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """What differs on each side. Nothing, if the lines have too little in common for marks to help."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_WORDS or _likeness(old, new) < 0.4:
        return [], []
    edits = [each for each in SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if each[0] != "equal"]
    return _spans(before, [each[1:3] for each in edits]), _spans(after, [each[3:5] for each in edits])


def _spans(words: list[str], ranges: list[Span]) -> list[Span]:
    spans: list[Span] = []
    text = "".join(words)
    for first, last in ranges:
        start, end = len("".join(words[:first])), len("".join(words[:last]))
        if start < end and spans and text[spans[-1][1] : start].isspace():
            spans[-1] = (spans[-1][0], end)
        elif start < end:
            spans.append((start, end))
    return spans


def _likeness(old: str, new: str) -> float:
    before, after = ({word for word in _WORD.findall(text[:400]) if not word.isspace()} for text in (old, new))
    return len(before & after) / sqrt(len(before) * len(after)) if before and after else float(before == after)


def _align(removed: list[Line], added: list[Line]) -> Iterator[Pair]:
    """Each line of the shorter side takes the most alike of the next few on the longer, in order."""
    if len(removed) == len(added) or not (removed and added):
        yield from zip_longest(removed, added)
        return
    grows = len(added) > len(removed)
    short, long = (removed, added) if grows else (added, removed)
    taken: dict[int, Line] = {}
    start = 0
    for done, line in enumerate(short):
        near = range(start, min(start + _LOOK_AHEAD, len(long) - len(short) + done + 1))
        scores = [_likeness(line.text, long[index].text) for index in near] if len(near) > 1 else [0.0]
        best = near[scores.index(max(scores))] if max(scores) >= 0.45 else start
        taken[best], start = line, best + 1
    for index, line in enumerate(long):
        yield (taken.get(index), line) if grows else (line, taken.get(index))


_GENERATED = f"""{NOT_WRITTEN_HERE} {LOCK_FILES}
    *.min.css *.js.map *.css.map *.snap __snapshots__/ /{ARCHIVE_DIR}/ /{PROGRESS_FILE}
    {ANY_RECORD} history.jsonl"""
# Patience reads as well as histogram, which takes a hundred times as long on a file that repeats itself.
_STYLE = ("--patience", "--unified=3", "--inter-hunk-context=2")
_PATCH = ("--literal-pathspecs", "diff-tree", "-r", "-p", *_STYLE)
_BLOBS = re.compile(rb"\nindex (\w+\.\.\w+)")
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


def without_space_changes(reader: ReadOnlyGit, old: str, new: str, files: list[FileDiff]) -> list[FileDiff]:
    """git leaves out a file in which nothing else changed, so a patch is found by its blobs."""
    patches = _patches(reader, "--find-renames", "--ignore-all-space", "--full-index", "--text", old, new)
    by_blobs = {found[1].decode(): patch for patch in patches if (found := _BLOBS.search(patch))}

    def without(file: FileDiff) -> FileDiff:
        if not (file.old and file.new and file.hunks and file.old.mode[:2] == file.new.mode[:2] == "10"):
            return file
        patch = by_blobs.get(f"{file.old.blob}..{file.new.blob}", b"")
        if b"\0" in patch:  # a wide encoding
            blobs = [reader.blob_of(reader.text(side.blob) or "") for side in (file.old, file.new)]
            patch = reader.git.raw("diff", *_STYLE, "--ignore-all-space", "--text", *blobs)
        _add_hunks(bare := replace(file, hunks=[], unended="", hides_space=True), patch)
        return file if bare.counts == file.counts else bare

    return list(map(without, files))


def read_files(reader: ReadOnlyGit, tree: str, paths: Sequence[str] | None = None) -> list[FileDiff]:
    """Files to read as they are: those of `paths` that `tree` has, or all of its own."""
    wanted = None if paths is None else set(paths)
    files = []
    for path, facts in reader.git.entries("ls-tree", "-r", "-z", tree).items() if wanted != set() else ():
        if not is_outside(path) if wanted is None else path in wanted:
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
