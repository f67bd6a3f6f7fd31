"""A folder of the project. A broken manifest is an error at the root; below it, it may well be a template."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.project.find_checkout import find_checkout
from cockpit.project.settings import Check, Layer

# Folders whose manifests belong to other people's code, or to no product.
_FOREIGN = re.compile(
    r"\..*|_.*|node_modules|vendor|third[_-]party|external|venv|env|site-packages|target|dist|build"
    r"|docs?|website|examples?|samples?|demos?|playgrounds?|templates?|fixtures?|testdata|bench(marks?|es)?|fuzz"
)
_HOLDERS = ("packages", "apps", "services", "libs", "crates", "modules", "src")
_DEEPEST = 4


@dataclass(frozen=True)
class PackageFolder:
    root: Path
    path: Path

    @property
    def name(self) -> str:
        """The path from the project's root."""
        return self.path.relative_to(self.root).as_posix()

    @property
    def above(self) -> list["PackageFolder"]:
        """The folders from the project's root up to its checkout's top, which may hold the workspace's files."""
        top = Path(checkout[0]) if (checkout := find_checkout(str(self.root))) else self.root
        return [PackageFolder(folder, folder) for folder in self.root.parents if folder.is_relative_to(top)]

    def has(self, *patterns: str) -> bool:
        return any(next(self.path.glob(pattern), None) for pattern in patterns)

    def text(self, name: str) -> str:
        try:
            return read_document(self.path / name).text
        except CockpitError:
            return ""

    def data(self, name: str, *keys: str) -> Any:
        """The value under `keys` in a JSON, TOML or YAML file, or None."""
        parsers: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads}
        try:
            value = parsers.get(Path(name).suffix, yaml.safe_load)(self.text(name)) if self.has(name) else None
        except (ValueError, yaml.YAMLError, RecursionError) as error:
            if self.path != self.root:
                return None
            raise CockpitError(tr("cannot be read: {cause}", cause=one_line(str(error))), name) from None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        value = self.data(name, *keys)
        return value if isinstance(value, dict) else {}

    def strings(self, name: str, *keys: str) -> list[str]:
        value = self.data(name, *keys)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    def children(self) -> list["PackageFolder"]:
        with suppress(OSError), os.scandir(self.path) as entries:
            names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
            return [PackageFolder(self.root, self.path / name) for name in names if not _FOREIGN.fullmatch(name)]
        return []

    def descendants(self, depth: int = _DEEPEST) -> Iterator["PackageFolder"]:
        for child in self.children() if depth else ():
            yield child
            yield from child.descendants(depth - 1)

    def packages(self, *manifests: str) -> list["PackageFolder"]:
        """The folders with a manifest that lie directly below, or in the usual holders such as `packages/`."""
        below = self.children()
        held = [inner for child in below if child.path.name in _HOLDERS for inner in child.children()]
        tests = ("test", "tests", "scripts", "tools")
        return [
            folder
            for folder in (*below, *held)
            if folder.has(*manifests) and not folder.has(".git") and folder.path.name not in tests
        ]

    def members(self, globs: Iterable[str], manifest: str) -> list["PackageFolder"]:
        """The packages that a workspace lists; `!glob` leaves some out."""
        chosen: list[PackageFolder] = []
        candidates = [folder for folder in self.descendants() if folder.has(manifest)] if globs else []
        for glob in globs:
            shape = re.escape(glob.removeprefix("!").removeprefix("./").rstrip("/"))
            shape = shape.replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
            hits = [one for one in candidates if re.fullmatch(shape, one.path.relative_to(self.path).as_posix())]
            chosen = [one for one in chosen if one not in hits] + ([] if glob.startswith("!") else hits)
        return chosen

    def check(self, name: str, layer: Layer, run: str, also: Iterable[str] = (), report: str | None = None) -> Check:
        """A check that runs here. Below the root, only a change here or in `also` makes it run again."""
        if self.path == self.root:
            return Check(name=name, layer=layer, run=run, report=report)
        paths = (self.pattern, *also)
        return Check(name=f"{self.name} {name}", layer=layer, run=run, cwd=self.name, paths=paths, report=report)

    @property
    def pattern(self) -> str:
        """The folder as a gitignore pattern."""
        return "/" + re.sub(r"([\[\]*?\\])", r"\\\1", self.name) + "/"

    def patterns(self, *files: str) -> list[str]:
        """Gitignore patterns for those of `files` that are here."""
        return [f"{'/' if self.path == self.root else self.pattern}{name}" for name in files if self.has(name)]


def depended_on(package: PackageFolder, needs: Mapping[PackageFolder, list[PackageFolder]]) -> list[str]:
    """Patterns for the other packages that one needs, directly or not."""
    reached = [package]
    for one in reached:
        reached.extend(other for other in needs.get(one, ()) if other not in reached)
    return sorted(other.pattern for other in reached[1:])
