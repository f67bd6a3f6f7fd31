"""Answers that were written freely, to the real prompts, are accepted."""

from pathlib import Path

import pytest

from cockpit.audit.answer import parse_answer
from cockpit.audit.answer_checks import Past, check_answer, settled_by
from cockpit.audit.brief import prepare
from cockpit.audit.report import AuditReport, headline
from cockpit.audit.rubrics import load_rubric, marks_for
from cockpit.audit.subject import AuditSubject
from cockpit.runs.render.required_sections import gaps, outline, own_sections
from cockpit.runs.steps.planning import claim_problems
from cockpit.runs.targets import plan_problems

ANSWERS = {path.stem: path.read_text(encoding="utf-8") for path in Path(__file__).with_name("free_answers").iterdir()}
OLD = "function parse(header) {\n  return header.split(' ')\n}\n"
CHANGE = AuditSubject(files={"index.js": f"{OLD}\nexports.remove = parse\n"}, before={"index.js": OLD})


def test_an_analysis_a_design_and_its_plan(repo):
    design, plan = ANSWERS["design"].split("<!-- plan -->\n")
    for name, text in (("analysis", own_sections(ANSWERS["analysis"])), ("design", design), ("plan", plan)):
        assert [*gaps(outline(repo.project, name), text), *claim_problems(text, name)] == []
    assert not plan_problems(plan, "tasks/prd-diff.md")


def test_a_grade_tells_of_the_deduction_that_was_set_aside(repo):
    rubric = load_rubric(repo.project, "judgement")
    names = prepare(CHANGE, rubric, Past()).names
    found = check_answer(parse_answer(ANSWERS["audit"]), CHANGE, rubric, Past(), names, is_last_try=False)
    facts = {"series": "s", "round": 1, "time": "", "auditor": "a", "rubric": "r"}
    report = AuditReport(findings=found, **facts, **marks_for(rubric, found)._asdict())
    assert headline(report) == "Grade A, 100 of 100. 1 deduction was set aside: it quotes older code. It passes."


@pytest.mark.parametrize(("quote", "settled"), [("No new dependency.", ("analysis-F1",)), ("Not there", ()), ("", ())])
def test_a_design_settles_a_finding_on_the_analysis_only_with_a_quote(quote, settled):
    design = AuditSubject(files={"_design.md": ANSWERS["design"]}, inherited={"analysis-F1": "A gap"})
    answer = f'{{"dimensions": [], "previous": [{{"id": "analysis-F1", "fixed": true, "quote": "{quote}"}}]}}'
    assert settled_by(parse_answer(answer), design) == settled


@pytest.mark.parametrize(("language", "on_code"), [("en", "comment in code"), ("zh", "代码注释")])
def test_the_auditor_is_told_what_fits_its_material(repo, monkeypatch, language, on_code):
    monkeypatch.setattr("cockpit.project.templates.language", lambda: language)
    subjects = (
        CHANGE.model_copy(update={"kept_tests": ("test/shown.js",)}),
        AuditSubject(files={"_design.md": "Text\n"}, inherited={"analysis-F1": "A gap"}),
    )
    code, prose = (prepare(each, load_rubric(repo.project, "design"), Past()).prompt(repo.project) for each in subjects)
    assert "test/shown.js" in code and on_code in code
    assert "- analysis-F1: A gap" in prose and on_code not in prose
