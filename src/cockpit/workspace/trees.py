"""Work as git trees, built with a private index. The user's index is never written."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import ABSENT, Git, GitError, nul_joined
from cockpit.workspace.git_locks import taking_locks
from cockpit.workspace.private_index import NO_HOOKS, Contents, PrivateIndex, private_index
from cockpit.workspace.project import HARNESS_DIR, Project

# As a pattern: naming an ignored folder outright is an error, even to exclude it.
_ALL_BUT_THE_HARNESS = (".", f":(exclude,glob)[{HARNESS_DIR[0]}]{HARNESS_DIR[1:]}/**")
_AUTHOR = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "cockpit"), ("EMAIL", "cockpit@localhost"))
}


class Trees:
    def __init__(self, project: Project) -> None:
        project.require_git()
        self.project = project
        self.git = Git(project.root)
        self._move_under_way = project.checkout_dir / "restoring.json"

    def snapshot(self) -> str:
        """The tree of tracked and untracked files as they are on disk. Ignored files and the harness stay out."""
        head = self.git.head()
        with private_index(self.project, warm=True) as index:
            tree = (head and self._follow_the_disk(index, head)) or self._read_the_disk(index, head)
            index.keep(Contents(tree, head))
        return tree

    def staged(self) -> str | None:
        """The user's index as a tree. None while it holds conflicts."""
        with private_index(self.project) as index, suppress(GitError):
            index.copy(self.project.require_git() / "index")
            return index.write_tree()
        return None

    def overlay(self, onto: str, source: str, paths: Iterable[str]) -> str:
        """`onto`, with each of `paths` as it is in `source`: replaced, added or removed."""
        wanted = set(paths)
        differences = self.git.differences(onto, source) if wanted else {}
        entries = [f"{entry}\t{path}" for path, entry in differences.items() if path in wanted]
        if len(entries) in (0, len(differences)):
            return self.git.tree_of(source if entries else onto)
        with private_index(self.project, warm=True) as index:
            return _edit(index, onto, sorted(entries))  # removals first, so that a file can take a folder's place

    def with_file(self, onto: str, path: str, content: bytes) -> str:
        return self.with_files(onto, {path: content})

    def with_files(self, onto: str, contents: Mapping[str, bytes]) -> str:
        """`onto`, with each file's content as git stores it."""
        if not contents:
            return self.git.tree_of(onto)
        listed = self.git.fields("--literal-pathspecs", "ls-tree", "-r", "-z", onto, "--", *contents)
        executable = {entry.partition("\t")[2] for entry in listed if entry.startswith("100755")}
        with private_index(self.project, warm=True) as index:
            drafts = [index.path.with_name(str(number)) for number in range(len(contents))]
            for draft, content in zip(drafts, contents.values(), strict=True):
                draft.write_bytes(content)
            blobs = self.git.run("hash-object", "-w", "--no-filters", "--", *map(str, drafts)).split()
            modes = ("100755" if path in executable else "100644" for path in contents)
            return _edit(index, onto, map("{} {}\t{}".format, modes, blobs, contents))

    def replay(self, base: str, tree: str, onto: str) -> str | None:
        """The change from `base` to `tree`, merged into `onto`. None on a conflict."""
        there_already = self.git.differences(base, tree).keys() - self.git.differences(onto, tree).keys()
        base = self.overlay(base, tree, there_already)  # git calls adding the same file twice a conflict
        patch = self.git.raw("diff-tree", "-r", "-p", "--binary", "--full-index", base, tree)
        with private_index(self.project) as index:
            index.run("read-tree", onto)
            try:
                if patch:
                    index.run("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
                return index.write_tree()
            except GitError:
                return None

    def export(self, tree: str, folder: Path) -> None:
        """Write the tree's files into `folder`."""
        with private_index(self.project) as index:
            index.run("read-tree", tree)
            index.run("checkout-index", "--all", "--force", f"--prefix={folder}/")

    def restore(self, current: str, wanted: str) -> None:
        """Turn the files on disk from the snapshot `current` into `wanted`. Save `current` first."""
        if current == wanted:
            return
        wanted = self._sparing_ignored(current, wanted)
        self.save_what_is_in_the_way(current, wanted)
        move = {"version": 1, "at": [self.git.branch(), self.git.head()], "from": current, "to": wanted}
        with private_index(self.project, warm=True) as index:
            index.hold(current)
            index.run("update-index", "-q", "--ignore-submodules", "--refresh")
            write_atomic(self._move_under_way, json.dumps(move))
            # A merge touches only what differs, and refuses a file that was edited after the snapshot.
            merge = ("read-tree", "-m", "-u", "--no-recurse-submodules", current, wanted)
            index.run("-c", "core.sparseCheckout=false", *merge)
            index.keep(Contents(self.git.tree_of(wanted)))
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
            self.git.run(*NO_HOOKS, "update-ref", ref, commit)
        return commit

    def _follow_the_disk(self, index: PrivateIndex, head: str) -> str | None:
        """The snapshot without filling the index anew, if it can be told that this comes to the same."""
        if index.contents is None:
            return None
        tree = index.contents.tree
        if tree == self.git.tree_of(head):
            return index.write_tree() if self._add_all(index) else tree
        # git may since have been told to ignore a new file, and would not see a tracked and ignored one come back.
        is_back = (os.path.lexists(self.project.root / path) for path in self._gone(head, tree))
        return None if index.contents.head != head or any(is_back) or self._add_all(index) else tree

    def _read_the_disk(self, index: PrivateIndex, head: str | None) -> str:
        index.run("read-tree", *(("--reset", head) if head else ("--empty",)))
        self._add_all(index)
        return index.write_tree()

    def _gone(self, old: str, new: str) -> list[str]:
        return [path for path, (_, item) in self.git.compare(old, new).items() if item.mode == ABSENT]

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
        removed = self._gone(current, wanted)
        rules = [path for path in self.git.files(wanted) if PurePosixPath(path).name == ".gitignore"]
        with private_index(self.project) as index:
            folder = index.path.with_name("rules")
            folder.mkdir()
            index.run("read-tree", wanted)
            export = ("checkout-index", "-z", "--stdin", f"--prefix={folder}/")
            index.run(*export, stdin=nul_joined(rules))
            there = {"GIT_DIR": str(self.project.git_dir), "GIT_WORK_TREE": str(folder)}
            asked = Git(folder).attempt(
                "check-ignore", "--no-index", "-z", "--stdin", stdin=nul_joined([f"./{p}" for p in removed]), env=there
            )
        return self.overlay(wanted, current, (p.removeprefix("./") for p in os.fsdecode(asked.stdout).split("\0")))

    def save_what_is_in_the_way(self, current: str, wanted: str) -> None:
        """No snapshot holds an ignored file, and git overwrites one without a word."""
        root, changed = self.project.root, self.git.differences(wanted, current)
        known = {path for path, entry in changed.items() if not entry.startswith(ABSENT)}
        found: set[Path] = set()
        for path in changed.keys() - known:
            places = [root / each for each in (*reversed(Path(path).parents[:-1]), Path(path))]
            if blocker := next((place for place in places if place.is_symlink() or place.is_file()), None):
                found.add(blocker)
            elif not (root / path / ".git").exists():
                found.update(each for each in (root / path).rglob("*") if each.is_symlink() or each.is_file())
        if unsaved := sorted({each.relative_to(root).as_posix() for each in found} - known):
            with private_index(self.project) as index:
                index.run("update-index", "--add", "-z", "--stdin", stdin=nul_joined(unsaved))
                self._save_as("overwritten", index.write_tree())

    def _add_all(self, index: PrivateIndex) -> bool:
        """False only if the index is sure to hold what it did."""
        try:
            changed = bool(index.run("add", "--all", "--verbose", "--", *_ALL_BUT_THE_HARNESS))
        except GitError:  # it refuses a nested repository with no commit
            self._add_what_can_be(index)
            changed = True
        if not (self.project.require_git() / "info/sparse-checkout").exists():
            return changed
        with suppress(GitError):  # edits outside the checkout's patterns are work too
            index.run("add", "--sparse", "--ignore-removal", "--", *_ALL_BUT_THE_HARNESS)
        return True

    def _add_what_can_be(self, index: PrivateIndex) -> None:
        index.run("add", "--update")
        listed = index.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        new = [
            path.rstrip("/")
            for path in listed
            if path and not path.startswith(f"{HARNESS_DIR}/") and not self._is_empty_repository(path)
        ]
        if new:
            index.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(new))

    def _is_empty_repository(self, path: str) -> bool:
        """A nested repository with no commit cannot be put in a tree."""
        return path.endswith("/") and Git(self.project.root / path).head() is None


def _edit(index: PrivateIndex, onto: str, entries: Iterable[str]) -> str:
    index.hold(onto)
    index.run("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(list(entries)))
    return index.write_tree()
