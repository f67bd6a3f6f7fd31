"""Find the checkout around a path. The hook before a tool call cannot afford pathlib, so this is `os` alone."""

import os

GUARD_FILE = "guard.json"
GUARD_VERSION = 1
TURNS_FOLDER = "turns"
VERIFYING_MARK = "work/verifying"
"""In the turns' folder, while the verifier of turns may have a check running."""


def find_checkout(start: str) -> tuple[str, str] | None:
    """Its root and its git folder. `start` need not exist."""
    folder = os.path.realpath(start)
    while not (git_dir := git_dir_of(folder)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder, git_dir


def git_dir_of(folder: str) -> str | None:
    entry = os.path.join(folder, ".git")
    if os.path.isfile(entry):
        with open(entry, "rb") as file:
            entry = os.path.join(folder, os.fsdecode(file.read().strip()).removeprefix("gitdir:").strip())
    return os.path.realpath(entry) if os.path.isfile(os.path.join(entry, "HEAD")) else None
