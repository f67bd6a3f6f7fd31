"""Cut a change in two, the product and its tests, and build the trees that cross them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.checks.test_locations import Locator, TestLocation
from cockpit.evidence.cross_check.private_calls import with_new_arguments, with_other_parameters
from cockpit.evidence.cross_check.private_imports import PrivateImports
from cockpit.evidence.cross_check.renames import Renames
from cockpit.evidence.cross_check.reported_files import reported_kinds
from cockpit.evidence.cross_check.sample_folders import SampleFolders
from cockpit.evidence.cross_check.version_bumps import bumped_versions, with_bumps
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.tree_text import occurrences, text_of
from cockpit.git.changes import Change, FileChange, FileVersion
from cockpit.languages import (
    all_languages,
    all_paths,
    any_of,
    changes_code,
    is_understood,
    language_of,
    read_source,
    runner_module_of,
)
from cockpit.languages.common.source_file import Declaration, SourceFile, blank, words_in

_TEST_KINDS = (FileKind.TEST, FileKind.TEST_DATA, FileKind.RUNNER_SETUP)
_NOT_RUN = f"*.txt {all_paths(lambda each: each.declaration_files)}"
# Test data and helpers that are kept outside the tests' folders.
_SUPPORT = re.compile(
    r"(?i)(?<![a-z])(?:fixtures?|goldens?|expected|cases|vectors|baselines?|snapshots?|testing|test_?(?:utils?|helpers?))(?![a-z])"
)
# What a command starts or loads, as against the files that it is merely given.
_STARTED = re.compile(
    rf"(?:(?:^|[;&|]|\b(?:{any_of(lambda each: each.tools.interpreter)}|run|source))\s*(?:-[A-Za-z]+\s+)*?"
    r"""|\s(?:--require|--import|--config|--test-reporter|--reporter|-[rcpm])[\s=])["']?([\w./][\w./-]*)""",
    re.MULTILINE,
)
_TEST_RECIPE = re.compile(r"^[\w-]*(?:test|check)[\w-]*:.*\n((?:\t.*\n?)+)", re.MULTILINE)


class Sides:
    def __init__(
        self, check_runner: CheckRunner, change: Change, reported: list[ReportedTest], *, applies_renames: bool = True
    ) -> None:
        self.check_runner, self.change, self._cases = check_runner, change, reported
        self.git, self.kinds = check_runner.git, reported_kinds(check_runner, change, reported)
        self.renames = Renames(change if applies_renames else Change(self.git, change.tree, change.tree), self.kinds)
        self._bumps = bumped_versions(change.files, self.kinds) if applies_renames else {}
        self._read: dict[str, tuple[str, str]] = {}
        self._samples = SampleFolders(self.git, change.base, self.kinds)
        self._reported = {name for case in reported for name in (case.name, case.group)}
        files = ((path, file) for file in change.files for path in file.paths)
        self.files = {path: file for path, file in files if not check_runner.is_bookkeeping(path)}
        self.tests = [path for path in self.files if self._is_on_test_side(path)]
        """Tests, their data and the runner's set-up."""
        self.test_side = set(self.tests)
        self.source = [p for p in self.files if p not in self.test_side and self.kinds.of(p) is FileKind.SOURCE]
        likely = [*self.tests, *(path for path in self.source if language_of(path).has_inline_tests)]
        self.old = Locator(self.git, change.base, self.kinds, likely)
        self.new = Locator(self.git, change.tree, self.kinds, likely)

    @cached_property
    def code(self) -> list[str]:
        """The source files whose change could alter what the product does."""
        return [path for path in self.source if not matches(_NOT_RUN, path) and self._changes_product(path)]

    @cached_property
    def product_manifests(self) -> set[str]:
        """Changed manifests in which the runner's part is as it was."""
        return {path for path in self.tests if self._with_old_runner(path) == self._texts(path)[1]}

    @cached_property
    def old_tests_tree(self) -> str:
        texts = {path: self._with_old_runner(path) for path in self.tests} | self._following_private_code
        held_back = [path for path, text in texts.items() if text is None]
        texts |= self.old_examples
        for path, (old, _) in self._split.items():
            if self._versions(path)[1]:
                product, _ = read_source(path, texts.get(path) or self._texts(path)[1]).split_tests()
                texts[path] = f"{product}\n{old[1]}\n"
        return self._with_old([*held_back, *self._unused_top_modules()], texts)

    @cached_property
    def private_imports(self) -> PrivateImports:
        return PrivateImports(self._understood(self.source), self._understood(self.tests))

    def _understood(self, paths: list[str]) -> dict[str, tuple[str, str]]:
        return {path: self._texts(path) for path in paths if is_understood(path)}

    def only_follows(self, test: TestLocation) -> bool:
        """Whether this test of the new tree is an old one, but for a private name or its arguments."""
        followed = self._following_private_code.get(test.path, "")
        return bool(test.text) and (f"{test.text}\n" in f"{followed}\n" or self.private_imports.is_a_twin(test))

    @cached_property
    def _following_private_code(self) -> dict[str, str]:
        """Old tests whose imports or calls of private names have to follow the change."""
        texts, tests = self.private_imports.old_tests(), self._understood(self.tests)
        edited = (self.files[path] for path in tests if self.files[path].removed_lines)
        called = {word for file in edited for word in words_in(added_text(file))}
        if called and (functions := with_other_parameters(self._understood(self.source), called)):
            for path, (old, new) in tests.items():
                if (text := with_new_arguments(path, texts.get(path, old), new, functions)) != old:
                    texts[path] = text
        return texts

    @cached_property
    def proof_tree(self) -> str:
        texts = {path: f"{old[0]}\n{new[1]}\n" for path, (old, new) in self._split.items() if self._versions(path)[0]}
        return self._with_old(self.source, texts)

    @cached_property
    def old_examples(self) -> dict[str, str]:
        """Source files whose comments hold examples that are run, each with those as they were before the change."""
        kept = (path for path in self.source if all(self._versions(path)))
        texts = {path: language_of(path).with_old_examples(*self._texts(path)) for path in kept}
        edited = {path: text for path, text in texts.items() if text not in (None, self._texts(path)[1])}
        reported = {path for case in self._cases for path in self.new.files_of(case)} if edited else ()
        return {path: text for path, text in edited.items() if text and path in reported}

    def as_written(self) -> "Sides":
        """With a rename or a new version counted like any other change."""
        return Sides(self.check_runner, self.change, self._cases, applies_renames=False)

    def new_names(self) -> set[str]:
        """What the change renamed things to, and the project's new version."""
        return {*self.renames.names.values(), *self._bumps.values()}

    @cached_property
    def introduced(self) -> tuple[set[str], set[str]]:
        """The names that the change brought into the source, and the modules that it added."""
        names, modules = set(), set()
        for path in filter(is_understood, self.code):
            old, new = (words_in(read_source(path, text).code) for text in self._texts(path))
            names |= new - old
            if not self._versions(path)[0]:
                modules.add(language_of(path).module_of(path).name)
        return names, modules

    @property
    def holders(self) -> list[str]:
        """Every changed file that is, or holds, something of the tests."""
        return [*self.tests, *self._split]

    def tests_of_kind(self, *kinds: FileKind) -> list[str]:
        return [path for path in self.tests if self.kinds.of(path) in kinds]

    def was_edited(self, place: TestLocation | None) -> bool:
        """Whether the change took lines out of this test of the old tree."""
        file = self.files.get(place.path) if place else None
        return bool(place and file and (file.new is None or file.removed_lines.intersection(place.lines)))

    def may_be_in_change(self, case: ReportedTest) -> bool:
        """Told without reading any file."""
        named = self.new.files_of(case)
        return not named or any(path in self.files for path in named)

    def written_test_names(self) -> list[str]:
        """Of the tests whose heads the change wrote."""
        names = []
        for path in self.holders:
            written = self.files[path].added_lines
            names += [test.name for test in declared_tests(self.new.source(path)) if test.line in written]
        return names

    def was_written(self, place: TestLocation | None) -> bool:
        """Whether the change wrote lines of this test of the new tree."""
        file = self.files.get(place.path) if place else None
        return bool(place and file and file.added_lines.intersection(place.lines))

    def _with_old_runner(self, path: str) -> str | None:
        return next(filter(None, (each.with_old_runner(path, *self._texts(path)) for each in all_languages())), None)

    def _is_on_test_side(self, path: str) -> bool:
        kind, file = self.kinds.of(path), self.files[path]
        if not is_understood(path) and path != file.path and self.kinds.of(file.path) is FileKind.TEST_DATA:
            return not self._source_names(path)  # where test data was before it moved
        if kind is FileKind.DOCS and {path, PurePosixPath(path).name} & self._reported:
            return True  # a document whose examples are run
        if kind is FileKind.SOURCE and _SUPPORT.search(path) and self._only_tests_name(path):
            return True
        if kind is FileKind.SOURCE and self._samples.hold(path):
            return True
        if kind is FileKind.SOURCE and (module := runner_module_of(path)):
            return module not in self._own_runner_modules
        return kind in _TEST_KINDS or (kind is not FileKind.DEPENDENCIES and path in self._started)

    @cached_property
    def _own_runner_modules(self) -> set[str | None]:
        """A new module with the name of a runner's could stand in for it. One that the base has is the product."""
        return set(map(runner_module_of, self.git.files(self.change.base)))

    def _source_names(self, path: str) -> bool:
        if self.kinds.of(path) is not FileKind.SOURCE:
            return False
        users = occurrences(self.git, self.change.base, PurePosixPath(path).name).keys() - {path}
        return any(self.kinds.of(user) is FileKind.SOURCE and is_understood(user) for user in users)

    def _only_tests_name(self, path: str) -> bool:
        name = PurePosixPath(path).stem if is_understood(path) else PurePosixPath(path).name
        words = [name] if is_understood(path) else [name, *_SUPPORT.findall(path)]
        for word in words:
            users = occurrences(self.git, self.change.base, word, as_word=True).keys() - {path}
            if kinds := {self.kinds.of(user) for user in users}:
                return FileKind.TEST in kinds and FileKind.SOURCE not in kinds
        return False

    @cached_property
    def _started(self) -> set[str]:
        """The project's own scripts and plug-ins that its test commands start."""
        found: set[str] = set()
        for check in filter(runs_tests, self.check_runner.settings.checks):
            folder, commands = PurePosixPath(check.cwd), [check.run]
            for language in all_languages():
                if language.script_file:
                    commands += language.scripts_behind(check.run, self._base_text(folder / language.script_file))
            if re.search(r"\bmake\b", check.run):
                commands += _TEST_RECIPE.findall(self._base_text(folder / "Makefile"))
            for name in _STARTED.findall("\n".join(commands).replace("\t@", "\t")):
                modules = (file for language in all_languages() for file in islice(language.files_named(name), 1))
                found |= {str(folder / file) for file in (name, *modules)}
        return found

    def _base_text(self, path: PurePosixPath) -> str:
        return text_of(self.git, self.change.base, str(path))

    def _unused_top_modules(self) -> list[str]:
        """A new top-level module can shadow any that the runner imports. If no source names it, old tests need none."""
        tops = {"", "src/"} | {f"{check.cwd}/" for check in self.check_runner.settings.checks}
        added = [path for path in self.source if language_of(path).top_modules_shadow and not self._versions(path)[0]]
        if not added:
            return []

        def top_modules(paths: Iterable[str]) -> dict[str, PurePosixPath]:
            found = {path: language_of(path).module_of(path) for path in paths if language_of(path).top_modules_shadow}
            return {path: module for path, module in found.items() if str(module).removesuffix(module.name) in tops}

        # A module that became a package, or the other way round, is not new.
        had = {module.name for module in top_modules(old.path for old in self._former.values()).values()}
        below, users = defaultdict(list), defaultdict(list)
        unused: list[str] = []
        for path in added:
            for folder in PurePosixPath(path).parents:
                below[str(folder)].append(path)
        for path in self.source:
            for word in words_in(self._texts(path)[1]):
                users[word].append(path)
        for path, module in top_modules(added).items():
            name = module.name
            if name not in had and not self.files[path].old:
                inside = dict.fromkeys([path, *below[str(module)]])
                likely = min((users[word] for word in words_in(name)), key=len, default=self.source)
                others = (self._texts(other)[1] for other in likely if other not in inside)
                if not any(re.search(rf"\b{re.escape(name)}\b", text) for text in others):
                    unused += inside
        return unused

    @cached_property
    def _split(self) -> dict[str, tuple[tuple[str, str], tuple[str, str]]]:
        """Source files whose tests changed: the product and the tests of each, before and after."""
        cut = {
            path: [read_source(path, text).split_tests() for text in self._texts(path)]
            for path in self.source
            if language_of(path).has_inline_tests
        }
        return {path: (old, new) for path, (old, new) in cut.items() if old[1] != new[1]}

    def _changes_product(self, path: str) -> bool:
        old, new = self._versions(path)
        if old and new and (old.mode, old.blob) == (new.mode, new.blob):
            return False
        if any(side and side.text is None for side in (old, new)) or (old and new and old.mode != new.mode):
            return True
        if path in self._split:
            return changes_code(path, self._split[path][0][0], self._split[path][1][0])
        if old and self._texts(path)[0] != old.text:  # a formatter sorts the imports anew after a rename
            return changes_code(path, *(_with_sorted_imports(path, text) for text in self._texts(path)))
        return changes_code(path, *self._texts(path))

    def _with_old(self, paths: list[str], texts: Mapping[str, str | None]) -> str:
        """The new tree with `paths` as they were before the change, but for its renames, and with `texts`."""
        wanted, restored, renamed, contents = set(paths), [], {}, {}
        moved = [path for path, old in self._former.items() if old.path != path and old.path in wanted]
        vacated = {self._former[path].path for path in moved}
        for path in dict.fromkeys([*paths, *moved]):
            old, new = self._versions(path)
            if old and old.text and self._texts(path)[0] != old.text:
                renamed[path] = self._texts(path)[0]
            elif old and old.path != path:
                if not (new and new.blob == old.blob):
                    contents[path] = self.git.read(self.change.base, old.path) or b""
            elif path not in vacated:
                restored.append(path)
        written = renamed | {path: text for path, text in texts.items() if text}
        contents |= {path: text.encode() for path, text in written.items() if text != self._texts(path)[1]}
        trees = self.check_runner.trees
        return trees.with_files(trees.overlay(self.change.tree, self.change.base, restored), contents)

    @cached_property
    def _former(self) -> dict[str, FileVersion]:
        """The old version of each changed file, by the path that the renames give it."""
        olds = [file.old for file in self.files.values() if file.old]
        taken = set(self.git.files(self.change.base)) if self.renames else set()
        return {old.path if (path := self.renames.path_of(old.path)) in taken else path: old for old in olds}

    def _versions(self, path: str) -> list[FileVersion | None]:
        """What belongs at `path` before and after the change."""
        new = self.files[path].new if path in self.files else None
        return [self._former.get(path), new if new and new.path == path else None]

    def _texts(self, path: str) -> tuple[str, str]:
        """The old one has the change's renames and its new version."""
        if path not in self._read:
            old, new = ((side and side.text) or "" for side in self._versions(path))
            successor = self.files[self._former[path].path].new if old else None
            later = new or (successor and successor.text) or ""
            self._read[path] = with_bumps(self._bumps, self.renames.applied(path, old, later), later), new
        return self._read[path]


def _with_sorted_imports(path: str, text: str) -> str:
    """Only the order of the imports, and of the words in each, is lost."""
    source = read_source(path, text)
    imports = sorted("_".join(sorted(words_in(text[start:end]))) for start, end, _ in source.imports)
    return blank(text, source.imports) + "".join(f"\n_{each};" for each in imports)


def declared_tests(source: SourceFile) -> list[Declaration]:
    named_as_tests = (each for each in source.declarations() if each.name.lower().startswith("test"))
    return [*source.expected_tests(), *named_as_tests]


def added_text(file: FileChange) -> str:
    return "\n".join(line for _, line in file.added_text)
