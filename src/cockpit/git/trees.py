"""Work as git trees, built with a private index. The user's index is never written."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.base.files import file_clock, write_atomic
from cockpit.base.side_files import read_record, write_record
from cockpit.git.bulk import without_bulk
from cockpit.git.gateway import ABSENT, DURABLE, Git, GitError, TreeItem, nul_joined
from cockpit.git.ignored_files import trusted_commit, uncovered_in, untracked_work
from cockpit.git.private_index import NO_HOOKS, Contents, PrivateIndex, private_index
from cockpit.git.replacements import Replacement
from cockpit.git.saved_commits import PREFIX, STAND_IN, Saved, keep_without_ref, objects_with_secrets, saved_commits
from cockpit.git.stale_locks import taking_locks
from cockpit.project.paths import HARNESS_DIR, Project

_IDENTITY = {"NAME": "cockpit", "EMAIL": "cockpit@localhost"}
_AUTHOR = {f"GIT_{who}_{part}": value for who in ("AUTHOR", "COMMITTER") for part, value in _IDENTITY.items()}
_last_snapshots: dict[Project, tuple[str, int]] = {}


class _Restoring(NamedTuple):
    """The note of a `restore` that is under way, between two trees."""

    at: tuple[str | None, str | None]
    """The branch and the commit that were checked out."""
    from_: str
    to: str


class Trees:
    def __init__(self, project: Project, on_replace: Callable[[Replacement], None] = lambda replacement: None) -> None:
        """`on_replace` is told of the files that are replaced or removed, and of those that could not be removed."""
        project.require_git()
        self.on_replace = on_replace
        self.project = project
        self.git = Git(project.root)
        self.too_large: list[str] = []
        """The untracked files and folders that the last snapshot for a turn left out."""
        self._move_under_way = project.checkout_dir / "restoring.json"

    def snapshot(self) -> str:
        """The tree of tracked and untracked files as they are on disk.

        The harness stays out, and so does what is ignored or was when the work began.
        """
        began = file_clock(self.project.work_dir)
        tree, base, uncovered = self._all_that_git_sees()
        _last_snapshots[self.project] = (tree := self.overlay(tree, base, uncovered), began)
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
        entries = [f"{item.mode} {item.id}\t{path}" for path, (_, item) in differences.items() if path in wanted]
        if len(entries) in (0, len(differences)):
            return self.git.tree_of(source if entries else onto)
        with private_index(self.project, warm=True) as index:
            return _edit(index, onto, sorted(entries))  # removals first, so that a file can take a folder's place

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
            return _edit(index, onto, map("{} {}\t{}".format, modes, blobs, contents))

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
        """Write them into `folder`, as a checkout would."""
        with private_index(self.project) as index:
            index.update("--add", "--index-info", entries=(f"{' '.join(item)}\t{path}" for path, item in files.items()))
            index.run("checkout-index", "--all", "--force", f"--prefix={folder}/")

    def replace(self, disk: str, wanted: str, name: str, safe: str | None = None) -> None:
        """Turn the files from the snapshot `disk` into `wanted`. They are saved first, as `name` under `refs/cockpit/`.

        The person is told of every file that this takes, unless the commit `safe` has it as it was.
        """
        if disk == wanted:
            return
        saved = self.save_by_content(name, disk, [self.git.head()])
        taken = self.held_only_by(disk, wanted, *filter(None, [safe]))
        try:
            self.restore(disk, wanted)
        finally:
            if taken:
                self.on_replace(Replacement(kind="files", files=tuple(taken), saved=saved.revision))

    def held_only_by(self, tree: str, *others: str) -> list[str]:
        """The paths whose content in `tree` is in none of the `others`."""
        first, *rest = (self.git.compare(other, tree) for other in others)
        return [path for path, (_, item) in first.items() if item.mode != ABSENT and all(path in each for each in rest)]

    def restore(self, current: str, wanted: str) -> None:
        """Turn the files on disk from the snapshot `current` into `wanted`. Save `current` first."""
        if current == wanted:
            return
        self.save_what_is_in_the_way(current, wanted)
        move = _Restoring((self.git.branch(), self.git.head()), current, wanted)
        with private_index(self.project, warm=True) as index:
            index.hold(current)
            index.run("update-index", "-q", "--ignore-submodules", "--refresh")
            write_record(self._move_under_way, move)
            # A merge touches only what differs, and refuses a file that was edited after the snapshot.
            merge = ("read-tree", "-m", "-u", current, wanted)
            index.run("-c", "core.sparseCheckout=false", *merge)
            index.keep(Contents(self.git.tree_of(wanted)))
        self._move_under_way.unlink()
        # Where git cannot remove a file, it only warns.
        if stuck := [path for path in self._gone(current, wanted) if _is_file_or_link(self.project.root / path)]:
            self.on_replace(Replacement(kind="stuck", files=tuple(stuck)))

    def finish_restoring(self) -> None:
        """Complete a `restore` that a crash or a full disk cut short. A file that was edited since stays."""
        if not (move := read_record(self._move_under_way, _Restoring)):
            return
        if move.at == (self.git.branch(), self.git.head()):
            disk, wanted = self.snapshot(), move.to
            changed = self.git.compare(move.from_, disk)
            left = self.git.compare(move.from_, wanted).keys() & self.git.compare(disk, wanted).keys()
            torn = {path for path in left & changed.keys() if self._is_beginning_of(wanted, path)}
            if torn:
                self.save_torn(disk, torn)
            self.restore(disk, self.overlay(disk, wanted, (left - changed.keys()) | torn))
        self._move_under_way.unlink(missing_ok=True)

    def save(self, ref: str, tree: str, message: str, parents: Iterable[str | None] = ()) -> Saved:
        """Keep a tree, and the commits in `parents`, from git's garbage collection."""
        return self._publish(ref, self._commit(tree, message, parents))

    def save_by_content(self, name: str, tree: str, parents: Iterable[str | None] = ()) -> Saved:
        """Under `refs/cockpit/NAME-…`, named by its content, so that nothing saved is ever replaced."""
        ref = f"{PREFIX}{name}-{tree[:8]}"
        earlier = [each.commit for each in saved_commits(self.git, ref)]
        return self.save(ref, tree, f"cockpit: {name.rpartition('/')[2]}", [*parents, *earlier])

    def save_files(self, name: str, folder: Path, paths: list[str]) -> Saved:
        """Save ignored files as they are under `folder`. They may be secret, so no ref leads to them."""
        with private_index(self.project) as index:
            index.run(f"--work-tree={folder}", "update-index", "--add", "-z", "--stdin", stdin=nul_joined(paths))
            tree = index.write_tree()
        commit = self._commit(tree, f"cockpit: {name.rpartition('/')[2]}")
        return self._hide(f"{PREFIX}{name}-{tree[:8]}", commit, self.git.run("mktree"))

    def save_torn(self, disk: str, paths: Iterable[str]) -> None:
        """Save files that look half written. The person may have cut one short themselves, so they are told."""
        saved = self.save_by_content("torn", disk)
        if files := sorted(path for path in paths if self.git.read(disk, path)):
            self.on_replace(Replacement(kind="files", files=tuple(files), saved=saved.revision))

    def hide_earlier_secrets(self) -> None:
        """Take the secrets out of the refs that release 1 saved unchecked. It runs once for a repository."""
        if (done := self.project.state_dir / "refs-without-secrets").exists():
            return
        for each in saved_commits(self.git):
            if each.commit == each.public and each.ref.startswith(f"{PREFIX}overwritten-"):
                self._hide(each.ref, each.commit, self.git.run("mktree"))
            elif each.commit == each.public:
                self._publish(each.ref, each.commit)
        write_atomic(done, "", durable=False)

    def _commit(self, tree: str, message: str, parents: Iterable[str | None] = ()) -> str:
        flags = [flag for parent in dict.fromkeys(parents) if parent for flag in ("-p", parent)]
        note = message.encode(errors="replace")
        return self.git.run(*DURABLE, "commit-tree", "--no-gpg-sign", *flags, tree, stdin=note, env=_AUTHOR)

    def _publish(self, ref: str, commit: str) -> Saved:
        trusted = trusted_commit(self.project)
        if not (secret := objects_with_secrets(self.project, commit, trusted)):
            return self._set_ref(Saved(ref, commit, commit))
        base = trusted or self.git.run("mktree")
        paths = [path for path, (_, item) in self.git.compare(base, commit).items() if item.id in secret]
        return self._hide(ref, commit, self.overlay(commit, base, paths), trusted)

    def _hide(self, ref: str, commit: str, public_tree: str, parent: str | None = None) -> Saved:
        stand_in = self._commit(public_tree, STAND_IN + commit, [parent])
        keep_without_ref(self.project, commit, stand_in)
        return self._set_ref(Saved(ref, commit, stand_in))

    def _set_ref(self, saved: Saved) -> Saved:
        with taking_locks(self.project, saved.ref):
            self.git.run(*NO_HOOKS, *DURABLE, "update-ref", saved.ref, saved.public)
        return saved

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
        is_back = (os.path.lexists(self.project.root / path) for path in self._gone(head, tree))
        return None if index.contents.head != head or any(is_back) or self._add_all(index) else tree

    def _read_the_disk(self, index: PrivateIndex, head: str | None) -> str:
        index.run("read-tree", *(("--reset", head) if head else ("--empty",)))
        self._add_all(index)
        return index.write_tree()

    def _gone(self, old: str, new: str) -> list[str]:
        return [path for path, (_, item) in self.git.compare(old, new).items() if item.mode == ABSENT]

    def _is_beginning_of(self, tree: str, path: str) -> bool:
        """Whether the file is missing or only the start of its content in `tree`, as a killed git leaves it."""
        file = self.project.root / path
        if file.is_symlink() or not file.is_file():
            return not os.path.lexists(file)
        return (self.git.read(tree, path) or b"").replace(b"\r", b"").startswith(file.read_bytes().replace(b"\r", b""))

    def save_what_is_in_the_way(self, current: str, wanted: str) -> None:
        """Save the ignored files that `wanted` would overwrite: no snapshot holds them, and git gives no warning."""
        root, changed = self.project.root, self.git.compare(wanted, current)
        known = {path for path, (_, item) in changed.items() if item.mode != ABSENT}
        found: set[Path] = set()
        for path in changed.keys() - known:
            places = [root / each for each in (*reversed(Path(path).parents[:-1]), Path(path))]
            if blocker := next((place for place in places if _is_file_or_link(place)), None):
                found.add(blocker)
            elif not (root / path / ".git").exists():
                found.update(filter(_is_file_or_link, (root / path).rglob("*")))
        if unsaved := sorted({each.relative_to(root).as_posix() for each in found} - known):
            saved = self.save_files("overwritten", root, unsaved)
            self.on_replace(Replacement(kind="files", files=tuple(unsaved), saved=saved.revision))

    def _add_all(self, index: PrivateIndex) -> bool:
        """Add every file. It gives False only if the index is certainly unchanged.

        Not `add --all`: it would store a virtual environment, and refuse a nested repository with no commit.
        """
        edited = index.run("add", "--update", "--verbose", "--", _excluding(f"{HARNESS_DIR}/"))
        listed = index.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        new, environments = untracked_work(self.git, listed)
        if self.project.is_for_turns:
            new, self.too_large = without_bulk(self.project.root, new)
        if new:
            index.update("--add", "--remove", "--replace", "--stdin", entries=new)
        if not (self.project.require_git() / "info/sparse-checkout").exists():
            return bool(edited or new)
        with suppress(GitError):  # edits outside the checkout's patterns are work too
            index.run("add", "--sparse", "--ignore-removal", "--", *map(_excluding, (f"{HARNESS_DIR}/", *environments)))
        return True


def _excluding(folder: str) -> str:
    """As a pattern: naming an ignored folder outright is an error, even to exclude it."""
    return ":(exclude,glob)" + "".join(char if char == "/" else f"\\{char}" for char in folder) + "**"


def _edit(index: PrivateIndex, onto: str, entries: Iterable[str]) -> str:
    index.hold(onto)
    index.update("--replace", "--index-info", entries=entries)
    return index.write_tree()


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
