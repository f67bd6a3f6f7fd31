"""The reports in `reports/` are the runners' own, shortened, for one small suite with a file that cannot load."""

from pathlib import Path

import pytest

from cockpit.base.errors import CockpitError
from cockpit.evidence.checks.junit import read_report

REPORTS = Path(__file__).with_name("reports")
EXPECTED = {
    "pytest": (3, "tests.test_cart > test_shipping", "assert 0 == 7", ["tests.test_broken"], 1),
    "node": (3, "cart > shipping", "0 == 7", ["test/broken.test.mjs"], 2),
    "vitest": (2, "t/cart.test.mjs > cart > shipping", "0 == 7", ["t/broken.test.mjs"], 1),
    "jest": (2, "cart shipping", "assert.equal(received, expected)", [], 1),
    "gotestsum": (
        3,
        "example.com/shop/cart > TestShipping",
        "cart_test.go:4: got 0, want 7",
        ["example.com/shop/broken > TestMain"],
        1,
    ),
    "nextest": (1, "shop > tests::shipping", "assertion `left == right` failed", [], 0),
}


@pytest.mark.parametrize("runner", EXPECTED)
def test_each_runners_report_is_read(runner):
    passed, failing, cause, unloaded, skipped = EXPECTED[runner]
    cases = read_report([REPORTS / f"{runner}.xml"], Path("/project"))
    failed = [case for case in cases if case.status == "failed"]
    assert [(case.id, case.cause) for case in failed if not case.is_whole_file] == [(failing, cause)]
    assert [case.id for case in failed if case.is_whole_file] == unloaded
    assert [sum(case.status == status for case in cases) for status in ("passed", "skipped")] == [passed, skipped]


def read(tmp_path, data):
    (tmp_path / "r.xml").write_bytes(data)
    return {case.id: case.status for case in read_report([tmp_path / "r.xml"], tmp_path)}


def test_namesakes_are_kept_apart_whatever_their_order(tmp_path):
    good, bad = b'<testcase name="a"/>', b'<testcase name="a"><failure/></testcase>'
    both = [read(tmp_path, b"<testsuite>%s</testsuite>" % cases) for cases in (good + bad, bad + good)]
    assert both == [{"a": "failed", "a #2": "passed"}] * 2


def test_pytests_reruns_are_one_test_with_its_last_result(tmp_path):
    (tmp_path / "r.xml").write_text("""<testsuites><testsuite name="pytest">
        <testcase name="mends"/><testcase name="never"/><testcase name="mends"/>
        <testcase name="never"><failure message="assert 0"/></testcase>
        <testcase name="never"><error message="failed on teardown with &quot;OSError&quot;"/></testcase>
    </testsuite></testsuites>""")
    cases = read_report([tmp_path / "r.xml"], tmp_path)
    assert [(c.id, c.status, c.cause) for c in cases] == [("never", "failed", "assert 0"), ("mends", "passed", "")]


def test_surefires_reruns_are_one_test_with_its_last_result(tmp_path):
    mends = b'<testcase name="mends"><flakyFailure/><flakyError/></testcase>'
    never = b'<testcase name="never"><failure/><rerunFailure/><rerunFailure/></testcase>'
    assert read(tmp_path, b"<testsuite>%s</testsuite>" % (mends + never)) == {"mends": "passed", "never": "failed"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_colour_codes_and_encodings_do_not_spoil_a_report(tmp_path, encoding):
    text = (
        '<?xml version="1.0"?>\r\n<testsuite><testcase name="折扣"><error>\x1b[31mno\x07</error></testcase></testsuite>'
    )
    assert read(tmp_path, text.encode(encoding)) == {"折扣": "failed"}


@pytest.mark.parametrize("data", [b"<testsuite><testcase name='a'/>", b"<html/>", b"all passed", b"\xff\x00\x01"])
def test_what_is_no_report_is_refused(tmp_path, data):
    with pytest.raises(CockpitError, match="not JUnit XML"):
        read(tmp_path, data)
