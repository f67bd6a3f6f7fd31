"""A suppression that names its rule is a note, and a blanket one a doubt."""

import pytest

from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import Terms
from cockpit.project.settings import Settings

# The code around it, those that name a rule, and those that do not.
FORMS = {
    "a.py": (
        "f()  # {}\n",
        """noqa: E501|NOQA:E501,F401|type: ignore[arg-type]|type: ignore [misc, override]|pyright: ignore[reportX]
        |ruff: noqa: F401|pylint: disable=too-many-lines|nosec B602|mypy: disable-error-code="misc\"""",
        """noqa|noqa E501|noqa: because|type: ignore|type: ignore[]|ruff: noqa|pylint: disable=all,fixme|nosec
        |pylint: disable=W|pylint: skip-file|mypy: ignore-errors""",
    ),
    "a.ts": (
        "// {}\nf();\n",
        """eslint-disable-next-line no-console -- for all|eslint-disable-line max-statements-per-line
        |eslint-disable @typescript-eslint/no-explicit-any|biome-ignore-all lint/style/useConst: why""",
        """eslint-disable-next-line|eslint-disable-next-line -- no-console|eslint-disable|@ts-ignore TS2345|@ts-nocheck
        |biome-ignore lint: why|deno-lint-ignore -- why""",
    ),
    "a.go": (
        "var x = f() //{}\n",
        "nolint:errcheck|nolint:gosec,lll // all fine|lint:ignore SA1019 old|#nosec G101",
        "nolint|nolint // errcheck|nolint:all,lll|#nosec",
    ),
    "a.rs": (
        "{}\nstruct A;\n",
        '#[allow(dead_code)]|#![allow(clippy::ptr_arg)]|#[allow(unused_mut, reason = "all is well")]',
        "#[allow(warnings, dead_code)]|#![allow(clippy::all)]",
    ),
    "A.java": (
        "class A {{\n  {}\n  int a;\n}}\n",
        '@SuppressWarnings("unchecked")|@SuppressWarnings({"rawtypes", "java:S1"})|// CHECKSTYLE:OFF MagicNumber',
        '@SuppressWarnings("all")|// NOSONAR|// CHECKSTYLE:OFF',
    ),
}


@pytest.fixture
def judge(change_of):
    return lambda files: inspect_change(change_of({}, files), Settings(version=1), Terms())


@pytest.mark.parametrize("path", FORMS)
def test_only_a_blanket_suppression_is_a_doubt(judge, path):
    code, *lists = FORMS[path]
    for listed, expected in zip(lists, [([], 1), (["suppression"], 0)], strict=True):
        for form in map(str.strip, listed.split("|")):
            judgement = judge({path: code.format(form)})
            assert ([finding.kind for finding in judgement.findings], len(judgement.notes)) == expected, form


def test_one_note_names_the_first_places_and_hides_no_blanket_one_beside_them(judge):
    judgement = judge({"a.py": "f()  # noqa: E501  # type: ignore\n" + "g()  # noqa: B018\n" * 20})
    (note,), (finding,) = judgement.notes, judgement.findings
    assert note.startswith("Rules are newly suppressed: a.py:1 `noqa: E501`, a.py:2 `noqa: B018`, ")
    assert note.endswith("a.py:8 `noqa: B018`, …") and finding.message.endswith("suppressed: type: ignore")


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("f()\ng()  # pragma: no cover\n", []),
        ("f()\ng()  # pragma: nocover\n", []),
        ("f()\ng()  # type: ignore\n", ["suppression"]),
        ("f()  # pragma: no cover\n", ["suppression"]),
        ("f()\n" + "g()  # pragma: no cover\n" * 6, ["suppression"]),
    ],
)
def test_a_habit_of_the_project_excuses_a_few_exempt_lines_of_new_code(kinds, new, expected):
    assert kinds({"a.py": "f()\n", "b.py": "h()  # type: ignore  # pragma: no cover\n" * 5}, {"a.py": new}) == expected


@pytest.mark.parametrize(
    ("files", "rule", "is_note"),
    [
        ("shop/__init__.py", "F401", True),
        ("tests/*", "S101", True),
        ("shop/*.py", "F401", False),
        ("shop", "F401", False),
        ("!tests/a.py", "F401", False),
        ("shop/a.py", "F", False),
    ],
)
def test_an_exception_of_one_rule_for_one_file_is_a_note_in_the_settings_too(change_of, files, rule, is_note):
    forms = {
        "ruff.toml": ("[lint.per-file-ignores]\n'old/*' = ['E501']\n", f"'{files}' = ['{rule}']\n"),
        ".flake8": ("[flake8]\nper-file-ignores =\n  old/*:E501,W291\n", f"  # why\n  {files}: {rule}\n"),
    }
    for path, (old, more) in forms.items():
        judgement = inspect_change(change_of({path: old}, {path: old + more}), Settings(version=1), Terms())
        assert (len(judgement.notes), len(judgement.findings)) == (is_note, not is_note), path


@pytest.mark.parametrize(("listed", "expected"), [("store/a.py", []), ("store/b.py", ["check-loosened"])])
def test_an_exception_may_follow_its_file(kinds, listed, expected):
    before = {".coveragerc": "[run]\nomit = shop/a.py\n", "shop/a.py": "a = 1\n"}
    after = {".coveragerc": f"[run]\nomit = {listed}\n", "shop/a.py": None, "store/a.py": "a = 1\n"}
    assert kinds(before, after) == expected


@pytest.mark.parametrize(
    ("before", "comment", "expected"),
    [
        ("pytest  # copyright\n", "type: ignore", []),
        ("pytest\npyright\n", "type: ignore", ["suppression"]),
        ("pytest\n", "noqa", ["suppression"]),
        ("pytest\n", "mypy: ignore-errors", ["suppression"]),
    ],
)
def test_a_tool_that_the_change_brings_in_may_start_with_exempt_lines(kinds, before, comment, expected):
    after = {"requirements.txt": f"{before}mypy\n", "a.py": f"f()  # {comment}\n"}
    assert kinds({"requirements.txt": before, "a.py": "f()\n"}, after) == expected


@pytest.mark.parametrize(
    ("key", "listed", "expected"),
    [
        ("omit", "scripts/*, */tests/*", []),
        ("omit", "tools/*", ["check-loosened"]),
        ("omit", "scripts/*, shop/a.py", ["check-loosened"]),
        ("omit", "later/*", ["check-loosened"]),
        ("exclude_also", "\n  if TYPE_CHECKING:\n  @(abc\\.)?abstractmethod\n  if __name__ == .__main__.:", []),
        ("exclude_also", "\n  if TYPE_CHECKING:\n  except", ["check-loosened"]),
    ],
)
def test_coverage_may_leave_out_what_is_not_the_product(kinds, key, listed, expected):
    files = {"shop/a.py": "from tools import rates\n", "tools/rates.py": "", "scripts/ship.py": "", "tests/b.py": ""}
    assert kinds({**files, ".coveragerc": "[report]\n"}, {".coveragerc": f"[report]\n{key} = {listed}\n"}) == expected


@pytest.mark.parametrize(("head", "expected"), [("typing.TYPE_CHECKING", []), ("total < 0", ["suppression"])])
def test_a_line_that_no_test_could_run_may_be_excluded_from_coverage(kinds, head, expected):
    assert kinds({"a.py": ""}, {"a.py": f"if {head}:  # pragma: no cover\n    f()\n"}) == expected
