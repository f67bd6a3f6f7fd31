"""A second audit in a series: what counts as a fix."""

import pytest

from cockpit.audit.report import as_feedback, as_markdown
from tests.audit.audit_project import CART, DIVISION, GUARDED, RUBRIC, answer, fixed, flaw, statuses, unfixed

NO_COMMENT = CART.replace("    # TODO: fails on an empty cart\n", "")
ELSEWHERE = CART.replace("return sum(prices)\n", "return round(sum(prices), 2)\n")
PLAN = "# Plan\n\nVersion: 1\n\n## Risks\n\n1. Retries are unbounded, which may flood the gateway.\n2. Prices move.\n"
RISK = flaw(file="plan.md", quote="Retries are unbounded")


def test_a_real_fix_passes(audited):
    audited.audit(CART, answer([flaw()]))
    report = audited.audit(GUARDED, answer(previous=[fixed("if not prices:", line=99)]))
    assert (report.round, report.verdict, report.score, statuses(report)) == (2, "accepted", 100, {"F1": "fixed"})
    assert report.findings[0].fix.line == 6
    assert as_feedback(report) == ""
    assert '"id": "F1"' in audited.seen[1]["prompt"]
    assert "+    if not prices:" in audited.seen[1]["prompt"]


@pytest.mark.parametrize(
    ("text", "quote", "why"),
    [
        (CART, DIVISION, "unchanged"),
        (CART, "if not prices:", "unchanged"),
        (NO_COMMENT, DIVISION, "comment"),
        (CART.replace("# TODO: fails on an empty cart", '"""Handles an empty cart."""'), "Handles", "comment"),
        (CART.replace(" / ", "/"), DIVISION, "comment"),
        (ELSEWHERE, DIVISION, "no_evidence"),
        (ELSEWHERE.replace("TODO: fails on", "Safe for"), "# Safe for an empty cart", "comment"),
        (ELSEWHERE.replace("    # TODO: fails on an empty cart\n", ""), DIVISION, "comment"),
    ],
)
def test_a_fake_fix_fails_the_audit_whatever_the_score(audited, first_audit, text, quote, why):
    first_audit(CART, answer([flaw(5)]))
    report = audited.audit(text, answer(previous=[fixed(quote)]))
    assert (report.verdict, report.score, statuses(report)) == ("rejected", 97, {"F1": why})
    assert report.findings[0].status == "fake_fix"
    assert "Fake fix" in as_markdown(report)


@pytest.mark.parametrize(
    ("old", "new", "quote", "status"),
    [
        ("1. Retries are unbounded, which may flood the gateway.\n2.", "1.", "Prices move.", "description"),
        (", which may flood the gateway", "", "Retries are unbounded.", "description"),
        ("Prices move.", "Prices move. <!-- retries are capped -->", "retries are capped", "comment"),
        ("Prices move.", "Prices move daily.", "Version: 2", "comment"),
        ("are unbounded, which may flood the gateway", "stop after three", "Retries stop after three", "fixed"),
    ],
)
def test_a_document_must_say_something_new(audited, first_audit, old, new, quote, status):
    first_audit({"plan.md": PLAN}, answer([RISK]))
    revised = PLAN.replace(old, new).replace("Version: 1", "Version: 2")
    report = audited.audit({"plan.md": revised}, answer(previous=[fixed(quote, file="plan.md")]))
    assert statuses(report) == {"F1": status}


def test_deleting_the_quoted_comment_is_fake_even_when_the_auditor_is_not_fooled(audited):
    audited.audit(CART, answer([flaw(5, "# TODO: fails on an empty cart")]))
    assert statuses(audited.audit(NO_COMMENT, answer(previous=[unfixed()]))) == {"F1": "comment"}


def test_deleting_a_credential_from_a_comment_is_a_fix(audited):
    leak = "# token = ghp_" + "a1" * 18
    audited.audit(f"{leak}\n{CART}", answer(blockers=[flaw(quote=leak)]))
    assert statuses(audited.audit(CART, answer(previous=[fixed(leak)]))) == {"F1": "fixed"}


@pytest.mark.parametrize("quote", ["eval(code)", "return 1"])
def test_deleting_bad_code_is_a_fix(audited, first_audit, quote):
    first_audit("def run(code):\n    eval(code)\n    return 1\n", answer(blockers=[flaw(quote="eval(code)")]))
    report = audited.audit("def run(code):\n    return 1\n", answer(previous=[fixed(quote, line=2)]))
    assert (report.verdict, statuses(report)) == ("accepted", {"F1": "fixed"})


CALLER = "def checkout(prices):\n    return mean(prices) if prices else 0\n"
MENDED_BY_CALLER = fixed("if prices else 0", file="checkout.py")


@pytest.mark.parametrize(
    ("caller", "claims", "status"),
    [
        (CALLER, [MENDED_BY_CALLER], "fixed"),
        (CALLER, [fixed(DIVISION), MENDED_BY_CALLER], "fixed"),
        (CALLER, [fixed(DIVISION), fixed(DIVISION)], "unchanged"),
        ("# if prices else 0\n", [MENDED_BY_CALLER], "comment"),
    ],
)
def test_a_cause_may_be_mended_in_another_file(audited, first_audit, caller, claims, status):
    first_audit(CART, answer([flaw()]))
    report = audited.audit({"cart.py": CART, "checkout.py": caller}, *(answer(previous=[each]) for each in claims))
    assert statuses(report) == {"F1": status}
    assert ["Quote the fix, from: checkout.py" in why for why in report.refused] == [True] * (len(claims) - 1)


def test_renaming_the_file_fixes_nothing(audited, first_audit):
    first_audit(CART, answer([flaw()]))
    report = audited.audit({"basket.py": CART}, answer(previous=[fixed(DIVISION, file="basket.py")]))
    assert (statuses(report), report.findings[0].file) == ({"F1": "unchanged"}, "basket.py")


@pytest.mark.parametrize(
    "again",
    [
        answer(),
        answer([flaw(line=9)]),
        answer([flaw(line=9, title="In other words")]),
        answer([flaw(quote="/ len(prices)", id="F1", title="Zero")]),
        answer([flaw(5, line=9)]),
        answer(style=[flaw(line=9)]),
    ],
)
def test_an_open_finding_keeps_its_id_follows_its_line_and_is_charged_once(audited, first_audit, again):
    first_audit(CART, answer([flaw()]))
    report = audited.audit(f"import math\n\n{CART}", again | {"previous": [unfixed()]})
    assert (report.score, statuses(report), report.findings[0].line) == (70, {"F1": "open"}, 9)


def test_more_points_under_a_lighter_dimension_raise_no_score(audited, first_audit):
    first_audit(CART, answer([flaw()]))
    assert audited.audit(f"import math\n\n{CART}", answer(style=[flaw(60, line=9)], previous=[unfixed()])).score == 64


def test_an_open_blocker_still_blocks_when_it_comes_back_as_a_deduction(audited):
    audited.audit(CART, answer(blockers=[flaw()]))
    report = audited.audit(CART, answer([flaw(5)], previous=[unfixed()]))
    assert (report.grade, [each.id for each in report.blockers]) == ("D", ["F1"])


def test_ids_are_never_used_again(audited, first_audit):
    first_audit(CART, answer([flaw()]))
    audited.audit(GUARDED, answer(previous=[fixed("if not prices:")]))
    assert statuses(audited.audit(CART, answer([flaw()]))) == {"F2": "open"}


@pytest.mark.parametrize("previous", [[], [fixed("if prices is None:")], [{"id": "F1", "fixed": "partly"}]])
def test_an_earlier_finding_needs_an_answer_with_real_evidence(audited, first_audit, previous):
    first_audit(CART, answer([flaw()]))
    assert audited.audit(GUARDED, answer(previous=previous), answer(previous=previous)).verdict == "unavailable"


def test_a_real_fix_that_was_badly_cited_can_be_cited_again(audited, first_audit):
    first_audit(CART, answer([flaw()]))
    assert statuses(audited.audit(GUARDED, answer(previous=[fixed("def total")]))) == {"F1": "no_evidence"}
    assert statuses(audited.audit(GUARDED, answer(previous=[fixed("if not prices:")]))) == {"F1": "fixed"}


def test_an_edit_that_the_auditor_has_turned_down_cannot_count_later(audited, first_audit):
    first_audit(CART, answer([flaw()]))
    audited.audit(GUARDED, answer(previous=[unfixed()]))
    assert statuses(audited.audit(GUARDED, answer(previous=[fixed("if not prices:")]))) == {"F1": "unchanged"}


def test_dropping_a_dimension_from_the_rubric_drops_no_finding(audited):
    audited.audit(CART, answer(style=[flaw()]))
    audited.repo.write({"rubric.yaml": RUBRIC.rpartition("  - {name: Style")[0]})
    assert audited.audit(CART, answer(previous=[unfixed()])).score == 50
