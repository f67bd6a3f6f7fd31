import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.targets import task_as_plan
from cockpit.tasks.import_sources import read_sources
from cockpit.tasks.importing import import_tasks, preview

BACKLOG = {
    "backlog/tasks/task-10 - Ten.md": "---\ntitle: 'Ten: more'\nstatus: To Do\ndependencies:\n  - task-2\n---\n"
    "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 works\n<!-- AC:END -->\n",
    "backlog/tasks/task-2-two.md": "---\nid: task-2\ntitle: Two\nassignee: @me\nstatus: Done\n---\n",
    "backlog/completed/task-1 - Child.md": "---\ntitle: Child\nparent_task_id: old-10\n---\n",
    "backlog/archive/tasks/task-2.1 - No-front-matter.md": "text",
    "tasks/prd-1-cart.md": "# A plan",
    "backlog/docs/doc-1 - Guide.md": "# Guide",
}
SPEC = (
    "# Tasks\n## Phase 1: Setup\n- [X] T001 [P] [US1] Set up\n- [ ] T002 Lint\n  - with ruff\n## Notes\n- [ ] stray\n"
)
MASTER = [
    {"id": 1, "title": "A", "testStrategy": "works", "subtasks": [{"id": 1, "title": "B", "status": "cancelled"}]}
]


def bring(todo):
    return import_tasks(todo.store, read_sources(todo.root).tasks)[1]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (BACKLOG, ["done/step01_two", "abandon/step01.01_no_front_matter", "step02_ten_more", "done/step02.01_child"]),
        ({"specs/001-a/tasks.md": SPEC}, ["step01_phase_1_setup", "done/step01.01_set_up", "step01.02_lint"]),
        (
            {".taskmaster/tasks/tasks.json": json.dumps({"main": {"tasks": MASTER}})},
            ["step01_a", "abandon/step01.01_b"],
        ),
        ({"tasks/tasks.json": json.dumps({"tasks": MASTER})}, ["step01_a", "abandon/step01.01_b"]),
    ],
)
def test_an_import_is_as_previewed_and_a_second_adds_nothing(todo, files, names):
    todo.write(files)
    before = set(todo.root.rglob("*"))
    expected = preview(todo.store, read_sources(todo.root).tasks)
    assert set(todo.root.rglob("*")) == before
    assert bring(todo) == expected and todo.names() == names
    todo.store.finish(todo.store.rename(*todo.tasks("01"), "Renamed").tasks)
    assert not any(arrival.new for arrival in bring(todo))
    assert all(todo.read(name) == text for name, text in files.items())


def test_criteria_and_dependencies_come_along(todo):
    todo.write(BACKLOG)
    bring(todo)
    (task,) = todo.tasks("02")
    assert [item.text for item in task_as_plan(task.text.encode(), task.file).stories[0].criteria] == ["works"]
    assert "depended on: task-2" in task.text


def test_features_share_ids_but_a_moved_source_is_still_known(todo):
    todo.write({"specs/001-a/tasks.md": SPEC})
    bring(todo)
    todo.write({"specs/002-b/tasks.md": SPEC})
    assert sum(arrival.new for arrival in bring(todo)) == 3
    todo.write(
        {"specs/002-b/tasks.md": None, "specs/003-b/tasks.md": SPEC.replace("## Notes", "- [ ] T003 More\n## N")}
    )
    assert [arrival.number for arrival in bring(todo) if arrival.new] == ["02.03"]


def test_an_id_that_backlog_md_gives_again_is_another_task(todo):
    todo.write({"backlog/archive/tasks/task-1 - Old.md": "text"})
    bring(todo)
    todo.write({"backlog/tasks/task-1 - New.md": "text"})
    assert [arrival.title for arrival in bring(todo) + bring(todo) if arrival.new] == ["New"]


def test_a_broken_file_hides_no_others_and_nothing_to_import_is_an_error(todo):
    todo.write({"tasks/tasks.json": "{\n,"})
    with pytest.raises(CockpitError, match=r"(?s)no tasks to import.*tasks\.json:2"):
        read_sources(todo.root)
    todo.write({"specs/a/tasks.md": SPEC})
    found = read_sources(todo.root)
    assert (len(found.tasks), len(found.problems)) == (3, 2)


def test_priority_and_labels_come_along(todo):
    text = "---\ntitle: One\npriority: high\nlabels:\n  - 'a: b'\n  - 支付\n---\n## Acceptance Criteria\n- [ ] works\n"
    todo.write({"backlog/tasks/task-1 - One.md": text})
    bring(todo)
    (task,) = todo.store.read().tasks
    assert (task.title, task.labels) == ("One", ("high", 1, ("a: b", "支付")))
    (story,) = task_as_plan(task.text.encode(), task.file).stories
    assert (story.title, len(story.criteria)) == ("One", 1)
    assert not any(each.new for each in bring(todo))


def test_any_plan_is_imported_and_what_is_skipped_is_named(todo):
    kiro = "- [ ] 1. Model\n  - has a code\n- [ ] 2. Redeem\n  - [x] 2.1 Parse\n  - [ ] 2.2 ~~Old~~\n"
    kiro += "- [ ] 3. Gifts (deferred)\n"
    beads = [
        {"id": "s-2", "title": "Part", "dependencies": [{"depends_on_id": "s-1", "type": "parent-child"}]},
        {"id": "s-1", "title": "Epic", "issue_type": "epic"},
    ]
    todo.write(
        {
            ".kiro/specs/a/tasks.md": kiro,
            ".beads/issues.jsonl": "\n".join(map(json.dumps, beads)),
            "TODO.md": "- [ ] Tidy\n- no box\n",
            "docs/plans/idea.md": "# Prose",
        }
    )
    problems = [each.removeprefix(f"{todo.root}/") for each in read_sources(todo.root).problems]
    assert problems == [
        ".kiro/specs/a/tasks.md: deferred: 3",
        "docs/plans/idea.md: it lists no work",
        "TODO.md: lines 2 are in no task",
    ]
    bring(todo)
    assert todo.names() == [
        *("step01_model", "step02_redeem", "done/step02.01_parse", "abandon/step02.02_old"),
        *("step03_epic", "step03.01_part", "step04_tidy"),
    ]
    (task,) = todo.tasks("01")
    assert [item.text for item in task_as_plan(task.text.encode(), task.file).stories[0].criteria] == ["has a code"]
    todo.write({".kiro/specs/a/tasks.md": kiro.replace(" (deferred)", "")})
    assert [each.title for each in bring(todo) if each.new] == ["Gifts"]


def test_no_file_of_a_backlog_is_passed_over_in_silence(todo):
    names = ("drafts/draft-task-7 - A", "tasks/task-epic-11.2 - B", "tasks/by-hand")
    todo.write({f"backlog/{name}.md": f"---\ntitle: {name[-1]}\n---\n" for name in names})
    todo.write({"backlog/tasks/scribbles.md": "hm", "tasks/phase-1-notes.md": "- [ ] no backlog"})
    found = read_sources(todo.root)
    assert sorted(task.id for task in found.tasks) == ["by-hand", "draft-task-7", "task-epic-11.2"]
    assert [each.rpartition("/")[2] for each in found.problems] == ["scribbles.md: not a task of Backlog.md"]
