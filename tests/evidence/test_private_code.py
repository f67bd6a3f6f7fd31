"""Old tests that use a private helper, after the change has moved it or given it other parameters."""

import pytest

from cockpit.evidence.cross_check.private_calls import with_new_arguments, with_other_parameters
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


@pytest.mark.parametrize("edit", ["move", "parameter"])
def test_a_test_that_only_follows_proves_no_feature(begun, edit):
    shop = begun(OLD)
    if edit == "move":
        move(shop, "whole_weeks")
    else:
        shop.replace(FEES, HELPER, HELPER.replace("(days)", "(days, length)").replace("7", "length"))
        shop.replace(FEE_TESTS, "_weeks(15)", "_weeks(15, 7)")
    assert found(shop.judge(about="Add reminders")) == ("held", "no-proof")


def test_an_old_test_takes_a_private_helper_from_where_its_new_form_does(begun):
    shop = begun(OLD)
    shop.write({FEES: PYTHON[FEES], "library/dates.py": HELPER})
    shop.replace(FEE_TESTS, ", _weeks", "\nfrom library.dates import _weeks")
    shop.replace(FEE_TESTS, "    assert _weeks(15) == 2", "    assert _weeks(15) == 2\n    assert _weeks(6) == 0")
    assert found(shop.judge_without_proof()) == ("accepted",)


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


@pytest.mark.parametrize(
    ("call", "verdict"), [("_weeks(15, 7) == 2", ("accepted",)), ("_weeks(15, 5) == 3", ("held", "old-test-fails"))]
)
def test_a_call_may_gain_an_argument_if_it_expects_the_same(begun, call, verdict):
    shop = begun(OLD)
    shop.replace(FEES, HELPER, HELPER.replace("(days)", "(days, length)").replace("7", "length"))
    shop.replace(FEE_TESTS, "_weeks(15) == 2", call)
    assert found(shop.judge_without_proof()) == verdict


def test_in_go_only_a_function_in_lower_case_is_private():
    code = "package a\nfunc (r *R) scan(%s) {}\nfunc Scan(%s) {}\nfunc same(a int) {}\n"
    source = {"a.go": (code % ("a int", "a int"), code % ("a, b int", "a, b int"))}
    assert with_other_parameters(source, {"scan", "Scan", "same"}) == {"scan"}


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [
        ('m := r.scan(f(1, 2), "a,)")', 'm := r.scan(f(1, 2), -1, "a,)")', True),
        ("r.scan(1)", "r.scan()", True),
        ("r.scan(1)", "r.scan(2, 3)", False),
        ("r.scan(1, 2)", "r.scan(2, 1, 3)", False),
        ("ok(r.scan(1), 5)", "ok(r.scan(1, 0), 6)", False),
        ("r.other(1)", "r.other(1, 2)", False),
    ],
)
def test_which_calls_follow(old, new, follows):
    old, new = (f"package a\nfunc TestA() {{\n\t{line}\n}}\n" for line in (old, new))
    assert with_new_arguments("a_test.go", old, new, {"scan"}) == (new if follows else old)
