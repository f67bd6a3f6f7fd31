"""The ledger: what enters it, how a finding leaves it, and who is told."""

import pytest

from cockpit.actions.decisions import Decisions
from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.base.errors import CockpitError
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.runs.earlier_dismissals import earlier_dismissals
from cockpit.runs.ledger import ledger, open_findings
from cockpit.runs.model import entries as e
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.questions import ANSWERS, Topic
from cockpit.runs.model.same_finding import dismissal_of
from cockpit.runs.model.stages import TABLE, Flow, Move, Stage
from cockpit.runs.render.briefs import design_brief
from cockpit.runs.render.ledger_text import audit_outcome, for_brief
from cockpit.runs.render.run_report import run_report
from cockpit.runs.render.status import status_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.judging import leave_failed
from cockpit.runs.steps.sending_back import after_send_back
from tests.cast import PLAN
from tests.ui.journals import DOUBT, FAULT, Chronicle

CODE = "return amount * (100 - percent) / 100"
CENTS = {"title": "Cents are not rounded", "file": "shop/cart.py", "quote": CODE, "points": 20}
IDLE = Finding(kind="no-change", message="Nothing changed.")
STYLE = Finding(kind="review-style", message="A vague name", file="shop/cart.py", evidence="def do(x):")


def audited(stage, *findings, verdict="accepted"):
    listed = [AuditFinding(id=f"F{n}", line=3, last_line=3, **each) for n, each in enumerate(findings, 1)]
    facts = {"round": 1, "time": "", "auditor": "codex", "rubric": "r", "score": 94, "grade": "A"}
    return e.Audited(
        stage=stage, report=AuditReport(series=f"r/{stage.lower()}", verdict=verdict, findings=listed, **facts)
    )


def standing(repo):
    return {each.id: each.status for each in ledger(Decisions(repo.project).state)}


def at_review(repo, *entries, **options):
    run = Chronicle(repo, ("Discounts", "Percentage discount"), **options).approved().attempt("US-001").advance(2)
    return run.add(*entries).ask(Topic.REVIEW, "The change awaits your review.")


def test_a_finding_is_fixed_only_once_its_source_has_looked_again(repo):
    run = Chronicle(repo).approved().attempt("US-001", STYLE).attempt("US-001", FAULT)
    assert standing(repo) == {STYLE.id: "open", FAULT.id: "open"}  # no reviewer reads work that fails a check
    run.add(e.Judged(judgement=Judgement(unavailable="it was stopped")))
    assert standing(repo) == {STYLE.id: "open", FAULT.id: "open"}
    run.attempt("US-001")
    assert standing(repo) == {STYLE.id: "fixed", FAULT.id: "fixed"}


def test_a_doubt_that_the_reviewer_cleared_stays_for_the_person_and_no_agent_is_sent_after_it(repo):
    cleared = e.Excused(finding=DOUBT, by="reviewer", reason="the story asks for it")
    run = Chronicle(repo).approved().begin("US-001").add(e.Judged(judgement=Judgement(), excused=(cleared,)))
    state = Decisions(repo.project).state
    assert [(each.weight, each.reason) for each in open_findings(state)] == [("note", "the story asks for it")]
    run.add(e.Committed(commit=run.head, expected=run.head))
    assert for_brief(Decisions(repo.project).state, Stage.IMPLEMENT) == ""


def test_ids_are_unique_across_stories_and_audits_and_a_dismissal_takes_only_its_own(repo):
    run = Chronicle(repo).approved().attempt("US-001", IDLE).add(e.Skipped(story="US-001")).attempt("US-002", IDLE)
    design = CENTS | {"file": "_design.md"}
    run.add(audited(Stage.DESIGN, design), audited(Stage.JUDGE, CENTS, CENTS | {"title": "Cents go negative"}))
    person = Decisions(repo.project)
    with pytest.raises(CockpitError, match="design-F1"):
        person.waive("F1", "which?")
    person.waive(IDLE.id, "it was there already")
    person.waive("JUDGE-f1", "we round later")
    assert standing(repo) == {
        IDLE.id: "dismissed",
        f"{IDLE.id}-US-002": "open",
        "design-F1": "open",
        "judge-F1": "dismissed",
        "judge-F2": "open",
    }
    assert person.state.unwaived([IDLE], "US-002") == [IDLE]


def test_a_pass_is_never_told_without_what_it_leaves_open(repo):
    small = [CENTS | {"title": f"Small thing {n}", "points": 1} for n in range(8)]
    at_review(repo, audited(Stage.JUDGE, *small, CENTS))
    state = Decisions(repo.project).state
    text = status_text(repo.project, state)
    assert "## Open findings\n! Cents are not rounded\n  shop/cart.py:3 · from the auditor · judge-F9\n" in text
    assert all(part in text for part in ("And 3 more", "It passes. 9 findings are still open.", "reject --fix"))
    assert "- Cents are not rounded (judge-F9" in run_report(repo.project, state)


def test_a_brief_is_bounded_and_asks_nobody_to_change_anothers_document(repo):
    many = [CENTS | {"title": f"Vague part {n} " + "x" * 200, "file": "_design.md", "points": 1} for n in range(40)]
    at_review(repo, audited(Stage.DESIGN, *many))
    state = Decisions(repo.project).state
    text = for_brief(state, Stage.IMPLEMENT)
    assert len(text) < 2100
    assert text.count("You cannot change that file") == text.count("design-F") > 0
    assert "You cannot change" not in for_brief(state, Stage.DESIGN) + for_brief(state, Stage.IMPLEMENT, judges=True)


def test_the_audit_of_the_design_closes_what_it_settles_and_counts_only_its_own(repo):
    gap = CENTS | {"file": "_analysis.md"}
    design = audited(Stage.DESIGN)
    report = design.report.model_copy(update={"settled": ("analyze-F1",)})
    analysis = audited(Stage.ANALYZE, gap, gap | {"title": "No risks", "quote": "None"})
    at_review(repo, analysis, design.model_copy(update={"report": report}))
    assert standing(repo) == {"analyze-F1": "fixed", "analyze-F2": "open"}
    assert audit_outcome(Decisions(repo.project).state, report).endswith("passes. 1 other finding is open.")


@pytest.mark.parametrize(
    ("new", "is_same"),
    [
        ({"title": "The result is never rounded to whole cents", "line": 90}, True),
        ({"title": "Fractions of a penny leak out", "kind": "Correctness"}, True),
        ({"title": "No rounding", "quote": f"def f():\n    {CODE}", "source": "verifier"}, True),
        ({"title": "It loses the order", "kind": "Correctness", "points": 60}, False),
        ({"title": "A percentage over 100 is taken"}, False),
        ({"quote": "return total / len(people)", "kind": "Correctness"}, False),
        ({"file": "shop/tax.py"}, False),
        ({"shown": True}, False),
        ({"kind": "criterion-unmet"}, False),
    ],
)
def test_a_dismissed_finding_is_known_by_its_code_and_its_point(new, is_same):
    old = LedgerEntry(id="judge-F1", source="auditor", kind="Correctness", **CENTS)
    found = old.model_copy(update={"id": "new", "source": "reviewer", "kind": "defect-reported"} | new)
    assert bool(dismissal_of(found, [old])) is is_same


def test_only_dismissals_about_the_code_outlast_their_run_until_they_are_sent_back(repo):
    failed = Finding(kind="test-failed", message="test_total fails", file="tests/test_cart.py")
    verified = e.Verified(commit="c", judgement=Judgement(findings=(failed, DOUBT)))
    at_review(repo, verified, audited(Stage.DESIGN, CENTS | {"file": "_design.md"}), audited(Stage.JUDGE, CENTS))
    for name in standing(repo):
        Decisions(repo.project).waive(name, "fine by me")
    assert [each.id for each in earlier_dismissals(repo.project)] == [DOUBT.id, "judge-F1"]
    repo.write({"other": ""})
    at_review(repo, audited(Stage.JUDGE, CENTS), run="20270116-080000-0000")
    Decisions(repo.project).reject(fix=["F1"])
    assert [each.id for each in earlier_dismissals(repo.project)] == [DOUBT.id]


@pytest.mark.slow
def test_a_later_run_is_not_failed_for_a_dismissed_finding_in_other_words(shop):
    def says(title):
        return {"deduct": [{"title": title, "file": "src/us_001.py", "quote": "VALUE = ", "points": 50}]}

    shop.set_up(roles=["auditor"], audits=["judge"], limits={"run_attempts": 1})
    shop.script(auditor=[says("The value is a magic number"), says("Unexplained constant")]).run()
    for found in [each for each in open_findings(shop.state) if each.source == "auditor"]:
        if shop.state.findings[found.id].is_open:
            shop.person.waive(found.id, "it is a sample")
    shop.person.halt("abort")
    shop.settle()
    state = shop.run(PLAN)
    assert (state.stage, list(state.stories), open_findings(state)) == (Stage.DONE, ["US-001"], [])


@pytest.mark.slow
def test_a_reviewer_that_rewords_a_dismissed_finding_rejects_nothing(shop):
    def says(title, quote):
        problem = {"happens": title, "file": "src/us_001.py", "quote": quote}
        return {"json": {"aspects": {"style": [], "tests": [], "side_effects": [problem], "scope": []}}}

    same = {"write": {"src/us_001.py": "VALUE = 1234\n"}}
    cues = [says("A global is set", "VALUE = 1234"), says("Importing has an effect", "VALUE = 123")]
    state = shop.set_up(roles=["reviewer"]).script({"implementer": same}, reviewer=cues).run()
    shop.person.waive(open_findings(state)[0].id, "it is a constant")
    shop.person.halt("abort")
    shop.settle()
    state = shop.run()
    assert (state.stage, [each.reason for each in ledger(state)]) == (Stage.DONE, ["it is a constant"])


@pytest.mark.slow
def test_a_report_of_a_bug_goes_to_the_implementer_and_not_back_to_the_verifier(shop):
    bug = {"title": "Any value is taken", "file": "_verification.md", "quote": "is not refused", "elsewhere": True}
    shop.set_up(roles=["auditor", "verifier"], audits=["verify"], limits={"run_attempts": 2})
    shop.script(
        verifier=[{"json": {"error_paths": "A bad value is not refused."}}],
        auditor=[{"deduct": [bug | {"points": 50}]}, {"exit": 1, "say": ""}],
    ).run("add login")
    assert [role for role, _, _ in shop.calls()][2:6] == ["implementer", "verifier", "auditor", "implementer"]
    assert "Resolved in the code: Any value is taken" in shop.prompts("implementer")[1]


@pytest.mark.parametrize("topic", Topic)
def test_every_question_has_an_answer_that_is_no_waiver(repo, topic):
    run = Chronicle(repo).midway().advance(2 if ANSWERS[topic] == ("approve", "reject") else 0)
    run.ask(topic, "What now?", story="US-002" if topic in (Topic.HELD, Topic.LADDER, Topic.BLOCKED) else None)
    person = Decisions(repo.project)
    way = next(each for each in ("retry", "answer", "reject") if each in ANSWERS[topic])
    getattr(person, way)("go on like this")
    assert person.state.is_working


def failed_at(repo, stage):
    run = Chronicle(repo, ("Discounts", "Percentage discount")).approved().attempt("US-001")
    run.add(e.Reflowed(flow=Flow.DEVELOP), e.Moved(move=Move.FAIL))
    back = {Stage.ANALYZE: Move.REANALYZE, Stage.DESIGN: Move.REDESIGN, Stage.IMPLEMENT: Move.REIMPLEMENT}
    run.add(e.Moved(move=(back | {Stage.VERIFY: Move.REVERIFY, Stage.JUDGE: Move.REJUDGE})[stage]))
    file = {Stage.ANALYZE: "_analysis.md", Stage.DESIGN: "_design.md", Stage.VERIFY: "_verification.md"}.get(stage)
    run.add(audited(stage, CENTS | {"file": file or "shop/cart.py"}, verdict="rejected"), e.Moved(move=Move.FAIL))
    run.ask(Topic.FAILED, "It still fails.")
    return Decisions(repo.project)


def goes_on(person):
    leave_failed(StepContext(person.project, person.journal))
    return person.state.stage, person.state.next_story()


CAN_FAIL = [stage for stage, moves in TABLE.items() if Move.FAIL in moves]


@pytest.mark.parametrize("stage", CAN_FAIL)
def test_what_failed_a_run_can_be_sent_to_the_role_that_can_change_it(repo, stage):
    person = failed_at(repo, stage)
    person.reject(fix=["F1"])
    reached, story = goes_on(person)
    assert reached is (Stage.IMPLEMENT if stage is Stage.JUDGE else stage)
    assert bool(story) is (reached is Stage.IMPLEMENT)
    assert "Cents are not rounded" in person.state.visit.feedback
    assert "You cannot change" not in person.state.visit.feedback


@pytest.mark.parametrize("stage", CAN_FAIL[2:])
def test_a_retry_at_implement_with_a_note_is_work_for_an_implementer(repo, stage):
    person = failed_at(repo, stage)
    person.retry("Refuse a bad percentage", stage=Stage.IMPLEMENT)
    reached, story = goes_on(person)
    assert (reached, story.story.criteria[0].text) == (Stage.IMPLEMENT, "Refuse a bad percentage")
    assert "_verification.md" not in story.story.body


def test_findings_for_two_roles_reach_each_as_its_own_work(repo):
    design = CENTS | {"title": "Rounding is not designed", "file": "_design.md"}
    at_review(repo, e.Reflowed(flow=Flow.DEVELOP), audited(Stage.DESIGN, design), audited(Stage.JUDGE, CENTS))
    person = Decisions(repo.project)
    person.reject(fix=["judge-F1", "design-F1"])
    person.journal.append(after_send_back(person.state, person.state.visit.sent_back))
    told = design_brief(repo.project, person.state).text.partition("You change no code")[2]
    assert (person.state.stage, "design-F1" in told, "judge-F1" in told) == (Stage.DESIGN, True, False)
    assert f"{CODE}\n  The person sent this back" in for_brief(person.state, Stage.IMPLEMENT)


def test_a_reviewed_repair_closes_only_what_no_audit_will_judge_again(repo):
    run = at_review(repo, audited(Stage.JUDGE, CENTS, CENTS | {"title": "Old code is slow", "note": True}))
    person = Decisions(repo.project)
    person.reject("Call it reduced", fix=["F1", "F2"])
    run.count += 1
    run.add(after_send_back(person.state, person.state.visit.sent_back)).begin("FIX-1")
    run.add(e.Judged(judgement=Judgement(), review=e.Review(agent="codex", tree="t", criteria=())))
    run.add(e.Committed(commit="repair", expected="repair"))
    assert standing(repo) == {"judge-F1": "open", "judge-F2": "fixed", "P1": "fixed"}


def test_the_persons_own_finding_is_open_until_they_approve(repo):
    run = at_review(repo).add(e.SentBack(note="Call it reduced"))
    assert standing(repo) == {"P1": "open"}
    run.add(e.Approved(topic=Topic.REVIEW, unattended=True))
    assert standing(repo) == {"P1": "open"}
    run.add(e.Approved(topic=Topic.REVIEW))
    assert standing(repo) == {"P1": "fixed"}
