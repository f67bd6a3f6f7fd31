"""The one parser of the unified diffs that git prints."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from cockpit.base.decoding import shown_text

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)\n((?:[-+ \\].*\n|\n)*)", re.MULTILINE)
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_NAMED = re.compile(
    r'((?:diff --git|---|\+\+\+) "?[ab]/|(?<=[" ])b/|rename (?:from|to) "?)(.+?)(?="? "?b/|["\t]*$)', re.MULTILINE
)


class PatchHunk(NamedTuple):
    old: range
    new: range
    """The line numbers that it covers on each side. An empty range starts at the line after the gap."""
    heading: str
    rows: list[str]
    """Each begins with `+`, `-`, a space, or the `\\` of git's remark on a missing line end."""
    text: str
    """All of it, as it stands in the patch."""


def parse_hunks(patch: str) -> list[PatchHunk]:
    return [
        PatchHunk(_span(hunk[1], hunk[2]), _span(hunk[3], hunk[4]), hunk[5].strip(), hunk[6].split("\n")[:-1], hunk[0])
        for hunk in _HUNK.finditer(patch)
    ]


def split_by_file(patch: bytes) -> list[bytes]:
    """A file that changes its type has two patches under the same first line, and they stay together."""
    files: dict[bytes, bytes] = {}
    for part in filter(None, _FILE_START.split(patch)):
        first_line = part[: part.find(b"\n")]
        files[first_line] = files.get(first_line, b"") + part
    return list(files.values())


def with_paths(patch: bytes, rename: Callable[[str], str]) -> bytes:
    """With each path in its headers changed by `rename`."""
    parts = (part.partition(b"\n@@ ") for part in _FILE_START.split(patch))
    return b"".join(
        os.fsencode(_NAMED.sub(lambda found: found[1] + rename(found[2]), os.fsdecode(header))) + marker + body
        for header, marker, body in parts
    )


def patch_text(patch: bytes) -> str:
    """Each side of each file is decoded alone, since their encodings may differ. git writes the headers in UTF-8."""
    texts = []
    for part in _FILE_START.split(patch):
        header, marker, body = part.partition(b"\n@@ ")
        rows = body.replace(b"\0", rb"\0").split(b"\n")  # zeros would make it look like UTF-16
        old, new = (
            iter(shown_text(b"\n".join(row for row in rows if row.startswith(b"-") == is_old)).split("\n"))
            for is_old in (True, False)
        )
        texts.append((header + marker).decode(errors="replace"))
        texts.append("\n".join(next(old if row.startswith(b"-") else new) for row in rows))
    return "".join(texts)


def _span(start: str, count: str | None) -> range:
    """A header names an empty range by the line before the gap."""
    first = int(start) + 1 if count == "0" else int(start)
    return range(first, first + int(count or 1))
