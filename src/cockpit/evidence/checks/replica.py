"""A tree laid out away from the checkout, with what it needs to run there."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from cockpit.evidence.checks.ignored import Ignored, is_cache
from cockpit.workspace.changes import Change
from cockpit.workspace.git import Git, nul_joined
from cockpit.workspace.trees import Trees

_MOST_COPIED_BYTES = 200 << 20
_MOST_COPIED_FILES = 5000
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "PATH")
_ENVIRONMENT = {
    # The linked folders are the user's: nothing may install into them, or point them at the replica.
    "UV_NO_SYNC": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


class Replica:
    def __init__(self, trees: Trees, folder: Path) -> None:
        self._trees = trees
        self._checkout = trees.project.root
        self._probe = folder / "probe"
        self.root = folder / "replica" / self._checkout.name

    def redirect(self, text: str) -> str:
        """A command or search path, with the replica wherever it names the checkout."""
        parent = re.escape(str(self._checkout.parent).rstrip("/"))
        name = re.escape(self._checkout.name).replace("\\ ", r"\\? ")
        return re.sub(rf"(?<![\w/.-]){parent}(?=/{name}(?![\w.-]))", lambda _: str(self.root.parent), text)

    def environment(self) -> dict[str, str]:
        env = {name: self.redirect(os.environ[name]) for name in _SEARCH_PATHS if name in os.environ}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(self._probe), env.get("PYTHONPATH"))))
        if "CARGO_TARGET_DIR" in os.environ:
            env["CARGO_TARGET_DIR"] = str(self._cargo_cache("target"))
        return env | _ENVIRONMENT

    def code_from(self) -> Literal["elsewhere", "replica", "unknown"]:
        if (self._probe / "elsewhere").exists():
            return "elsewhere"
        return "replica" if (self._probe / "replica").exists() else "unknown"

    def build(self, tree: str, on_disk: str, ignored: Ignored, without: Collection[str]) -> None:
        self.root.mkdir(parents=True)
        self._trees.export(tree, self.root)
        self._add_repository(tree)
        for path in ignored.dependencies:
            self._link(path.rstrip("/"))
        for path in ignored.cargo_output:
            self._place(path.rstrip("/"), self._cargo_cache(path))
        for path in ignored.others:
            self._bring(path, ignored, without)
        self._probe.mkdir()
        shutil.copy(Path(__file__).with_name("probe.py"), self._probe / "sitecustomize.py")
        differing = Change(self._trees.git, tree, on_disk).paths
        (self._probe / "orders").write_bytes(nul_joined([str(self._checkout), str(self.root), *differing])[:-1])

    def _add_repository(self, tree: str) -> None:
        """Tests that call git find one of their own, which reads the project's history and cannot write to it."""
        git, original = Git(self.root), self._trees.git
        head, kind = original.head(), "sha256" if len(tree) == 64 else "sha1"
        git.run("init", "--quiet", "--template=", f"--object-format={kind}", "--initial-branch=replica")
        common, own = self._trees.project.common_dir, self.root / ".git"
        (own / "objects/info").mkdir(exist_ok=True)
        (own / "objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
        (own / "packed-refs").write_bytes(
            original.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        )
        if (common / "shallow").is_file():
            shutil.copy(common / "shallow", own)
        if head:
            (own / "refs/heads/replica").write_text(f"{head}\n")
        git.run("read-tree", tree)
        for entry in original.fields("ls-tree", "-r", "-d", "-z", tree):
            if entry.startswith("160000") and (self._checkout / (path := entry.partition("\t")[2])).is_dir():
                (self.root / path).rmdir()
                self._link(path)

    def _cargo_cache(self, path: str) -> Path:
        """cargo goes by file times, so sharing the user's `target` would leave it holding the replica's build."""
        folder = self._trees.project.checkout_dir / "evidence" / "cargo" / path
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _link(self, path: str) -> None:
        original = self._checkout / path
        if original.name != "node_modules":
            self._place(path, original)
        elif original.is_dir():
            self._mirror_packages(path)

    def _mirror_packages(self, path: str) -> None:
        """Package by package, since a workspace's own packages are links that lead back into the checkout."""
        for entry in os.scandir(self._checkout / path):
            inner, real = f"{path}/{entry.name}", Path(entry.path).resolve()
            if entry.name in (".cache", ".vite", ".vite-temp"):
                continue
            if (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir(follow_symlinks=False):
                self._mirror_packages(inner)
            elif entry.is_symlink() and real.is_relative_to(self._checkout):
                self._place(inner, self.root / real.relative_to(self._checkout))
            else:
                self._place(inner, Path(entry.path))

    def _bring(self, path: str, ignored: Ignored, without: Collection[str]) -> None:
        """Copies, so that a test which writes to one harms nothing. Only what is huge is linked."""
        files = [file for file in ignored.files if file.startswith(path)] if path.endswith("/") else [path]
        size = sum(ignored.files[file].st_size for file in files if file in ignored.files)
        if len(files) > _MOST_COPIED_FILES or size > _MOST_COPIED_BYTES:
            if not files or any(file not in without for file in files):
                self._place(path.rstrip("/"), self._checkout / path)
            return
        with suppress(OSError):
            if not files:
                (self.root / path).mkdir(parents=True, exist_ok=True)
        for file in files:
            if file not in without and not is_cache(file) and not os.path.lexists(self.root / file):
                with suppress(OSError):  # a socket, or a file that has just gone
                    (self.root / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(self._checkout / file, self.root / file, follow_symlinks=False)

    def _place(self, path: str, target: Path) -> None:
        with suppress(FileExistsError, NotADirectoryError):  # the tree has something of its own there
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).symlink_to(target)


@contextmanager
def replica_of(trees: Trees, tree: str, on_disk: str, without: Collection[str] = ()) -> Iterator[Replica]:
    """`on_disk` is the checkout's tree, and `without` holds the ignored files to leave behind."""
    with tempfile.TemporaryDirectory(prefix="cockpit-", ignore_cleanup_errors=True) as folder:
        replica = Replica(trees, Path(folder).resolve())
        replica.build(tree, on_disk, Ignored(trees.project.root), without)
        yield replica
