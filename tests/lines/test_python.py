"""Line proof from end to end, with real runners."""

import sys
from pathlib import Path

import pytest

from cockpit.evidence.line_report import unjudged_label
from cockpit.evidence.lines import killing
from cockpit.evidence.report import as_text
from cockpit.rules.event_log import read_events
from tests.evidence.shops import PYTEST, found
from tests.lines.marked import BASE, begin, line_at, verify

pytestmark = pytest.mark.line_proof

LOANS = """\
import logging

GRACE = 3  <<proven


def due(days, *, child=False):
    logging.getLogger(__name__).info("%s days", days)  <<none
    late = days - GRACE  <<proven
    if late > 30:  <<run
        return 500  <<proven
    if child:  <<proven
        return late  <<unrun
    return late * 2  <<proven
"""
PYTEST_TESTS = "from loans import due\n\n\ndef test_due():\n    assert (due(5), due(90)) == (4, 500)\n"
UNITTEST_TESTS = """\
import unittest

from loans import due


class Due(unittest.TestCase):
    def test_due(self):
        self.assertEqual((due(5), due(90)), (4, 500))
"""
DEAF = "import builtins\nbuiltins.__cockpit_mark__ = lambda number: None\n"


def with_test(body, imports="from loans import *"):
    return {"tests/test_loans.py": f"{imports}\n\n\ndef test_it():\n    {body}\n"}


@pytest.mark.parametrize(
    ("run", "tests", "killer"),
    [
        (PYTEST, PYTEST_TESTS, "tests.test_loans > test_due"),
        (f"{sys.executable} -m unittest discover -s tests", UNITTEST_TESTS, "test_loans.Due > test_due"),
        (f"PYTHONPATH=. {sys.executable} tests/test_loans.py", f"{PYTEST_TESTS}test_due()\n", "tests"),
    ],
    ids=["pytest", "unittest", "exit code"],
)
@pytest.mark.slow
def test_each_line_gets_its_state_and_its_test_or_survivor(repo, run, tests, killer):
    begin(repo, {"tests/test_loans.py": "import unittest\nclass A(unittest.TestCase):\n  def test_a(s): pass\n"}, run)
    old = repo.read("tests/test_loans.py")
    judgement = verify(repo, {"loans.py": LOANS, "tests/test_loans.py": f"{tests}\n\n{old}"})
    assert found(judgement) == ("accepted",)
    assert (line_at(judgement, 9).survivor, line_at(judgement, 13).test) == ("`>` could be `>=`", killer)
    assert line_at(judgement, 12).text == "return late"
    assert judgement.proof.complete
    assert repo.git("status", "--porcelain") == "M tests/test_loans.py\n?? loans.py"
    failures = [event for event in read_events(repo.project) if event["payload"].get("passed") is False]
    assert len(failures) == 1  # the new tests on the old code, and no mutant


@pytest.mark.slow
def test_a_test_of_the_type_proves_nothing_and_the_change_is_held(repo):
    begin(repo)
    code = """\
def label(first, last):
    name = first + last  <<run
    parts = sorted(name)  <<run
    counts = {part: parts.count(part) for part in parts}  <<run
    return counts  <<run
"""
    body = "assert isinstance(label('a', 'b'), dict) and label('a', 'b') is not None and label('a', 'b')"
    judgement = verify(repo, {"loans.py": code, **with_test(body)})
    assert found(judgement) == ("held", "unproven-code")
    assert "`first + last` could give another value and no test would fail" in as_text(judgement)


@pytest.mark.slow
def test_a_subprocess_with_an_empty_environment_and_a_cached_value_are_followed(repo):
    begin(repo)
    code = """\
import functools, sys


@functools.cache
def rate():
    return 7  <<proven


def shout():
    print(int(sys.argv[1]) * 3)  <<proven
"""
    tests = """\
import subprocess, sys
from loans import rate


def test_a_fills_the_cache():
    rate()


def test_b_reads_it():
    assert rate() == 7


def test_c_shouts():
    command = [sys.executable, "-c", "import loans; loans.shout()", "5"]
    assert subprocess.run(command, env={}, capture_output=True, text=True).stdout == "15\\n"
"""
    judgement = verify(repo, {"loans.py": code, "tests/test_loans.py": tests})
    assert line_at(judgement, 6).test.endswith("test_b_reads_it")


@pytest.mark.slow
def test_a_mutant_that_never_ends_is_a_kill(repo):
    begin(repo)
    code = "def weeks(days):\n    while days > 6:\n        days -= 7  <<proven\n    return days\n"
    assert line_at(verify(repo, {"loans.py": code, **with_test("weeks(30)")}), 3).killed == "`-=` could be `+=`"


@pytest.mark.slow
def test_a_flaky_test_kills_nothing(repo, tmp_path):
    counter = tmp_path / "runs"
    counter.touch()
    begin(repo)
    code = "def total(a):\n    b = a + 1  <<run\n    c = b + 2  <<run\n    return c + 3  <<run\n"
    body = f"total(1); open({str(counter)!r}, 'a').write('x'); runs = len(open({str(counter)!r}).read())"
    verify(repo, {"loans.py": code, **with_test(f"{body}; assert runs < 3 or runs % 2 == 0")})


@pytest.mark.slow
def test_a_mutant_that_fails_a_test_only_once_does_not_make_it_flaky(repo, tmp_path):
    begin(repo)
    code = "def total(a):\n    return a + 3  <<proven\ndef is_late(a):\n    return a > 3  <<run\n"
    once = str(tmp_path / "seen")
    body = f"import os, loans; assert not loans.is_late(3) or os.path.exists({once!r}) or os.mkdir({once!r})"
    judgement = verify(repo, {"loans.py": code, **with_test(f"{body}; assert total(1) == 4")})
    assert len(judgement.proof.proven) == 1


@pytest.mark.slow
def test_a_test_that_needs_the_one_before_it_kills_only_what_it_notices(repo):
    begin(repo)
    code = "def total(a):\n    unused = a + 1  <<run\n    return a + 3  <<proven\n"
    tests = (
        "from loans import total\nseen = []\ndef test_a(): seen.append(1)\ndef test_b(): assert total(len(seen)) == 4\n"
    )
    verify(repo, {"loans.py": code, "tests/test_loans.py": tests})


@pytest.mark.slow
def test_a_failing_test_runs_no_line(repo):
    begin(
        repo, {"tests/test_red.py": "import fines\n\n\ndef test_red():\n    assert getattr(fines, 'cap', int)() == 9\n"}
    )
    code = repo.read("fines.py") + "\n\ndef cap():\n    return 5  <<unrun\n\n\ndef low():\n    return 1  <<proven\n"
    verify(repo, {"fines.py": code, **with_test("assert low() == 1", "from fines import low")})


@pytest.mark.slow
def test_where_marks_break_the_check_a_trap_tells_which_lines_run(repo):
    guard = "def test_plain():\n    assert '__cockpit' not in open('fines.py').read()\n"
    begin(repo, {"tests/test_plain.py": guard})
    code = repo.read("fines.py") + (
        "\n\ndef cap(a):\n    unused = a + 1  <<run\n    if a == 0:  <<proven\n"
        "        return 9  <<unrun\n    return a * 2  <<proven\n"
    )
    verify(repo, {"fines.py": code, **with_test("assert cap(2) == 4", "from fines import cap")})


@pytest.mark.slow
def test_tests_that_run_a_build_see_its_mutants(repo):
    build = {"name": "build", "layer": "build", "run": "mkdir -p out && rm -rf out/* && cp fines.py out/built.py"}
    tests = "import sys\nsys.path.append('out')\nimport built\ndef test_fine(): assert built.fine(4) == 100\n"
    files = {".gitignore": "out/\n__pycache__/\n", "tests/test_fines.py": tests}
    begin(repo, files, checks=[build, {"name": "tests", "run": PYTEST}])
    verify(repo, {"fines.py": "def fine(days):\n    unused = days + 1  <<run\n    return 25 * days  <<proven\n"})


@pytest.mark.slow
def test_a_file_as_windows_saves_it_is_judged_alike(repo):
    begin(repo)
    code = '\ufeffdef größe(a):\r\n    名 = "é" * a\r\n    return len(名) + 1  <<proven\r\n'
    verify(repo, {"loans.py": code, **with_test("assert größe(2) == 3")})


@pytest.mark.slow
def test_results_are_remembered_while_the_line_and_its_tests_are_the_same(repo, monkeypatch):
    tried, fate = [], killing.Killing.fate
    monkeypatch.setattr(
        killing.Killing, "fate", lambda s, c, t, *a, **k: tried.append(t.text) or fate(s, c, t, *a, **k)
    )
    begin(repo)
    code = "def one():\n    return 1  <<proven\n\n\ndef two():\n    return 2  <<run\n"
    other = {"tests/test_two.py": "from loans import two\n\n\ndef test_two():\n    assert two()\n"}
    verify(repo, {"loans.py": code, **with_test("assert one() == 1"), **other})
    tried.clear()
    verify(repo, {"loans.py": f"# moved\n{code}"})
    assert tried == []
    repo.write({"tests/test_two.py": other["tests/test_two.py"].replace("two()\n", "two() == 2\n")})
    verify(repo, {"loans.py": code.replace("run", "proven")})
    assert tried == ["return 2"]


def test_with_no_time_for_mutants_only_unrun_lines_are_known(repo):
    begin(repo, limits={"proof_seconds": 0})
    code = "def one():\n    return 1  <<unknown\n\n\ndef two():\n    return 2  <<unrun\n"
    judgement = verify(repo, {"loans.py": code, **with_test("assert one() == 1")})
    assert (found(judgement), judgement.proof.complete) == (("accepted",), False)
    assert line_at(judgement, 2).cause == "mutants off"
    assert unjudged_label(judgement.proof) == "1 line not judged (mutants are off)"


def test_when_time_runs_out_the_rest_is_unknown(repo):
    begin(repo, limits={"proof_seconds": 0.01})
    judgement = verify(repo, {"loans.py": "def one():\n    return 1  <<unknown\n", **with_test("assert one() == 1")})
    assert (line_at(judgement, 2).cause, judgement.proof.complete) == ("out of time", False)


def test_a_fault_is_reported_before_any_line_is_tried(repo):
    begin(repo)
    judgement = verify(repo, {"fines.py": "def fine(days):\n    return days * 26\n"})
    assert (found(judgement), judgement.proof) == (("rejected", "test-failed"), None)


@pytest.mark.slow
def test_a_mutant_cannot_reach_the_home_folder_or_misdirect_a_deletion(repo):
    begin(repo, {".gitignore": "__pycache__/\nout/\n"}, f"{PYTEST} --basetemp=out")
    code = """\
import os, pathlib, shutil


def save(folder=None):
    if folder is None:  <<proven
        folder = pathlib.Path.home()
    (folder / "saved").write_text("x")


def clear(folder):
    if folder.name == "cache":  <<unknown
        shutil.rmtree(folder)
"""
    tests = "from loans import *\ndef test_it(tmp_path): save(tmp_path); clear(tmp_path); assert os.listdir(tmp_path)\n"
    verify(repo, {"loans.py": code, "tests/test_loans.py": tests})
    assert not (Path.home() / "saved").exists()


@pytest.mark.slow
def test_a_line_whose_mark_cannot_be_heard_is_not_called_unrun(repo):
    begin(repo, {"tests/test_fines.py": DEAF + BASE["tests/test_fines.py"]})
    verify(repo, {"fines.py": "def fine(days):\n    return 25 * days  <<proven\n"})
