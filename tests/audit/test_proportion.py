"""What the auditor's prompt holds, and what one finding does to the grade."""

import pytest
import yaml

from cockpit.audit.answer_checks import Past
from cockpit.audit.brief import prepare
from cockpit.audit.excerpts import excerpt
from cockpit.audit.line_diff import Revision
from cockpit.audit.report import as_feedback, headline
from cockpit.audit.rubrics import Rubric
from cockpit.audit.subject import AuditSubject
from tests.audit.audit_project import CART, GUARDED, RUBRIC, answer, fixed, flaw, statuses, unfixed

FILLER = "".join(f"def rate_{n}(amount):\n    return amount * {n}\n\n\n" for n in range(50))
BASKET = """\
class Basket(
    Base,
):
    def count(self):
        return len(self.items)

    @cached
    def total(self):
        prices = self.prices()
        return sum(prices)

    def clear(self):
        self.items = []
"""


def shown(path, old, new):
    return excerpt(path, Revision(old, new)).splitlines()


def test_an_edit_is_shown_once_within_its_method_and_under_its_class():
    assert shown("basket.py", BASKET, BASKET.replace("sum(", "max(")) == [
        "1 |class Basket(",
        "...",
        "7 |    @cached",
        "8 |    def total(self):",
        "9 |        prices = self.prices()",
        "10-|        return sum(prices)",
        "10+|        return max(prices)",
        "...",
    ]


def test_a_removal_shows_what_held_it():
    rows = shown("basket.py", BASKET, BASKET.replace("        prices = self.prices()\n", ""))
    assert rows[3:6] == [
        "8 |    def total(self):",
        "9-|        prices = self.prices()",
        "9 |        return sum(prices)",
    ]
    assert shown("gone.py", "A = 1\nB = 2\n", "") == ["1-|A = 1", "2-|B = 2"]


@pytest.mark.parametrize(("path", "heading"), [("long.py", "def run():"), ("long.rb", "def run")])
def test_of_a_long_definition_only_the_heading_and_the_lines_around_are_shown(path, heading):
    old = f"{heading}\n" + "".join(f"    step({n})\n" for n in range(500))
    rows = shown(path, old, old.replace("(250)", "(0)"))
    assert (rows[0], "251 |    step(249)" in rows, len(rows) < 40) == (f"1 |{heading}", True, True)


def test_a_document_is_shown_by_the_section():
    old = "## Goal\nSell.\n\n## Risks\nMany.\nSome more.\n\n## Tasks\nOne.\n"
    assert shown("plan.md", old, old.replace("Many", "Few"))[:5] == [
        "...",
        "4 |## Risks",
        "5-|Many.",
        "5+|Few.",
        "6 |Some more.",
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_prompt_has_the_change_and_the_folder_the_whole_file(audited, language, monkeypatch):
    monkeypatch.setattr("cockpit.project.templates.language", lambda: language)
    subject = AuditSubject(files={"cart.py": FILLER + GUARDED}, before={"cart.py": FILLER + CART, "old.py": "X = 1\n"})
    brief = prepare(subject.with_agreed({"_design.md": "Means of carts.\n"}), Rubric(**yaml.safe_load(RUBRIC)), Past())
    prompt = brief.prompt(audited.project)
    assert [prompt.count(text) for text in ("if not prices:", "Means of carts.", "1-|X = 1", "rate_")] == [1, 1, 1, 0]
    assert ("你是审核者" in prompt, brief.input_files[0].text) == (language == "zh", FILLER + GUARDED)


def test_a_repair_round_shows_what_changed_and_what_was_open(audited):
    files = {"cart.py": CART, "rates.py": FILLER, "tax.py": "TAX = 20\n"}
    audited.audit(files, answer([flaw(), flaw(5, "amount * 7\n", "rates.py", 30, "Seven has no name")]))
    said = answer(
        [flaw(5, "5-|# TODO: fails", title="A warning went")], previous=[fixed("if not prices:"), unfixed("F2")]
    )
    report = audited.audit(files | {"cart.py": GUARDED}, said, only_news=True)
    prompt = audited.seen[1]["prompt"]
    assert [prompt.count(text) for text in ("if not prices:", "def rate_7", "rate_8", "TAX", "def total")] == [
        1,
        1,
        0,
        0,
        0,
    ]
    assert (statuses(report), report.findings[2].removed) == ({"F1": "fixed", "F2": "open", "F3": "open"}, True)
    assert audited.seen[1]["files"]["tax.py"] == "TAX = 20\n"


@pytest.mark.parametrize(
    ("points", "said"),
    [
        (15, "Grade A, 94 of 100. It passes."),
        (20, "Grade B, 92 of 100. One finding of 20 points limits the grade. It passes, with notes."),
        (30, "Grade C, 88 of 100. One finding of 30 points limits the grade. It needs repair."),
    ],
)
def test_one_serious_finding_limits_the_grade(audited, points, said):
    report = audited.audit(CART, answer(style=[flaw(points)]))
    assert (headline(report), report.verdict == "accepted") == (said, points < 30)


def test_the_author_of_a_report_is_not_told_to_repair_the_code(audited):
    report = AuditSubject.of_texts({"report.md": "Any percentage is taken.\n"}).model_copy(update={"is_report": True})
    found = [
        flaw(40, "is taken", "report.md", 1, "No range check", elsewhere=True),
        flaw(5, "Any", "report.md", 1, "Vague"),
    ]
    feedback = as_feedback(audited.audit(report, answer(found)))
    assert ("Vague" in feedback, "No range check" in feedback) == (True, False)
