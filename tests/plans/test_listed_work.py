"""Plans that are no PRDs: checklists, and the task lists of other tools."""

import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.plans.companions import companions_of
from cockpit.plans.plan_file import mark_complete, mark_story, parse_plan, read_plan, require_runnable
from cockpit.plans.remarks import remarks_on
from cockpit.plans.statuses import aside_by_title


def read(text, name="tasks.md"):
    return parse_plan(text.encode(), name)


def marked(text, *titles, name="tasks.md"):
    data = text.encode()
    for title in titles:
        (story,) = (each for each in parse_plan(data, name).stories if each.title == title)
        data = mark_story(data, name, story.id)
    return mark_complete(data, name).decode()


# Each has the stories A, with two criteria, and B, with one.
BOXED = {
    "nested": "# To do\n## High\n- [ ] A\n  - [ ] a\n  - [ ] b\n## Low\n1. [ ] B",
    "kiro": "- [ ] 1. A\n  - a\n  - b\n  - _Requirements: 1.1_\n\n- [ ] 2. B\n- [ ] 2.1 c\n  - how\n",
    "kiro with points and parts": "- [ ] 1. A\n  - a\n  - [ ] 1.1 b\n- [ ] 2. B\n",
    "openspec": "## 1. A\n- [ ] 1.1 a\n- [ ] 1.2 b\n## 2. B\n- [ ] 2.1 c",
    "spec-kit": "# Tasks\n## Phase 1: A\n### Tests\n- [ ] T001 [P] a\n### Code\n- [ ] T002 b\n## Phase 2: B\n"
    "- [ ] T003 [US1] c\n## Dependencies\n### Phase 1\nx\n- **US1** needs nothing\n- **US2**: after US1",
    "ralphex": "### Task 1: A\n**Files:**\n- Modify: `a.py`\n\n- [ ] a\n- [ ] b\n### Task 2: B\n- [ ] c",
    "superpowers": "## Chunk 1: X\n### Task 1: A\n- [ ] **Step 1: a**\n\n```\n- [ ] x\n```\nRun: `x`\n\n"
    "- [ ] **Step 2: Commit**\n### Task 2: B\n- [ ] **Step 1: c**",
    "steps and criteria": "### Task 1: A\n- [ ] a\n\n**Acceptance criteria:**\n- b\n### Task 2: B\n- [ ] c",
    "parts of phases": "## Phase 1: X\n### 1.1 A\n- [ ] a\n- [ ] b\n## Phase 2: Y\n### 2.1 B\n- [ ] c",
    "phases with checks": "## Phase 1: A\n- [ ] a\n- [ ] Run the tests\n## Phase 2: B\n### Exit criteria\n- [ ] c",
    "an index": "## Progress\n- [ ] Task 1: A\n- [ ] Task 2: B\n## Details\n### Task 1: A\n- a\n- b\n### Task 2: B\nc",
    "numbers before words": "## 1. A\n- [ ] 1.1 Add 7-day a\n- [ ] 1.2 Keep 3 - b\n## 2. B\n- [ ] 2.1 c",
    "boxed headings": "## Phase 1: X\n### [ ] 1.1 A\n- a\n- b\n### [ ] 1.2 B\n- c",
    "bold tasks": "**Task 1: A**\n- [ ] a\n- [ ] b\n\n**Task 2: B**\n- [ ] c",
    "Chinese": "## 任务一：A\n- 【 】 a\n- [ ] b\n## 任务二：B\n-[ ] c",
}
PLAIN = {
    "a series": "## Fix 1: A\n- a\n- b\n## Fix 2: B\nprose",
    "phases under a strategy": "## Strategy\n### Phase 1: A\n1. a\n2. b\n### Phase 2: B\n1. c",
    "a table": "## Phase 1: A\n| Task | Status |\n|-|-|\n| a | ✅ |\n| b | todo |\n## Phase 2: B\n- c",
    "headings in any language": "# План\n## Шаги\n### 1. A\n- a\n- b\n### 2. B\n- c",
    "steps in bold": "### Task 1: A\n**Step 1: a**\n\ntext\n\n**Step 2: b**\n### Task 2: B\n**Step 1: c**",
    "steps as headings": "## Task 1: A\n### Step 1: a\n### Step 2: b\n## Task 2: B\n### Step 1: c",
    "steps under phases": "## Phase 1: X\n### Step 1: A\n- a\n- b\n## Phase 2: Y\n### Step 2: B\nprose",
    "phases": "# P\n## 第一阶段：A\n1. a\n   - how\n2. b\n## 第二阶段：B\n- c\n## 风险\n- r",
    "numbered headings": "# P\n## 1. Why\nx\n## Steps\n### 1. A\n- a\n- b\n### 2. B\n- c\n## Notes\n### 1. N\n### 2. M",
}


@pytest.mark.parametrize("shape", [*BOXED, *PLAIN])
def test_work_is_found_by_structure_and_marked_story_by_story(shape):
    text = (BOXED | PLAIN)[shape]
    for done in ([], ["B"], ["B", "A"]):
        plan = read(marked(text, *done))
        found = [(story.title, len(story.criteria), story.passes) for story in plan.stories]
        assert found == [("A", 2, "A" in done), ("B", 1, "B" in done)]
        assert (plan.left_out, plan.set_aside) == ((), ())
        require_runnable(plan, "tasks.md")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("shape", BOXED)
def test_marking_changes_nothing_but_the_boxes(shape, newline):
    text = BOXED[shape].replace("\n", newline)
    ticked = text.replace("[ ]", "[x]").replace("【 】", "【x】").replace("- [x] x", "- [ ] x")
    assert marked(text, "A", "B") == ticked


def test_a_plain_list_is_work_only_where_its_file_or_heading_says_so():
    text = "# Shop\n- Add a cart\n  that sums\n- Add tax ✅\n## Notes\n- Be kind"
    stories = read(marked(text, "Add a cart that sums", name="TODO.md"), "TODO.md").stories
    assert [(story.title, story.passes) for story in stories] == [("Add a cart that sums", True), ("Add tax ✅", True)]
    assert len(read(text.replace("# Shop", "# Shop\n## Next steps"), "notes.md").stories) == 2
    with pytest.raises(CockpitError, match="no stories"):
        read(text, "notes.md")


def test_work_that_is_listed_twice_is_run_once():
    phases = "## Phase 1: Cart\n- [ ] Sum the cart prices\n## Phase 2: Tax\n- [ ] Add sales tax rates\n"
    plan = read(f"{phases}## Next\n- [ ] Cart: sum its prices\n## Bugs\n- [ ] The logo is blurred\n")
    assert [story.line for story in plan.stories] == [2, 4, 8] and plan.left_out == (6,)
    unboxed = phases.replace("[ ] ", "") + "## Milestones\n### Milestone A\n- a\n- b\n- c\n### Milestone B\n- d\n"
    assert [story.id for story in read(unboxed).stories] == ["Phase 1", "Phase 2"]


def test_a_backlog_with_no_boxes_is_work_and_a_rollback_plan_is_not_run():
    plan = read("## Now\n- [ ] A\n## Backlog\n- B\n## Rollback plan\n- [ ] Revert", "TODO.md")
    assert ([story.title for story in plan.stories], plan.set_aside[0].title) == (["A", "B"], "Revert")


@pytest.mark.parametrize(
    ("text", "stories"),
    [
        ("# P\n**Status:** Implemented and verified.\n### Task 1: A\n- [ ] a", {"A": True}),
        ("# P\n**Status:** Completed phase 0\n### Task 1: A\n- [ ] a", {"A": False}),
        ("- [x] Task 1: A\n- [ ] Task 2: B\n### Task 1: A\n- [ ] a\n### Task 2: B\n- [ ] b", {"A": True, "B": False}),
        ("## Task 1: A\n- [ ] a\n## Task 1: A\n- [x] a", {"A": True}),
        ("## Done\n### ✅ Phase 1: A\n- a\n## Next\n### Phase 2: X\n- [ ] B", {"A": True, "B": False}),
        ("## Phase 2 features\n- f\n## Plan\n### Phase 1: A\n- a\n### Phase 3: B\n- b", {"A": False, "B": False}),
        (
            "| # | Status | Stage |\n|-|-|-|\n| 1 | DONE | A |\n| 2 | open | B |\n### Stage 1 notes\n- n",
            {"A": True, "B": False},
        ),
        ("- [ ] Day 0/1 edge cases\n## Escrow (optional)\n- [ ] B", {"Day 0/1 edge cases": False}),
        ("- [ ] A\n- [ ] **Payments (Optional)**\n  - [ ] b", {"A": False}),
        ("## A\n## B", {"A": False, "B": False}),
    ],
)
def test_what_is_work_and_what_is_done(text, stories):
    assert {story.title: story.passes for story in read(text, "plan.md").stories} == stories


def test_a_point_that_is_marked_done_is_not_judged_again():
    (story,) = read("### Task 1: A\n- a ✅\n- 登录（已完成）\n- c").stories
    assert [each.judged for each in story.criteria] == [False, False, True]


def test_an_added_line_ends_like_the_line_before_it():
    assert marked("### Task 1: A\n\ntext\r\n", "A") == "### Task 1: A\n\n**Status:** done\n\ntext\r\n"


def test_an_id_outlasts_an_item_added_above_and_a_word_with_a_digit_is_none():
    before = read("- [ ] S3 upload\n- [ ] .env loading\n- [ ] S3 upload").stories
    after = read("- [ ] New\n- [ ] S3 upload\n- [ ] .env loading\n- [ ] S3 upload").stories
    assert [story.title for story in before] == ["S3 upload", ".env loading", "S3 upload"]
    assert [story.id for story in before] == [story.id for story in after[1:]]
    assert len({story.id for story in after}) == 4


def test_a_box_over_too_many_is_ticked_with_the_last_of_them():
    text = "- [ ] All\n" + "".join(f"  - [x] part {'x' * n}\n" for n in range(30)) + "  - [ ] A\n  - [ ] B\n"
    assert marked(text, "A").startswith("- [ ] All") and marked(text, "A", "B") == text.replace("[ ]", "[x]")


def test_the_lines_that_are_in_no_story_are_named():
    tasks = "### Task 1: A\n- [ ] a\n- [ ] b\n### Task 2: B\n- [ ] c\n- [ ] d\n"
    plan = read(f"{tasks}## Success criteria\n- [ ] x\n- [ ] y\n## After the merge\n- [ ] z\n")
    assert remarks_on(plan) == ["left out, since they are in no story: lines 8–9, 11"]
    assert read("- [ ] A\n- no box\n- [ ] B").left_out == (2,)
    assert read("### US-1: A\n**AC:**\n- [ ] a\n## Open questions\n- [ ] q").left_out == (5,)


@pytest.mark.parametrize(
    ("title", "status"),
    [
        ("~~Gift cards~~", "cancelled"),
        ("T003 [P] ~~Gift cards~~ (no market)", "cancelled"),
        ("Gift cards (deferred to v2)", "deferred"),
        ("Gift cards - SKIPPED: no market", "cancelled"),
        ("[DEFERRED] Gift cards", "deferred"),
        ("BLOCKED: Gift cards", "blocked"),
        ("礼品卡（已取消）", "cancelled"),
        ("Use ~~Drive~~ R2 for the backups", None),
        ("Show the states (cancelled, refunded)", None),
        ("Let the CLI and the (future) server share it", None),
        ("Skip empty lines", None),
        ("Call `defer()` - review the cancelled orders", None),
    ],
)
def test_a_title_sets_work_aside_only_by_a_remark_on_the_whole(title, status):
    assert aside_by_title(title) == status


def test_work_that_is_set_aside_is_not_run_and_keeps_its_mark():
    text = (
        "- [ ] 1. A\n  - [ ] 1.1 a\n  - [ ]* 1.2 fuzz\n  - [ ] 1.3 ~~old~~\n- [-] 2. Given up\n"
        "## Future work\n- [ ] Some day\n- [ ] Never\n"
    )
    plan = read(text)
    assert [[each.text for each in story.criteria] for story in plan.stories] == [["1.1 a"]]
    assert [(each.line, each.status) for each in plan.set_aside] == [
        *((3, "optional"), (4, "cancelled"), (5, "cancelled"), (7, "deferred"), (8, "deferred"))
    ]
    assert "Leave out 1.2 fuzz: optional." in plan.stories[0].body
    assert marked(text, "A") == text.replace("[ ] 1. A", "[x] 1. A").replace("[ ] 1.1", "[x] 1.1")
    assert read("- [ ] 1. Tests\n  - [ ]* 1.1 Fuzz\n- [ ] 2. B").set_aside[0].title == "Tests"
    assert read("- [-] 1. At work\n  - _Requirements: 1_").stories[0].title == "At work"


def test_nothing_waits_for_cancelled_work_and_what_needs_deferred_work_is_blocked():
    statuses = {1: "cancelled", 2: "deferred"}
    needs = {3: [1], 4: [2], 5: [4]}
    tasks = [
        {"id": n, "title": "T", "status": statuses.get(n, "pending"), "dependencies": needs.get(n, [])}
        for n in range(1, 6)
    ]
    plan = read(json.dumps({"tasks": tasks}), "tasks.json")
    assert [(story.id, story.depends_on) for story in plan.stories] == [("3", ())]
    assert remarks_on(plan) == ["not run (cancelled): 1", "not run (deferred): 2", "not run (blocked): 4, 5"]
    prd = read("### US-1: A\n**Status:** Won't do\n- [ ] a\n### US-2: B\n- [ ] ~~b~~\n- [ ] c")
    assert [[each.text for each in story.criteria] for story in prd.stories] == [["c"]]


def test_subtasks_are_criteria_and_are_marked_with_their_task():
    def written(status):
        subtasks = [
            {"id": 1, "title": "Parse", "details": "By hand", "status": status, "acceptanceCriteria": "It parses"},
            {"id": 2, "title": "Dropped", "status": "cancelled"},
            {"id": 3, "title": "Read", "status": "done"},
        ]
        tasks = [{"id": 1, "title": "A", "status": status, "subtasks": subtasks}]
        tasks += [{"id": 2, "title": "B", "status": "pending", "dependencies": ["1.3"], "testStrategy": "It prints"}]
        return json.dumps({"master": {"tasks": tasks}}, indent=2)

    first, second = read(written("pending"), "tasks.json").stories
    assert [(each.text, each.judged) for each in first.criteria] == [("Parse", True), ("Read", False)]
    assert "By hand" in first.body and "It parses" in first.body
    assert (second.depends_on, second.criteria[0].text) == (("1",), "It prints")
    assert marked(written("pending"), "A", name="tasks.json") == written("done")


def test_only_the_current_tag_is_run(repo):
    def tag(title):
        return {"tasks": [{"id": n, "title": title, "status": "pending", "dependencies": [1][: n - 1]} for n in (1, 2)]}

    name = ".taskmaster/tasks/tasks.json"
    repo.write({name: json.dumps({"master": tag("M"), "pay": tag("P")})})
    assert [story.id for story in read_plan(repo.root / name).stories] == ["master:1", "master:2"]
    repo.write({".taskmaster/state.json": '{"currentTag": "pay"}'})
    plan = read_plan(repo.root / name)
    assert [(story.id, story.depends_on) for story in plan.stories] == [("pay:1", ()), ("pay:2", ("pay:1",))]
    assert remarks_on(plan) == ["not run (under another tag): master:1, master:2"]


def test_beads():
    def issue(name, status="open", kind="task", **links):
        linked = [{"depends_on_id": other, "type": key.replace("_", "-")} for key, other in links.items()]
        return json.dumps({"id": name, "title": name, "status": status, "issue_type": kind, "dependencies": linked})

    lines = [
        issue("epic", kind="epic"),
        issue("part", parent_child="epic", related="after"),
        issue("after", blocks="epic"),
        issue("gone", "tombstone"),
        issue("later", "deferred"),
        issue("old", "closed", blocks="elsewhere"),
    ]
    text = "\r\n".join(lines) + "\r\n"
    plan = read(text, "issues.jsonl")
    found = [(story.id, story.depends_on, story.passes) for story in plan.stories]
    assert found == [("part", (), False), ("after", ("part",), False), ("old", (), True)]
    assert [(each.id, each.status) for each in plan.set_aside] == [("epic", "epic"), ("later", "deferred")]
    assert marked(text, "part", name="issues.jsonl") == text.replace(lines[1], lines[1].replace("open", "closed"))
    assert read(text + '{"id": "z", "blockedBy": ["part"]}', "issues.jsonl").stories[-1].depends_on == ("part",)
    assert read(f'// mine\n{text}{{"key": "no issue",}}', "issues.jsonl").left_out == (8,)
    with pytest.raises(CockpitError, match=r"issues\.jsonl:7: not valid JSON"):
        read(text + "<<<<<<< HEAD\n", "issues.jsonl")


@pytest.mark.parametrize(
    "form",
    [
        '// mine\n{"stories": [{ // one\n  "id": 1, "title": "A // b", "passes": false /* yet */}]}',
        '{"stories": [{"id": 1, "title": "A // b", "passes": false,},],}',
        '```json\r\n{"stories": [{"id": 1, "title": "A // b", "passes": false}]}\r\n```\r\n',
    ],
)
def test_json_with_comments_a_last_comma_or_a_fence_reads_as_clean_json(form):
    assert marked(form, "A // b", name="prd.json") == form.replace("false", "true")
    unflagged = marked(form.replace(', "passes": false', ""), "A // b", name="prd.json")
    assert read(unflagged, "prd.json").stories[0].passes


def test_prd_show_says_what_is_not_run(repo):
    repo.write({"TODO.md": "- [ ] A\n- [ ] B (deferred)\n## Open questions\n- [ ] why?"})
    shown = repo.cockpit("prd", "show", "TODO.md")
    assert "B (deferred) (deferred)" in shown.stdout and "lines 4" in shown.stderr
    plan = repo.json("prd", "show", "TODO.md")
    assert (len(plan["stories"]), plan["set_aside"][0]["status"], plan["left_out"]) == (1, "deferred", [4])


@pytest.mark.parametrize(
    ("heading", "titles"),
    [("Later", "A"), ("Maybe later", "A"), ("Not now", "A"), ("以后再做", "A"), ("Later deliveries", "AB")],
)
def test_work_for_later_is_not_run(heading, titles):
    assert [story.title for story in read(f"- [ ] A\n## {heading}\n- [ ] B\n", "TODO.md").stories] == list(titles)


def test_all_of_task_masters_folder_goes_with_its_plan(repo):
    others = {".taskmaster/config.json", *(f".taskmaster/tasks/task_{number:03}.txt" for number in range(60))}
    name = ".taskmaster/tasks/tasks.json"
    repo.write(dict.fromkeys([*others, name, "notes.txt"], "{}"))
    assert set(companions_of(repo.root / name, "{}", repo.root)) == {repo.root.resolve() / each for each in others}
