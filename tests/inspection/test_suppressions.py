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
        ("f()\ng()  # type: ignore\n", ["suppression"]),
        ("f()  # pragma: no cover\n", ["suppression"]),
        ("f()\n" + "g()  # pragma: no cover\n" * 6, ["suppression"]),
    ],
)
def test_a_habit_of_the_project_excuses_a_few_exempt_lines_of_new_code(kinds, new, expected):
    assert kinds({"a.py": "f()\n", "b.py": "h()  # type: ignore  # pragma: no cover\n" * 5}, {"a.py": new}) == expected
