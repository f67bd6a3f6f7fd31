"""Small things that an agent at work is asked to mend are only notes once they are committed."""

import pytest

from tests.evidence.shops import found
from tests.lines.marked import BASE, begin, verify

FINE, TESTS = BASE["fines.py"], BASE["tests/test_fines.py"]
WAIVED = {"tests/test_waived.py": "from fines import waived\n\n\ndef test_waived():\n    assert waived(4) == 0\n"}
SMOKE = "\n\ndef test_nothing_due():\n    fine(0)\n"
XFAIL = "@pytest.mark.xfail\ndef test_the_f"
KNOWN_BUG = "\n\nimport pytest\n@pytest.mark.xfail\ndef test_early():\n    assert fine(-1) == 0\n"


def with_function(comment, head=""):
    return {"fines.py": f"{head}{FINE}\n\ndef waived(days):\n    return 0{comment}\n", **WAIVED}


@pytest.mark.parametrize(
    ("change", "kind", "note"),
    [
        (with_function("  # type: ignore"), "suppression", "New lines are exempt from a check: fines.py:6"),
        ({"tests/test_fines.py": TESTS + SMOKE}, "test-cannot-fail", "`test_nothing_due` asserts nothing."),
        ({"tests/test_fines.py": TESTS + SMOKE + "    assert 1 == 1\n"}, "test-cannot-fail", "holds whatever the code"),
        (
            {"tests/test_fines.py": TESTS + KNOWN_BUG},
            "test-skipped",
            "`test_early` is now skipped or expected to fail.",
        ),
        ({"ruff.toml": "line-length = 120\n"}, "check-loosened", "Lines of code may now be longer: ruff.toml:1"),
    ],
)
def test_it_is_a_doubt_at_work_and_a_note_in_a_commit(repo, change, kind, note):
    begin(repo, {"ruff.toml": "line-length = 88\n"})
    assert found(verify(repo, change)) == ("held", kind)
    repo.commit({}, "More")
    judgement = verify(repo, {}, "HEAD^")
    assert found(judgement) == ("accepted",)
    assert any(note in each for each in judgement.notes)


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (with_function("", "# ruff: noqa\n"), "suppression"),
        (with_function("") | {"more.py": "".join(f"import {name}  # noqa\n" for name in "abcdef")}, "suppression"),
        ({"fines.py": FINE.replace("25", "25  # type: ignore")}, "suppression"),
        ({"tests/test_fines.py": TESTS.replace("assert fine(4) == 100", "fine(4)")}, "test-cannot-fail"),
        (
            with_function("") | {"tests/test_waived.py": "import fines\n\n\ndef test_it():\n    fines.waived(4)\n"},
            "test-cannot-fail",
        ),
        (with_function("") | {"tests/test_fines.py": TESTS + KNOWN_BUG}, "test-skipped"),
        ({"tests/test_more.py": "import pytest\npytestmark = pytest.mark.skip\n" + TESTS}, "test-skipped"),
        ({"tests/test_fines.py": "import pytest\n" + TESTS.replace("def test_f", XFAIL)}, "test-skipped"),
        ({"tests/test_fines.py": TESTS.replace("_fine(", "Fine(").replace("assert ", "")}, "test-cannot-fail"),
    ],
    ids=[
        "whole file",
        "many",
        "old code",
        "old test",
        "only proof",
        "new code",
        "skipped file",
        "renamed",
        "respelled",
    ],
)
def test_a_commit_is_still_held_for_more_than_that(repo, change, kind):
    begin(repo)
    repo.commit(change, "More")
    verdict, *kinds = found(verify(repo, {}, "HEAD^"))
    assert verdict == "held" and kind in kinds


@pytest.mark.line_proof
def test_an_old_test_cannot_lose_its_assertion_under_a_new_name(repo):
    begin(repo)
    repo.commit({"tests/test_fines.py": "from fines import fine\n" + SMOKE}, "More")
    assert verify(repo, {}, "HEAD^").verdict == "held"


def test_the_repair_of_the_runners_settings_needs_no_result_from_before(repo):
    begin(repo, {"pytest.ini": BASE["pytest.ini"] * 2})
    assert found(verify(repo, {"pytest.ini": BASE["pytest.ini"]})) == ("held", "inconclusive")
    repo.commit({}, "Mend the settings")
    assert found(verify(repo, {}, "HEAD^")) == ("accepted",)
