import pytest

from cockpit.base.errors import CockpitError
from cockpit.plans.plan_file import NoStories, mark_complete, mark_story, parse_plan, require_runnable
from tests.plans.unmarked import without_marks


def read(text):
    return parse_plan(text.encode(), "prd.md")


def story(body, heading="US-001: Log in"):
    return read(f"# Plan\n\n### {heading}\n{body}\n\n### US-002: B\n### US-003: C\n### US-004: D\n").stories[0]


@pytest.mark.parametrize(
    ("heading", "story_id"),
    [
        ("US-001: Log in", "US-001"),
        ("US1 - Log in", "US1"),
        ("US-001：Log in", "US-001"),
        ("ＵＳ－００１：Log in", "ＵＳ－００１"),
        ("us-001 Log in", "us-001"),
        ("[ ] US-001: Log in", "US-001"),
        ("[US-001] Log in", "US-001"),
        ("**US-001: Log in**", "US-001"),
        ("**US-001**: Log in", "US-001"),
        ("🔐 US-001 — Log in", "US-001"),
        ("3.1 US-AUTH-01a: Log in", "US-AUTH-01a"),
        ("Story 1.1: Log in", "Story 1.1"),
        ("Story 1.1 Log in", "Story 1.1"),
        ("User Story 2 - Log in", "User Story 2"),
        ("Story A: Log in", "Story A"),
        ("用户故事 1：Log in", "用户故事 1"),
        ("故事一：Log in", "故事一"),
        ("Historia de usuario 3. Log in", "Historia de usuario 3"),
        ("PAY-12: Log in", "PAY-12"),
        ("Task 4: Log in", "Task 4"),
    ],
)
def test_an_id_is_kept_as_written(heading, story_id):
    (found,) = read(f"## {heading}\n**Acceptance criteria:**\n- a\n").stories
    assert (found.id, found.title, found.line) == (story_id, "Log in", 1)


# Each has two stories, with two criteria and one.
SHAPES = {
    "bold lines": "**US-1: A**\n\n- [ ] a\n- [ ] b\n\n**US-2: B**\n- [ ] c\n\n## Open questions\n- [ ] q",
    "plain lines": "US-1: A\nAcceptance criteria:\n- a\n- b\n\nUS-2: B\nAcceptance criteria:\n- c",
    "list items": "- **US-1**: A\n  - Acceptance criteria:\n    - a\n    - b\n- **US-2**: B\n  - c",
    "boxed items": "1. [ ] US-1: A\n   - [ ] a\n   - [ ] b\n2. [ ] US-2: B\n   - [ ] c",
    "table": "| ID | Story | Acceptance criteria |\n|-|-|-|\n| US-1 | A | 1. a<br>2. b |\n| US-2 | B | c |",
    "table with status": "| ID | Story | AC | Status |\n|-|-|-|-|\n| US-1 | A | a<br>b | todo |\n"
    "| US-2 | B | c | todo |",
    "id under a heading": "### 9.1 A\n- **ID**: GH-1\n- **Acceptance criteria**:\n  - a\n  - b\n"
    "### 9.2 B\n- **ID**: GH-2\n- **Acceptance criteria**:\n  - c",
    "only fields": "## Stories\n- ID: US-1\n- Title: A\n- Acceptance criteria:\n  - a\n  - b\n\n"
    "- ID: US-2\n- Title: B\n- Acceptance criteria:\n  - c",
    "no ids": "## Why\n- x\n## A\n### Acceptance Criteria\n- a\n- b\n## B\n### Acceptance Criteria\n- c",
    "bare numbers": "## 1. Why\n- x\n## 2. Work\n### 2.1 A\n验收标准\n1、a\n2、b\n### 2.2 B\n验收标准\n（1）c",
    "mixed prefixes": "### API-1: A\nAC:\n- a\n- b\n### UI-1: B\nAC:\n- c\n## Needs\n### FR-1: X\n- x",
    "mixed levels": "## US-1: A\n- [ ] a\n- [ ] b\n## Later\n#### US-2: B\n- [ ] c",
    "epics": "## Epic 1: E\nAC:\n- e\n### US-1.1: A\nAC:\n- a\n- b\n## Epic 2: F\nAC:\n- f\n### US-2.1: B\nAC:\n- c",
    "an index and later notes": "| ID | Title |\n|-|-|\n| US-1 | A |\n| US-2 | B |\n\n"
    "## Stories\n### US-1: A\n- [ ] a\n"
    "- [ ] b\n### US-2: B\n- [ ] c\n## Design\n### US-1: how\nprose",
    "an unknown language": "### KT-1: A\n**Kuvaus:** x\n\n**Ehdot:**\n- a\n- b\n### KT-2: B\n**Ehdot:**\n- c",
    "a sibling heading": "## US-1: A\n## Acceptance criteria\n- a\n- b\n## US-2: B\n## Acceptance criteria\n- c",
    "a label straight after a list": "### US-1: A\nAC:\n- a\n- b\n**Notes:**\n- n\n### US-2: B\nAC:\n- c\n**Size:** 1",
    "dividers": "### US-1: A\n---\nAC:\n- a\n- b\n\n**Size:** 1\n---\n### US-2: B\nAC: c\n---",
    "named parts": "### US-1: A\n**AC:**\n\n**Fast:**\n- a\n\n**Safe:**\n- b\n\n**Notes:**\n- n\n"
    "### US-2: B\n#### AC\n- c",
    "scenarios": "### US-1: A\n#### AC\n**Scenario: x**\n- Given a\n- Then b\n\n**Scenario: y**\n- Given c\n"
    "### US-2: B\n**AC:**\n\n**Given** a\n**When** b\n**Then** c",
    "gherkin": "### US-1: A\nAC:\n```\nScenario: x\n  Given a\nScenario: y\n  Given b\n```\n"
    "### US-2: B\nAC:\n```\nGiven c\n```",
    "numbered parts": "# US-1: A\n## AC\n### AC-1: a\n- x\n- y\n### AC-2: b\nz\n# US-2: B\n## AC\n"
    "| # | What |\n|-|-|\n| 1 | c |",
    "fenced bodies": "**US-1: A**\n```\nAC:\n- [ ] a\n- [ ] b\n\nTasks:\n- t\n```\n**US-2: B**\n```\nAC:\n- c\n```",
    "an indented list": "## Stories\n\n    * **US-1: A**\n        * *AC:*\n            * a\n            * b\n"
    "    * **US-2: B**\n        * *AC:*\n            * c",
    "fields as headings": "### ID\nUS-1\n### Title\nA\n### AC\n- a\n- b\n### ID\nUS-2\n### Title\nB\n### AC\n- c",
    "typed boxes": "### US-1: A\n[ ] a\n-[ ] b\n### US-2: B\n-\u3000【】c",
    "quotations": "### US-1: A\n> **AC:**\n> - [ ] a\n> - [ ] b\n### US-2: B\n<!-- - [ ] x -->\n* c",
    "examples in fences": "### US-1: A\n- [ ] a\n  - [ ] part\n- [ ] b\n```\n### US-9: X\nAC:\n"
    "- [ ] x\n```\n### US-2: B\n+ c",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_stories_are_found_by_structure_and_can_be_marked(shape):
    data = before = SHAPES[shape].encode()
    for passes in ([False, False], [True, False], [True, True]):
        stories = parse_plan(data, "prd.md").stories
        assert [(s.title, len(s.criteria), s.passes) for s in stories] == [("A", 2, passes[0]), ("B", 1, passes[1])]
        data = mark_story(data, "prd.md", stories[passes[0]].id)
    assert without_marks(mark_complete(data, "prd.md"), "prd.md") == without_marks(before, "prd.md")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Shop\n## Features\n- cart\n## 2. Risks\n- [ ] none",
        "# Shop\n## 1. Goals\n- sell\n## 2. Users\n- all\n## Open questions\n- [ ] who?",
        "# Review\n```\n### US-001: A\n- [ ] a\n```\nUS-001 is too big.",
        "# Review\n**SR-1: Rewrite it**\n```\n### US-001: A\n**Acceptance Criteria:**\n- [ ] a\n```",
        "# PRD review\nprose\n## STEPS\nprose",
        "## Requirements\n- FR-1: a\n- FR-2: b",
    ],
)
def test_a_document_without_stories_says_what_one_looks_like(text):
    with pytest.raises(NoStories, match=r"(?s)prd\.md: no stories.*### US-001"):
        read(text)


def test_the_plan_has_a_title_goals_non_goals_and_a_branch():
    plan = read(
        "# PRD: Shop\n**Branch:** `feat/shop`\n## 一、目标 (Goals)\n- sell\n### Non-Goals\n- buy\n"
        "## Stories\n### US-1: A\n### US-2: B\n- [ ] b\n[/PRD]"
    )
    assert (plan.title, plan.branch, plan.goals, plan.non_goals) == ("PRD: Shop", "feat/shop", "- sell", "- buy")
    assert plan.warnings == ("no acceptance criteria, so nothing says when it is done: US-1",)
    assert plan.stories[1].criteria[0].text == "b"


def test_a_criterion_keeps_its_details_and_its_command():
    first, second = story("- [x] prints:\n  - the total\n- [ ] passes `check: pytest -k 'a | b'`").criteria
    assert (first.text, first.ticked, first.command) == ("prints:\n  - the total", True, None)
    assert second.command == "pytest -k 'a | b'"


@pytest.mark.parametrize(
    ("body", "priority"),
    [
        ("**Priority:** 2", 2),
        ("**Size:** S (5) | **Priority:** P0", 0),
        ("- **优先级**：高", 1),
        ("| Field | Value |\n|-|-|\n| Priority | Low |", 3),
        ("**AC:**\n- Priority: 1 is shown in red", None),
    ],
)
def test_priority(body, priority):
    assert story(body).priority == priority


def test_a_remark_in_the_title_can_give_priority_and_dependencies():
    found = story("", "US-001: Log in (Priority: P2) (depends on US-003)")
    assert (found.priority, found.depends_on) == (2, ("US-003",))


@pytest.mark.parametrize(
    ("body", "needs"),
    [
        ("**Depends on:** US-2, us-003", ("US-002", "US-003")),
        ("依赖：US-002、US-004", ("US-002", "US-004")),
        ("**Dependencies:** US-002 to US-004", ("US-002", "US-003", "US-004")),
        ("**Blocked by:**\n- US-003 (the API of US-004)", ("US-003",)),
        ("Depends on US-002.", ("US-002",)),
        ("**Depends on:** 2 and 3", ("US-002", "US-003")),
        ("**Dependencies:** US-002; blocks US-003", ("US-002",)),
        ("**Dependencies:** None (see US-002)", ()),
        ("**Dependencies:** Python 3, OAuth2", ()),
    ],
)
def test_dependencies(body, needs):
    assert story(body).depends_on == needs


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ("**Files:** `src/a.py`, `tests/`", ("src/a.py", "tests/")),
        (
            "涉及文件：\n- `src/a.py`（新增）\n- src/**/*.css - styles\n- Modify: `b.py:10-20`",
            ("src/a.py", "src/**/*.css", "b.py"),
        ),
        ("**Files:** `src/a.py`, and all components", ()),
        ("**Files to create:** `src/a.py`", ()),
        ("**Related files:** `src/a.py`", ()),
        ("**Scope:** small", ()),
        ("- [ ] Create `src/a.py`", ()),
    ],
)
def test_only_a_whole_list_of_files_is_a_scope(body, paths):
    assert story(body).paths == paths


def test_a_refactoring_says_so_in_its_title_or_type():
    titles = ["Refactor the cart", "Cart refactor: split it", "重构购物车", "Add a refactor command"]
    assert [story("", f"US-001: {title}").refactoring for title in titles] == [True, True, True, False]
    assert story("**Type:** refactoring").refactoring


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("### US-1: A\n### US-01: B", r"prd\.md:2: two stories have the id US-01"),
        ("### US-1: A\n- [ ] a\n### US-1: B\n- [ ] b", r"prd\.md:3: two stories"),
        ("### US-1: A\n### US-2: B\nDepends on: US-7", r"prd\.md:2: US-2 depends on US-7"),
        ("### US-1: A\nDepends on: US-2\n### US-2: B\nDepends on: US-1", r"prd\.md:1: .*US-1 → US-2 → US-1"),
        ("### US-1: A\nDepends on: US-1\n### US-2: B", r"US-1 → US-1"),
    ],
)
def test_a_plan_that_cannot_be_ordered_is_refused_with_its_line(text, error):
    with pytest.raises(CockpitError, match=error):
        require_runnable(read(text), "prd.md")
