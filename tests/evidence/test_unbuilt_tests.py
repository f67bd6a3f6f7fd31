"""Old tests that do not build or load are a note in a commit, where its edits to them hide nothing."""

import pytest

from tests.evidence.shops import found
from tests.lines.marked import BASE, begin, verify
from tests.runners.outcomes import needs

CODE = "package fines\n\ntype Fine struct{ %s int }\n\nfunc For(days int) Fine { return Fine{%s} }\n"
NESTED = (
    "package fines\n\ntype sum struct{ %s int }\n\ntype Fine struct{ due sum }\n\n"
    "func For(days int) Fine { return Fine{sum{days * 25}} }\n"
)
TEST = 'package fines\n\nimport "testing"\n\nfunc TestFor(t *testing.T) {\n\tif For(4).%s {\n\t\tt.Fail()\n\t}\n}\n'


@needs("go")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("field", "result", "expects", "is_committed", "verdict"),
    [
        ("cents", "days * 25", "due != 100", True, "accepted"),
        ("cents", "days * 25", "due != 100", False, "held"),
        ("cents", "days * 30", "due != 120", True, "held"),
        ("cents", "days * 30", "due < 100", True, "held"),
        ("Cents", "days * 25", "due != 100", True, "held"),
    ],
    ids=["private", "at work", "another value", "another comparison", "public"],
)
def test_old_tests_that_read_a_field_that_is_gone(repo, field, result, expects, is_committed, verdict):
    old = {"go.mod": "module fines\n\ngo 1.19\n", "fines.go": NESTED % field}
    begin(repo, old | {"fines_test.go": TEST % f"due.{field} != 100"}, "go test ./...", require_proof=False)
    change = {"fines.go": CODE % ("due", result), "fines_test.go": TEST % expects}
    if is_committed:
        repo.commit(change, "Keep the sum in the fine")
    judgement = verify(repo, change, "HEAD^" if is_committed else None)
    assert found(judgement) == (("accepted",) if verdict == "accepted" else ("held", "old-test-fails"))
    is_noted = any("since a private name changed" in note for note in judgement.notes)
    assert is_noted is (verdict == "accepted")
    assert not (judgement.cross_check and judgement.cross_check.old_passed)


LATE = "%sfrom fines import fine\n\n\ndef test_late():\n    assert fine(40) == %s\n"
MORE = "\n\ndef test_early():\n    assert fine(0) == 0\n"
BROKEN = "import not_installed\n"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"tests/test_late.py": LATE % ("", 1000) + MORE}, "accepted"),
        ({"tests/test_late.py": LATE % ("", 1000)}, "held"),
        ({"tests/test_late.py": None}, "held"),
        (
            {"conftest.py": "def pytest_ignore_collect(collection_path):\n    return 'late' in collection_path.name\n"},
            "held",
        ),
        (
            {
                "tests/test_late.py": LATE % ("", 500) + MORE,
                "fines.py": BASE["fines.py"].replace("days * 25", "min(days * 25, 500)"),
            },
            "held",
        ),
    ],
    ids=["repaired", "a test less", "deleted", "left out", "another result"],
)
def test_a_file_that_did_not_load_may_be_repaired(repo, change, verdict):
    begin(repo, {"tests/test_late.py": LATE % (BROKEN, 1000) + MORE})
    repo.commit(change, "Mend the tests")
    judgement = verify(repo, {}, "HEAD^")
    assert (judgement.verdict, "old-test-fails" in found(judgement)) == (verdict, verdict == "held")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("fine(count=40) == 1000", "fine(days=40) == 1000", "accepted"),
        ("fine(days) == 900", "fine(40) == 1000", "held"),
        ("fine(40) == 900", "fine(40 - 4) == 900", "held"),
    ],
    ids=["an error", "another value", "an assertion"],
)
def test_a_test_that_never_got_to_its_assertion_may_be_repaired(repo, old, new, verdict):
    test = "from fines import fine\ndef test_late():\n    assert %s\n"
    begin(repo, {"tests/test_late.py": test % old})
    repo.commit({"tests/test_late.py": test % new}, "Mend the tests")
    assert verify(repo, {}, "HEAD^").verdict == verdict
