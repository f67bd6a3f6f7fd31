"""What cockpit asks about a language's projects, tools and reports. Every answer has a default that claims nothing."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.languages.common.idioms import NEVER, ToolIdioms
from cockpit.languages.common.mutants import Edit
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.languages.common.source_file import SourceFile
from cockpit.project.settings import Check


class ImportedName(NamedTuple):
    module: str
    """As a path."""
    name: str
    local: str
    removal: Edit
    """Takes it out of its import."""
    alone: Edit
    """Puts an import of only this name before its import."""


class Language:
    name = ""
    """Put before the names of its checks where another language has the same."""
    rank = 9
    """The checks of a lower rank are proposed first."""
    suffixes: tuple[str, ...] = ()
    reader: type[SourceFile] = SourceFile
    mutator: type[Mutator] | None = None
    tools = ToolIdioms()

    # Gitignore patterns, separated by white space.
    test_files = ""
    test_modules = ""
    """Test files that hold only tests, so that the other tests can run without them."""
    test_support_files = ""
    """Set-up that holds test code."""
    runner_files = ""
    """The runner's configuration, and whatever could stand in for the runner or hook into it."""
    dependency_files = ""
    lock_files = ""
    tooling_files = ""
    other_config_files = ""
    """Files of another kind that also configure a linter."""
    generated_files = ""
    """Generated or vendored."""
    declaration_files = ""
    """They only describe types, and never run."""
    marker_files = ""
    """They do their job when empty, so adding one is work."""
    may_be_empty = ""

    outside_builds = ""
    """A pattern for the head of a file that no build of the product takes in, such as a generator's."""
    missing_name = NEVER
    """A pattern for the error of code that uses a name which is not there. Its group is the name."""
    index_name = ""
    """The stem of the file that stands for its folder."""
    has_inline_tests = False
    """Tests stand in the file that they test."""
    inherits_tests = False
    """A report may name a test under a class that only inherits it."""
    compiles_tests_by_folder = False
    top_modules_shadow = False
    """A module at the top of the project is imported in place of an installed one of that name."""
    manifests: tuple[str, ...] = ()
    """The files that make a folder a package."""
    script_file = ""
    """The manifest whose scripts a check's command may call."""
    home_paths = ""
    """What its toolchain needs of the home folder, separated by white space."""
    home_variables: Mapping[str, str] = {}
    """The same for folders that must keep their real path, or all that lies there is built again."""
    no_cache_environment: Mapping[str, str] = {}
    """Variables with which a check leaves no caches among the project's files."""

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """Nothing is executed. A runner that can write JUnit XML is asked to."""
        return []

    def check_environment(self) -> Mapping[str, str]:
        """Variables with which a test file that cannot load is reported, and does not keep the others from running."""
        return {}

    def scripts_behind(self, command: str, manifest: str, *, only_named: bool = False) -> list[str]:
        """The test scripts that a check's command may call. `manifest` is the text of `script_file`."""
        return []

    def starts_only_a_loaded_runner(self, command: str, manifest: str) -> bool:
        """Whether all that the command does is a run that a loaded runner could make in its place."""
        return False

    def read_config(self, path: str, text: str) -> object:
        """Dicts and lists, for a format that is this language's own; else None. Raises `ValueError` if it is broken."""
        return None

    def config_scope(self, section: str, table: Mapping[str, object]) -> list[str]:
        """The top-level packages to which a section of configuration is confined, if it is."""
        return []

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """For a manifest that serves both sides: what the new code needs, with the runner as the old tests had it."""
        return None

    def with_old_examples(self, old: str, new: str) -> str | None:
        """A product file's new code, with the examples in its comments as they were, if a runner can run those."""
        return None

    def is_private(self, name: str) -> bool:
        """Whether its spelling keeps a name from the project's users."""
        return False

    def imported_names(self, text: str) -> list[ImportedName]:
        """In a language whose private names can be imported all the same."""
        return []

    def runner_module_of(self, path: str) -> str | None:
        """The module of a test runner that would be loaded from this file. It may also be the project's own name."""
        return None

    def shadows_runner(self, path: str, text: str) -> bool:
        """Whether the file is loaded in place of the test runner, or ahead of it."""
        return False

    def report_id(self, group: str, name: str, suites: Sequence[str], file: str) -> tuple[list[str], str] | None:
        """The parts of a test's id, and its group, if one of this language's runners reported it in an unusual way."""
        return None

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        """Whether a reported test stands for a whole file or package."""
        return False

    def function_name(self, group: str, name: str) -> str | None:
        """A reported name without its parameters, if it has them in this language's way."""
        return None

    def files_named(self, name: str) -> Iterable[str]:
        """How the paths may end that a module's or class's name means, the likeliest first."""
        return ()

    def module_of(self, path: str) -> PurePosixPath:
        """The path by which a file is imported."""
        file = PurePosixPath(path)
        return file.parent if file.stem == self.index_name and file.parent.name else file.with_name(file.stem)


class UnknownLanguage(Language):
    """Of the languages without a module, only the usual names of test files are known."""

    suffixes = (".rb", ".kt", ".cs", ".php", ".c", ".cc", ".cpp", ".h", ".exs", ".swift", ".sh", ".bats")
    test_files = """/spec/**/*.rb *_spec.rb *_test.rb *Test.kt *Tests.cs *Test.php *_test.c *_test.cc *_test.cpp
        *_test.exs *.bats"""
    runner_files = ".rspec phpunit.xml*"
    dependency_files = "Gemfile"
    tools = ToolIdioms(interpreter="sh|bash|ruby|perl")
