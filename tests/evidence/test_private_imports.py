"""Old tests that import a private helper, after the change has moved it."""

import pytest

from tests.evidence.shops import FEE_TESTS, FEES, PYTHON, found

HELPER = "\n\ndef _weeks(days):\n    return days // 7\n"
TEST = "\n\ndef test_weeks():\n    assert _weeks(15) == 2\n"
IMPORT = "from library.fees import fine, limit, notice"
OLD = PYTHON | {
    FEES: PYTHON[FEES] + HELPER,
    FEE_TESTS: PYTHON[FEE_TESTS].replace(IMPORT, f"{IMPORT}, _weeks") + TEST,
}


def move(shop, name, helper=HELPER, test=TEST):
    shop.replace(FEES, HELPER, "")
    shop.write({"library/dates.py": helper.replace("_weeks", name), FEE_TESTS: PYTHON[FEE_TESTS]})
    shop.write({"tests/test_dates.py": f"from library.dates import {name}" + test.replace("_weeks(", f"{name}(")})


@pytest.mark.parametrize("name", ["_weeks", "whole_weeks"])
def test_a_private_helper_may_move_with_its_test(begun, name):
    move(shop := begun(OLD), name)
    judgement = shop.judge_without_proof()
    assert found(judgement) == ("accepted",)
    assert (judgement.cross_check.old_passed, judgement.cross_check.old_total) == (5, 5)


def test_the_move_hides_no_other_result_of_the_helper(begun):
    move(shop := begun(OLD), "_weeks", HELPER.replace("7", "5"), TEST.replace("== 2", "== 3"))
    (doubt,) = shop.judge_without_proof().findings
    assert doubt.message.startswith("The old test test_weeks fails on the new code")


def test_the_other_tests_of_the_file_are_still_held_to_their_old_form(begun):
    move(shop := begun(OLD), "_weeks")
    shop.replace(FEES, "days * 25", "days * 30")
    shop.replace(FEE_TESTS, "== 100", "== 120")
    (doubt,) = shop.judge_without_proof().findings
    assert doubt.message.startswith("The old test test_fine fails on the new code")


def test_a_public_name_that_moves_breaks_its_users(begun):
    shop = begun(
        {path: text.replace("_weeks", "weeks").replace("testweeks", "test_weeks") for path, text in OLD.items()}
    )
    shop.write({FEES: PYTHON[FEES], "library/dates.py": HELPER.replace("_weeks", "weeks")})
    shop.replace(FEE_TESTS, ", weeks", "\nfrom library.dates import weeks")
    assert found(shop.judge_without_proof()) == ("held", "old-test-fails")
