"""The forms in which a reviewer or the verifier may answer."""

import json

import pytest

from cockpit.base.agent_answers import last_json_object
from cockpit.evidence.judgement import CheckSummary, CrossCheck, Finding, JudgedLine, Judgement, LineProof
from cockpit.evidence.shown.records import GivenTest, TriedTest
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.plans.model import Criterion
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.settings import Check
from cockpit.runs.defect_reports import items_of, repairs_in, reports_in
from cockpit.runs.render.defect_text import failure_text
from cockpit.runs.render.evidence_text import evidence_in_words
from cockpit.runs.review_answer import AnswerChecker, Refused, criterion_tests, side_reports

CHECKS = [Check(name="lint", run="ruff check", layer="static"), Check(name="tests", run="pytest -q")]
FINE = {"style": [], "tests": [], "side_effects": [], "scope": []}


@pytest.mark.parametrize(
    ("answer", "titles"),
    [
        (
            '{"criteria": [], "defects": ["Cents are lost", {"description": "Too slow"}]}',
            ["Cents are lost", "Too slow"],
        ),
        ('{"criteria": [], "bugs": {"title": "Cents are lost"}, "issues": "None."}', ["Cents are lost"]),
        ('{"criteria": [], "defects": [{"odd": "shape"}]}', ['{"odd": "shape"}']),
        ('{"criteria": [], "defects": [{"title": "Cents are lost", "quote": "a "b""}]}', ["Cents are lost"]),
        ('I found a real bug: cents are lost.\n{"criteria": []}', ["I found a real bug: cents are lost."]),
        ('{"criteria": [{"met": true, "reason": "Met, but rounding has a bug"}]}', ["Met, but rounding has a bug"]),
        ('No bugs. The bug is fixed, and the rest is not a defect.\n{"criteria": [], "defects": []}', []),
    ],
)
def test_a_defect_is_heard_in_any_form(answer, titles):
    assert [report.title for report in reports_in(answer, last_json_object(answer, "criteria"))] == titles


def test_a_criterion_needs_something_that_can_show_it(repo):
    change = Change(Git(repo.root), repo.commit({"a.py": "\n"}), repo.commit({"src/cart.py": "A = 1\nB = 2\nC = 3\n"}))
    judgement = Judgement(checks=[CheckSummary(name=c.name, layer=c.layer, status="passed") for c in CHECKS])

    def evidence(text, **cited):
        fields = {"criteria": [{"number": 1, "met": True, **cited}], "aspects": FINE}
        try:
            checker = AnswerChecker(change, [Criterion(text=text)], judgement, CHECKS)
            return checker.of(json.dumps(fields), fields, {}, "a").criteria[0].evidence
        except Refused as error:
            return f"refused: {error}"

    for cited in ("lint, tests", ["lint", "tests"], "✓ lint  ✓ tests 41/41", "pytest -q"):
        assert evidence("It rounds", check=cited) == "the check `tests` passed"
    assert evidence("Lint and tests pass", quote="- tests 4/4: good\n- lint: good").count("passed") == 2
    assert evidence("Typecheck passes", check="lint") == "the check `lint` passed"
    assert evidence("It rounds", check="lint").startswith("refused: criterion 1 cites “lint”, which cannot show")
    assert evidence("The README says how", check="tests").startswith("refused: criterion 1 cites “tests”")
    assert '"reason":"Trust me"' in evidence("It rounds", reason="Trust me")
    for cited in ({"file": "cart.py:2", "quote": "+B = 2\n+C = 3"}, {"quote": "B = 2 ... = 3"}):
        assert evidence("It rounds", **cited).startswith("src/cart.py:2")
    assert "“tests = 9” is not in src/cart.py" in evidence("It rounds", file="src/cart.py", quote="tests = 9")


# These have the shapes of answers that were written freely, on other code.
MET = {"number": 1, "met": True, "file": "cart.py", "line": 1, "quote": "A = 1", "reason": "It rounds."}
TEST = {"path": "tests/test_twice.py", "content": "def test_twice():\n    assert False\n"}
OLDER = "Not caused by this change, and outside the story: a refund is not rounded. It may deserve its own story."
CRITERIA = [Criterion(text="It rounds every price")]


def test_free_reviews_are_accepted_and_their_remarks_are_notes(repo):
    change = Change(Git(repo.root), repo.commit({"a.py": "\n"}), repo.commit({"cart.py": "A = 1\n"}))
    doubt = Finding(kind=FindingKind.STUB, message="A stub")

    def read(*raised, **given):
        fields = {"criteria": [MET], "defects": [], "aspects": FINE, "doubts": []} | given
        text, checker = json.dumps(fields), AnswerChecker(change, CRITERIA, Judgement(findings=raised), CHECKS)
        review = checker.of(text, fields, {}, "a")
        reports = [*side_reports(fields, checker.doubt_ids), *reports_in(text, fields)]
        assert review.criteria[0].met and not any(each.test for each in reports)
        return [each.message for each in review.faults], [each.title for each in reports]

    for given in (
        {"doubts": [OLDER]},
        {"doubts": OLDER},
        {"doubts": [{"reason": OLDER}]},
        {"criteria": [MET, OLDER]},
        {"aspects": FINE | {"scope": [OLDER], "style": "fine"}},
        {"aspects": FINE | {"tests": {"happens": OLDER}}},
        {"notes": [OLDER]},
        {"pre_existing_bugs": [{"title": OLDER, "test": TEST}]},
    ):
        assert read(**given) == ([], [OLDER]), given
    for criteria in (MET, {"1": {"met": True, "quote": "A = 1"}}, [{"met": "yes", "quote": "A = 1"}]):
        assert read(criteria=criteria, doubts="None.") == ([], [])
    assert read(aspects=FINE | {"style": [{"title": "Vague", "quote": "A = 1"}]}) == (["Vague"], [])
    assert read(doubt, doubts={doubt.id: {"justified": False, "reason": "No"}}) == (["A stub"], [])
    for doubts in ([OLDER], [{"id": doubt.id, "justified": "perhaps", "reason": "?"}]):
        with pytest.raises(Refused, match=r'The form is: "doubts": \[{"id"'):
            read(doubt, doubts=doubts)


def test_a_free_verification_is_read():
    fields = {
        "error_paths": "- A price that is no number: `TypeError` (cart.py:3). Observed; not tested.",
        "defects": [
            {"title": "A padded code is not found", "file": "cart.py", "line": 9, "quote": "if code in codes:"}
        ],
        "notes": [OLDER],
    }
    found = [(each.title, each.line) for each in reports_in(json.dumps(fields), fields)]
    assert found == [("A padded code is not found", 9), (OLDER, None)]
    assert items_of({"a530f2ad": "design"}, "id", "class") == [{"id": "a530f2ad", "class": "design"}]
    for fixed in (
        [{"id": "[a530f2ad]", "quote": "x = 1"}],
        {"id": "a530f2ad", "quote": "x = 1"},
        {"a530f2ad": "x = 1"},
    ):
        assert repairs_in(fixed) == [("a530f2ad", "", "x = 1")]
    assert repairs_in(["a530f2ad", {"id": "a530f2ad"}]) == []


@pytest.mark.parametrize(
    ("note", "is_kept"),
    [
        ("The earlier rounding problem is now resolved.", False),
        ("a530f2ad has been fixed: the total is rounded once", False),
        ("此前的舍入问题已修复。", False),
        ("The earlier rounding problem is fixed, but refunds round twice.", True),
        ("The earlier rounding problem is fixed. Refunds round twice.", True),
        ("The timeout is fixed at 30 seconds.", True),
    ],
)
def test_a_note_that_only_calls_a_finding_resolved_is_no_finding(note, is_kept):
    assert bool(reports_in("", {"notes": [note]})) is is_kept


def test_a_shown_criterion_has_the_reviewers_reason_and_its_failure_once():
    unmet = MET | {"met": False, "reason": "Only the first price is rounded.", "test": TEST}
    assert criterion_tests({"criteria": [unmet]}, CRITERIA)[1].title.endswith(": Only the first price is rounded.")
    assert "It rounds." not in criterion_tests({"criteria": [MET | {"test": TEST}]}, CRITERIA)[1].title
    output = "AssertionError: Not equal:\n\n+ 1\nAssertionError [ERR_ASSERTION]: Not equal:\n\n+ 1\n    at a.js:6"
    tried = TriedTest(
        test=GivenTest(**TEST),
        result="failed",
        cause="AssertionError: Not equal: + 1",
        output=output,
        failing=[("g", "rounds twice")],
    )
    assert failure_text(tried) == "tests/test_twice.py: rounds twice\nAssertionError: Not equal:\n\n+ 1\n    at a.js:6"


def test_the_evidence_is_told_in_plain_words():
    lines = [JudgedLine(file="a.py", line=1, state=state) for state in ("proven", "unknown")]
    judgement = Judgement(
        checks=[CheckSummary(name="lint", layer="static", status="known")],
        cross_check=CrossCheck(old_passed=379, old_total=380),
        proof=LineProof(complete=True, lines=lines),
    )
    for wanted in ("`lint` fails, as it did before", "The rest are not held", "can still be wrong", "guards them: 1"):
        assert wanted in evidence_in_words(judgement)
