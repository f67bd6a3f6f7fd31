"""Save trees, and turn the files on disk from one tree into another. Nothing is replaced unsaved or untold."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cockpit.base.files import write_atomic
from cockpit.base.side_files import read_record, write_record
from cockpit.git.gateway import ABSENT, DURABLE, nul_joined
from cockpit.git.ignored_files import trusted_commit
from cockpit.git.private_index import NO_HOOKS, Contents, private_index
from cockpit.git.replacements import Replacement
from cockpit.git.saved_commits import PREFIX, STAND_IN, Saved, keep_without_ref, objects_with_secrets, saved_commits
from cockpit.git.stale_locks import taking_locks
from cockpit.git.tree_builder import TreeBuilder
from cockpit.project.paths import Project

_IDENTITY = {"NAME": "cockpit", "EMAIL": "cockpit@localhost"}
_AUTHOR = {f"GIT_{who}_{part}": value for who in ("AUTHOR", "COMMITTER") for part, value in _IDENTITY.items()}


class _Restoring(NamedTuple):
    """The note of a `restore` that is under way, between two trees."""

    at: tuple[str | None, str | None]
    """The branch and the commit that were checked out."""
    from_: str
    to: str


class Trees(TreeBuilder):
    def __init__(self, project: Project, on_replace: Callable[[Replacement], None] = lambda replacement: None) -> None:
        """`on_replace` is told of the files that are replaced or removed, and of those that could not be removed."""
        super().__init__(project)
        self.on_replace = on_replace
        self._move_under_way = project.checkout_dir / "restoring.json"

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
        gone = ((path, self.project.file(path)) for path in self._gone(current, wanted))
        if stuck := [path for path, file in gone if _is_file_or_link(file) and file.parent.resolve() == file.parent]:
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
        """Save ignored files from a checkout whose top is `folder`. They may be secret, so no ref leads to them."""
        with private_index(self.project) as index:
            names = nul_joined(map(self.git.to_top, paths))
            index.run(f"--work-tree={folder}", "update-index", "--add", "-z", "--stdin", stdin=names)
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
        if (done := self.project.repository_dir / "refs-without-secrets").exists():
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
            saved = self.save_files("overwritten", self.project.top, unsaved)
            self.on_replace(Replacement(kind="files", files=tuple(unsaved), saved=saved.revision))


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
