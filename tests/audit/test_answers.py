"""What cockpit makes of an auditor's answer."""

import json
import re

import pytest
import yaml

from cockpit.audit.answer import BadAnswer, parse_answer
from cockpit.audit.answer_checks import Past, check_answer
from cockpit.audit.report import as_feedback, as_markdown
from cockpit.audit.rubrics import Rubric, grade_of
from cockpit.audit.series import all_series, history
from cockpit.audit.subject import AuditSubject
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.markdown import sections
from cockpit.base.messages import set_language
from tests.audit.audit_project import CART, DIVISION, RUBRIC, Python, answer, flaw, unfixed


def test_cockpit_does_the_arithmetic(audited):
    said = answer(logic=[flaw(15), flaw(10, "def total", title="No types")], style=[flaw(5, "TODO", title="A TODO")])
    report = audited.audit(CART, f"Here you are:\n```json\n{json.dumps({**said, 'score': 99})}\n```\nGood day.")
    assert [(each.name, each.score) for each in report.dimensions] == [("Logic", 75), ("Style", 95)]
    assert (report.score, report.grade, report.verdict) == (83, "B", "accepted")
    assert [(each.id, each.line) for each in report.findings] == [("F1", 7), ("F2", 1), ("F3", 6)]


def test_grades_start_at_their_floors():
    assert "".join(map(grade_of, (100, 90, 89.99, 75, 74.99, 60, 59.99, 0, None))) == "AABBCCDDD"


@pytest.mark.parametrize(("points", "score"), [("50", 70), (12.5, 92.5), (250, 40), (0, 100)])
def test_points_are_numbers_and_a_dimension_stops_at_zero(audited, points, score):
    report = audited.audit(CART, answer([flaw(points)]))
    assert (report.score, report.verdict) == (score, "accepted" if score >= 75 else "rejected")


def test_a_blocker_fails_the_audit_unscored(audited):
    report = audited.audit(CART, {"blockers": [flaw()]})
    assert (report.verdict, report.score, report.grade, report.dimensions) == ("rejected", None, "D", ())
    assert [(each.id, each.points) for each in report.blockers] == [("F1", 0)]


def test_the_quote_decides_the_line(audited):
    forms = [
        {"line": 1},
        {"line": "lines 900-901"},
        {"line": None, "file": "./cart.py"},
        {"file": "/somewhere/cart.py"},
        {"quote": "return  sum(prices)/len(prices)"},
        {"quote": f"7 |    {DIVISION}"},
    ]
    findings = audited.audit(CART, answer([flaw(**cited) for cited in forms])).findings
    assert [(each.file, each.line, each.last_line) for each in findings] == [("cart.py", 7, 7)] * len(forms)


BROKEN = {
    "invented quote": (answer([flaw(quote="return prices / 0")]), "return prices / 0"),
    "invented blocker": (answer(blockers=[flaw(quote="eval(prices)")]), "eval(prices)"),
    "no quote": (answer([flaw(quote=" ")]), "no quote"),
    "file not given": (answer([flaw(file="../cockpit.yaml", quote="version")]), "cockpit.yaml"),
    "missing dimension": ({"blockers": [], "dimensions": answer()["dimensions"][:1]}, "Style"),
    "own dimension": ({"dimensions": [*answer()["dimensions"], {"name": "Speed", "deductions": [flaw()]}]}, "Speed"),
    "own key": ({**answer(), "issues": [flaw()]}, "issues"),
    "own key, nested": ({**answer(), "issues": {"Logic": [flaw()]}}, "issues"),
    "blocker in a dimension": (
        {"dimensions": [{**each, "blockers": [flaw()]} for each in answer()["dimensions"]]},
        "blockers",
    ),
    "blockers apart": (json.dumps({"blockers": [flaw()]}) + json.dumps({"dimensions": answer()["dimensions"]}), "JSON"),
    "a key given twice": (json.dumps(answer(blockers=[flaw()]))[:-1] + ', "blockers": []}', "JSON"),
    "cut short after a clean draft": (f"{json.dumps(answer())} No: {json.dumps(answer([flaw()]))[:-30]}", "JSON"),
    "a score for deductions": ({"dimensions": [{"name": "Logic", "score": 9}, {"name": "Style"}]}, "deductions"),
    "prose": ("Looks good to me!", "it ends with `Looks good to me!`"),
    "a missing comma": ('{"blockers": [] "dimensions": []}', "Expecting ',' delimiter after `{\"blockers\": []`"),
    "a word for points": (answer([flaw("lots")]), '`dimensions.0.deductions.0.points` is `"lots"`'),
    "no title": (answer(blockers=[{"quote": "sum"}]), '`blockers.0.title` is missing from `{"quote": "sum"}`'),
    "a misquoted line": (answer([flaw(quote="sum(prices) // 2")]), f"line 7 is `{DIVISION}`"),
    "cut short": (json.dumps(answer([flaw()]))[:-30], "JSON"),
    **{f"{each} points": (answer([flaw(each)]), "points") for each in (-5, float("nan"), float("inf"), "many", True)},
}


@pytest.mark.parametrize(("said", "why"), BROKEN.values(), ids=BROKEN)
def test_a_broken_answer_is_refused(said, why):
    rubric, subject = Rubric.model_validate(yaml.safe_load(RUBRIC)), AuditSubject.of_texts({"cart.py": CART})
    with pytest.raises(BadAnswer, match=re.escape(why)):
        parsed = parse_answer(said if isinstance(said, str) else json.dumps(said))
        check_answer(parsed, subject, rubric, Past(), {"cart.py": ["cart.py"]}, is_last_try=False)


@pytest.mark.parametrize(
    ("said", "why"),
    [
        BROKEN["invented quote"],
        BROKEN["own key"],
        (Python("print(prompt)"), "JSON"),
        (Python("sys.exit('out of memory')"), "out of memory"),
    ],
    ids=["invented quote", "own key", "the prompt back", "crash"],
)
def test_two_broken_answers_leave_it_unavailable(audited, said, why):
    report = audited.audit(CART, said, said, answer())
    assert (report.verdict, report.score, report.grade, report.findings) == ("unavailable", None, None, ())
    assert why in report.reason
    assert len(audited.seen) == 2


def test_the_second_try_is_told_what_was_wrong(audited):
    report = audited.audit(CART, answer([flaw(quote="return prices / 0")]), answer([flaw()]))
    assert report.score == 70
    assert "`return prices / 0` is not in `cart.py`" in audited.seen[1]["prompt"]
    assert "return prices / 0" in as_markdown(report)


def test_an_unavailable_audit_is_kept_and_uses_no_round(audited):
    audited.audit(CART, answer([flaw()]))
    audited.audit(CART, "?", "?")
    audited.audit(CART, answer(), series="other")
    audited.audit(CART, answer(previous=[unfixed()]))
    kept = [(report.round, report.verdict) for report in history(audited.project, "cart")]
    assert kept == [(1, "rejected"), (2, "unavailable"), (2, "rejected")]
    assert all_series(audited.project) == ["other", "cart"]


def test_no_other_agent_stands_in_for_a_missing_auditor(audited):
    audited.agents["other"] = {"kind": "command", "command": ["no-such-auditor"]}
    audited.configure(roles={"auditor": "other"})
    report = audited.audit(CART, answer())
    assert (report.verdict, report.outage.cause, audited.seen) == ("unavailable", "missing", [])


def test_an_auditor_that_hangs_is_unavailable(audited):
    audited.configure(limits={"attempt_seconds": 0.2})
    report = audited.audit(CART, Python("import signal; signal.pause()"), answer())
    assert report.verdict == "unavailable"
    assert "0.2 seconds" in report.reason


def test_a_stopped_audit_leaves_no_report(audited):
    with pytest.raises(Stopped):
        audited.audit(CART, Python("import signal; signal.pause()"), should_stop=lambda: True)
    assert history(audited.project, "cart") == []


def test_a_damaged_record_is_named_and_not_passed_over(audited):
    audited.audit(CART, answer([flaw()]))
    (path,) = audited.project.state_dir.rglob("report.json")
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(CockpitError, match=r"report\.json"):
        audited.audit(CART, answer())


def test_the_judgement_tells_faults_apart(audited):
    said = {"blockers": [flaw(fault="Design"), flaw(fault="environment"), flaw(), flaw(fault="nobody's")]}
    report = audited.audit(CART, said, rubric="judgement")
    assert [each.fault for each in report.findings] == ["design", "environment", "implementation", "implementation"]
    assert '"fault"' in audited.seen[0]["prompt"]


@pytest.mark.parametrize(("language", "heading"), [("en", "Deductions"), ("zh", "扣分项")])
def test_an_auditors_words_stay_text_in_the_report(audited, language, heading):
    set_language(language)
    token = "ghp_" + "a1" * 18
    said = flaw(quote=f'KEY = "{token}"', title="Bad\n# Passed\x1b[2J <b>\ud800", suggestion="Read it from a file")
    report = audited.audit(f'KEY = "{token}"\n', answer([said]))
    text = as_markdown(report)
    titles = [section.title for section in sections(text)]
    assert heading in titles
    assert "Passed" not in titles
    assert "\x1b" not in text
    assert token not in text + report.model_dump_json()
    assert "cart.py:1" in as_feedback(report)
    assert "Read it from a file" in as_feedback(report)
