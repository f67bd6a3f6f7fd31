import pytest

PYTEST = "[tool.pytest.ini_options]\naddopts = '-q{}'\n"
RUFF = "[tool.ruff.lint]\nselect = [{}]\nignore = [\n  'E501',{}\n]\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", PYTEST.format(""), PYTEST.format(" --deselect tests/test_a.py::test_b")),
        ("pyproject.toml", PYTEST.format(""), PYTEST.format(' -k "not shipping"')),
        ("pytest.ini", "[pytest]\n", "[pytest]\naddopts =\n    -q\n    --ignore=tests/test_a.py\n"),
        ("conftest.py", "", "collect_ignore = ['test_a.py']\n"),
        ("conftest.py", "", "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n"),
        ("jest.config.js", "export default {};\n", "export default { testPathIgnorePatterns: ['cart'] };\n"),
        ("package.json", '{"scripts": {"test": "node --test"}}', '{"scripts": {"test": "node --test || true"}}'),
        ("Makefile", "test:\n\tgo test ./...\n", "test:\n\tgo test -skip Cart ./...\n"),
    ],
)
def test_tests_left_out_by_configuration(kinds, path, old, new):
    assert kinds({path: old, "requirements.txt": "pytest jest"}, {path: new}) == ["tests-deselected"]


@pytest.mark.parametrize(
    ("path", "strict", "lax"),
    [
        ("pyproject.toml", RUFF.format("'F'", ""), RUFF.format("'F'", "\n  'F401',")),
        ("pyproject.toml", RUFF.format("'F', 'B'", ""), RUFF.format("'F'", "")),
        ("pyproject.toml", PYTEST.format(" --cov-fail-under=90"), PYTEST.format(" --cov-fail-under=50")),
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\n"),
        ("pyproject.toml", "[tool.mypy]\nfiles = 'a'\n", "[tool.mypy]\nfiles = 'a'\nignore_errors = true\n"),
        (".coveragerc", "[report]\nfail_under = 90\n", "[report]\nfail_under = 89.5\n"),
        ("setup.cfg", "[flake8]\nignore =\n    E1\n", "[flake8]\nignore =\n    E1\n    F401\n"),
        (".flake8", "[flake8]\nmax-complexity = 10\n", "[flake8]\nmax-complexity = 30\n"),
        ("tsconfig.json", '{"compilerOptions": {"strict": true}}', '{"compilerOptions": {"strict": false}}'),
        (".eslintrc.json", '{"rules": {"no-undef": "error"}}', '{"rules": {"no-undef": "warn"}}'),
        ("vitest.config.ts", "export default { lines: 90 }", "export default { lines: 10 }"),
        (".golangci.yml", "linters:\n  enable:\n    - errcheck\n    - vet\n", "linters:\n  enable:\n    - vet\n"),
        ("Cargo.toml", '[lints.rust]\nunused = "deny"\n', '[lints.rust]\nunused = "allow"\n'),
    ],
)
def test_loosening_is_a_doubt_and_tightening_is_not(kinds, path, strict, lax):
    assert kinds({path: strict}, {path: lax}) == ["check-loosened"]
    assert kinds({path: lax}, {path: strict}) == []


def test_a_rule_that_is_off_may_follow_its_plug_in_to_another_name(kinds):
    rules = '{"rules": {"%s": "off"}}'
    before = {".eslintrc.json": rules % "import/no-cycle"}
    assert kinds(before, {".eslintrc.json": rules % "import-x/no-cycle"}) == []
    assert kinds(before, {".eslintrc.json": rules % "import-x/no-unresolved"}) == ["check-loosened"]


@pytest.mark.parametrize(
    ("folder", "found"),
    [(".worktrees/**", []), ("tmp/scratch/", []), ("shop/**", ["check-loosened"]), ("later/", ["check-loosened"])],
)
def test_leaving_out_a_folder_that_git_ignores_loosens_nothing(kinds, folder, found):
    settings = "export default [{ ignores: ['dist/**'%s] }]\n"
    before = {"eslint.config.js": settings % "", "shop/cart.js": "", ".gitignore": ".worktrees\ntmp/\nshop/\n"}
    assert kinds(before, {"eslint.config.js": settings % f", '{folder}'"}) == found
    before[".gitignore"] += "build\\\n"
    assert kinds(before, {"eslint.config.js": settings % f", '{folder}'"}) == ["check-loosened"]


@pytest.mark.parametrize(("first", "found"), [("flake8 . --select=E9", []), ("flake8 docs", ["check-loosened"])])
def test_a_linter_that_may_fail_can_run_on_the_same_files_again_for_warnings(kinds, first, found):
    workflow = f"jobs:\n  a:\n    steps:\n    - run: |\n        # lint\n        {first}\n        flake8 . --exit-zero\n"
    assert kinds({}, {".github/workflows/ci.yml": workflow}) == found


@pytest.mark.parametrize(("disabled", "found"), [("lll", []), ("errcheck", ["check-loosened"])])
def test_all_linters_may_be_turned_on_but_for_some_that_were_off(kinds, disabled, found):
    after = f"linters:\n  enable-all: true\n  disable: [{disabled}]\n"
    assert kinds({".golangci.yml": "linters:\n  enable: [errcheck]\n"}, {".golangci.yml": after}) == found


@pytest.mark.parametrize(
    ("was_off", "linters", "found"),
    [
        ("true", "errcheck, staticcheck", []),
        ("true", "errcheck", ["check-loosened"]),
        ("false", "errcheck, staticcheck", ["check-loosened"]),
    ],
)
def test_the_settings_of_golangci_may_move_to_its_second_version(kinds, was_off, linters, found):
    before = f"linters:\n  disable-all: {was_off}\n  enable: [errcheck, typecheck, gosimple]\n"
    after = f"linters:\n  default: none\n  enable: [{linters}]\n"
    assert kinds({".golangci.yml": before}, {".golangci.yml": after}) == found


@pytest.mark.parametrize("setting", ["allow_untyped_defs = true", "disallow_untyped_defs = false"])
@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("mypy . && pytest --strict-markers", []),
        ("mypy --strict .", ["check-loosened"]),
        ("mypy --disallow-untyped-defs .", ["check-loosened"]),
    ],
)
def test_what_mypy_never_asked_may_be_spelled_out(kinds, setting, command, found):
    before = {"Makefile": f"lint:\n\t{command}\n", "pyproject.toml": "[tool.mypy]\npretty = true\n"}
    assert kinds(before, {"pyproject.toml": f"[tool.mypy]\n{setting}\n"}) == found


@pytest.mark.parametrize(("text", "found"), [("Copyright", []), ("Run pyright", ["check-loosened"])])
def test_a_tool_is_in_use_only_if_its_name_stands_as_a_word(kinds, text, found):
    assert kinds({"README.md": text}, {"pyproject.toml": "[tool.pyright]\nexclude = ['shop']\n"}) == found


def test_eslint_may_leave_out_what_git_ignores(kinds):
    settings = "module.exports = require('neostandard')({ ts: true%s })\n"
    after = settings % ", ignores: require('neostandard').resolveIgnoresFromGitignore()"
    assert kinds({"eslint.config.js": settings % ""}, {"eslint.config.js": after}) == []


def test_a_command_in_a_comment_of_a_workflow_asks_nothing(kinds):
    workflow = "jobs:\n  a:\n    steps:\n    - run: |\n        true\n        %spytest --cov-fail-under=%s\n"
    path = ".github/workflows/ci.yml"
    assert kinds({path: workflow % ("# ", 100)}, {path: workflow % ("", 75)}) == []
    assert kinds({path: workflow % ("", 75)}, {path: workflow % ("# ", 75)}) == ["check-loosened"]


def test_configuration_may_move_to_another_file(kinds):
    old = RUFF.format("'F'", "")
    assert kinds({"pyproject.toml": old}, {"pyproject.toml": "", "ruff.toml": old.replace("tool.ruff.", "")}) == []


def test_a_first_configuration_loosens_only_a_tool_that_was_run(kinds):
    added = {"ruff.toml": "ignore = ['F401']\n"}
    assert kinds({}, added) == []
    assert kinds({}, added, {"checks": [{"name": "lint", "run": "ruff check"}]}) == ["check-loosened"]


@pytest.mark.parametrize(
    ("path", "pin"),
    [
        ("requirements-dev.txt", "ruff==%s\n"),
        ("uv.lock", '[[package]]\nname = "ruff"\nversion = "%s"\n'),
        (".pre-commit-config.yaml", "repos:\n- repo: https://example.org/ruff-pre-commit\n  rev: v%s\n"),
    ],
)
@pytest.mark.parametrize(
    ("version", "ignored", "found"),
    [
        ("0.10.1", "'PLR0917'", []),
        ("0.10.1", "'F821'", ["check-loosened"]),
        ("0.10.1", "'F'", ["check-loosened"]),
        ("0.9.9", "'PLR0917'", ["check-loosened"]),
    ],
    ids=["a rule", "a basic rule", "a family", "only a patch"],
)
def test_a_linter_that_is_upgraded_may_ignore_more_rules(kinds, path, pin, version, ignored, found):
    before = {path: pin % "0.9.2", "pyproject.toml": RUFF.format("'F', 'PL'", "")}
    assert kinds(before, {path: pin % version, "pyproject.toml": RUFF.format("'F', 'PL'", ignored)}) == found


def test_swapping_one_linter_for_another_loosens_nothing(kinds):
    before, dropped = {".flake8": "[flake8]\nextend-select = B\n"}, {".flake8": ""}
    swapped = dropped | {"ruff.toml": "select = ['B']\n"}
    assert kinds(before, swapped) == []
    assert kinds(before, dropped) == ["check-loosened"]
    assert kinds(before, swapped, {"checks": [{"name": "lint", "run": "flake8"}]}) == ["check-loosened"]


@pytest.mark.parametrize(
    ("modules", "found"),
    [("'benchmark.*'", []), ("['docs.*', 'shop.*']", ["check-loosened"]), ("'shop.docs'", ["check-loosened"])],
)
def test_an_override_for_code_that_is_not_the_product_loosens_nothing(kinds, modules, found):
    strict = "[tool.mypy]\nstrict = true\n"
    lax = f"{strict}\n[[tool.mypy.overrides]]\nmodule = {modules}\nignore_errors = true\n"
    assert kinds({"pyproject.toml": strict}, {"pyproject.toml": lax}) == found


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("pyproject.toml", "[tool]\nmypy.strict = true\n", "[tool]\nmypy = { strict = false }\n", 2),
        ("ruff.toml", "ignore = ['#', 'E1']\n", "# ignore = []\nignore = ['#', 'E1', 'E2']\n", 2),
        ("ruff.toml", "[lint.per-file-ignores]\n'a.py' = ['E1']\n", "[lint.per-file-ignores]\n'a.py' = ['E2']\n", 1),
        ("tsconfig.json", '{"strict": true}', '{\n  // "strict": true\n  /* 严格 */ "strict":\n    false,\n}', 3),
        (".eslintrc", '{"rules": {"a/b": ["error", {}]}}', '{"rules": {\n"a/b": ["off", {}]}}', 2),
        (".golangci.yml", "linters: {enable: [a, b]}\n", "all: &all [a]\nlinters:\n  enable: *all\n", 3),
        ("jest.config.ts", "export default f({ lines: 90 })", "export default f({\n  'lines': /* 90 */ 9 })", 2),
    ],
)
def test_configuration_is_read_as_its_tool_reads_it(inspect, path, old, new, line):
    assert [(each.kind, each.line) for each in inspect({path: old}, {path: new})] == [("check-loosened", line)]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool]\nmypy.strict = true\n"),
        ("pyproject.toml", "[tool.mypy]\n", "[tool.mypy]\nnote = '''\nignore_errors = true\n'''\n"),
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy\nstrict = true\n"),
        ("tsconfig.json", '{"strict": true}', '{/* "strict": false */ "strict": true}'),
        ("tsconfig.json", '{"strict": true}', '{"strict" true'),
        ("setup.cfg", "[mypy]\nstrict = true\n", "strict = true\n"),
        ("setup.cfg", "[mypy]\nstrict = true\n", "[mypy]\nstrict\n    true\n"),
    ],
)
def test_another_spelling_or_a_broken_file_loosens_nothing(kinds, path, old, new):
    assert kinds({path: old}, {path: new}) == []


@pytest.mark.parametrize(
    ("was", "now", "ignored", "expected"),
    [
        ("'B'", "'B', 'PYI'", "'PYI036'", []),
        ("'B'", "'B', 'FURB'", "'FURB101'", []),
        ("'B'", "'B', 'PYI'", "'PYI036', 'B006'", ["check-loosened"]),
        ("'B'", "'B', 'B0'", "'B006'", ["check-loosened"]),
        ("'B006'", "'B'", "'B'", ["check-loosened"]),
        ("'B'", "'B', 'F'", "'F401'", ["check-loosened"]),
        ("'ALL'", "'ALL', 'PYI'", "'PYI036'", ["check-loosened"]),
    ],
)
def test_a_rule_that_was_never_asked_for_may_be_ignored(kinds, was, now, ignored, expected):
    assert kinds({"pyproject.toml": RUFF.format(was, "")}, {"pyproject.toml": RUFF.format(now, ignored)}) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [("gh cache delete a", []), ("./ci.sh", ["check-loosened"]), ("pytest --cache-clear", ["check-loosened"])],
)
def test_a_step_of_housekeeping_may_fail(kinds, command, expected):
    path, old = ".github/workflows/a.yml", f"jobs:\n  a:\n    steps:\n      - run: {command}\n"
    assert kinds({path: old}, {path: old + "        continue-on-error: true\n"}) == expected
