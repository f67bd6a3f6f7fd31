"""Cut a change in two, the product and its tests, and build the trees that cross them."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.checks.test_locations import Locator, TestLocation
from cockpit.evidence.cross_check.rust import split_tests
from cockpit.evidence.file_kinds import FileKind
from cockpit.git.changes import Change, FileChange, FileVersion
from cockpit.languages.source import blank, changes_code, find_spans, language_of

_TEST_KINDS = (FileKind.TEST, FileKind.TEST_DATA, FileKind.RUNNER_SETUP)
_NOT_RUN = (".pyi", ".d.ts", ".d.mts", ".d.cts", "py.typed", ".txt")
_NODE_RUNNER_KEYS = ("scripts", "config", "jest", "jest-junit", "mocha", "ava", "tap", "vitest", "c8", "nyc", "babel")
_PYTHON_RUNNER_TOOLS = ("pytest", "tox", "hatch", "pdm", "poe", "taskipy", "pixi", "pytest_env")
# Test data and helpers that are kept outside the tests' folders.
_SUPPORT = re.compile(
    r"(?i)(?<![a-z])(?:fixtures?|goldens?|expected|snapshots?|testing|test_?(?:utils?|helpers?))(?![a-z])"
)
# What a command starts or loads, as against the files that it is merely given.
_STARTED = re.compile(
    r"(?:(?:^|[;&|]|\b(?:python[\d.]*|node|tsx|sh|bash|ruby|perl|run|source))\s*(?:-[A-Za-z]+\s+)*?"
    r"""|\s(?:--require|--import|--config|--test-reporter|--reporter|-[rcpm])[\s=])["']?([\w./][\w./-]*)""",
    re.MULTILINE,
)


class Sides:
    def __init__(self, check_runner: CheckRunner, change: Change, reported: Iterable[ReportedTest]) -> None:
        self.check_runner, self.change = check_runner, change
        self._reported = {name for case in reported for name in (case.name, case.group)}
        self.files = {
            path: file for file in change.files for path in file.paths if not check_runner.is_bookkeeping(path)
        }
        self.tests = [path for path in self.files if self._is_on_test_side(path)]
        """Tests, their data and the runner's set-up."""
        self.source = [p for p in self.files if p not in self.tests and check_runner.kinds.of(p) is FileKind.SOURCE]
        likely = [*self.tests, *(path for path in self.source if path.endswith(".rs"))]
        self.old = Locator(check_runner.git, change.base, check_runner.kinds, likely)
        self.new = Locator(check_runner.git, change.tree, check_runner.kinds, likely)

    @cached_property
    def code(self) -> list[str]:
        """The source files whose change could alter what the product does."""
        return [path for path in self.source if not path.endswith(_NOT_RUN) and self._changes_product(path)]

    @cached_property
    def old_tests_tree(self) -> str:
        trees, base = self.check_runner.trees, self.change.base
        held_back = [path for path in self.tests if not self._only_describes_project(path)] + self._unused_top_modules()
        tree = trees.overlay(self.change.tree, base, held_back)
        for path in self.tests:
            if PurePosixPath(path).name == "package.json" and (merged := _with_old_runner(*self._texts(path))):
                same = _parsed(merged) == _parsed(self._texts(path)[1])
                tree = (
                    trees.overlay(tree, self.change.tree, [path])
                    if same
                    else trees.with_file(tree, path, merged.encode())
                )
        for path, (old, new) in self._rust.items():
            if self._version(path, new=True):
                tree = trees.with_file(tree, path, f"{new[0]}\n{old[1]}\n".encode())
        return tree

    @cached_property
    def proof_tree(self) -> str:
        tree = self.check_runner.trees.overlay(self.change.tree, self.change.base, self.source)
        for path, (old, new) in self._rust.items():
            if self._version(path, new=False):
                tree = self.check_runner.trees.with_file(tree, path, f"{old[0]}\n{new[1]}\n".encode())
        return tree

    @cached_property
    def introduced(self) -> tuple[set[str], set[str]]:
        """The names that the change brought into the source, and the modules that it added."""
        names, modules = set(), set()
        for path in filter(language_of, self.code):
            old, new = (set(re.findall(r"\w+", blank(text, find_spans(path, text)))) for text in self._texts(path))
            names |= new - old
            if not self._version(path, new=False):
                modules.add(PurePosixPath(re.sub(r"/(?:__init__|index|mod)\.\w+$", "", path)).stem)
        return names, modules

    @property
    def holders(self) -> list[str]:
        """Every changed file that is, or holds, something of the tests."""
        return [*self.tests, *self._rust]

    @property
    def cuts_into_tests(self) -> bool:
        """Whether the change took lines out of the code of the old tests."""
        files = (self.files[path] for path in self.tests if self.check_runner.kinds.of(path) is FileKind.TEST)
        return any(file.removed_lines for file in files)

    def was_edited(self, place: TestLocation | None) -> bool:
        """Whether the change took lines out of this test of the old tree."""
        file = self.files.get(place.path) if place else None
        return bool(place and file and (file.new is None or file.removed_lines.intersection(place.lines)))

    def was_written(self, place: TestLocation | None) -> bool:
        """Whether the change wrote lines of this test of the new tree."""
        file = self.files.get(place.path) if place else None
        return bool(place and file and file.added_lines.intersection(place.lines))

    def _is_on_test_side(self, path: str) -> bool:
        kind = self.check_runner.kinds.of(path)
        if kind is FileKind.DOCS and {path, PurePosixPath(path).name} & self._reported:
            return True  # a document whose examples are run
        if kind is FileKind.SOURCE and _SUPPORT.search(path) and self._only_tests_name(path):
            return True
        return kind in _TEST_KINDS or (kind is not FileKind.DEPENDENCIES and path in self._started)

    def _only_tests_name(self, path: str) -> bool:
        name = PurePosixPath(path).stem if language_of(path) else PurePosixPath(path).name
        words = [name] if language_of(path) else [name, *_SUPPORT.findall(path)]
        for word in words:
            listed = self.check_runner.git.attempt("grep", "-lzIFw", "-e", word, self.change.base).stdout
            users = {os.fsdecode(entry).partition(":")[2] for entry in listed.split(b"\0") if entry} - {path}
            if kinds := {self.check_runner.kinds.of(user) for user in users}:
                return FileKind.TEST in kinds and FileKind.SOURCE not in kinds
        return False

    @cached_property
    def _started(self) -> set[str]:
        """The project's own scripts and plug-ins that its test commands start."""
        found: set[str] = set()
        for check in filter(runs_tests, self.check_runner.settings.checks):
            folder, commands = PurePosixPath(check.cwd), [check.run]
            if re.search(r"\b(?:npm|pnpm|yarn|bun)\b", check.run):
                scripts = _parsed(self._base_text(folder / "package.json")).get("scripts")
                commands += (
                    [str(run) for name, run in scripts.items() if "test" in name] if isinstance(scripts, dict) else []
                )
            if re.search(r"\bmake\b", check.run):
                commands += re.findall(
                    r"^[\w-]*(?:test|check)[\w-]*:.*\n((?:\t.*\n?)+)", self._base_text(folder / "Makefile"), re.M
                )
            for name in _STARTED.findall("\n".join(commands).replace("\t@", "\t")):
                found |= {str(folder / name), str(folder / f"{name.replace('.', '/')}.py")}
        return found

    def _base_text(self, path: PurePosixPath) -> str:
        return (self.check_runner.git.read(self.change.base, str(path)) or b"").decode(errors="replace")

    def _unused_top_modules(self) -> list[str]:
        """A new top-level module can shadow any that the runner imports. If no source names it, old tests need none."""
        tops = {"", "src/"} | {f"{check.cwd}/" for check in self.check_runner.settings.checks}
        added = [path for path in self.source if path.endswith(".py") and not self._version(path, new=False)]
        unused = []
        for path in added:
            module = path.removesuffix(".py").removesuffix("/__init__")
            name = module.rpartition("/")[2]
            inside = [other for other in added if other == path or other.startswith(f"{module}/")]
            others = (self._texts(other)[1] for other in self.source if other not in inside)
            is_top = module.removesuffix(name) in tops and not self.files[path].old
            if is_top and not any(re.search(rf"\b{re.escape(name)}\b", text) for text in others):
                unused += inside
        return unused

    def _only_describes_project(self, path: str) -> bool:
        """A new version or dependency in `pyproject.toml` belongs to the product."""
        if PurePosixPath(path).name != "pyproject.toml":
            return False
        with suppress(ValueError, AttributeError):
            old, new = (tomllib.loads(text) for text in self._texts(path))
            same_tools = all(old.get("tool", {}).get(t) == new.get("tool", {}).get(t) for t in _PYTHON_RUNNER_TOOLS)
            plugins = [document.get("project", {}).get("entry-points", {}).get("pytest11") for document in (old, new)]
            return bool(old and new) and same_tools and plugins[0] == plugins[1]
        return False

    @cached_property
    def _rust(self) -> dict[str, tuple[tuple[str, str], tuple[str, str]]]:
        """Source files whose tests changed: the product and the tests of each, before and after."""
        cut = {
            path: [split_tests(path, text) for text in self._texts(path)]
            for path in self.source
            if path.endswith(".rs")
        }
        return {path: (old, new) for path, (old, new) in cut.items() if old[1] != new[1]}

    def _changes_product(self, path: str) -> bool:
        old, new = self._version(path, new=False), self._version(path, new=True)
        if any(side and side.text is None for side in (old, new)) or (old and new and old.mode != new.mode):
            return True
        if path in self._rust:
            return changes_code(path, self._rust[path][0][0], self._rust[path][1][0])
        return changes_code(path, *self._texts(path))

    def _version(self, path: str, *, new: bool) -> FileVersion | None:
        side = self.files[path].new if new else self.files[path].old
        return side if side and side.path == path else None

    def _texts(self, path: str) -> tuple[str, str]:
        old, new = self._version(path, new=False), self._version(path, new=True)
        return (old and old.text) or "", (new and new.text) or ""


def added_text(file: FileChange) -> str:
    return "\n".join(line for _, line in file.added_text)


def _parsed(text: str) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(document := json.loads(text), dict):
            return document
    return {}


def _with_old_runner(old_text: str, new_text: str) -> str | None:
    """`package.json` is both sides at once: the new code needs its exports, and the old tests their scripts."""
    old, new = _parsed(old_text), _parsed(new_text)
    kept = {key: value for key, value in new.items() if key not in _NODE_RUNNER_KEYS}
    return json.dumps(kept | {key: old[key] for key in _NODE_RUNNER_KEYS if key in old}, indent=2) if new else None
