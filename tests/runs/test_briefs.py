"""A brief says each thing once, and asks only for what the gate will."""

import pytest

from cockpit.plans.plan_file import parse_plan
from cockpit.plans.progress import append_entry, lessons
from cockpit.plans.story_text import without_criteria
from cockpit.runs.model.fold import begin
from cockpit.runs.model.stages import Flow
from cockpit.runs.opening import opening_for
from cockpit.runs.render.briefs import story_brief
from cockpit.runs.render.required_sections import gaps, outline
from tests.cast import PLAN, PROVING, analysis, plan

TASK = "# Pay\n\n## Goals\nFewer clicks.\n\n## Acceptance criteria\n- [ ] It takes\n  a card\n  - or cash\n"


def first_story(shop, target):
    state = begin(opening_for(shop.project, str(shop.root / target), Flow.QUICK, None))
    return state, state.next_story()


def test_a_task_its_goals_and_its_criteria_are_printed_once(shop):
    shop.set_up({"todo/pending/step01_pay.md": TASK})
    text = story_brief(shop.project, *first_story(shop, "todo/pending/step01_pay.md")).text
    assert [text.count(each) for each in ("Fewer clicks", "a card", "or cash", "Acceptance criteria")] == [1] * 4


def test_only_the_criteria_leave_a_storys_text():
    text = "### US-001: Pay\nIt works\n\n**验收标准：**\n- [ ] It works\n\n**Notes:**\n- It works offline too\n"
    [story] = parse_plan(text.encode(), "plan.md").stories
    assert without_criteria(story) == "It works\n\n\n**Notes:**\n- It works offline too"


@pytest.mark.parametrize(("title", "needs_a_test"), [("Pay by card", True), ("Refactor the cart", False)])
def test_only_a_change_of_behaviour_is_told_that_a_test_must_fail(shop, title, needs_a_test):
    shop.set_up({PLAN: plan().replace(": Part 1", f": {title}")}, **PROVING)
    state, story = first_story(shop, PLAN)
    assert ("a test that fails" in story_brief(shop.project, state, story).text) == needs_a_test
    assert "a test that fails" not in story_brief(shop.project, state, story._replace(is_repair=True)).text


def test_cockpits_own_entries_are_no_lessons(shop):
    shop.set_up({"progress.txt": "## Prices\n- Files: keep them in cents\n"}).run()
    log = append_entry(shop.read("progress.txt").encode(), "旧", ["第 2 次尝试完成，a", "证据：x", "文件：", "先迁移"])
    assert lessons(log, 4000) == "## 旧\n- 先迁移\n\n## Prices\n- Files: keep them in cents"


def test_a_refused_document_is_quoted(shop):
    said = " ".join(gaps(outline(shop.project, "analysis"), analysis(Stack="TBD").replace("## Risks", "## Dangers")))
    assert all(words in said for words in ("says only “TBD”", "“Risks” is missing", "“Dangers”"))


def test_a_criterion_stays_over_what_is_said_of_it():
    text = "- [ ] 1. Pay\n  - [ ] 1.1 By card\n    - _Requirements: 2_\n  - [ ] 1.2 In cash\n"
    [story] = parse_plan(text.encode(), "tasks.md").stories
    assert without_criteria(story) == "- [ ] 1.1 By card\n  - _Requirements: 2_"
