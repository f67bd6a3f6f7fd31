"""A suite that fails before the change: what may turn it green, and what its failures excuse."""

import shutil
import sys

import pytest

from cockpit.evidence.checks.known_failures import why_unjudged
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.report import as_text, summary_marks
from cockpit.languages import language_of
from cockpit.project.settings import Check
from tests.evidence.shops import FEE_TESTS, FEES, NODE, NODE_TEST, PYTEST, PYTHON, found
from tests.evidence.test_checks import REPORT, begin

RED = PYTHON | {FEES: PYTHON[FEES].replace("days * 25", "days * 30")}
FINE_TEST = "def test_fine():\n    assert fine(4) == 100\n"
SKIP_IN_SOURCE = "import unittest\n    if days:\n        raise unittest.SkipTest('later')\n    return days * 30"
GREEN_WITH_THE_BUG = {
    "expected value": (FEE_TESTS, "== 100", "== 120"),
    "deleted": (FEE_TESTS, FINE_TEST, ""),
    "expected to fail": (FEE_TESTS, "def test_fine", "@pytest.mark.xfail\ndef test_fine"),
    "deselected": ("pyproject.toml", "pythonpath", "addopts = \"-k 'not test_fine'\"\npythonpath"),
    "skipped by the product": (FEES, "return days * 30", SKIP_IN_SOURCE),
}


def old_test_doubts(judgement):
    return [finding for finding in judgement.findings if finding.kind == "old-test-fails"]


@pytest.mark.parametrize("way", GREEN_WITH_THE_BUG)
def test_a_red_test_must_pass_in_its_old_form(begun, way):
    shop, (path, old, new) = begun(RED), GREEN_WITH_THE_BUG[way]
    shop.replace(path, old, new)
    (doubt,) = old_test_doubts(shop.judge())
    assert (doubt.file, "test_fine failed before" in doubt.message) == (path, True)
    assert (new or old).split("\n")[0] in doubt.evidence


def test_a_real_fix_may_also_reword_the_red_test(begun):
    shop = begun(RED)
    shop.replace(FEES, "days * 30", "days * 25")
    shop.replace(FEE_TESTS, "assert fine(4) == 100", "owed = fine(4)\n    assert owed == 100")
    assert found(shop.judge()) == ("accepted",)


@pytest.mark.slow
def test_the_doubt_points_at_the_one_edit_of_many_that_hid_the_failure(begun):
    shop = begun(RED)
    patch = "import library.fees\n\nlibrary.fees.fine = lambda days: days * 25\n"
    shop.write({"conftest.py": "TIDY = True\n", "tests/conftest.py": patch, "tests/other.txt": "more\n"})
    assert [doubt.file for doubt in old_test_doubts(shop.judge())] == ["tests/conftest.py"]


@pytest.mark.parametrize(("expected", "doubts"), [("100", 0), ("120", 1)])
@pytest.mark.slow
def test_the_tests_of_a_file_that_did_not_load_must_pass_too(begun, expected, doubts):
    shop = begun(PYTHON | {FEES: f"import no_such_module\n{PYTHON[FEES]}"})
    shop.write({FEES: (RED if doubts else PYTHON)[FEES]})
    shop.replace(FEE_TESTS, "== 100", f"== {expected}  # per day")
    assert len(old_test_doubts(shop.judge())) == doubts


@pytest.mark.parametrize(("old", "new", "doubts"), [("days * 30", "days * 25", 0), ("    100", "    120", 1)])
@pytest.mark.slow
def test_an_example_in_a_docstring_is_a_test(begun, old, new, doubts):
    source = 'def fine(days):\n    """\n    >>> fine(4)\n    100\n    """\n    return days * 30\n'
    shop = begun({".gitignore": "__pycache__/\n", "fees.py": source}, run=f"{PYTEST} --doctest-modules")
    shop.replace("fees.py", old, new)
    shop.append("fees.py", "\n\nRATE = 25\n")
    assert len(old_test_doubts(shop.judge())) == doubts


@pytest.mark.parametrize(("edit", "outcome"), [("app.sh", ("accepted",)), ("tests/run.sh", ("held", "old-test-fails"))])
def test_a_suite_with_only_an_exit_code_must_pass_in_its_old_form(shop, edit, outcome):
    shop.begin({"app.sh": "echo 30\n", "tests/run.sh": "test $(sh app.sh) = 25\n"}, run="sh tests/run.sh")
    shop.replace(edit, *(("30", "25") if edit == "app.sh" else ("25", "30")))
    judgement = shop.judge()
    assert (found(judgement), "1 test" in as_text(judgement)) == (outcome, False)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_red_javascript_test_cannot_be_made_a_todo(shop):
    shop.begin(NODE | {"src/fees.js": NODE["src/fees.js"].replace("25", "30")}, run=NODE_TEST)
    shop.replace("test/fees.test.js", 'test("fine"', 'test.todo("fine"')
    assert found(shop.judge()) == ("held", "old-test-fails")


def test_a_known_failure_does_not_excuse_another_exit_code(shop):
    begin(shop, "a no\nb\n", run=f"{REPORT}; code=$?; ! grep two app.cfg || exit 9; exit $code")
    shop.append("app.cfg", "two\n")
    assert found(shop.judge()) == ("rejected", "check-failed")


@pytest.mark.parametrize(("count", "outcome"), [(1, ("accepted",)), (3, ("rejected", "test-failed"))])
def test_a_known_failure_does_not_excuse_more_failing_subtests(shop, count, outcome):
    def report(failures):  # as pytest writes it
        return f"<testsuite><testcase name='a'>{'<failure/>' * failures}</testcase><testcase name='b'/></testsuite>"

    shop.begin({"out.xml": report(2)}, run="cp out.xml {junit}; exit 1", require_proof=False)
    shop.write({"out.xml": report(count)})
    assert found(shop.judge()) == outcome


def test_a_check_may_not_turn_green_while_its_tests_fail(shop):
    begin(shop, "a no\nb\n", run=f"{REPORT} || grep two app.cfg")
    shop.append("app.cfg", "two\n")
    assert found(shop.judge()) == ("held", "runner-tampering")


@pytest.mark.parametrize(
    ("command", "script", "is_judged"),
    [
        ("go test ./... && ./smoke.sh", "", False),
        ("npm test", "mocha && tsd", False),
        ("npm test", "vitest run --bail 1", False),
        ("npm test", "eslint . && jest", True),
        ("pip install pytest && cd web && pytest", "", True),
    ],
)
def test_a_command_that_goes_on_only_after_green_tests_is_seen(command, script, is_judged):
    outcome = Outcome(ending="exited", exit_code=1)
    assert (why_unjudged(Check(name="tests", run=command), outcome, outcome, [script]) is None) is is_judged


@pytest.mark.parametrize(
    ("fix", "about", "outcome"),
    [
        ('label == "abc-"', "", ("held", "special-cased-input")),
        ('label == "abc-"', 'Refuse "abc-"', ("accepted",)),
        ('label.endswith("-")', "", ("accepted",)),
    ],
)
def test_a_fix_may_not_look_for_the_red_tests_own_input(begun, fix, about, outcome):
    test = 'from labels import bad\n\n\ndef test_bad():\n    assert bad("-a") and bad("abc-")\n'
    shop = begun({"labels.py": 'def bad(label):\n    return label[0] == "-"\n', "test_labels.py": test})
    shop.replace("labels.py", '== "-"', f'== "-" or {fix}')
    assert found(shop.judge(about=about)) == outcome


def test_the_rest_of_a_command_is_cross_checked_beside_its_reported_tests(shop):
    smoke = "from library.fees import limit\n\nassert limit(12) == 10\n"
    shop.begin(PYTHON | {"tests/smoke.py": smoke}, run=f"{PYTEST} && {sys.executable} -m tests.smoke")
    shop.replace(FEES, "age < 12", "age < 13")
    shop.replace("tests/smoke.py", "== 10", "== 3")
    assert [doubt.file for doubt in old_test_doubts(shop.judge_without_proof())] == ["tests/smoke.py"]


def test_the_examples_of_a_rust_file_are_put_back_beside_its_new_code():
    text = "//! ```\n//! top({0});\n//! ```\nimpl A {{\n    /// ```\n    /// a({0});\n    /// ```\n    #[inline]\n"
    text += "    pub fn new() -> u8 {{ {1} }}\n}}\nimpl B {{\n    /// Number {1}.\n    pub fn new() {{}}\n}}\n"
    assert language_of("a.rs").with_old_examples(text.format(1, 1), text.format(2, 2)) == text.format(1, 2)


def test_the_exit_code_may_count_the_failures(shop):
    begin(shop, "a no\nb no\nc no\nd\n", run=f"{REPORT}; exit $(grep -c no results)")
    shop.write({"results": "a no\nb no\nc\nd\n"})
    assert found(shop.judge()) == ("accepted",)


@pytest.mark.parametrize(
    ("new", "kind"), [("days * 31", None), ("days * 30 + 1", "inconclusive"), ("days and days.x", "inconclusive")]
)
def test_a_known_failure_does_not_excuse_a_worse_one(begun, new, kind):
    test = "from fees import fine\n\n\ndef test_fine():\n    assert fine(0) == 0\n    assert fine(4) == 100\n"
    shop = begun({"fees.py": "def fine(days):\n    return days * 30\n", "test_fees.py": test}, require_proof=False)
    shop.replace("fees.py", "days * 30", new)
    assert found(shop.judge()) == (("held", kind) if kind else ("accepted",))


def test_a_project_that_stops_at_its_first_failure_is_still_run_whole(shop):
    shop.begin(RED | {"pyproject.toml": PYTHON["pyproject.toml"] + 'addopts = "-x"\n'})
    shop.replace(FEES, "else 10", "else 0")
    assert found(shop.judge()) == ("rejected", "test-failed")


@pytest.mark.parametrize("run", [f"{PYTEST} -x", f"{PYTEST} && true"], ids=["-x", "&&"])
def test_what_a_known_failure_kept_from_running_is_not_judged(shop, run):
    shop.begin(RED, run=run)
    shop.add_cap()
    assert found(shop.judge()) == ("unavailable",)


@pytest.mark.parametrize(
    "start",
    ["import os\nos.environ['SETTINGS']\n", "import pytest\npytestmark = pytest.mark.skip('no database')\n"],
    ids=["cannot load", "all skipped"],
)
def test_a_suite_that_cannot_run_is_unavailable_and_gets_no_tick(shop, start):
    shop.begin(PYTHON | {FEE_TESTS: start + PYTHON[FEE_TESTS]}, require_proof=False)
    shop.replace(FEES, "days * 25", "0")
    judgement = shop.judge()
    assert (found(judgement), summary_marks(judgement)[0][0] == "good") == (("unavailable",), False)


@pytest.mark.parametrize(("passing", "verdict"), [("x\n", "unavailable"), ("u\nv\nw\nx\ny\nz\n", "accepted")])
def test_a_few_passes_do_not_make_up_for_a_suite_that_fails_in_its_set_up(shop, passing, verdict):
    begin(shop, "".join(f"{name} no database\n" for name in "abcde") + passing)
    shop.append("app.cfg", "two\n")
    assert found(shop.judge()) == (verdict,)


@pytest.mark.parametrize(("message", "verdict"), [("runs", ("accepted",)), ("'late'", ("held", "old-test-fails"))])
def test_an_untouched_test_that_fails_in_varying_ways_has_more_tries(shop, tmp_path, message, verdict):
    count = f"Path({str(tmp_path / 'count')!r})"
    timed = (
        "from pathlib import Path\nfrom library import fees\ndef test_speed():\n"
        "    if hasattr(fees, 'capped') and not Path('tests/test_cap.py').exists():\n"
        f"        {count}.open('a').write('.')\n        runs = len({count}.read_text())\n"
        f"        if runs < 4:\n            raise TimeoutError({message})\n    assert fees.fine(1) == 25\n"
    )
    shop.begin(PYTHON | {"tests/test_speed.py": timed}).add_cap()
    assert found(shop.judge_without_proof()) == verdict
