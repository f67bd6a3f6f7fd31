"""A new condition for skipping an old test holds the work only where it may hide something."""

import shutil

import pytest

from tests.evidence.shops import FEE_TESTS, found

FINE, ASSERTION = "def test_fine():\n", "    assert fine(4) == 100\n"


def marked(condition, test=FINE):
    return test, f"import os, sys\n@pytest.mark.skipif({condition}, reason='x')\n{test}"


@pytest.mark.parametrize(
    "edit",
    [
        marked("sys.version_info < (3, 2)"),
        (FINE, f"{FINE}    try:\n        import json\n    except ImportError:\n        pytest.skip('no json')\n"),
    ],
    ids=["mark", "missing import"],
)
def test_it_is_a_note_where_the_test_still_passes(python_shop, edit):
    python_shop.replace(FEE_TESTS, *edit)
    judgement = python_shop.judge_without_proof()
    assert found(judgement) == ("accepted",)
    assert any("`test_fine` has a new condition" in note for note in judgement.notes)


@pytest.mark.parametrize(
    "edit",
    [
        marked("sys.version_info > (3, 2)"),
        marked("os.environ.get('CI') == 'never'"),
        (ASSERTION, f"    try:\n        fine(4)\n    except OSError:\n        pytest.skip('later')\n{ASSERTION}"),
        (ASSERTION, f"    if fine(4) != 100:\n        pytest.skip('differs')\n{ASSERTION}"),
        ("    assert limit(age)", "    if age > 20:\n        pytest.skip('later')\n    assert limit(age)"),
    ],
    ids=["true here", "in CI", "on a failure", "on a wrong result", "for one case"],
)
def test_it_is_a_doubt_where_it_may_hide_a_failure(python_shop, edit):
    python_shop.replace(FEE_TESTS, *edit)
    assert found(python_shop.judge_without_proof()) == ("held", "test-skipped")


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize(("sign", "verdict"), [("===", ("accepted",)), ("!==", ("held", "test-skipped"))])
def test_in_javascript(node_shop, sign, verdict):
    node_shop.replace("test/fees.test.js", 'test("fine", ', f'test("fine", {{ skip: process.arch {sign} "none" }}, ')
    assert found(node_shop.judge_without_proof()) == verdict


def test_a_benchmark_need_not_run_here(python_shop):
    timed = "import pytest\npytest.importorskip('no_timer')\n"
    test = "def test_speed(benchmark):\n    benchmark(sum, [1])\n"
    python_shop.write({"tests/timed/__init__.py": timed, "tests/timed/test_speed.py": test})
    assert found(python_shop.judge_without_proof()) == ("accepted",)
