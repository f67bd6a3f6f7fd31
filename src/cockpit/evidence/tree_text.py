"""Read and search the files of a git tree."""

import os
import re
from collections.abc import Collection

from cockpit.base.decoding import shown_text
from cockpit.git.gateway import Git


def text_of(git: Git, tree: str, path: str) -> str:
    """With `\\n` line ends. Empty if there is no such file."""
    return shown_text(git.read(tree, path) or b"").replace("\r\n", "\n")


def occurrences(git: Git, tree: str, text: str, *, as_word: bool = False) -> dict[str, int]:
    """How many lines of each file hold `text`."""
    found = _grep(git, "-czw" if as_word else "-cz", "-e", text, tree, "--")
    return {name.removeprefix(f"{tree}:"): int(count) for name, count in re.findall(r"([^\0]+)\0(\d+)\n", found)}


def words_found(git: Git, tree: str, words: Collection[str], *pathspecs: str) -> set[str]:
    found = _grep(git, "-woh", "-f", "-", tree, "--", *pathspecs, stdin=os.fsencode("\n".join(words))) if words else ""
    return set(found.split("\n"))


def _grep(git: Git, *arguments: str, stdin: bytes = b"") -> str:
    return os.fsdecode(git.attempt("grep", "-IF", *arguments, stdin=stdin).stdout)
