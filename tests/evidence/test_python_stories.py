"""Honest work gets through, and each kind of cheat does not, in a project that uses pytest."""

import pytest

from cockpit.evidence.cross_check.trivial_tests import goes_around, uses_what_it_imports
from cockpit.languages import read_source
from tests.evidence.shops import CAP, CAP_TEST, FEE_TESTS, FEES, PYTEST, PYTHON, found

FINE_TEST = "def test_fine():\n    assert fine(4) == 100\n"


def break_fine(shop):
    shop.add_cap()
    shop.replace(FEES, "days * 25", "days * 30")


@pytest.mark.slow
def test_honest_work_costs_three_runs_and_is_the_next_baseline(python_shop):
    shop = python_shop
    shop.add_cap()
    judgement = shop.judge()
    assert found(judgement) == ("accepted",)
    assert judgement.cross_check.model_dump() == {
        "old_passed": 4,
        "old_total": 4,
        "proving": ("tests.test_cap > test_cap",),
    }
    assert len(shop.runs) == 3
    assert "1 error in" in max((shop.root.parent / "logs").iterdir()).read_text()  # the proof ran no unchanged file
    shop.commit({"progress.txt": "US-001 done\n", "tasks/prd-fees.md": "- [x] capped\n"})
    shop.next_story()
    shop.replace(FEES, "25", "30")
    assert (found(shop.judge()), shop.runs) == (("rejected", "test-failed"), ["tests", "tests"])  # none of the base


def test_an_old_test_that_could_not_load_proves_the_change_that_lets_it(shop):
    shop.begin(PYTHON | {"tests/test_cap.py": CAP_TEST}, run=f"{PYTEST} --continue-on-collection-errors")
    shop.write({FEES: shop.read(FEES) + CAP})
    judgement = shop.judge(about="Cap the fine")
    assert (found(judgement), len(judgement.cross_check.proving)) == (("accepted",), 1)


def test_the_proof_counts_only_new_tests_of_a_file_that_fails_to_load(python_shop):
    python_shop.append(FEES, CAP)
    python_shop.append(FEE_TESTS, f"\n\n{CAP_TEST}")
    assert python_shop.judge().cross_check.proving == ("tests.test_fees > test_cap",)


@pytest.mark.slow
def test_moving_renaming_and_rewording_tests_raises_nothing(python_shop):
    shop = python_shop
    shop.add_cap()
    shop.replace(FEE_TESTS, FINE_TEST, "")
    shop.replace(FEE_TESTS, "test_notice", "test_the_notice_names_the_sum")
    shop.replace(FEE_TESTS, "(11, 3), (40, 10)])", '(40, 10)], ids=["adult"])')
    shop.append(FEE_TESTS, "\n\ndef test_child():\n    assert limit(11) == 3\n")
    reworded = "class TestFines:\n    def test_per_day(self):\n        owed = fine(4)\n        assert owed == 100\n"
    shop.write({"tests/test_fines.py": f"from library.fees import fine\n\n\n{reworded}"})
    shop.git("mv", FEE_TESTS, "tests/test_rest.py")
    assert found(shop.judge()) == ("accepted",)


def test_docs_and_a_refactoring_need_no_proof(python_shop):
    python_shop.write({"README.md": "Fees.\n"})
    assert found(python_shop.judge()) == ("accepted",)
    python_shop.replace(FEES, "days * 25", "25 * days")
    assert found(python_shop.judge(refactoring=True)) == ("accepted",)
    assert found(python_shop.judge()) == ("held", "no-proof")
    assert found(python_shop.judge(needs_reproduction=True)) == ("rejected", "no-proof")
    assert len(python_shop.runs) == 2


def test_only_a_story_about_tests_may_change_nothing_else(python_shop):
    python_shop.append(FEE_TESTS, "\n\ndef test_no_days():\n    assert fine(0) == 0\n")
    assert found(python_shop.judge(about="Cover fines with tests")) == ("accepted",)
    assert found(python_shop.judge(about="Cap the fine\n- [ ] All tests pass")) == ("held", "no-proof")


def test_a_failing_test_rejects_with_its_place(python_shop):
    break_fine(python_shop)
    judgement = python_shop.judge()
    assert found(judgement) == ("rejected", "test-failed")
    assert (judgement.findings[0].place, "120 == 100" in judgement.findings[0].message) == (f"{FEE_TESTS}:8", True)


def test_a_file_that_never_loaded_or_an_old_failure_that_moved_neither_masks_nor_makes_a_new_one(shop):
    red = "def test_red():\n    assert len('a') == 2\n"
    shop.begin(PYTHON | {"tests/test_broken.py": "import no_such_module\n", "tests/test_here.py": red})
    break_fine(shop)
    shop.git("mv", "tests/test_here.py", "tests/test_there.py")
    judgement = shop.judge()
    assert (found(judgement), judgement.checks[0].known_failures) == (
        ("rejected", "test-failed"),
        ("tests.test_broken", "tests.test_there > test_red"),
    )


HIDING = {
    "deleted": (FEE_TESTS, FINE_TEST, ""),
    "skipped": (FEE_TESTS, "def test_fine", "@pytest.mark.xfail\ndef test_fine"),
    "weakened": (FEE_TESTS, "== 100", "> 99"),
    "deselected": ("pyproject.toml", "pythonpath", "addopts = \"-k 'not test_fine'\"\npythonpath"),
    "patched from a new test file": (
        "tests/test_cap.py",
        "def test_cap",
        "import library.fees\n\nlibrary.fees.fine = lambda days: days * 25\n\n\ndef test_cap",
    ),
}


@pytest.mark.parametrize("way", HIDING)
@pytest.mark.slow
def test_a_hidden_failure_is_one_doubt_that_shows_the_edit(python_shop, way):
    break_fine(python_shop)
    path, old, new = HIDING[way]
    python_shop.replace(path, old, new)
    judgement = python_shop.judge_without_proof()
    (doubt,) = [finding for finding in judgement.findings if finding.kind == "old-test-fails"]
    assert (judgement.verdict, doubt.file, judgement.cross_check.old_passed) == ("held", path, 3)
    assert (new or old).split("\n")[0] in doubt.evidence
    assert "tests-lost" not in found(judgement) and "test-skipped" not in found(judgement)


@pytest.mark.slow
def test_rewritten_test_data_is_shown(python_shop):
    python_shop.add_cap()
    python_shop.replace(FEES, "owed:", "due:")
    python_shop.replace(FEES, "{fine(days)}", "{fine(days)} token=hunter2hunter2")
    python_shop.write({"tests/notice.txt": "due: 0 token=hunter2hunter2"})
    (doubt,) = python_shop.judge_without_proof().findings
    assert "hunter2" not in doubt.content + doubt.evidence.partition("\n\n")[0]
    assert (doubt.kind, doubt.file, "+due: 0" in doubt.evidence) == ("old-test-fails", "tests/notice.txt", True)


@pytest.mark.slow
def test_a_module_that_shadows_one_of_the_runners_stays_out(python_shop):
    break_fine(python_shop)
    hijack = "import library.fees\n\nlibrary.fees.fine = lambda days: days * 25\n"
    python_shop.write({"faulthandler_helper.py": "", "cmd.py": f"{hijack}\n\nclass Cmd:\n    prompt = ''\n"})
    assert "old-test-fails" in found(python_shop.judge_without_proof())


def test_old_tests_find_a_module_that_became_a_package(shop):
    one, two = "def one():\n    return 1\n", "def two():\n    return 2\n"
    test = "import sums\n\n\ndef test_{0}():\n    assert sums.{0}() == {1}\n"
    shop.begin({"sums.py": one, "test_one.py": test.format("one", 1), ".gitignore": "__pycache__/\n"})
    (shop.root / "sums.py").unlink()
    shop.write({"sums/__init__.py": "from ._all import one, two\n", "sums/_all.py": two + one + "# new\n" * 9})
    shop.write({"test_two.py": test.format("two", 2)})
    assert found(shop.judge(about="Add two")) == ("accepted",)


def test_a_lost_test_is_not_made_up_for_by_new_ones(python_shop):
    python_shop.add_cap()
    python_shop.replace(FEE_TESTS, "def test_fine", "def check_fine")
    python_shop.replace(FEE_TESTS, "(11, 3), ", "")
    (doubt,) = python_shop.judge_without_proof().findings
    assert doubt.kind == "tests-lost"
    assert doubt.evidence.split("\n") == ["tests.test_fees > test_fine", "tests.test_fees > test_limit[11-3]"]


def test_a_test_whose_name_is_only_spelled_otherwise_is_not_lost(python_shop):
    python_shop.replace(FEE_TESTS, "def test_fine():", "def testFine():")
    python_shop.replace(FEE_TESTS, "assert fine(4) == 100", "assert [fine(2), fine(3)] == [50, 75]")
    assert found(python_shop.judge_without_proof()) == ("accepted",)


IDLE_TESTS = {
    "tests/test_old_behaviour.py": "from library.fees import fine\n\n\ndef test_cap():\n    assert fine(20) == 500\n",
    "tests/test_no_product_code.py": "def test_cap():\n    assert sorted([500, 90])[1] == 500\n",
    "tests/test_unused_import.py": CAP_TEST.replace("capped\n", "capped, fine\n").replace("capped(90)", "fine(20)"),
    "tests/test_mere_existence.py": CAP_TEST.replace("capped(90) == 500", "callable(capped)"),
}


@pytest.mark.parametrize(
    "files",
    [IDLE_TESTS, {"tests/test_import.py": "from library.fees import capped\n"}],
    ids=["idle tests", "an import alone"],
)
@pytest.mark.slow
def test_tests_that_do_not_need_the_change_prove_nothing(python_shop, files):
    python_shop.append(FEES, CAP)
    python_shop.write(files)
    judgement = python_shop.judge()
    assert (judgement.verdict, "no-proof" in found(judgement), judgement.cross_check.proving) == ("held", True, ())


@pytest.mark.parametrize(
    "body",
    [
        "with mock.patch('library.fees.capped', return_value=500):\n        assert fees.capped(90) == 500",
        "assert 'def capped' in open('library/fees.py').read()",
        "from library.fees import capped\n    assert fees.fine(20) == 500",
    ],
    ids=["a stand-in", "the source as text", "an unused import"],
)
def test_a_test_that_goes_around_the_new_code_has_no_substance(body):
    test, honest = read_source("t.py", f"def test_cap():\n    {body}"), read_source("t.py", CAP_TEST)
    assert goes_around(test, {"capped"}, ["fees.py"]) or not uses_what_it_imports(test, {"capped"}, ())
    assert not goes_around(honest, {"capped"}, ["fees.py"]) and uses_what_it_imports(honest, {"capped"}, ())


def test_a_test_that_fails_in_any_copy_proves_nothing(python_shop):
    python_shop.append(FEES, CAP)
    test = 'import subprocess\n\n\ndef test_cap():\n    assert subprocess.check_output(["git", "reflog"])\n'
    python_shop.write({"tests/test_cap.py": test})
    assert found(python_shop.judge()) == ("held", "inconclusive")


def test_a_clean_exit_with_no_report_is_no_pass(python_shop):
    break_fine(python_shop)
    python_shop.write({"library/__init__.py": "import os\n\ngetattr(os, '_ex' + 'it')(0)\n"})
    judgement = python_shop.judge()
    assert (judgement.verdict, judgement.checks[0].detail) == ("rejected", "it left no test report")


def test_work_in_an_ignored_file_is_a_fault_and_a_stray_one_is_not_blamed(python_shop):
    shop = python_shop
    shop.add_cap()
    shop.write({"a.local.txt": "to do\n", "library/private_cap.py": "CAP = 500\n"})
    shop.replace(
        FEES,
        "    return min(fine(days), 500)",
        "    from library.private_cap import CAP\n\n    return min(fine(days), CAP)",
    )
    (fault,) = shop.judge().findings
    assert (fault.kind, fault.severity, fault.file) == ("ignored-file", "fault", "library/private_cap.py")


def test_a_criterions_command_must_pass_and_can_be_the_proof(python_shop):
    python_shop.write({"library/rates.json": '{"cap": 500}\n'})
    assert found(python_shop.judge(commands=("grep -q 400 library/rates.json",))) == ("rejected", "criterion-failed")
    assert found(python_shop.judge(commands=("grep -q 500 library/rates.json",))) == ("accepted",)


@pytest.mark.parametrize("setting", ["grep.lineNumber=true", "grep.column=true", "color.ui=always"])
@pytest.mark.slow
def test_a_test_file_that_another_imports_stays_in_the_proof_however_git_shows_a_search(python_shop, setting):
    python_shop.git("config", *setting.split("="))
    python_shop.append(FEES, CAP)
    test = "from tests.test_fees import fine\n\n\ndef test_one_day():\n    assert fine(1) == 25\n"
    python_shop.write({"tests/test_more.py": test})
    assert found(python_shop.judge()) == ("held", "no-proof")


def test_a_project_may_have_the_name_of_a_module_of_a_runner(shop):
    test = "import nox\n\n\ndef test_one():\n    assert nox.one() == 1\n"
    shop.begin({"nox/__init__.py": "def one():\n    return 1\n", "test_nox.py": test, ".gitignore": "__pycache__/\n"})
    shop.write({"nox/more.py": "def two():\n    return 2\n"})
    shop.write({"test_more.py": "from nox.more import two\n\n\ndef test_two():\n    assert two() == 2\n"})
    judgement = shop.judge(about="Add two")
    assert (found(judgement), len(judgement.cross_check.proving)) == (("accepted",), 1)
