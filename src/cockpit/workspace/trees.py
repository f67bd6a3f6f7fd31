"""Work as git trees, built with a private index. The user's index is neither read nor written."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cockpit.workspace.git import Git, GitError, nul_joined
from cockpit.workspace.project import HARNESS_DIR, Project

# Settings under which git would take an edited file for an unchanged one, or write beside the user's index.
_LOOK_AT_THE_DISK = tuple(
    part
    for setting in ("ignoreStat=false", "trustctime=true", "checkStat=default", "splitIndex=false", "safecrlf=false")
    for part in ("-c", f"core.{setting}")
)
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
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

    def snapshot(self) -> str:
        """The tree of tracked and untracked files as they are on disk. Ignored files and the harness stay out."""
        kept = self.project.checkout_dir / "index"
        with self._index() as index:
            # The last snapshot's file times spare git from hashing every file again.
            with suppress(FileNotFoundError):
                shutil.copy2(kept, index)
            head = self.git.head()
            self._run(index, "read-tree", *(("--reset", head) if head else ("--empty",)))
            self._add_all(index)
            tree = self._run(index, "write-tree")
            index.replace(kept)
        return tree

    def overlay(self, onto: str, source: str, paths: Iterable[str]) -> str:
        """`onto`, with each of `paths` as it is in `source`: replaced, added or removed."""
        wanted = set(paths)
        differences = self.git.differences(onto, source) if wanted else {}
        entries = [f"{entry}\t{path}" for path, entry in differences.items() if path in wanted]
        if len(entries) in (0, len(differences)):
            return self.git.tree_of(source if entries else onto)
        return self._edit(onto, sorted(entries))  # removals first, so that a file can take a folder's place

    def with_file(self, onto: str, path: str, content: bytes) -> str:
        """`onto`, with one file's content as git stores it."""
        blob = self.git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        listed = self.git.run("--literal-pathspecs", "ls-tree", onto, "--", path)
        return self._edit(onto, [f"{'100755' if listed.startswith('100755') else '100644'} {blob}\t{path}"])

    def replay(self, base: str, tree: str, onto: str) -> str | None:
        """The change from `base` to `tree`, merged into `onto`. None on a conflict."""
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
        with self._index() as index:
            self._run(index, "read-tree", current)
            self._run(index, "update-index", "-q", "--refresh")
            self._run(index, "read-tree", "--reset", "-u", "--no-recurse-submodules", wanted)

    def save(self, ref: str, tree: str, message: str, parents: Iterable[str] = ()) -> str:
        """Keep a tree, and the commits in `parents`, from git's garbage collection."""
        flags = [flag for parent in dict.fromkeys(parents) for flag in ("-p", parent)]
        note = message.encode(errors="replace")
        commit = self.git.run("commit-tree", "--no-gpg-sign", *flags, tree, stdin=note, env=_AUTHOR)
        self.git.run(*_NO_HOOKS, "update-ref", ref, commit)
        return commit

    def _add_all(self, index: Path) -> None:
        with suppress(GitError):  # it refuses a nested repository with no commit
            # As a pattern: naming an ignored folder outright is an error, even to exclude it.
            self._run(index, "add", "--all", "--", ".", f":(exclude,glob)[{HARNESS_DIR[0]}]{HARNESS_DIR[1:]}/**")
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
    def _index(self) -> Iterator[Path]:
        self.project.checkout_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="index-", dir=self.project.checkout_dir) as folder:
            yield Path(folder, "index")
