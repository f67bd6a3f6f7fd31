"""The git gateway: every git command goes through here."""

import errno
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.plain import Frozen
from cockpit.base.printable import one_line
from cockpit.git.fixed_settings import fixed_command, fixed_variables
from cockpit.project.find_checkout import find_checkout, from_top, git_dir_of, to_top

OLDEST_GIT = (2, 34)
"""For `add --sparse`. Before it came `apply --cached --3way` in 2.32, and `GIT_CONFIG_COUNT` in 2.31."""

# A git hook that calls cockpit exports these, and they would aim every command at its repository.
REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

# Reads must not rewrite the user's index or start a program that the repository names.
_OPTIONS = ("--no-optional-locks", "--no-replace-objects", "-c", "core.fsmonitor=", "-c", "core.quotePath=false")
NO_UPKEEP = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")
DURABLE = ("-c", "core.fsync=committed")
"""Saved work must reach the disk before the files that it holds are replaced."""
ABSENT = "000000"
"""The mode of a path that a tree does not hold."""
LINK, SUBMODULE = "120000", "160000"
_OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
# An editor's `git status` takes the index for a moment whenever files change.
_INDEX_WAITS = (0.05, 0.2, 0.5, 1.0)
_trees: dict[str, str] = {}
"""By the id of a commit, or of the tree itself."""
_avoids_gitpython = ContextVar("avoids_gitpython", default=False)


class GitError(CockpitError):
    """A git command failed; the message holds git's own words."""


class TreeItem(NamedTuple):
    """What a tree holds at a path."""

    mode: str
    id: str


class Git(Frozen):
    """Its methods name files from `root`, which may lie below the checkout's top.

    So do git's own pathspecs, `ls-files`, `ls-tree` and `grep`, which look only below `root`. Its diffs do not.
    """

    root: Path

    @cached_property
    def top(self) -> "Git":
        """At the checkout's top."""
        checkout = None if git_dir_of(str(self.root)) else find_checkout(str(self.root))
        return self._replace(root=Path(checkout[0])) if checkout else self

    @cached_property
    def folder(self) -> str:
        return "" if self.top is self else self.root.resolve().relative_to(self.top.root).as_posix()

    def from_top(self, path: str) -> str:
        return from_top(self.folder, path)

    def to_top(self, path: str) -> str:
        return to_top(self.folder, path)

    def paths(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """What a command with `-z` lists for the whole checkout."""
        return list(map(self.from_top, self.top.fields(*args, env=env)))

    def entries(self, *args: str) -> dict[str, str]:
        """As `paths`, for a command that puts facts and a tab before each. By path."""
        listed = (entry.partition("\t") for entry in self.top.fields(*args))
        return {self.from_top(path): facts for facts, _, path in listed}

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
        command = ["git", *_OPTIONS, *args]
        with start_git(command, cwd=self.root, env={**inherited, **(env or {})}, stdin=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(stdin)
            except BaseException:  # a signal has ended this process's work
                process.kill()
                raise
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        waits = iter(()) if "GIT_INDEX_FILE" in (env or {}) else index_waits()  # nobody else takes a private one
        while done.returncode and is_index_busy(os.fsdecode(done.stderr)) and next(waits, False):
            done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            cause = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(tr("git failed: {cause}", cause=cause or " ".join(args)))
        return done.stdout

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).rstrip("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return [os.fsdecode(field) for field in self.raw(*args, env=env).split(b"\0") if field]

    def answer(self, *args: str) -> str:
        """The output of a question that may have no answer. Empty then."""
        return os.fsdecode(self.attempt(*args).stdout).rstrip("\n")

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        return self.answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{{kind}}}") or None

    def tip(self, branch: str | None) -> str | None:
        """The commit that a local branch is at. None if there is no such branch."""
        return self.resolve(f"refs/heads/{branch}") if branch else None

    def head(self) -> str | None:
        """None before the first commit."""
        branch = self._branch_on_disk()
        with suppress(OSError, ValueError):
            if branch and _OBJECT_ID.fullmatch(
                commit := (self.top.root / ".git/refs/heads" / branch).read_text().strip()
            ):
                return commit
        return self.resolve("HEAD")

    def branch(self) -> str | None:
        """None when HEAD is detached."""
        name = self._branch_on_disk() or self.answer("symbolic-ref", "--quiet", "HEAD")
        return name.removeprefix("refs/heads/") or None

    def tree_of(self, revision: str) -> str:
        if revision in _trees:
            return _trees[revision]
        return known_tree(self.about([revision], "rev-parse", "--verify", f"{revision}^{{tree}}").decode().strip())

    def about(self, revisions: Sequence[str], *args: str) -> bytes:
        """Run a command whose output depends only on `revisions`. For object ids it is cached: they never change."""
        return _remembered(self, args) if all(map(_OBJECT_ID.fullmatch, revisions)) else self.raw(*args)

    def changed_paths(self, old: str, new: str) -> list[str]:
        return list(self.compare(old, new))

    def compare(self, old: str, new: str) -> dict[str, tuple[TreeItem, TreeItem]]:
        """Each path that differs, as it is in `old` and in `new`. One answer serves a pair of trees both ways."""
        if _OBJECT_ID.fullmatch(old) and _OBJECT_ID.fullmatch(new):
            old, new = self.tree_of(old), self.tree_of(new)
        pair = sorted((old, new))
        listed = b"" if old == new else self.about(pair, "diff-tree", "-r", "-z", "--no-renames", *pair)
        fields, found = os.fsdecode(listed).split("\0"), {}
        for header, path in zip(fields[::2], fields[1::2], strict=False):
            first, second = items_in(header)
            found[self.from_top(path)] = (first, second) if pair[0] == old else (second, first)
        return found

    def is_empty_repository(self, listed: str) -> bool:
        """Whether a path from `ls-files --others` is a nested repository with no commit, which no tree can hold."""
        return listed.endswith("/") and Git(self.root / listed).head() is None

    def head_and_parents(self) -> list[str]:
        return self.run("rev-list", "--parents", "-1", "HEAD", "--").split()

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        if ancestor == descendant and _OBJECT_ID.fullmatch(ancestor):
            return True
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0

    def read(self, tree: str, path: str) -> bytes | None:
        """A file's content in a tree or commit; None if it is not there."""
        done = self.attempt("cat-file", "blob", f"{tree}:{self.to_top(path)}")
        return None if done.returncode else done.stdout

    def as_checked_out(self, tree: str, path: str) -> bytes:
        """With the file's filters and line ends applied."""
        return self.top.raw("cat-file", "--filters", f"{tree}:{self.to_top(path)}")

    def files(self, tree: str) -> list[str]:
        """Only those below `root`."""
        return self.fields("ls-tree", "-r", "-z", "--name-only", tree)

    def _branch_on_disk(self) -> str | None:
        """Read `.git/HEAD` directly where that is possible, since a run asks this dozens of times a story."""
        with suppress(OSError):
            text = os.fsdecode((self.top.root / ".git/HEAD").read_bytes()).strip()
            if text.startswith("ref: refs/heads/") and not text.endswith("/.invalid"):  # a reftable's stand-in
                return text.removeprefix("ref: refs/heads/")
        return None


def start_git(command: Sequence[str], *, cwd: Path, env: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
    """As `Popen`, with no variables but `env`. Each of the two outputs always gets a pipe."""
    command, env = fixed_command(command), fixed_variables(env)
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    try:
        if not os.access(cwd, os.X_OK):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(cwd))
        _require_git(env.get("PATH"))
        if _avoids_gitpython.get():
            return subprocess.Popen(command, cwd=cwd, env=env, **options)
        # GitPython adds this process's variables and a C locale, and can take none away. The user's hooks and filters
        # must not inherit them.
        unset = [f"-u{name}" for name in sorted({*os.environ, "LANGUAGE", "LC_ALL"} - env.keys())]
        rest = {name: value for name, value in options.items() if name not in ("stdin", "stdout", "stderr")}
        # git enters the folder itself: if that is removed just now, GitPython would use this process's instead.
        wrapped = ["/usr/bin/env", *unset, command[0], "-C", str(cwd.absolute()), *command[1:]]
        started = _gitpython()("/").execute(wrapped, options.get("stdin"), as_process=True, env=env, **rest)
    except (FileNotFoundError, ImportError) as error:
        raise GitError(tr("cannot start git: {cause}", cause=one_line(str(error)))) from None
    process: subprocess.Popen[bytes] = started.proc
    started.proc = None  # else the wrapper ends the process as soon as it is collected
    return process


@contextmanager
def without_gitpython() -> Iterator[None]:
    """For an agent's hook, which waits longer for GitPython to load than for the one or two commands that it runs."""
    earlier = _avoids_gitpython.set(True)
    try:
        yield
    finally:
        _avoids_gitpython.reset(earlier)


@cache
def _require_git(search_path: str | None) -> None:
    if not shutil.which("git", path=search_path):
        raise GitError(tr("cannot start git: {cause}", cause=tr("git is not installed")))


@cache
def _gitpython() -> Any:
    """Only its command wrapper: its object reader is not safe across threads."""
    import logging

    import git

    logging.getLogger("git.cmd").disabled = True  # it logs each command's arguments, which may hold a secret
    return git.Git


@lru_cache(maxsize=64)
def _remembered(git: Git, args: tuple[str, ...]) -> bytes:
    return git.raw(*args)


def known_tree(tree: str, *commits: str) -> str:
    """Note the id that git gave for a tree, and the commits that hold it, so that `tree_of` need not ask about them."""
    _trees.update(dict.fromkeys((tree, *commits), tree))
    return tree


def items_in(header: str) -> tuple[TreeItem, TreeItem]:
    """Both sides of an entry of git's raw diff."""
    old_mode, new_mode, old_id, new_id, _ = header.removeprefix(":").split()
    return TreeItem(old_mode, old_id), TreeItem(new_mode, new_id)


def is_index_busy(complaint: str) -> bool:
    return "index.lock" in complaint


def index_waits() -> Iterator[bool]:
    """Sleep before each retry, a little longer each time. It ends when the retries are used up."""
    for seconds in _INDEX_WAITS:
        time.sleep(seconds)
        yield True


def nul_joined(fields: Iterable[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return b"".join(os.fsencode(field) + b"\0" for field in fields)
