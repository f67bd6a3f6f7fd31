"""Work as git trees, built with a private index. The user's index is never written. Hooks load this file."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cockpit.base.files import file_clock
from cockpit.base.meanwhile import meanwhile
from cockpit.git.bulk import without_bulk
from cockpit.git.gateway import ABSENT, Git, GitError, TreeItem
from cockpit.git.ignored_files import trusted_commit, uncovered_in, untracked_work
from cockpit.git.private_index import Contents, PrivateIndex, private_index
from cockpit.project.linked_worktrees import nested_worktrees
from cockpit.project.paths import HARNESS_DIR, Project

_last_snapshots: dict[Project, tuple[str, int]] = {}


class TreeBuilder:
    def __init__(self, project: Project) -> None:
        project.require_git()
        self.project, self.git = project, Git(project.root)
        self.too_large: list[str] = []
        """The untracked files and folders that the last snapshot for a turn left out."""

    def snapshot(self) -> str:
        """The tree of tracked and untracked files as they are on disk.

        The harness stays out, and so does what is ignored or was when the work began.
        """
        began = file_clock(self.project.work_dir)
        tree, base, uncovered = self._all_that_git_sees()
        # `git add -A` commits a link to each, which then changes with every commit there.
        worktrees = [folder.rstrip("/") for folder in nested_worktrees(self.project.root)]
        _last_snapshots[self.project] = (tree := self.overlay(tree, base, [*uncovered, *worktrees]), began)
        return tree

    def snapshot_after(self, moment_ns: int) -> str | None:
        """This process's last snapshot, if it began later than that by the file system's clock."""
        tree, began = _last_snapshots.get(self.project, (None, 0))
        return tree if began > moment_ns else None

    def uncovered(self) -> list[str]:
        """The files that were ignored when the work began, and that git would now take in."""
        return self._all_that_git_sees()[2]

    def staged(self) -> str | None:
        """The user's index as a tree. None while it holds conflicts."""
        with private_index(self.project) as index, suppress(GitError):
            index.copy(self.project.require_git() / "index")
            return index.write_tree()
        return None

    def overlay(self, onto: str, source: str, paths: Iterable[str]) -> str:
        """`onto`, with each of `paths` as it is in `source`: replaced, added or removed."""
        wanted = set(paths)
        differences = self.git.compare(onto, source) if wanted else {}
        items = {path: item for path, (_, item) in differences.items() if path in wanted}
        if len(items) in (0, len(differences)):
            return self.git.tree_of(source if items else onto)
        with private_index(self.project, warm=True) as index:
            return _edit(index, onto, items)

    def with_changes(self, onto: str, old: str, new: str) -> str:
        """`onto`, with each file that changed from `old` to `new` as it is in `new`. Nothing is merged."""
        return self.overlay(onto, new, self.git.compare(old, new))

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
            return _edit(index, onto, dict(zip(contents, map(TreeItem, modes, blobs), strict=True)))

    def replay(self, base: str, tree: str, onto: str) -> str | None:
        """The change from `base` to `tree`, merged into `onto`. None on a conflict."""
        there_already = self.git.compare(base, tree).keys() - self.git.compare(onto, tree).keys()
        base = self.overlay(base, tree, there_already)  # git calls adding the same file twice a conflict
        patch = self.git.raw("diff-tree", "-r", "-p", "--binary", "--full-index", base, tree)
        with private_index(self.project) as index:
            index.run("read-tree", onto)
            try:
                if patch:
                    index.run("apply", "--cached", "--3way", stdin=patch)
                return index.write_tree()
            except GitError:
                return None

    def with_edits(self, onto: str, then: str, now: str, *, otherwise: str) -> str:
        """`onto`, with the edits from `then` to `now`. A file in which they clash is as it is in `otherwise`."""
        onto, clashes = self.merged(onto, then, now)
        return self.overlay(onto, otherwise, clashes)

    def merged(self, onto: str, then: str, now: str) -> tuple[str, set[str]]:
        """`onto`, with the edits from `then` to `now`; and the files in which they clash, which stay as they are."""
        edited, apart, clashes = self.git.compare(then, now), self.git.compare(then, onto), set()
        onto = self.overlay(onto, now, edited.keys() - apart.keys())
        for path in (path for path in edited.keys() & apart.keys() if edited[path] != apart[path]):
            if replayed := self.replay(then, self.overlay(then, now, [path]), onto):
                onto = replayed
            else:
                clashes.add(path)
        return onto, clashes

    def export(self, files: Mapping[str, TreeItem], folder: Path) -> None:
        """Write them as a checkout would whose top is `folder`."""
        with private_index(self.project) as index:
            index.put(files)
            index.run("checkout-index", "--all", "--force", f"--prefix={folder}/")

    def _all_that_git_sees(self) -> tuple[str, str, list[str]]:
        """The tree of every file that git does not ignore, the trusted commit, and the files that must stay private."""
        head = self.git.head()
        with private_index(self.project, warm=True) as index:
            tree = (head and self._follow_the_disk(index, head)) or self._read_the_disk(index, head)
            index.keep(Contents(tree, head))
        base = trusted_commit(self.project)
        return tree, base or tree, uncovered_in(self.project, tree, base) if base else []

    def _follow_the_disk(self, index: PrivateIndex, head: str) -> str | None:
        """A quick snapshot from the kept index. None where it might differ from a full one."""
        if index.contents is None:
            return None
        tree = index.contents.tree
        if tree == self.git.tree_of(head):
            return index.write_tree() if self._add_all(index) else tree
        # git may since have been told to ignore a new file, and would not see a tracked and ignored one come back.
        if index.contents.head != head:
            return None
        if any(os.path.lexists(self.project.root / path) for path in self._gone(head, tree)):
            return None
        if self._add_all(index):
            index.contents = None
            return None
        return tree

    def _read_the_disk(self, index: PrivateIndex, head: str | None) -> str:
        if head:
            index.hold(head)
        else:
            index.run("read-tree", "--empty")
        self._add_all(index)
        return index.write_tree()

    def _gone(self, old: str, new: str) -> list[str]:
        return [path for path, (_, item) in self.git.compare(old, new).items() if item.mode == ABSENT]

    def _add_all(self, index: PrivateIndex) -> bool:
        """Add every file. It gives False only if the index is certainly unchanged.

        Not `add --all`: it would store a virtual environment, and refuse a nested repository with no commit.
        """
        harness = self.git.to_top(f"{HARNESS_DIR}/")
        # The list is the same before the update and after it: a path that this drops has no file left to list.
        with meanwhile(lambda: index.run("ls-files", "-z", "--others", "--exclude-standard")) as listed:
            edited = index.run("add", "--update", "--verbose", "--", _excluding(harness))
        new, apart = untracked_work(self.git.top, listed[0].split("\0"))
        if self.project.is_for_turns:
            new, too_large = without_bulk(self.project.top, new)
            self.too_large = list(map(self.git.from_top, too_large))
        if new:
            index.update("--add", "--remove", "--replace", "--stdin", entries=new)
        if not (self.project.require_git() / "info/sparse-checkout").exists():
            return bool(edited or new)
        with suppress(GitError):  # edits outside the checkout's patterns are work too
            index.run("add", "--sparse", "--ignore-removal", "--", *map(_excluding, (harness, *apart)))
        return True


def _excluding(folder: str) -> str:
    """As a pattern: naming an ignored folder outright is an error, even to exclude it."""
    return ":(exclude,glob)" + "".join(char if char == "/" else f"\\{char}" for char in folder) + "**"


def _edit(index: PrivateIndex, onto: str, items: Mapping[str, TreeItem]) -> str:
    index.hold(onto)
    index.put(items)
    return index.write_tree()
