"""Find the checkout and the project around a path. The hook before a tool call cannot afford pathlib, so this is `os`.

A project is a whole checkout, or a folder of one that has its own settings. cockpit names every file from the project's
root, so one elsewhere in the checkout begins with `../`. git's trees always hold the whole checkout.
"""

import os

SETTINGS_FILE = "cockpit.yaml"
PROJECTS_FOLDER = "projects"
RUN_POINTER = "run"
GUARD_FILE = "guard.json"
GUARD_VERSION = 1
TURNS_FOLDER = "turns"
VERIFYING_MARK = "work/verifying"
"""In the turns' folder, while the verifier of turns may have a check running."""


class Place:
    """Where a project is. `folder` leads from the checkout's `top` to its root, and is empty if they are the same."""

    def __init__(self, top: str, git_dir: str, folder: str) -> None:
        self.top, self.git_dir, self.folder = top, git_dir, folder
        self.root = os.path.join(top, folder) if folder else top
        self.checkout_dir = os.path.join(records_in(git_dir, folder), "checkout")

    @property
    def has_open_run(self) -> bool:
        """The person frees a checkout from a damaged run by deleting its pointer, which leaves its guard behind."""
        return all(os.path.exists(os.path.join(self.checkout_dir, name)) for name in (GUARD_FILE, RUN_POINTER))

    def name_of(self, real: str) -> str | None:
        """None for a path outside the checkout."""
        is_inside = real.startswith(self.top + os.sep)
        return from_top(self.folder, real.removeprefix(self.top + os.sep)) if is_inside else None


def find_project(start: str) -> Place | None:
    """The nearest folder with settings, or else the checkout's top. An open run holds it even if they are deleted."""
    if not (checkout := find_checkout(start)):
        return None
    top, git_dir = checkout
    place = Place(top, git_dir, os.path.realpath(start).removeprefix(top).strip(os.sep))
    while place.folder and not (os.path.lexists(os.path.join(place.root, SETTINGS_FILE)) or place.has_open_run):
        place = Place(top, git_dir, os.path.dirname(place.folder))
    return place


def find_conversations_project(started_in: str | None, now_in: str) -> Place | None:
    """A conversation stays with the project in which it began, wherever its agent's shell has gone."""
    if not (started_in and (home := find_project(started_in))):
        return find_project(now_in)
    if now_in == started_in or home.has_open_run or not (here := find_project(now_in)):
        return home
    if here.top == home.top:  # begun above several projects, it may have opened a run in one of them
        return here if here.root.startswith(home.root + os.sep) and here.has_open_run else home
    moved = Place(here.top, here.git_dir, home.folder)  # the agent may have moved its work to a worktree
    is_worktree = os.path.dirname(here.git_dir) == os.path.join(common_dir_of(home.git_dir), "worktrees")
    return moved if is_worktree and os.path.isdir(moved.root) else home


def common_dir_of(git_dir: str) -> str:
    """The git folder that all worktrees share."""
    if not os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        return git_dir
    with open(pointer, "rb") as file:
        return os.path.realpath(os.path.join(git_dir, os.fsdecode(file.read().strip())))


def records_in(git_dir: str, folder: str) -> str:
    """Where a git folder keeps the records of the project in `folder`."""
    name = folder.replace("+", "+2B").replace("/", "+2F")
    return os.path.join(git_dir, "cockpit", *((PROJECTS_FOLDER, name) if folder else ()))


def folder_of_records(name: str) -> str:
    return name.replace("+2F", "/").replace("+2B", "+")


def from_top(folder: str, path: str) -> str:
    """A path from the checkout's top, as the project in `folder` names it."""
    if not folder:
        return path
    if path.startswith(f"{folder}/") and (inside := path[len(folder) + 1 :]):
        return inside
    return os.path.relpath(f"/{path}", f"/{folder}") + ("/" if path.endswith("/") else "")


def to_top(folder: str, path: str) -> str:
    """The reverse of `from_top`."""
    return os.path.normpath(f"{folder}/{path}") + ("/" if path.endswith("/") else "") if folder else path


def is_outside(path: str) -> bool:
    """Whether a project's name for a file leads to another part of the checkout."""
    return path.startswith("../")


def find_checkout(start: str) -> tuple[str, str] | None:
    """Its top and its git folder. `start` need not exist."""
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
