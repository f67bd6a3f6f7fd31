"""Indexes of cockpit's own. One is kept, since its file times spare git from hashing every file again."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from cockpit.base.plain import Frozen
from cockpit.base.side_files import read_cache, write_record
from cockpit.git.gateway import DURABLE, Git, GitError, TreeItem, known_tree, nul_joined
from cockpit.project.paths import Project

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
FOLDER_PREFIX = "index-"

# With other values, git would take an edited file for an unchanged one, or write beside the user's index.
_SETTINGS = ("ignoreStat=false", "trustctime=true", "checkStat=default", "splitIndex=false", "safecrlf=false")
_LOOK_AT_THE_DISK = tuple(part for setting in _SETTINGS for part in ("-c", f"core.{setting}"))
_RULE_FILES = ("config", "info/exclude", "info/attributes")


class Contents(Frozen):
    tree: str
    head: str | None = None
    """The commit whose tracked files it was filled from."""


class _Note(Frozen):
    """Tells the next process what the kept index holds, for as long as the stamps fit."""

    stamps: list[tuple[int, ...] | None]
    tree: str
    head: tuple[str, str] | None = None
    """The tree of the commit that was checked out, and that commit."""


# What this process left in each kept index, and the stamps by which to tell that it is still so.
_left: dict[Project, tuple[list[tuple[int, ...] | None], Contents]] = {}


class PrivateIndex:
    def __init__(self, project: Project, path: Path) -> None:
        self.project, self.path, self._git = project, path, Git(project.root)
        self.contents: Contents | None = None
        """Known only for a copy of the kept index, and only if nobody else has touched that or git's rules."""
        self._rules = [_stamp_of(project.common_dir / name) for name in _RULE_FILES]

    def run(self, *args: str, stdin: bytes = b"") -> str:
        """At the checkout's top, so paths are from there."""
        env = {"GIT_INDEX_FILE": str(self.path)}
        return self._git.top.run(*_LOOK_AT_THE_DISK, *NO_HOOKS, *DURABLE, *args, stdin=stdin, env=env)

    def update(self, *options: str, entries: Iterable[str]) -> None:
        self.run("update-index", "-z", *options, stdin=nul_joined(entries))

    def write_tree(self) -> str:
        return known_tree(self.run("write-tree"))

    def copy(self, other: Path) -> None:
        """Keep the index's own time: git uses it to find files that may have changed within the same second."""
        with suppress(FileNotFoundError):
            shutil.copy2(other, self.path)

    def start_from_kept(self) -> None:
        kept = _kept_file(self.project)
        stamps, contents = _left.get(self.project, (None, None))
        note = read_cache(_note_file(self.project), _Note)  # before the copy, so that it is never about a later index
        self.copy(kept)
        now = [_stamp_of(kept), *self._rules]
        if note and note.head:
            known_tree(*note.head)
        if stamps == now:
            self.contents = contents
        elif note and note.stamps == now:
            # Without its commit, so that a snapshot starts afresh: git may have been told to ignore other files since.
            self.contents = Contents(known_tree(note.tree))
        elif self.path.exists() and not self._is_plain():
            self.path.unlink()

    def hold(self, tree: str) -> None:
        """Fill it with `tree`. Files that are the same keep their times."""
        if self.contents:
            with suppress(GitError):  # git may have pruned the tree that it holds
                if differences := self._git.compare(self.contents.tree, tree):
                    self.put({path: item for path, (_, item) in differences.items()})
                return
        self.run("read-tree", "--reset", tree)

    def put(self, items: Mapping[str, TreeItem]) -> None:
        """Removals go first, so that a file can take a folder's place."""
        entries = sorted(f"{item.mode} {item.id}\t{self._git.to_top(path)}" for path, item in items.items())
        self.update("--replace", "--index-info", entries=entries)

    def keep(self, contents: Contents) -> None:
        with self.path.open("rb") as file:  # by its descriptor, since another process may replace it at once
            self.path.replace(_kept_file(self.project))
            stamps = [_stamp(os.fstat(file.fileno())), *self._rules]
        _left[self.project] = (stamps, contents)
        if self.project.is_for_turns:  # each hook is a new process
            head = (self._git.tree_of(contents.head), contents.head) if contents.head else None
            write_record(_note_file(self.project), _Note(stamps, contents.tree, head), durable=False)

    def _is_plain(self) -> bool:
        """Not damaged, and with no flag that tells git to overlook a file."""
        done = self._git.top.attempt("ls-files", "-v", env={"GIT_INDEX_FILE": str(self.path)})
        return not done.returncode and done.stdout.count(b"\n") == (b"\n" + done.stdout).count(b"\nH ")


@contextmanager
def private_index(project: Project, *, warm: bool = False) -> Iterator[PrivateIndex]:
    """An empty one, or a `warm` one that starts as a copy of the kept index."""
    folder = project.work_dir / f"{FOLDER_PREFIX}{os.urandom(6).hex()}"  # `tempfile` is slow to load
    folder.mkdir(0o700, parents=True)
    try:
        index = PrivateIndex(project, folder / "index")
        if warm:
            index.start_from_kept()
        yield index
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _kept_file(project: Project) -> Path:
    return project.work_dir / "index"


def _note_file(project: Project) -> Path:
    return project.work_dir / "index.json"


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    try:
        return _stamp(path.stat())
    except FileNotFoundError:
        return None


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
