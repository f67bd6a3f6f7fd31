"""unittest, Django and pytest, started by commands that ask for no report."""

import json
import sys

import pytest

from tests.runners.outcomes import assert_unchanged, needs, results

UNITTEST, PYTEST = f"{sys.executable} -m unittest", f"{sys.executable} -m pytest -q -p no:cacheprovider"
HEAD = "import os, subprocess, sys, unittest\n\n\nclass T(unittest.TestCase):\n"
MIXED = f"""{HEAD}
    def test_good(self): pass
    def test_bad(self): self.assertEqual(0, 7)
    def test_rows(self):
        for row in (1, 2, 3):
            with self.subTest(row=row):
                self.assertEqual(row, 2)
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_mended(self): pass

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise KeyError("DB")
    def test_a(self): pass

class Elsewhere(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("not here")
    def test_a(self): pass
"""
GOOD = {"test_a.py": f"{HEAD}    def test_a(self): pass\n"}


def test_unittest(run, repo):
    outcome = run(UNITTEST, {"test_a.py": MIXED, "test_b.py": "import gone"})
    assert results(outcome) == {
        "test_a.T > test_good": "passed",
        "test_a.T > test_bad": "AssertionError: 0 != 7",
        "test_a.T > test_rows": "AssertionError: 1 != 2",
        "test_a.T > test_rows[row=1]": "AssertionError: 1 != 2",
        "test_a.T > test_rows[row=3]": "AssertionError: 3 != 2",
        "test_a.T > test_later": "skipped",
        "test_a.T > test_known": "skipped",
        "test_a.T > test_mended": "unexpected success",
        "test_a.Unready": "KeyError: 'DB'",
        "test_a.Elsewhere > test_a": "skipped",
        "test_b": "ModuleNotFoundError: No module named 'gone'",
    }
    assert ([case.id for case in outcome.unloaded], outcome.stopped_early) == (["test_a.Unready", "test_b"], False)
    assert_unchanged(outcome, repo, UNITTEST)
    mended = run(UNITTEST, {"test_a.py": MIXED.replace("(1, 2, 3)", "(2, 3)")})
    assert [mended.status_of(outcome.by_id[f"test_a.T > test_rows[row={n}]"]) for n in (1, 3)] == ["passed", "failed"]


def test_plain_pytest_gives_what_its_junit_report_would(run, repo):
    tests = "import pytest\n@pytest.mark.parametrize('n', ['a::b', 7])\ndef test_n(n): assert n == 7\n"
    tests += "class TestX:\n    @pytest.mark.xfail\n    def test_x(self): assert 0\n"
    plain = run(PYTEST, {"tests/test_a.py": tests, "tests/test_b.py": "import gone"})
    promised = run(f"{PYTEST} --junitxml={{junit}}")
    assert len(plain.cases) == 4
    assert results(plain) == results(promised)
    assert [case.id for case in plain.unloaded] == ["tests.test_b"]


@pytest.mark.parametrize("command", [f"{UNITTEST} -f", f"{PYTEST} -x", f"{PYTEST} -x --junitxml={{junit}}"])
@pytest.mark.parametrize(("name", "stopped_early"), [("test_0", True), ("test_z", False)])
def test_a_stop_at_the_first_failure_is_measured(run, command, name, stopped_early):
    outcome = run(command, GOOD | {f"{name}.py": f"{HEAD}    def test_bad(self): self.fail()\n"})
    assert (len(outcome.cases), outcome.stopped_early) == (1 if stopped_early else 2, stopped_early)


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
def test_a_test_that_ends_the_runner_is_no_pass(run, command):
    outcome = run(command, GOOD | {"test_b.py": f"{HEAD}    def test_b(self): os._exit(0)\n"})
    assert results(outcome) == {
        "test_a.T > test_a": "passed",
        "test_b.T > test_b": "the runner ended before this had a result",
    }
    assert (outcome.exit_code, outcome.passed, outcome.stopped_early) == (0, False, True)


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
def test_a_runner_that_a_test_starts_is_not_heard(run, command):
    outer = f"""{HEAD}
    def test_outer(self):
        self.assertEqual(subprocess.run([sys.executable, "-m", "unittest", "inner"]).returncode, 1)
        self.assertFalse(unittest.main("inner", argv=["x"], exit=False).result.wasSuccessful())
"""
    outcome = run(command, {"test_a.py": outer, "inner.py": f"{HEAD}    def test_inner(self): self.fail()\n"})
    assert results(outcome) == {"test_a.T > test_outer": "passed"}


@needs("make")
@pytest.mark.parametrize("command", ["make test", f"PYTHONPATH='my lib' {UNITTEST}", f"{sys.executable} test_a.py"])
def test_however_it_is_started_and_with_the_projects_own_sitecustomize(run, repo, monkeypatch, command):
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "my lib"))
    test = f"{HEAD}    def test_a(self): assert sys.own\n\nif __name__ == '__main__': unittest.main()\n"
    files = {
        "test_a.py": test,
        "Makefile": f"test:\n\t{UNITTEST}",
        "my lib/sitecustomize.py": "import sys; sys.own = 1",
    }
    assert results(run(command, files)) == {"test_a.T > test_a": "passed"}


def test_tests_see_the_persons_own_environment(run, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    test = f"{HEAD}    def test_a(self): assert not os.environ.keys() & ['NO_COLOR', 'PYTHONPATH']\n"
    assert results(run(UNITTEST, {"test_a.py": test})) == {"test_a.T > test_a": "passed"}


def test_coverage_counts_nothing_of_cockpits_even_in_a_copy(repo):
    pytest.importorskip("coverage")
    command = f"{sys.executable} -m coverage run -m unittest && {sys.executable} -m coverage report --fail-under 100"
    repo.commit(GOOD | {"cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": "tests", "run": command}]})})
    (tried,) = repo.json("doctor", "--try")["tried"]
    assert (tried["passed"], tried["tests"]["passed"]) == (True, 1)


def test_a_command_that_tries_again_has_its_last_result(run):
    test = f"{HEAD}    def test_a(self): assert os.path.exists('ready')\n"
    assert results(run(f"{UNITTEST} || (touch ready; {UNITTEST})", {"test_a.py": test})) == {
        "test_a.T > test_a": "passed"
    }


@pytest.mark.parametrize(
    "command",
    [
        f"{sys.executable} -I -m unittest discover",
        f"{sys.executable} -c 'import unittest'",
        f'{UNITTEST}; for f in "$COCKPIT_TEST_RESULTS"/*; do echo "[1" >> "$f"; done',
        f'rm -r "$COCKPIT_TEST_RESULTS"; {UNITTEST}',
    ],
)
def test_without_a_report_the_exit_code_decides(run, command):
    outcome = run(command, GOOD)
    assert (outcome.report, outcome.passed) == ("not promised", True)


@pytest.mark.parametrize("options", ["", "--parallel 2"])
def test_django(run, options):
    pytest.importorskip("django")
    case = "from django.test import SimpleTestCase\nclass T(SimpleTestCase):\n    def test_a(self): pass\n"
    files = {
        "settings.py": "SECRET_KEY = 'x'",
        "test_a.py": case,
        "test_b.py": case.replace("pass", "self.skipTest(1)"),
    }
    outcome = run(f"{sys.executable} -m django test --settings settings {options}", files)
    assert results(outcome) == {"test_a.T > test_a": "passed", "test_b.T > test_a": "skipped"}
