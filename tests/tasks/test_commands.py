import json

import pytest
from click.testing import CliRunner

from cockpit.cli.todo import todo as todo_command


@pytest.fixture
def run(todo, monkeypatch):
    monkeypatch.chdir(todo.root)
    return lambda *args: CliRunner().invoke(todo_command, args, standalone_mode=False, catch_exceptions=False)


def test_the_contract(todo):
    assert todo.json("todo", "list") == {"tasks": []}
    todo.cockpit("todo", "add", "折扣 [b]功能")
    todo.cockpit("todo", "add", "Round", "--parent", "01")
    assert "`cockpit todo done 01` finishes it" in todo.cockpit("todo", "done", "01.01").stderr
    assert [tuple(task.values())[:4] for task in todo.json("todo", "list")["tasks"]] == [
        ("01", "折扣 [b]功能", "pending", "todo/pending/step01_折扣_b_功能.md"),
        ("01.01", "Round", "done", "todo/done/step01.01_round.md"),
    ]
    assert todo.cockpit("todo", "reopen", "07").returncode == 2


def test_closing_a_parent_with_open_children_waits_for_an_answer(todo, run):
    todo.put("01_a", "01.01_b")
    assert run("done", "01").return_value == 3 and todo.names() == ["01_a", "01.01_b"]
    run("done", "01", "--no-children")
    assert todo.names() == ["done/01_a", "01.01_b"]
    run("undo")
    run("abandon", "01", "--children", "-m", "too dear")
    assert run("list").stdout == "[-] 01 a (too dear)\n  [-] 01.01 b (too dear)\n"


def test_every_move_has_a_command(todo, run, monkeypatch):
    todo.put("01_a", "02_b", "x")
    for command in ("renumber x", "up 03", "down 01", "indent 02 03", "outdent 01.02", "rename 02 c"):
        run(*command.split())
    assert todo.names() == ["01_x", "01.01_a", "02_c"]
    monkeypatch.setenv("VISUAL", """sh -c 'echo more >> "$0"'""")
    run("edit", "02")
    assert run("list", "MORE").stdout == "[ ] 02 c\n"


def test_placing_redo_and_labels_have_commands(todo, run):
    todo.put("01_a", "02_b", "03_c")
    todo.write({"todo/pending/03_c.md": "---\npriority: 1\ntags: api\n---\n# c\n"})
    for command in ("move 02 --top", "move 00 --after 03", "renumber 01 --to 9", "undo", "undo", "redo"):
        run(*command.split())
    assert todo.names() == ["01_a", "03_c", "04_b"]
    assert run("list", "--filter", "!^b", "--sort", "priority").stdout == "[ ] 03 c [P1] #api\n[ ] 01 a\n"
    record = json.loads(run("list", "--json").stdout)["tasks"][1]
    assert (record["priority"], record["priority_rank"], record["tags"]) == ("1", 1, ["api"])
    assert todo.cockpit("todo", "move", "01", "--top", "--bottom").returncode == 2


def test_summary(todo, run):
    todo.put("01_a", "01.01_b", "01.02_c", "abandon/02_d", "x")
    todo.store.finish(todo.tasks("01.01"), evidence="r1")
    summary = json.loads(run("summary", "--json").stdout)
    assert [summary[key] for key in ("pending", "done", "abandon", "done_with_evidence")] == [3, 1, 1, 1]
    assert (summary["next"]["number"], summary["flagged"][0]["flags"]) == ("01.02", ["no_number"])
    assert "25% done; 1 with evidence" in run("summary").stdout and "[ ] 01 a 1/2" in run("summary").stdout


def test_import_writes_only_when_told_to(todo, run):
    todo.write({"specs/a/tasks.md": "- [ ] T001 Set up"})
    shown = run("import")
    assert (shown.return_value, todo.names()) == (3, []) and "[ ] 01 Set up (spec-kit T001)" in shown.stdout
    assert (run("import", "--dry-run", "--yes").return_value, todo.names()) == (0, [])
    assert json.loads(run("import", "--yes", "--json").stdout)["written"] and todo.names() == ["step01_set_up"]
    assert run("import").return_value == 0
