"""The text that checks write into files, and whether two versions of it say the same."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cockpit.copies.private_copy import PrivateCopy
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees

Written = dict[str, str | None]
"""By path. None for a file that is not there."""

# A date with a time of day, or seconds since 1970.
_TIMESTAMP = re.compile(
    r"\b(?:(?:[A-Z][a-z]{2},? )?(?:[A-Z][a-z]{2} +\d\d?(?:,? \d{4})?|\d\d? [A-Z][a-z]{2} \d{4})"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}),?[ T]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:(?: [A-Z]+)? \d{4}\b)?"
    r"|\b(?:1[6-9]|2[0-4])\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b"
)


def without_times(text: str | None) -> str | None:
    return text if not text or "\0" in text else _TIMESTAMP.sub("", text).replace("\r\n", "\n")


def says_the_same(one: str | None, other: str | None) -> bool:
    return one == other or without_times(one) == without_times(other)


def on_disk(file: Path) -> str | None:
    return os.fsdecode(file.read_bytes()) if file.is_file() else None


def in_tree(git: Git, tree: str, path: str) -> str | None:
    data = git.read(tree, path)
    return None if data is None else os.fsdecode(data)


def in_copy(copy: PrivateCopy, paths: Iterable[str]) -> Written:
    """As they would read in the checkout."""
    return {path: (text := on_disk(copy.root / path)) and copy.relocation.back(text) for path in paths}


def with_written(trees: Trees, tree: str, written: Mapping[str, str | None]) -> str:
    if gone := [path for path, text in written.items() if text is None]:
        tree = trees.overlay(tree, trees.git.run("mktree"), gone)
    return trees.with_files(tree, {path: os.fsencode(text) for path, text in written.items() if text is not None})
