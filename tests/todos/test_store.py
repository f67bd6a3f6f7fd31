import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.errors import CockpitError
from cockpit.todos.store import TaskStore, finish
from cockpit.workspace.own_writes import own_writes, start_recording
from tests.todos.desk import Desk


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
def test_new_tasks_follow_the_projects_naming(desk, existing, added):
    desk.put(*existing)
    (parent,) = desk.store.add("../Pay: {{ now }}?").tasks
    desk.store.add("满100减10", parent=parent)
    assert desk.names()[-2:] == added and parent.title == "../Pay: {{ now }}?"


def test_a_number_is_not_given_twice_even_after_its_file_is_gone(desk):
    desk.put("01_a")
    desk.store.add("b").tasks[0].path.unlink()
    desk.store.move(desk.store.add("c").tasks, "indent")
    desk.store.add("d")
    assert desk.names() == ["01_a", "01.01_c", "04_d"]


def test_a_move_never_overwrites_and_several_go_together_or_not_at_all(desk):
    desk.put("01_a", "02_b", "done/02_b")
    before = desk.files()
    with pytest.raises(CockpitError, match=r"done/02_b\.md: already exists"):
        desk.store.finish(desk.tasks("01", "todo/pending/02_b.md"), evidence="r1")
    assert desk.files() == before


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

    desk = Desk(tmp_path_factory.mktemp("desk"))
    desk.write({"todo/pending/01_a.md": written("旧标题")})
    task = finish(desk.project, *desk.tasks("01"), evidence="run-1")
    assert (task.status, task.evidence) == ("done", "run-1")
    (task,) = desk.store.abandon([task], reason="太贵 -->\nno").tasks
    assert (task.reason, task.evidence) == ("太贵 -> no", None)
    desk.store.rename(*desk.store.reopen([task]).tasks, "New 标题")
    assert desk.files() == {"pending/01_new_标题.md": written("New 标题")}


def test_finishing_by_hand_does_not_inherit_evidence(desk):
    desk.put("01_a")
    finish(desk.project, *desk.tasks("01"), evidence="run-1").path.rename(desk.root / "todo/pending/01_a.md")
    assert finish(desk.project, *desk.tasks("01")).evidence is None


def test_a_task_that_moved_since_it_was_read_is_still_the_one_meant(desk):
    desk.put("01_a", "02_b")
    first, second = desk.tasks("01", "02")
    TaskStore(desk.project).move([second], "up")
    assert finish(desk.project, first).file == "todo/done/02_a.md"


@pytest.mark.parametrize(
    ("direction", "chosen", "after"),
    [
        ("up", ["03"], "01_c done/02_b 03_a done/03.01_x 03.02_y 04_d 06_e"),
        ("down", ["03", "04"], "01_a done/01.01_x 01.02_y done/02_b 03_e 04_c 06_d"),
        ("indent", ["03", "04"], "01_a done/01.01_x 01.02_y 01.03_c 01.04_d done/02_b 06_e"),
        ("outdent", ["01.02"], "01_a done/01.01_x done/02_b 03_y 04_c 05_d 06_e"),
    ],
)
def test_moving_in_the_tree(desk, direction, chosen, after):
    desk.put("01_a", "done/01.01_x", "01.02_y", "done/02_b", "03_c", "04_d", "06_e")
    tasks = desk.tasks(*chosen)
    change = desk.store.move(tasks, direction)
    assert desk.names() == after.split()
    assert [change.moved[task.file] for task in tasks] == [task.file for task in change.tasks]
    assert {task.title for task in tasks} <= {task.title for task in desk.store.undo().tasks}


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
def test_a_move_that_cannot_be_made_says_why(desk, reference, direction, why):
    desk.put("01_a", "02_b", "02_c", "x")
    with pytest.raises(CockpitError, match=why):
        desk.store.move(desk.tasks(reference), direction)


def test_renumbering_mends_numbers_and_a_review_keeps_its_tasks_name(desk):
    desk.put("01_a", "done/01_b", "reviews/01_b", "x")
    desk.store.renumber(desk.tasks("01_b", "x"))
    assert sorted(desk.files()) == ["done/02_b.md", "pending/01_a.md", "pending/03_x.md", "reviews/02_b.md"]


def test_a_new_title_does_not_pass_for_a_number(desk):
    desk.put("03_a", "idea")
    desk.store.rename(*desk.tasks("idea"), "3 ways")
    assert desk.names() == ["03_a", "04_3_ways"]


def test_what_to_ask_about_parents(desk):
    desk.put("01_a", "01.01_b", "abandon/01.02_c", "01.03_d")
    parent, first, last = desk.tasks("01", "01.01", "01.03")
    assert desk.store.read().open_children([parent, first]) == [last]
    assert desk.store.finish([first]).board.ready_parents([first]) == []
    board = desk.store.finish([last]).board
    assert (board.ready_parents([last]), board.progress(parent)) == ([parent], (2, 2))


def test_undo_and_rewrite_never_discard_a_later_edit(desk):
    desk.put("01_a")
    desk.store.finish(desk.tasks("01"))
    (added,) = desk.store.add("b").tasks
    desk.write({added.file: "# b\nmine", "todo/done/01_a.md": "# a\nmine too"})
    with pytest.raises(CockpitError, match="edited"):
        desk.store.rewrite(added, "# other")
    with pytest.raises(CockpitError, match="can no longer be undone"):
        desk.store.undo()
    desk.store.undo()
    assert desk.files() == {"pending/01_a.md": b"# a\nmine too", "pending/02_b.md": b"# b\nmine"}


ACTIONS = ["up", "down", "indent", "outdent", "finish", "abandon", "reopen", "renumber", "rename", "add", "undo"]


@given(
    st.lists(
        st.tuples(st.sampled_from(ACTIONS), st.sets(st.integers(0, 6), min_size=1, max_size=3)), min_size=4, max_size=12
    )
)
@settings(max_examples=40)
def test_any_series_of_moves_and_undos_loses_no_file(tmp_path_factory, actions):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    numbers = [
        "pending/01",
        "pending/01.01",
        "pending/01.02",
        "done/01.02.01",
        "pending/02",
        "pending/03",
        "pending/05.01",
    ]
    desk.write({f"todo/{number}_same.md": f"# same\nbody {index}." for index, number in enumerate(numbers)})
    store, states = desk.store, [desk.files()]
    for action, picks in actions:
        tasks = [store.read().tasks[pick] for pick in sorted(picks)]
        with suppress(CockpitError):
            if action == "undo":
                store.undo()
                states.pop()
            elif action in ACTIONS[:4]:
                store.move(tasks, action)
            elif action == "rename":
                store.rename(tasks[0], "other")
            elif action == "add":
                store.add("new", parent=tasks[0], text="# new")
            else:
                getattr(store, action)(tasks)
        if action != "undo" and desk.files() != states[-1]:
            states.append(desk.files())
        assert desk.files() == states[-1]
        everything = b"".join(states[-1].values()).decode()
        assert [everything.count(f"body {index}.") for index in range(7)] == [1] * 7
        assert len({task.parts for task in store.read().tasks}) == len(states[-1])
    for state in states[-2::-1]:
        store.undo()
        assert desk.files() == state


def test_twenty_writers_at_once_lose_nothing(desk):
    desk.put(*(f"{number:02}_old{number}" for number in range(1, 21)))

    def work(task):
        store = TaskStore(desk.project)
        store.move(store.add(f"new{task.number}").tasks, "up")
        store.finish([task])

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, desk.store.read().tasks))
    board = desk.store.read()
    assert len({task.title for task in board.tasks}) == len({task.parts for task in board.tasks}) == 40
    assert {task.title[:3] for task in board.matching(status="done")} == {"old"} and board.counts()["done"] == 20


def test_a_failure_half_way_through_renumbering_changes_nothing(desk, monkeypatch):
    desk.put("01_a", "01.01_b", "02_a")
    before, link, calls = desk.files(), os.link, iter(range(99))

    def interrupted(*args, **options):
        link(*args, **options)
        if next(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "link", interrupted)
    with pytest.raises(KeyboardInterrupt):
        desk.store.move(desk.tasks("02"), "up")
    assert desk.files() == before


def test_it_works_where_there_are_no_hard_links(desk, monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.EPERM, "no links")

    monkeypatch.setattr(os, "link", refuse)
    desk.store.finish(desk.store.add("a").tasks)
    assert desk.names() == ["done/step01_a"]


@pytest.mark.parametrize("fatal_call", [0, 2, 4])
def test_the_next_writer_takes_back_what_a_killed_one_left(desk, fatal_call):
    desk.put("01_a", "01.01_b", "02_a")
    before = desk.files()
    script = f"""
import os
from cockpit.__main__ import main
link, calls = os.link, iter(range(99))
os.link = lambda *args, **options: link(*args, **options) or (next(calls) == {fatal_call} and os._exit(9))
main()"""
    assert subprocess.run([sys.executable, "-c", script, "todo", "up", "02"], cwd=desk.root).returncode == 9
    assert desk.files() != before
    with pytest.raises(CockpitError, match="nothing to undo"):
        desk.store.undo()
    assert desk.files() == before


def test_an_open_run_learns_of_every_write(repo):
    store = TaskStore(repo.project)
    start_recording(repo.project)
    store.finish(store.add("a").tasks)
    assert own_writes(repo.project) == {"todo/pending/step01_a.md", "todo/done/step01_a.md"}
    store.undo()
    assert own_writes(repo.project) == {"todo/pending/step01_a.md", "todo/done/step01_a.md"}
    assert repo.git("status", "--porcelain") == "?? todo/"


@pytest.mark.parametrize("title", ["", " \n", "x" * 501])
def test_a_title_has_limits(desk, title):
    with pytest.raises(CockpitError, match="1 to 500"):
        desk.store.add(title)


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

    desk = Desk(tmp_path_factory.mktemp("desk"))
    for files in rounds:
        earlier = desk.store.read([])
        seen_earlier = view(earlier)
        desk.write({file: text for file, text in files.items() if text})
        for file in (file for file, text in files.items() if text is None):
            (desk.root / file).unlink(missing_ok=True)
        fresh = TaskStore(desk.project).read()
        paths = [desk.root / file for file in files]
        assert not desk.store.has_seen(paths, earlier) or seen_earlier == view(fresh)
        assert view(board := desk.store.read(paths)) == view(fresh)
        assert desk.store.has_seen([path for path in paths if path.name[0] != "."], board)
        assert view(earlier) == seen_earlier
        assert view(desk.store.glimpse(40)[0]) == view(fresh)


def test_a_glimpse_has_the_first_tasks_with_their_families_and_counts_the_rest(desk):
    desk.put("10_j", "2_b", "3_c", "done/2.1_child", "done/1_a", "done/4_d", "abandon/9_i", "notes")
    board, left_out = desk.store.glimpse(1)
    assert [task.title for task in board.tasks] == ["a", "b", "child", "i"]
    assert board.progress(board.get("2")) == (1, 1)
    assert +left_out == {"pending": 3, "done": 1}
