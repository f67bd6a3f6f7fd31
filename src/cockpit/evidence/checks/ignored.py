"""The ignored files of a checkout: what they are for, and whether they have changed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.evidence.file_kinds import matches
from cockpit.workspace.checkout import ignored_paths
from cockpit.workspace.git import Git

_DEPENDENCIES = """node_modules .venv .venv-* venv .tox .nox .yarn .pnpm-store .pnp.* bower_components jspm_packages
    /vendor Pods .bundle __pypackages__ .pixi .conda .direnv .eggs .gradle"""
_CACHES = """__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .import_linter_cache/ .pytype/ .cache/
    .turbo/ .parcel-cache/ .nyc_output/ htmlcov/ .coverage .coverage.* .eslintcache *.tsbuildinfo .DS_Store"""
_REPORTS = "/coverage/ coverage.xml coverage.json coverage.out lcov.info junit*.xml test-results/ *.log *.egg-info/"
_MOST_FILES = 20_000


def is_dependency(root: Path, path: str) -> bool:
    return matches(_DEPENDENCIES, path) or (root / path / "pyvenv.cfg").is_file()


def is_cargo_output(root: Path, path: str) -> bool:
    return (root / path).name == "target" and (root / path).with_name("Cargo.toml").is_file()


def is_cache(path: str) -> bool:
    return matches(_CACHES, path)


def is_by_product(path: str) -> bool:
    """What tools are known to leave behind, and nobody writes by hand."""
    return is_cache(path) or matches(_REPORTS, path)


class Ignored:
    """One look at the checkout."""

    def __init__(self, root: Path) -> None:
        self.root = root
        paths = (self._whole(path) for path in ignored_paths(Git(root)) if not is_cache(path))
        listed = list(dict.fromkeys(paths))
        self.dependencies = [path for path in listed if is_dependency(root, path)]
        self.cargo_output = [path for path in listed if is_cargo_output(root, path)]
        taken = {*self.dependencies, *self.cargo_output}
        self.others = [path for path in listed if path not in taken]
        self.files = {file: status for path in self.others for file, status in self._files_in(path)}
        """Every file of `others` with its status, up to a limit for each folder."""

    def installed(self) -> dict[str, int]:
        """Times that move when a package is installed or removed."""
        marks = [
            mark
            for path in self.dependencies
            for pattern in ("lib/*/site-packages/*.*-info", "lib/*/site-packages/*.pth", "*/package.json", "*.txt")
            for mark in (self.root / path).glob(pattern)
        ]
        return {str(mark): mark.lstat().st_mtime_ns for mark in marks}

    def _whole(self, path: str) -> str:
        """A virtual environment that ignores itself is listed entry by entry."""
        folder = path.rstrip("/").rpartition("/")[0]
        return f"{folder}/" if folder and (self.root / folder / "pyvenv.cfg").is_file() else path

    def _files_in(self, path: str) -> Iterator[tuple[str, os.stat_result]]:
        pending, left = [path], _MOST_FILES
        while pending and left:
            name, left = pending.pop(), left - 1
            with suppress(OSError):  # gone since it was listed, or not ours to read
                if not name.endswith("/"):
                    yield name, (self.root / name).lstat()
                    continue
                entries = sorted(os.scandir(self.root / name), key=lambda entry: entry.name)
                inside = (name + entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
                pending += [
                    item
                    for item in inside
                    if not item.endswith("/") or not (is_cache(item) or is_dependency(self.root, item))
                ]
