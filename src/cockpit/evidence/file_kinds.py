"""What part a file plays in a project, told from its path."""

from enum import StrEnum
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.agents.adapters import settings_folders
from cockpit.base.path_patterns import matches
from cockpit.project.paths import ARCHIVE_DIR, PLANS_DIR, PROGRESS_FILE, SETTINGS_FILE, TODO_DIR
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


HISTORY_FILE = f"{ARCHIVE_DIR}/history.jsonl"
TASK_FOLDERS = " ".join(f"/{TODO_DIR}/{status}/" for status in ("pending", "done", "abandon"))

# A package may be called `tasks` or `todo`, so only the documents in those folders count.
_BOOKKEEPING = f"""/{SETTINGS_FILE} /{PROGRESS_FILE} /.agent/ /{ARCHIVE_DIR}/ {TASK_FOLDERS} /{TODO_DIR}/*.md
    /{PLANS_DIR}/**/*.md /{PLANS_DIR}/**/*prd*.json /prd.json"""
_FIXTURES = """testdata/ test_data/ test-data/ __snapshots__/ __fixtures__/ *.snap *.golden
    **/test/**/fixtures/ **/tests/**/fixtures/ **/__tests__/**/fixtures/"""
_RUNNER_MODULES = "pytest _pytest py pluggy unittest doctest nose2 coverage xdist tox nox junitxml iniconfig"
_RUNNER_SETUP = """conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py setup.cfg
    pyproject.toml /setup.py sitecustomize.py usercustomize.py sitecustomize/ usercustomize/ *.pth /pytest_*.py
    *.dist-info/ *.egg-info/ .coveragerc .env.test
    package.json .npmrc node_modules/ jest.config.* jest.setup.* jest-setup.* vitest.config.* vitest.*.config.*
    vitest.setup.* vitest.workspace.* vite.config.* setupTests.* test-setup.* .mocharc* .taprc ava.config.*
    karma.conf.* playwright.config.* cypress.config.* babel.config.* .babelrc* .nycrc* .c8rc* bunfig.toml
    node.config.json nextest.toml **/.cargo/config **/.cargo/config.toml .rspec phpunit.xml*
    Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.y*ml
    run_tests.* run-tests.* runtests.* test.sh check.sh /scripts/test /scripts/test.* /scripts/check /.ci/ """ + (
    " ".join(f"/{top}{name}{end}" for name in _RUNNER_MODULES.split() for top in ("", "src/") for end in (".py", "/"))
    + " !/py/ !/src/py/ !/coverage/ !/src/coverage/"
)
_TESTS = """test/ tests/ __tests__/ __mocks__/ /testing/ /e2e/ /test-d/ /cypress/ /spec/**/*.rb /spec/**/*.js
    test_*.py *_test.py *_tests.py tests.py /test.py *_test.go tests.rs *_test.rs *_tests.rs *_spec.rb *_test.rb
    *Test.java *Tests.java *Test.kt *Tests.cs *Test.php *_test.c *_test.cc *_test.cpp *_test.exs *.bats """ + " ".join(
    f"{stem}.{suffix}"
    for stem in ("*.test", "*.spec", "*.test-d", "*_test", "*-test", "/test")
    for suffix in ("[jt]s", "[jt]sx", "[cm][jt]s")
)
_DEPENDENCIES = """*.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml bun.lockb
    go.mod go.sum go.work go.work.sum Cargo.toml requirements*.txt requirements*.in /requirements/*.txt
    /requirements/*.in constraints*.txt Pipfile Gemfile"""
_TOOLING = """/.github/ /.gitlab/ /.circleci/ /.devcontainer/ /.husky/ /.vscode/ /.idea/
    /benchmarks/ /benches/ /bench/ .gitlab-ci.yml .travis.yml .gitignore .gitattributes .editorconfig .mailmap
    .git-blame-ignore-revs .dockerignore .npmignore MANIFEST.in .pre-commit-config.yaml .readthedocs.y*ml mkdocs.yml
    ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json codecov.y*ml .codecov.y*ml
    .eslintrc* .eslintignore eslint.config.* .prettier* prettier.config.* biome.json* tsconfig*.json
    .golangci.* .goreleaser.* clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml"""
_TOOLING += "".join(f" /{folder}/" for folder in settings_folders())
_DOCS = """/docs/ /doc/ /examples/ /.changeset/ /changelog.d/ *.md *.mdx *.markdown *.rst *.adoc
    !**/src/**/*.md !**/templates/**/*.md !**/prompts/**/*.md README README.* LICENSE LICENSE.* LICENSE-* LICENCE
    COPYING NOTICE AUTHORS CHANGES CHANGES.* CHANGELOG CHANGELOG.* NEWS"""
_CODE_SUFFIXES = frozenset(
    {".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".rs", ".rb", ".java"}
    | {".kt", ".cs", ".php", ".c", ".cc", ".cpp", ".h", ".exs", ".swift", ".sh", ".bats"}
)
_FIRST_MATCH = (
    (_FIXTURES, FileKind.TEST_DATA),
    (_RUNNER_SETUP, FileKind.RUNNER_SETUP),
    (_TESTS, FileKind.TEST),
    (_DEPENDENCIES, FileKind.DEPENDENCIES),
    (_TOOLING, FileKind.TOOLING),
    (_DOCS, FileKind.DOCS),
)


class FileKinds:
    def __init__(self, settings: Settings) -> None:
        self._test_paths = GitIgnoreSpec.from_lines(settings.test_paths)

    def of(self, path: str) -> FileKind:
        if matches(_BOOKKEEPING, path):
            return FileKind.BOOKKEEPING
        kind = next((kind for patterns, kind in _FIRST_MATCH if matches(patterns, path)), FileKind.SOURCE)
        is_test = self._test_paths.check_file(path).include
        if is_test is False:
            return FileKind.SOURCE
        if kind is FileKind.TEST or (is_test and kind not in (FileKind.RUNNER_SETUP, FileKind.TEST_DATA)):
            return FileKind.TEST if PurePosixPath(path).suffix in _CODE_SUFFIXES else FileKind.TEST_DATA
        return kind
