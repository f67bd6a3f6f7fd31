"""A check that gives only an exit code cannot show a kill while it fails anyway."""

import sys

import pytest

from tests.lines.marked import begin, line_at, verify

pytestmark = pytest.mark.line_proof

TIMES = "def fine(days):\n    return 25 * days  <<unknown\n"


def test_a_check_that_begins_to_fail_by_itself_leaves_no_survivor(repo, tmp_path):
    script = f"""import os
from fines import fine
if fine(4) != 100 or os.path.exists({str(tmp_path / "failed")!r}):
    open({str(tmp_path / "failed")!r}, "w").close()
    raise SystemExit(1)
"""
    begin(repo, {"run_tests.py": script}, run=f"{sys.executable} -B run_tests.py")
    assert line_at(verify(repo, {"fines.py": TIMES}), 2).cause == "not measured"


def test_a_failing_check_that_runs_the_line_counts_beside_one_with_a_report(repo):
    files = {
        "tests/test_fines.py": "from fines import fine\n\n\ndef test_fine():\n    assert fine(4) > 0\n",
        "run_tests.py": "from fines import fine\nassert fine(4) == 100\nraise SystemExit('FAIL too slow')\n",
    }
    runs = {"tests": f"{sys.executable} -m pytest -q", "more": f"{sys.executable} -B run_tests.py"}
    begin(repo, files, checks=[{"name": name, "run": run} for name, run in runs.items()])
    assert line_at(verify(repo, {"fines.py": TIMES}), 2).cause == "not measured"
