"""Git for looking only: new objects and the index go to a scratch folder, and nothing of the project's is run."""

import hashlib
import os
import re
import shutil
import stat
import subprocess
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import source_text
from cockpit.git.bulk import without_bulk
from cockpit.git.gateway import Git, nul_joined
from cockpit.git.ignored_files import untracked_work
from cockpit.project.paths import Project

LFS = "lfs"

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_LONGEST_POINTER = 1024
_INDEX_ENTRY = re.compile(
    r"\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n[^\0]*? size: (\d+)\tflags: \w+\n"
)

IndexStamp = tuple[int, int, int]
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.ignoreStat": "false",
    "core.splitIndex": "false",
    "core.safecrlf": "false",
}
_FILTER_OFF = {"clean": "", "process": "", "required": "false"}


def filter_drivers(git: Git) -> set[str]:
    names = git.answer("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    return {name.removeprefix("filter.").rpartition(".")[0] for name in names.split("\0") if name}


def attribute(git: Git, name: str, paths: Sequence[str]) -> dict[str, str]:
    """Its value for each of `paths` that has one."""
    answer = git.attempt("check-attr", "-z", "--stdin", name, stdin=nul_joined(paths)).stdout if paths else b""
    fields = os.fsdecode(answer).split("\0")
    return {path: value for path, value in zip(fields[::3], fields[2::3], strict=False) if value != "unspecified"}


def cleaned_blobs(
    git: Git, paths: Sequence[str], drivers: Collection[str], indexes: Sequence[Path]
) -> dict[str, str | None]:
    """For each of `paths` that one of `drivers` cleans: its blob, or None where only the filter can tell.

    A file that is just as one of `indexes` saw it has the blob recorded there. Git LFS's can be worked out.
    """
    said = attribute(git, "filter", paths if drivers else ())
    stamps = {path: stamp for path in said if said[path] in drivers and (stamp := _stamp(git.root / path))}
    if not stamps:
        return {}
    blobs: dict[str, str | None] = dict.fromkeys(stamps)
    entries = (entry for index in indexes for entry in _entries(git, index))
    seen = [(path, blob) for path, blob, stamp in entries if stamps.get(path) == stamp]
    there = git.run("cat-file", "--batch-check=%(objectname)", stdin="\n".join(blob for _, blob in seen).encode())
    kept = set(there.split("\n"))  # git may have collected what only cockpit's index names
    blobs |= {path: blob for path, blob in seen if blob in kept}
    for path, stamp in stamps.items():
        if blobs[path] is None and said[path] == LFS:
            with suppress(OSError):  # git then says what is wrong with it
                blobs[path] = git.run("hash-object", "-w", "--stdin", stdin=_lfs_pointer(git.root / path, stamp))
    return blobs


def lfs_size(pointer: str) -> int | None:
    """The size of the file that a Git LFS pointer stands for. None for any other text."""
    found = re.search(r"(?m)^size (\d{1,20})$", pointer) if pointer.startswith(_LFS_POINTER.decode()) else None
    return int(found[1]) if found else None


def _stamp(file: Path) -> IndexStamp | None:
    """The file's times and size as an index records them. None for a link or a deleted file, which no filter sees."""
    with suppress(OSError):
        if stat.S_ISREG((status := file.lstat()).st_mode):
            return status.st_ctime_ns, status.st_mtime_ns, status.st_size % 2**32
    return None


def _entries(git: Git, index: Path) -> Iterator[tuple[str, str, IndexStamp]]:
    """The entries whose files last changed before the index was written. A later stamp could hide an edit."""
    if written := _stamp(index):
        listed = git.attempt("ls-files", "-z", "--stage", "--debug", env={"GIT_INDEX_FILE": str(index)}).stdout
        for blob, path, *numbers in _INDEX_ENTRY.findall(os.fsdecode(listed)):
            changed, changed_ns, modified, modified_ns, size = map(int, numbers)
            if (stamp := (changed * 10**9 + changed_ns, modified * 10**9 + modified_ns, size))[0] < written[1]:
                yield path, blob, stamp


@lru_cache(maxsize=4096)
def _lfs_pointer(file: Path, stamp: IndexStamp) -> bytes:
    """An empty file stays as it is, and so does a pointer whose content was never fetched."""
    with file.open("rb") as stream:
        start = stream.read(_LONGEST_POINTER)
        if not start or (start.startswith(_LFS_POINTER) and len(start) < _LONGEST_POINTER):
            return start
        stream.seek(0)
        content = hashlib.file_digest(stream, "sha256").hexdigest()
        return _LFS_POINTER + f"oid sha256:{content}\nsize {stream.tell()}\n".encode()


class Disk(NamedTuple):
    """The files as they are on disk."""

    tree: str
    untracked: list[str]
    unfiltered: list[str]
    """In the tree without their clean filter, and so perhaps not changed at all."""
    too_large: Sequence[str] = ()


class _ScratchGit(Git):
    environment: Mapping[str, str]

    def __eq__(self, other: object) -> bool:
        """Whatever their scratch folders, so that they share the answers that are cached."""
        return isinstance(other, _ScratchGit) and other.root == self.root

    def __hash__(self) -> int:
        return hash(self.root)

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        return super().attempt(*args, stdin=stdin, env={**self.environment, **(env or {})})


class ReadOnlyGit:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._index_lock = threading.Lock()
        self.text = lru_cache(maxsize=64)(self._text)

    @cached_property
    def git(self) -> Git:
        objects = Path(self._scratch.name, "objects")
        (objects / "info").mkdir(parents=True, exist_ok=True)
        (objects / "info" / "alternates").write_bytes(os.fsencode(self.project.common_dir / "objects") + b"\n")
        return _ScratchGit(self.project.root, {"GIT_OBJECT_DIRECTORY": str(objects), **_as_environment(_SETTINGS)})

    @cached_property
    def empty_tree(self) -> str:
        return self.git.run("mktree")

    def disk(self, *, skips_bulk: bool = False) -> Disk:
        """`skips_bulk` leaves out what a turn's snapshot does."""
        git, own_index = self.git.top, self.project.require_git() / "index"
        with self._index_lock:
            index, drivers = self._fresh_index(), filter_drivers(git)
            with suppress(FileNotFoundError):  # its file times spare git from hashing every file
                shutil.copy2(own_index, index)
            no_filters = {f"filter.{name}.{key}": value for name in drivers for key, value in _FILTER_OFF.items()}
            env = {"GIT_INDEX_FILE": str(index), **_as_environment(_SETTINGS | no_filters)}
            self._unhide(env)
            # Not `git add`: it would run `git status`, filters and all, in each submodule.
            edited = git.fields("diff-files", "-z", "--raw", "--ignore-submodules=dirty", env=env)
            modes = {path: header.split()[1] for header, path in zip(edited[::2], edited[1::2], strict=True)}
            new, _ = untracked_work(git, git.fields("ls-files", "-z", "--others", "--exclude-standard", env=env))
            new, too_large = without_bulk(self.project.top, new) if skips_bulk else (new, [])
            blobs = cleaned_blobs(git, [*modes, *new], drivers, [own_index, self.project.checkout_dir / "index"])
            plain = [path for path in (*modes, *new) if not blobs.get(path)]
            cleaned = [f"{modes.get(path) or self._mode(path)} {blob}\t{path}" for path, blob in blobs.items() if blob]
            for entries, how in ((plain, ("--add", "--remove", "--stdin")), (cleaned, ("--index-info",))):
                if entries:
                    git.run("update-index", "--replace", "-z", *how, stdin=nul_joined(entries), env=env)
            unfiltered = [path for path, blob in blobs.items() if blob is None]
            named = (list(map(self.git.from_top, paths)) for paths in (new, unfiltered, too_large))
            return Disk(git.run("write-tree", env=env), *named)

    def blob_of(self, text: str) -> str:
        return self.git.run("hash-object", "-w", "--stdin", stdin=text.encode(errors="replace"))

    def tree_of_texts(self, texts: Mapping[str, str]) -> str:
        entries = [f"100644 {self.blob_of(_ended(text))}\t{self.git.to_top(path)}" for path, text in texts.items()]
        with self._index_lock:
            env = {"GIT_INDEX_FILE": str(self._fresh_index())}
            self.git.top.run("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(entries), env=env)
            return self.git.run("write-tree", env=env)

    def overlay(self, onto: str, source: str, paths: Collection[str]) -> str:
        """`onto`, with each of `paths` as it is in `source`."""
        changed = self.git.compare(onto, source)
        entries = [
            f"{item.mode} {item.id}\t{self.git.to_top(path)}" for path, (_, item) in changed.items() if path in paths
        ]
        with self._index_lock:
            env = {"GIT_INDEX_FILE": str(self._fresh_index())}
            self.git.run("read-tree", onto, env=env)
            self.git.top.run("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(entries), env=env)
            return self.git.run("write-tree", env=env)

    def pack(self, tree: str) -> bytes:
        """The objects of `tree` that HEAD lacks. A later process can `unpack` them to show `tree` again."""
        head = self.git.resolve("HEAD", "tree")
        wanted = f"{tree}\n" + (f"^{head}\n" if head else "")
        return self.git.raw("pack-objects", "--revs", "--stdout", "--quiet", stdin=wanted.encode())

    def unpack(self, pack: bytes) -> None:
        self.git.attempt("unpack-objects", "-q", stdin=pack)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="cockpit-review-", ignore_cleanup_errors=True)

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()

    def _text(self, blob: str) -> str | None:
        """Of an object id or `TREE:PATH`, with its own line ends. None if it is missing, huge or not text."""
        done = self.git.attempt("cat-file", "blob", blob)
        return None if done.returncode else source_text(done.stdout)

    def _fresh_index(self) -> Path:
        index = Path(self._scratch.name, "index")
        index.unlink(missing_ok=True)
        return index

    def _mode(self, path: str) -> str:
        return "100755" if os.access(self.project.top / path, os.X_OK) else "100644"

    def _unhide(self, env: Mapping[str, str]) -> None:
        """Clear the index flags that hide edits. A file that a sparse checkout leaves out keeps its flag."""
        entries = [entry for entry in self.git.top.fields("ls-files", "-z", "-v", env=env) if entry[0] != "H"]
        assumed = [entry[2:] for entry in entries if entry[0].islower()]
        skipped = [entry[2:] for entry in entries if entry[0] in "Ss" and (self.project.top / entry[2:]).exists()]
        for option, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
            if paths:
                self.git.top.run("update-index", option, "-z", "--stdin", stdin=nul_joined(paths), env=env)


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n"


def _as_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings as variables, added to the user's own. Unlike `-c`, these allow `=` in a filter's name."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment
