"""What part a file plays in a project, told from its path."""

import re
from enum import StrEnum
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.agents.adapters import settings_folders
from cockpit.base.path_patterns import matches
from cockpit.languages import all_languages, all_paths, language_of
from cockpit.project.archive import is_archived
from cockpit.project.find_checkout import is_outside
from cockpit.project.paths import PLANS_DIR, PROGRESS_FILE, SETTINGS_FILE, TODO_DIR
from cockpit.project.settings import Settings


class FileKind(StrEnum):
    SOURCE = "source"
    TEST = "test"
    TEST_DATA = "test-data"
    RUNNER_SETUP = "runner-setup"
    """The runner's configuration, and whatever could stand in for the runner or hook into it."""
    DEPENDENCIES = "dependencies"
    """Lock files and lists of dependencies: the source needs them to build, and no test can prove them."""
    TOOLING = "tooling"
    """Linters, CI, editors and benchmarks: the product and its tests run without them."""
    DOCS = "docs"
    BOOKKEEPING = "bookkeeping"
    """The records of the process itself."""
    OUTSIDE = "outside"
    """Elsewhere in a monorepo: the project's tests are not asked to prove it, nor are its tests theirs."""


TASK_FOLDERS = " ".join(f"/{TODO_DIR}/{status}/" for status in ("pending", "done", "abandon"))

# A package may be called `tasks` or `todo`, so only the documents in those folders count.
_BOOKKEEPING = f"""/{SETTINGS_FILE} /{PROGRESS_FILE} /.agent/ {TASK_FOLDERS} /{TODO_DIR}/*.md
    /{PLANS_DIR}/**/*.md /{PLANS_DIR}/**/*prd*.json /prd.json"""
_FIXTURES = """testdata/ test_data/ test-data/ __snapshots__/ __fixtures__/ *.snap *.golden
    test[-_]fixtures/ test[-_]files/ testfiles/ test[-_]vectors/ testvectors/
    **/test/**/fixtures/ **/tests/**/fixtures/ **/__tests__/**/fixtures/"""
_RUNNER_SETUP = f""".env.test Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.y*ml run_tests.*
    run-tests.* runtests.* test.sh check.sh /scripts/test /scripts/test.* /scripts/check /.ci/
    {all_paths(lambda each: each.runner_files)}"""
_TESTS = f"test/ tests/ _test/ _tests/ /testing/ /e2e/ {all_paths(lambda each: each.test_files)}"
_TEST_CODE = f"{_TESTS} {all_paths(lambda each: each.test_support_files)}".split()
_TEST_WORD = re.compile("|".join({max(re.findall(r"\w+(?:/\w+)?", p), key=len) for p in _TEST_CODE if p[0] != "!"}))
LOCK_FILES = f"*.lock {all_paths(lambda each: each.lock_files)}"
_DEPENDENCIES = f"{LOCK_FILES} {all_paths(lambda each: each.dependency_files)}"
_TOOLING = f"""/.github/ /.gitlab/ /.circleci/ /.devcontainer/ /.husky/ /.vscode/ /.idea/
    /benchmarks/ /benches/ /bench/ .gitlab-ci.yml .travis.yml .gitignore .gitattributes .editorconfig .mailmap
    .git-blame-ignore-revs .dockerignore .pre-commit-config.yaml .readthedocs.y*ml mkdocs.y*ml codecov.y*ml
    .envrc /flake.nix /shell.nix .tool-versions .python-version .nvmrc .bumpversion.cfg
    .codecov.y*ml {all_paths(lambda each: each.tooling_files)}"""
_TOOLING += "".join(f" /{folder}/" for folder in settings_folders())
BUILD_OUTPUT = "/dist/ /packages/*/dist/ *.min.js *.min.css *.js.map *.css.map"
NOT_WRITTEN_HERE = f"""vendor/ _vendor/ third_party/ {BUILD_OUTPUT} *.gen.* *.generated.*
    {all_paths(lambda each: each.generated_files)}"""
_DOCS_FOLDERS = "/docs/ /doc/ /examples/ /.changeset/ /changelog.d/ /releasenotes/ /newsfragments/"
_DOCS = """*.md *.mdx *.markdown *.rst *.adoc *.scd *.ronn *.pod *.texi
    !**/src/**/*.md !**/templates/**/*.md !**/prompts/**/*.md README README.* LICENSE LICENSE.* LICENSE-* LICENCE
    COPYING NOTICE AUTHORS CHANGES CHANGES.* CHANGELOG CHANGELOG.* ChangeLog Changelog HISTORY CREDITS NEWS
    /changes/*.feature /changes/*.bugfix /changes/*.doc /changes/*.removal /changes/*.misc"""
_CODE_SUFFIXES = {suffix for language in all_languages() for suffix in language.suffixes}
_FIRST_MATCH = (
    (_FIXTURES, FileKind.TEST_DATA),
    (_RUNNER_SETUP, FileKind.RUNNER_SETUP),
    (_TESTS, FileKind.TEST),
    (_DEPENDENCIES, FileKind.DEPENDENCIES),
    (_TOOLING, FileKind.TOOLING),
    (_DOCS_FOLDERS, FileKind.DOCS),
    (_DOCS, FileKind.DOCS),
)


def has_code_suffix(path: str) -> bool:
    return PurePosixPath(path).suffix in _CODE_SUFFIXES


class FileKinds:
    def __init__(self, settings: Settings) -> None:
        self._test_paths = GitIgnoreSpec.from_lines(settings.test_paths)
        self._archive_folder = settings.archive_folder
        self._known: dict[str, FileKind] = {}

    def of(self, path: str) -> FileKind:
        if path not in self._known:
            self._known[path] = FileKind.OUTSIDE if is_outside(path) else self._by_patterns(path)
        return self._known[path]

    def by_name(self, path: str) -> FileKind:
        """For a file outside the project too, the part that it seems to play there."""
        return self._by_patterns(re.sub(r"^(\.\./)+", "", path)) if is_outside(path) else self.of(path)

    def _by_patterns(self, path: str) -> FileKind:
        if matches(_BOOKKEEPING, path) or is_archived(path, self._archive_folder):
            return FileKind.BOOKKEEPING
        kind = next((kind for patterns, kind in _FIRST_MATCH if matches(patterns, path)), FileKind.SOURCE)
        is_test = self._test_paths.check_file(path).include
        if is_test is False:
            return FileKind.SOURCE
        if kind is FileKind.TEST or (is_test and kind not in (FileKind.RUNNER_SETUP, FileKind.TEST_DATA)):
            return FileKind.TEST if has_code_suffix(path) else FileKind.TEST_DATA
        return kind

    def is_declared_source(self, path: str) -> bool:
        """By a pattern with `!` in `test_paths`."""
        return self._test_paths.check_file(path).include is False

    def is_test_code(self, path: str) -> bool:
        """A test file, or set-up that holds test code."""
        if is_outside(path):
            return False
        return self.of(path) is FileKind.TEST or matches(language_of(path).test_support_files, path)

    def test_code_among(self, paths: list[str]) -> list[str]:
        """A search for the longest word of each pattern spares most files of a large tree the slower matching."""
        return list(filter(self.is_test_code, paths if self._test_paths else filter(_TEST_WORD.search, paths)))

    def may_hold_tests(self, path: str) -> bool:
        return language_of(path).has_inline_tests or self.is_test_code(path)
