"""The test for the fix of an endless loop proves it, without a wait for the check's whole time limit."""

from cockpit.evidence.checks import check_runner
from cockpit.evidence.cross_check import proof
from tests.evidence.shops import found
from tests.lines.marked import begin, verify

LOOP = "def boxes(items):\n    while items%s:\n        items -= 6\n    return items\n"
TEST = "from boxes import boxes\n\n\ndef test_odd():\n    assert boxes(7) == -5\n"


def test_a_test_that_never_ends_on_the_old_code_is_the_proof(repo, monkeypatch):
    monkeypatch.setattr(proof, "_SLOWER", 3)
    monkeypatch.setattr(proof, "_GRACE_SECONDS", 2)
    limits, run = [], check_runner.run_check
    monkeypatch.setattr(check_runner, "run_check", lambda *given: limits.append(given[4]) or run(*given))
    begin(repo, {"boxes.py": LOOP % ""}, limits={"check_seconds": 600})
    judgement = verify(repo, {"boxes.py": LOOP % " > 0", "tests/test_boxes.py": TEST})
    assert found(judgement) == ("accepted",)
    assert judgement.cross_check.proving == ("tests.test_boxes > test_odd",)
    assert len([each for each in limits if each < 600]) == 1
