import pytest

from cockpit.base.messages import set_language
from cockpit.runs.targets import task_as_plan
from cockpit.tasks.template import Gaps, load_template


def test_a_new_task_has_seven_empty_sections_which_count_in_either_language(todo):
    english = load_template(todo.project)
    set_language("zh")
    text = todo.store.add("折扣").tasks[0].text
    assert text.startswith("# 折扣\n\n## 背景与动机\n\n## 最终目标\n")
    assert english.gaps(text) == Gaps((), tuple(section.title for section in english.sections))
    assert len(english.sections) == 7 and all(section.hint for section in english.sections)
    assert not english.gaps(text.replace("\n\n", "\n\n无\n\n") + "无")


def test_gaps_name_what_is_missing_and_what_is_empty(todo):
    text = (
        "### 1. BACKGROUND & MOTIVATION：\nx\n## 二、最终目标\nTBD\n## Assumptions\n<!-- x -->\n"
        "- [ ]\n```\n## More details\nx"
    )
    gaps = load_template(todo.project).gaps(text.replace("```", "## 验收条件\n```"))
    assert gaps.empty == ("Final goal", "Assumptions")
    assert gaps.missing == ("Scope and implementation details", "Acceptable risks", "More details")


def test_a_project_can_have_its_own_template(todo):
    todo.write({".agent/templates/task.md": "## Why\n<!-- The reason. -->\nBecause...\n## Rollback\n"})
    text = todo.store.add("Pay").tasks[0].text
    assert text == "# Pay\n\n## Why\nBecause...\n## Rollback\n"
    assert load_template(todo.project).gaps(text + "revert") == Gaps((), ("Why",))


@pytest.mark.parametrize(
    "text",
    [
        "# Pay\n## Final goal\nSell\n## Assumptions\n- [ ] x\n## Acceptance criteria\n- a\n"
        "- b `check: make`\n## More\n- y",
        "# Pay\r\n## 最终目标\r\nSell\r\n## 六、验收标准：\r\n1. a\r\n2. b `check: make`\r\n\r\n"
        "<!-- cockpit:1 imported x -->",
        "# Pay\n- [x] a\n- [ ] b `check: make`\n## Goal\nSell",
    ],
)
def test_a_task_is_one_story_with_its_own_criteria(text):
    plan = task_as_plan(text.encode(), "todo/pending/step01.02_x.md")
    (story,) = plan.stories
    assert (story.id, story.title, story.passes, plan.goals, plan.warnings) == ("step01.02", "Pay", False, "Sell", ())
    assert [(item.text[0], item.command) for item in story.criteria] == [("a", None), ("b", "make")]


def test_a_task_without_criteria_gives_a_warning():
    plan = task_as_plan(b"## Background\n- no criterion\n## Acceptance criteria\n- [ ]\n", "todo/pending/pay_now.md")
    assert (plan.title, plan.stories[0].criteria) == ("pay now", ()) and "no acceptance criteria" in plan.warnings[0]
