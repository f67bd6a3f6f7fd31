import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.base.errors import CockpitError
from cockpit.project.own_writes import own_writes, start_recording
from cockpit.tasks.file_operations import Refusal
from cockpit.tasks.store import TaskStore
from tests.tasks.task_project import TaskProject


@pytest.mark.parametrize(
    ("existing", "added"),
    [
        ([], ["step01_pay_now", "step01.01_满100减10"]),
        (["25_old"], ["26_pay_now", "26.01_满100减10"]),
        (["done/step001.001_old"], ["step002_pay_now", "step002.001_满100减10"]),
        (["task-9-old-one"], ["task-10-pay-now", "task-10.1-满100减10"]),
        (["reviews/step07_old"], ["step08_pay_now", "step08.01_满100减10"]),
    ],
)
def test_new_tasks_follow_the_projects_naming(todo, existing, added):
    todo.put(*existing)
    (parent,) = todo.store.add("../Pay: {{ now }}?").tasks
    todo.store.add("满100减10", parent=parent)
    assert todo.names()[-2:] == added and parent.title == "../Pay: {{ now }}?"


def test_a_number_is_not_given_twice_even_after_its_file_is_gone(todo):
    todo.put("01_a")
    todo.store.add("b").tasks[0].path.unlink()
    todo.store.move(todo.store.add("c").tasks, "indent")
    todo.store.add("d")
    assert todo.names() == ["01_a", "01.01_c", "04_d"]


def test_a_move_never_overwrites_and_several_go_together_or_not_at_all(todo):
    todo.put("01_a", "02_b", "done/02_b")
    before = todo.files()
    with pytest.raises(CockpitError, match=r"done/02_b\.md: already exists"):
        todo.store.finish(todo.tasks("01", "todo/pending/02_b.md"), evidence="r1")
    assert todo.files() == before


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\n", "---\nid: 1\n---\n"]),
    st.sampled_from(["", "\n", "\n\n正文", "\n- a\n\n\n"]),
)
@settings(max_examples=25)
def test_edits_keep_all_other_bytes(tmp_path_factory, encoding, newline, start, end):
    def written(title):
        return f"{start}# {title}{end}".replace("\n", newline).encode(encoding)

    todo = TaskProject(tmp_path_factory.mktemp("project"))
    todo.write({"todo/pending/01_a.md": written("旧标题")})
    task = todo.store.finish(todo.tasks("01"), evidence="run-1").tasks[0]
    assert (task.status, task.evidence) == ("done", "run-1")
    (task,) = todo.store.abandon([task], reason="太贵 -->\nno").tasks
    assert (task.reason, task.evidence) == ("太贵 -> no", None)
    todo.store.rename(*todo.store.reopen([task]).tasks, "New 标题")
    assert todo.files() == {"pending/01_new_标题.md": written("New 标题")}


def test_finishing_by_hand_does_not_inherit_evidence(todo):
    todo.put("01_a")
    todo.store.finish(todo.tasks("01"), evidence="run-1").tasks[0].path.rename(todo.root / "todo/pending/01_a.md")
    assert todo.store.finish(todo.tasks("01")).tasks[0].evidence is None


def test_a_task_that_moved_since_it_was_read_is_still_the_one_meant(todo):
    todo.put("01_a", "02_b")
    first, second = todo.tasks("01", "02")
    TaskStore(todo.project).move([second], "up")
    assert TaskStore(todo.project).finish([first]).tasks[0].file == "todo/done/02_a.md"


@pytest.mark.parametrize(
    ("direction", "chosen", "after"),
    [
        ("up", ["03"], "01_c done/02_b 03_a done/03.01_x 03.02_y 04_d 06_e"),
        ("down", ["03", "04"], "01_a done/01.01_x 01.02_y done/02_b 03_e 04_c 06_d"),
        ("indent", ["03", "04"], "01_a done/01.01_x 01.02_y 01.03_c 01.04_d done/02_b 06_e"),
        ("outdent", ["01.02"], "01_a done/01.01_x done/02_b 03_y 04_c 05_d 06_e"),
    ],
)
def test_moving_in_the_tree(todo, direction, chosen, after):
    todo.put("01_a", "done/01.01_x", "01.02_y", "done/02_b", "03_c", "04_d", "06_e")
    tasks = todo.tasks(*chosen)
    change = todo.store.move(tasks, direction)
    assert todo.names() == after.split()
    assert [change.moved[task.file] for task in tasks] == [task.file for task in change.tasks]
    assert {task.title for task in tasks} <= {task.title for task in todo.store.undo().tasks}


@pytest.mark.parametrize(
    ("reference", "direction", "why"),
    [
        ("01", "up", "first"),
        ("01", "indent", "above"),
        ("01", "outdent", "top"),
        ("01", "down", "renumber"),
        ("x", "up", "renumber"),
    ],
)
def test_a_move_that_cannot_be_made_says_why(todo, reference, direction, why):
    todo.put("01_a", "02_b", "02_c", "x")
    with pytest.raises(CockpitError, match=why):
        todo.store.move(todo.tasks(reference), direction)


def test_renumbering_mends_numbers_and_a_review_keeps_its_tasks_name(todo):
    todo.put("01_a", "done/01_b", "reviews/01_b", "x")
    todo.store.renumber(todo.tasks("01_b", "x"))
    assert sorted(todo.files()) == ["done/02_b.md", "pending/01_a.md", "pending/03_x.md", "reviews/02_b.md"]


def test_a_new_title_does_not_pass_for_a_number(todo):
    todo.put("03_a", "idea")
    todo.store.rename(*todo.tasks("idea"), "3 ways")
    assert todo.names() == ["03_a", "04_3_ways"]


def test_what_to_ask_about_parents(todo):
    todo.put("01_a", "01.01_b", "abandon/01.02_c", "01.03_d")
    parent, first, last = todo.tasks("01", "01.01", "01.03")
    assert todo.store.read().open_children([parent, first]) == [last]
    assert todo.store.finish([first]).board.ready_parents([first]) == []
    board = todo.store.finish([last]).board
    assert (board.ready_parents([last]), board.progress(parent)) == ([parent], (2, 2))


def test_undo_and_rewrite_never_discard_a_later_edit(todo):
    todo.put("01_a")
    todo.store.finish(todo.tasks("01"))
    (added,) = todo.store.add("b").tasks
    todo.write({added.file: "# b\nmine", "todo/done/01_a.md": "# a\nmine too"})
    with pytest.raises(CockpitError, match="edited"):
        todo.store.rewrite(added, "# other")
    with pytest.raises(CockpitError, match="can no longer be undone"):
        todo.store.undo()
    todo.store.undo()
    assert todo.files() == {"pending/01_a.md": b"# a\nmine too", "pending/02_b.md": b"# b\nmine"}


ACTIONS = ["up", "down", "indent", "outdent", "finish", "abandon", "reopen", "renumber", "rename", "add", "undo"]
ACTIONS += ["top", "bottom", "before", "after", "1", "2.1"]


@given(
    st.lists(
        st.tuples(st.sampled_from(ACTIONS), st.sets(st.integers(0, 6), min_size=1, max_size=3)), min_size=4, max_size=12
    )
)
@settings(max_examples=40)
@pytest.mark.slow
def test_any_series_of_moves_and_undos_loses_no_file(tmp_path_factory, actions):
    todo = TaskProject(tmp_path_factory.mktemp("project"))
    numbers = [
        "pending/01",
        "pending/01.01",
        "pending/01.02",
        "done/01.02.01",
        "pending/02",
        "pending/03",
        "pending/05.01",
    ]
    todo.write({f"todo/{number}_same.md": f"# same\nbody {index}." for index, number in enumerate(numbers)})
    store, states = todo.store, [todo.files()]
    for action, picks in actions:
        tasks = [store.read().tasks[pick] for pick in sorted(picks)]
        with suppress(CockpitError):
            if action == "undo":
                store.undo()
                states.pop()
            elif action in ACTIONS[:4]:
                store.move(tasks, action)
            elif action in ("top", "bottom"):
                store.move_to_end(tasks, action)
            elif action in ("before", "after"):
                store.move_beside(tasks[1:] or tasks, action, tasks[0])
            elif action[0].isdigit():
                store.renumber(tasks, action)
            elif action == "rename":
                store.rename(tasks[0], "other")
            elif action == "add":
                store.add("new", parent=tasks[0], text="# new")
            else:
                getattr(store, action)(tasks)
        if action != "undo" and todo.files() != states[-1]:
            states.append(todo.files())
        assert todo.files() == states[-1]
        everything = b"".join(states[-1].values()).decode()
        assert [everything.count(f"body {index}.") for index in range(7)] == [1] * 7
        assert len({task.parts for task in store.read().tasks}) == len(states[-1])
    for state in states[-2::-1]:
        store.undo()
        assert todo.files() == state
    for state in states[1:]:
        store.redo()
        assert todo.files() == state


def test_twenty_writers_at_once_lose_nothing(todo):
    todo.put(*(f"{number:02}_old{number}" for number in range(1, 21)))

    def work(task):
        store = TaskStore(todo.project)
        store.move(store.add(f"new{task.number}").tasks, "up")
        store.finish([task])

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, todo.store.read().tasks))
    board = todo.store.read()
    assert len({task.title for task in board.tasks}) == len({task.parts for task in board.tasks}) == 40
    assert {task.title[:3] for task in board.matching(status="done")} == {"old"} and board.counts()["done"] == 20


def test_a_failure_half_way_through_renumbering_changes_nothing(todo, monkeypatch):
    todo.put("01_a", "01.01_b", "02_a")
    before, link, calls = todo.files(), os.link, iter(range(99))

    def interrupted(*args, **options):
        link(*args, **options)
        if next(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "link", interrupted)
    with pytest.raises(KeyboardInterrupt):
        todo.store.move(todo.tasks("02"), "up")
    assert todo.files() == before


def test_it_works_where_there_are_no_hard_links(todo, monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.EPERM, "no links")

    monkeypatch.setattr(os, "link", refuse)
    todo.store.finish(todo.store.add("a").tasks)
    assert todo.names() == ["done/step01_a"]


@pytest.mark.parametrize("fatal_call", [0, 2, 4])
def test_the_next_writer_takes_back_what_a_killed_one_left(todo, fatal_call):
    todo.put("01_a", "01.01_b", "02_a")
    before = todo.files()
    script = f"""
import os
from cockpit.__main__ import main
link, calls = os.link, iter(range(99))
os.link = lambda *args, **options: link(*args, **options) or (next(calls) == {fatal_call} and os._exit(9))
main()"""
    assert subprocess.run([sys.executable, "-c", script, "todo", "up", "02"], cwd=todo.root).returncode == 9
    assert todo.files() != before
    with pytest.raises(CockpitError, match="nothing to undo"):
        todo.store.undo()
    assert todo.files() == before


def _killed_at(fatal, work):
    """Run `work` in a child that dies before that change to a file's name. False if it got to the end."""
    if child := os.fork():
        return bool(os.waitpid(child, 0)[1])
    calls, changes = count(), ("os.link", "os.remove", "os.rename")
    sys.addaudithook(lambda event, _: event in changes and next(calls) == fatal and os._exit(9))
    try:
        work()
    finally:
        os._exit(0)


@pytest.mark.parametrize("replay", ["undo", "redo"])
def test_an_undo_or_redo_that_is_killed_at_any_step_happens_whole_or_not_at_all(tmp_path, replay):
    for fatal in count():
        todo = TaskProject(tmp_path / str(fatal))
        todo.put("00_a", "01_a", "02_c")
        states = [todo.files()]
        todo.store.move_to_end(todo.tasks("02"), "top")
        states.append(todo.files())
        if replay == "redo":
            todo.store.undo()
        was_killed = _killed_at(fatal, getattr(todo.store, replay))
        with suppress(Refusal):
            getattr(todo.store, replay)()
        assert todo.files() == states[replay == "redo"]
        getattr(todo.store, "undo" if replay == "redo" else "redo")()
        assert todo.files() == states[replay == "undo"]
        if not was_killed:
            break
    assert fatal > 5


def test_an_edit_in_the_editor_can_be_undone_and_ends_what_could_be_redone(todo):
    todo.put("01_a")
    todo.store.add("b")
    todo.store.undo()
    with todo.store.editing(*todo.tasks("01")):
        todo.write({"todo/pending/01_a.md": b"# a\r\n\xff"})
    with todo.store.editing(*todo.tasks("01")):
        pass
    with pytest.raises(Refusal, match="nothing to redo"):
        todo.store.redo()
    assert (todo.store.undo().label, todo.files()) == ("edit 01", {"pending/01_a.md": b"# a\n"})
    todo.store.redo()
    assert todo.files() == {"pending/01_a.md": b"# a\r\n\xff"}


def test_an_open_run_learns_of_every_write(repo):
    store = TaskStore(repo.project)
    start_recording(repo.project)
    store.finish(store.add("a").tasks)
    assert own_writes(repo.project) == {"todo/pending/step01_a.md", "todo/done/step01_a.md"}
    store.undo()
    assert own_writes(repo.project) == {"todo/pending/step01_a.md", "todo/done/step01_a.md"}
    assert repo.git("status", "--porcelain") == "?? todo/"


@pytest.mark.parametrize("title", ["", " \n", "x" * 501])
def test_a_title_has_limits(todo, title):
    with pytest.raises(CockpitError, match="1 to 500"):
        todo.store.add(title)


_FILES = st.builds(
    "todo/{}/{}{}.md".format,
    st.sampled_from(["pending", "done", "pending/later"]),
    st.sampled_from(["step01", "step01.02", "step01.02.1", "step2", "2", "2024", "oauth2", "oauth3", "note", ".x1"]),
    st.sampled_from(["_a", "_b"]),
)


@given(st.lists(st.dictionaries(_FILES, st.sampled_from([None, "# One\n", "# Another\n"]), max_size=4), max_size=8))
@settings(max_examples=60)
def test_a_store_that_is_kept_sees_what_a_new_one_would(tmp_path_factory, rounds):
    def view(board):
        family = [(board.numbered(task.parts), board.descendants(task), board.at(task.file)) for task in board.tasks]
        return board.tasks, family, [board.flags(task) for task in board.tasks]

    todo = TaskProject(tmp_path_factory.mktemp("project"))
    for files in rounds:
        earlier = todo.store.read([])
        seen_earlier = view(earlier)
        todo.write({file: text for file, text in files.items() if text})
        for file in (file for file, text in files.items() if text is None):
            (todo.root / file).unlink(missing_ok=True)
        fresh = TaskStore(todo.project).read()
        paths = [todo.root / file for file in files]
        assert not todo.store.has_seen(paths, earlier) or seen_earlier == view(fresh)
        assert view(board := todo.store.read(paths)) == view(fresh)
        assert todo.store.has_seen([path for path in paths if path.name[0] != "."], board)
        assert view(earlier) == seen_earlier
