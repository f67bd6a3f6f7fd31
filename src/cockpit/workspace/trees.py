"""Work as git trees, built with a private index. The user's index is never written."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import Git, GitError, nul_joined
from cockpit.workspace.git_locks import taking_locks
from cockpit.workspace.project import HARNESS_DIR, Project

# Settings under which git would take an edited file for an unchanged one, or write beside the user's index.
_LOOK_AT_THE_DISK = tuple(
    part
    for setting in ("ignoreStat=false", "trustctime=true", "checkStat=default", "splitIndex=false", "safecrlf=false")
    for part in ("-c", f"core.{setting}")
)
_ABSENT = "000000"
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# As a pattern: naming an ignored folder outright is an error, even to exclude it.
_ALL_BUT_THE_HARNESS = (".", f":(exclude,glob)[{HARNESS_DIR[0]}]{HARNESS_DIR[1:]}/**")
_AUTHOR = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "cockpit"), ("EMAIL", "cockpit@localhost"))
}
_last_snapshots: dict[Project, tuple[tuple[object, ...], str]] = {}


class Trees:
    def __init__(self, project: Project) -> None:
        project.require_git()
        self.project = project
        self.git = Git(project.root)
        self._kept_index = project.checkout_dir / "index"  # its file times spare git from hashing every file again
        self._move_under_way = project.checkout_dir / "restoring.json"

    def snapshot(self) -> str:
        """The tree of tracked and untracked files as they are on disk. Ignored files and the harness stay out."""
        head = self.git.head()
        if head and (tree := self._unchanged_snapshot(head)):
            return tree
        with self._index(like=self._kept_index) as index:
            self._run(index, "read-tree", *(("--reset", head) if head else ("--empty",)))
            self._add_all(index)
            if (self.project.require_git() / "info/sparse-checkout").exists():
                with suppress(GitError):  # edits outside the checkout's patterns are work too
                    self._run(index, "add", "--sparse", "--ignore-removal", "--", *_ALL_BUT_THE_HARNESS)
            tree = self._run(index, "write-tree")
            _last_snapshots[self.project] = (self._circumstances(head, index), tree)
            index.replace(self._kept_index)
        return tree

    def staged(self) -> str | None:
        """The user's index as a tree. None while it holds conflicts."""
        with self._index(like=self.project.require_git() / "index") as index, suppress(GitError):
            return self._run(index, "write-tree")
        return None

    def overlay(self, onto: str, source: str, paths: Iterable[str]) -> str:
        """`onto`, with each of `paths` as it is in `source`: replaced, added or removed."""
        wanted = set(paths)
        differences = self.git.differences(onto, source) if wanted else {}
        entries = [f"{entry}\t{path}" for path, entry in differences.items() if path in wanted]
        if len(entries) in (0, len(differences)):
            return self.git.tree_of(source if entries else onto)
        return self._edit(onto, sorted(entries))  # removals first, so that a file can take a folder's place

    def with_file(self, onto: str, path: str, content: bytes) -> str:
        return self.with_files(onto, {path: content})

    def with_files(self, onto: str, contents: Mapping[str, bytes]) -> str:
        """`onto`, with each file's content as git stores it."""
        if not contents:
            return self.git.tree_of(onto)
        listed = self.git.fields("--literal-pathspecs", "ls-tree", "-r", "-z", onto, "--", *contents)
        executable = {entry.partition("\t")[2] for entry in listed if entry.startswith("100755")}
        entries = []
        for path, content in contents.items():
            blob = self.git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
            entries.append(f"{'100755' if path in executable else '100644'} {blob}\t{path}")
        return self._edit(onto, entries)

    def replay(self, base: str, tree: str, onto: str) -> str | None:
        """The change from `base` to `tree`, merged into `onto`. None on a conflict."""
        there_already = self.git.differences(base, tree).keys() - self.git.differences(onto, tree).keys()
        base = self.overlay(base, tree, there_already)  # git calls adding the same file twice a conflict
        patch = self.git.raw("diff-tree", "-r", "-p", "--binary", "--full-index", base, tree)
        with self._index() as index:
            self._run(index, "read-tree", onto)
            try:
                if patch:
                    self._run(index, "apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
                return self._run(index, "write-tree")
            except GitError:
                return None

    def export(self, tree: str, folder: Path) -> None:
        """Write the tree's files into `folder`."""
        with self._index() as index:
            self._run(index, "read-tree", tree)
            self._run(index, "checkout-index", "--all", "--force", f"--prefix={folder}/")

    def restore(self, current: str, wanted: str) -> None:
        """Turn the files on disk from the snapshot `current` into `wanted`. Save `current` first."""
        if current == wanted:
            return
        wanted = self._sparing_ignored(current, wanted)
        self.save_what_is_in_the_way(current, wanted)
        move = {"version": 1, "at": [self.git.branch(), self.git.head()], "from": current, "to": wanted}
        with self._index(like=self._kept_index) as index:
            self._run(index, "read-tree", "--reset", current)
            self._run(index, "update-index", "-q", "--ignore-submodules", "--refresh")
            write_atomic(self._move_under_way, json.dumps(move))
            # A merge touches only what differs, and refuses a file that was edited after the snapshot.
            merge = ("read-tree", "-m", "-u", "--no-recurse-submodules", current, wanted)
            self._run(index, "-c", "core.sparseCheckout=false", *merge)
        self._move_under_way.unlink()

    def finish_restoring(self) -> None:
        """Complete a `restore` that a crash or a full disk cut short. A file that was edited since stays."""
        if not self._move_under_way.exists():
            return
        move = json.loads(self._move_under_way.read_bytes())
        if move["at"] == [self.git.branch(), self.git.head()]:
            disk, wanted = self.snapshot(), move["to"]
            changed = self.git.differences(move["from"], disk)
            left = self.git.differences(move["from"], wanted).keys() & self.git.differences(disk, wanted).keys()
            torn = {path for path in left & changed.keys() if self._is_beginning_of(wanted, path)}
            if torn:
                self._save_as("torn", disk)
            self.restore(disk, self.overlay(disk, wanted, (left - changed.keys()) | torn))
        self._move_under_way.unlink(missing_ok=True)

    def save(self, ref: str, tree: str, message: str, parents: Iterable[str] = ()) -> str:
        """Keep a tree, and the commits in `parents`, from git's garbage collection."""
        flags = [flag for parent in dict.fromkeys(parents) for flag in ("-p", parent)]
        note = message.encode(errors="replace")
        commit = self.git.run("commit-tree", "--no-gpg-sign", *flags, tree, stdin=note, env=_AUTHOR)
        with taking_locks(self.project, ref):
            self.git.run(*_NO_HOOKS, "update-ref", ref, commit)
        return commit

    def _unchanged_snapshot(self, head: str) -> str | None:
        """Most looks find the files as the last one did, and one git process can tell that."""
        circumstances, tree = _last_snapshots.get(self.project, (None, ""))
        changes = ("ls-files", "--modified", "--others", "--exclude-standard", "--", *_ALL_BUT_THE_HARNESS)
        if circumstances != self._circumstances(head, self._kept_index) or self._run(self._kept_index, *changes):
            return None
        # A tracked file that git also ignores would come back unlisted.
        gone = (path for path, entry in self.git.differences(head, tree).items() if entry.startswith(_ABSENT))
        is_back = any(os.path.lexists(self.project.root / path) for path in gone)
        return None if is_back or circumstances != self._circumstances(head, self._kept_index) else tree

    def _circumstances(self, head: str | None, index: Path) -> tuple[object, ...]:
        rules = (self.project.common_dir / name for name in ("config", "info/exclude", "info/attributes"))
        found = (path.stat() for path in (index, *rules) if path.exists())
        return (head, *((status.st_ino, status.st_mtime_ns, status.st_size) for status in found))

    def _save_as(self, name: str, tree: str) -> None:
        self.save(f"refs/cockpit/{name}-{tree[:8]}", tree, f"cockpit: {name}")

    def _is_beginning_of(self, tree: str, path: str) -> bool:
        """git removes a file and then writes it anew, so a kill leaves none, or a part of it."""
        file = self.project.root / path
        if file.is_symlink() or not file.is_file():
            return not os.path.lexists(file)
        return (self.git.read(tree, path) or b"").replace(b"\r", b"").startswith(file.read_bytes().replace(b"\r", b""))

    def _sparing_ignored(self, current: str, wanted: str) -> str:
        """A file that a snapshot holds only because a `.gitignore` was edited, such as `.env`, is not removed."""
        changed = self.git.differences(wanted, current)
        if not any(PurePosixPath(path).name == ".gitignore" for path in changed):
            return wanted
        removed = [path for path, entry in self.git.differences(current, wanted).items() if entry.startswith(_ABSENT)]
        rules = [path for path in self.git.files(wanted) if PurePosixPath(path).name == ".gitignore"]
        with self._index() as index:
            folder = index.with_name("rules")
            folder.mkdir()
            self._run(index, "read-tree", wanted)
            export = ("checkout-index", "-z", "--stdin", f"--prefix={folder}/")
            self._run(index, *export, stdin=nul_joined(rules))
            there = {"GIT_DIR": str(self.project.git_dir), "GIT_WORK_TREE": str(folder)}
            asked = Git(folder).attempt(
                "check-ignore", "--no-index", "-z", "--stdin", stdin=nul_joined([f"./{p}" for p in removed]), env=there
            )
        return self.overlay(wanted, current, (p.removeprefix("./") for p in os.fsdecode(asked.stdout).split("\0")))

    def save_what_is_in_the_way(self, current: str, wanted: str) -> None:
        """No snapshot holds an ignored file, and git overwrites one without a word."""
        root, changed = self.project.root, self.git.differences(wanted, current)
        known = {path for path, entry in changed.items() if not entry.startswith(_ABSENT)}
        found: set[Path] = set()
        for path in changed.keys() - known:
            places = [root / each for each in (*reversed(Path(path).parents[:-1]), Path(path))]
            if blocker := next((place for place in places if place.is_symlink() or place.is_file()), None):
                found.add(blocker)
            elif not (root / path / ".git").exists():
                found.update(each for each in (root / path).rglob("*") if each.is_symlink() or each.is_file())
        if unsaved := sorted({each.relative_to(root).as_posix() for each in found} - known):
            with self._index() as index:
                self._run(index, "update-index", "--add", "-z", "--stdin", stdin=nul_joined(unsaved))
                self._save_as("overwritten", self._run(index, "write-tree"))

    def _add_all(self, index: Path) -> None:
        with suppress(GitError):  # it refuses a nested repository with no commit
            self._run(index, "add", "--all", "--", *_ALL_BUT_THE_HARNESS)
            return
        self._run(index, "add", "--update")
        listed = self._run(index, "ls-files", "-z", "--others", "--exclude-standard").split("\0")
        new = [
            path.rstrip("/")
            for path in listed
            if path and not path.startswith(f"{HARNESS_DIR}/") and not self._is_empty_repository(path)
        ]
        if new:
            self._run(index, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(new))

    def _is_empty_repository(self, path: str) -> bool:
        """A nested repository with no commit cannot be put in a tree."""
        return path.endswith("/") and Git(self.project.root / path).head() is None

    def _edit(self, onto: str, entries: list[str]) -> str:
        with self._index() as index:
            self._run(index, "read-tree", onto)
            self._run(index, "update-index", "--replace", "-z", "--index-info", stdin=nul_joined(entries))
            return self._run(index, "write-tree")

    def _run(self, index: Path, *args: str, stdin: bytes = b"") -> str:
        return self.git.run(*_LOOK_AT_THE_DISK, *_NO_HOOKS, *args, stdin=stdin, env={"GIT_INDEX_FILE": str(index)})

    @contextmanager
    def _index(self, like: Path | None = None) -> Iterator[Path]:
        self.project.checkout_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="index-", dir=self.project.checkout_dir) as folder:
            if like and like.exists():
                shutil.copy2(like, Path(folder, "index"))
            yield Path(folder, "index")
