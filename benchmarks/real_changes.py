"""Real changes, each made at run time from two releases of a package that ships its tests.

They were chosen before line proof was timed on them: 50 to 100 changed lines of product code, new tests, and a suite
that passes in under ten seconds.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from projects import git

# Taken at import: the other benchmarks then move HOME, where pip and npm find their settings.
USER_ENVIRONMENT = dict(os.environ)
INSTALLED = (".venv", "node_modules")
PYTEST = "pytest==8.4.2"
JEST_FILE = "jest.config.cjs"
# Checking types and measuring coverage would more than double every run.
TS_JEST_SETTINGS = {
    "preset": "ts-jest",
    "roots": ["<rootDir>/tests/"],
    "globals": {"ts-jest": {"tsconfig": "tsconfig.node.json", "isolatedModules": True}},
}


@dataclass(frozen=True)
class Case:
    package: str
    releases: tuple[str, str]
    runner: Literal["pytest", "mocha", "jest"]
    source: str
    """The file or the folder of the product code."""
    requirements: tuple[str, ...]
    check: str
    built: tuple[str, ...] = ()
    """What the release holds that is built from the source, repeats it, tests only the build, or sets Stryker up."""
    jest_settings: Mapping[str, object] | None = None
    """They replace the release's own, on both sides."""

    @property
    def is_python(self) -> bool:
        return self.runner == "pytest"


CASES = {
    case.package: case
    for case in (
        Case(
            "xmltodict",
            ("0.15.0", "0.15.1"),
            "pytest",
            "xmltodict.py",
            (PYTEST,),
            ".venv/bin/python -m pytest -q",
        ),
        Case(
            "schema",
            ("0.7.4", "0.7.5"),
            "pytest",
            "schema.py",
            (PYTEST, "contextlib2==21.6.0", "mock==5.1.0"),
            ".venv/bin/python -m pytest -q",
        ),
        Case(
            "dot-object",
            ("1.7.1", "1.8.1"),
            "mocha",
            "index.js",
            ("mocha@10.8.2", "should@13.2.3", "underscore.string@3.3.6"),
            "node_modules/.bin/mocha",
            built=("dist", "src"),
        ),
        Case(
            "comment-parser",
            ("1.2.4", "1.3.0"),
            "jest",
            "src",
            ("jest@27.5.1", "ts-jest@27.1.5", "typescript@4.9.5", "@types/jest@27.5.2", "@types/node@16.11.7"),
            "node_modules/.bin/jest",
            built=("browser", "es6", "lib", "tests/e2e"),
            jest_settings=TS_JEST_SETTINGS,
        ),
        Case(
            "jest-when",
            ("3.4.0", "3.5.2"),
            "jest",
            "src/when.js",
            ("jest@27.5.1",),
            "node_modules/.bin/jest",
            built=("build", "stryker.conf.js"),
        ),
    )
}


def run(command: list[str], folder: Path, environment: dict[str, str] = USER_ENVIRONMENT) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        said = (done.stdout + done.stderr)[-3000:]
        raise SystemExit(f"{' '.join(command)} exited with {done.returncode} in {folder}:\n{said}")
    return done.stdout


def download(case: Case, version: str, folder: Path) -> Path:
    """The release's files, unpacked under `folder`."""
    unpacked = folder / version
    if unpacked.exists():
        return unpacked
    shutil.rmtree(scratch := folder / "download", ignore_errors=True)
    scratch.mkdir(parents=True)
    if case.is_python:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", case.package]
        run([*pip, f"{case.package}=={version}"], scratch)
    else:
        run(["npm", "pack", f"{case.package}@{version}"], scratch)
    (archive,) = scratch.iterdir()
    with tarfile.open(archive) as files:
        files.extractall(scratch / "files", filter="data")
    (top,) = (scratch / "files").iterdir()
    for path in [*top.glob("*.egg-info"), top / "PKG-INFO", *(top / name for name in case.built)]:
        remove(path)
    return top.rename(unpacked)


def install(case: Case, root: Path, extras: tuple[str, ...] = ()) -> None:
    """Only what the tests need, and none of the package's own linters and bundlers."""
    wanted, record = [*case.requirements, *extras], root.with_suffix(".installed")
    if record.exists() and record.read_text().split() == wanted:
        return
    remove(root)
    root.mkdir(parents=True)
    if case.is_python:
        run([sys.executable, "-m", "venv", ".venv"], root)
        run([".venv/bin/pip", "install", *wanted], root)
    else:
        (root / "package.json").write_text("{}")
        run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", *wanted], root)
    record.write_text(" ".join(wanted))


def lay_out(case: Case, root: Path, releases: Path) -> None:
    """A new repository of two commits around the installed packages, with nothing left of an earlier run."""
    remove(root / ".git")
    remove(root / "node_modules/.cache")
    git(root, "init", "--quiet", "--initial-branch", "main")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("\n".join([*INSTALLED, "__pycache__", "/cockpit.yaml", ""]))
    for version in case.releases:
        for path in root.iterdir():
            if path.name not in (".git", *INSTALLED):
                remove(path)
        # New times: npm gives every file the same one, and git would miss an edit that keeps the size.
        shutil.copytree(download(case, version, releases), root, dirs_exist_ok=True, copy_function=shutil.copy)
        if case.jest_settings:
            (root / JEST_FILE).write_text(f"module.exports = {json.dumps(case.jest_settings)};\n")
        git(root, "add", "--all")
        git(root, "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "commit", "-m", f"Release {version}")
    (root / "cockpit.yaml").write_text(json.dumps({"version": 1, "checks": [{"name": "tests", "run": case.check}]}))


def changed_source(case: Case, root: Path) -> dict[str, int]:
    """How many lines were added and removed in each file of product code."""
    rows = run(["git", "diff", "--numstat", "--no-renames", "HEAD^", "HEAD", "--", case.source], root).splitlines()
    return {path: int(added) + int(removed) for added, removed, path in (row.split("\t") for row in rows)}


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
