import json

import pytest

from cockpit.errors import CockpitError
from cockpit.todos.importing import import_tasks, preview
from cockpit.todos.sources import read_sources
from cockpit.todos.story import task_as_plan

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


def bring(desk):
    return import_tasks(desk.store, read_sources(desk.root).tasks)[1]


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
def test_an_import_is_as_previewed_and_a_second_adds_nothing(desk, files, names):
    desk.write(files)
    before = set(desk.root.rglob("*"))
    expected = preview(desk.store, read_sources(desk.root).tasks)
    assert set(desk.root.rglob("*")) == before
    assert bring(desk) == expected and desk.names() == names
    desk.store.finish(desk.store.rename(*desk.tasks("01"), "Renamed").tasks)
    assert not any(arrival.new for arrival in bring(desk))
    assert all(desk.read(name) == text for name, text in files.items())


def test_criteria_and_dependencies_come_along(desk):
    desk.write(BACKLOG)
    bring(desk)
    (task,) = desk.tasks("02")
    assert [item.text for item in task_as_plan(task.text.encode(), task.file).stories[0].criteria] == ["works"]
    assert "depended on: task-2" in task.text


def test_features_share_ids_but_a_moved_source_is_still_known(desk):
    desk.write({"specs/001-a/tasks.md": SPEC})
    bring(desk)
    desk.write({"specs/002-b/tasks.md": SPEC})
    assert sum(arrival.new for arrival in bring(desk)) == 3
    desk.write(
        {"specs/002-b/tasks.md": None, "specs/003-b/tasks.md": SPEC.replace("## Notes", "- [ ] T003 More\n## N")}
    )
    assert [arrival.number for arrival in bring(desk) if arrival.new] == ["02.03"]


def test_an_id_that_backlog_md_gives_again_is_another_task(desk):
    desk.write({"backlog/archive/tasks/task-1 - Old.md": "text"})
    bring(desk)
    desk.write({"backlog/tasks/task-1 - New.md": "text"})
    assert [arrival.title for arrival in bring(desk) + bring(desk) if arrival.new] == ["New"]


def test_a_broken_file_hides_no_others_and_nothing_to_import_is_an_error(desk):
    desk.write({"tasks/tasks.json": "{\n,"})
    with pytest.raises(CockpitError, match=r"(?s)no Backlog\.md.*tasks\.json:2"):
        read_sources(desk.root)
    desk.write({"specs/a/tasks.md": SPEC})
    found = read_sources(desk.root)
    assert (len(found.tasks), len(found.problems)) == (3, 1)
