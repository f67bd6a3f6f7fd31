import os
import subprocess
import sys
import unicodedata

import pytest

from cockpit.base.errors import CockpitError
from cockpit.tasks.content import title_of


def test_order_is_numeric_to_any_depth_and_other_folders_are_no_status(todo):
    todo.put("step10_c", "idea", "step2.10_b", "done/step2.9.1_a", "step2_z", "reviews/step2_z", "pending/.hidden")
    assert todo.names() == ["step2_z", "done/step2.9.1_a", "step2.10_b", "step10_c", "idea"]


def test_a_first_look_lists_every_task_and_reads_only_the_top_ones_and_their_parents(todo):
    todo.put("done/01_a", "01.01_b", "02_c", "03_d", "oauth2_login")
    top, whole = todo.store.read_top({"pending": 2}).tasks, todo.store.read().tasks
    assert [(task.file, task.number) for task in top] == [(task.file, task.number) for task in whole]
    assert top[:3] == whole[:3] and [task.text for task in top[3:]] == ["", ""]
    assert all(task.text for task in whole)


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (
            ["25_a", "step001.001_a", "STEP03 - a", "step04", "step05折扣", "step０６＿a"],
            ["001.001", "03", "04", "05", "０６", "25"],
        ),
        (["2026-01-05-notes", "oauth2_login", "fix-404-page", "3d_view", "2026_goals"], [None] * 5),
        (["feat9_a", "feat10_b", "PAY-11 c"], ["9", "10", "11"]),
    ],
)
def test_numbers_are_as_written(todo, names, numbers):
    todo.put(*names)
    assert [task.number for task in todo.store.read().tasks] == numbers


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("\n\n#\u3000折扣 ##\n", "折扣"),
        ("---\n# comment\nid: 1\n---\n# C#\n", "C#"),
        ("```sh\n# install\n```\n<!--\n# old\n-->\nPay\n===\n", "Pay"),
        ("---\ntitle: 'Pay: now'\n---\n## Description\n", "Pay: now"),
        ("## Pay\n### Why\n", "Pay"),
        ("## Why\n## How\n", None),
        ("## 背景与动机\n", None),
        ("#hashtag", None),
    ],
)
def test_a_title_is_the_heading(text, title):
    assert title_of(text) == title


def test_odd_files_are_flagged_rows_and_hide_no_others(todo):
    todo.put("01_a", "done/1_b", "02.01_c", "note")
    todo.write({"todo/pending/03_bad_file.md": b"\xff\x81\xff", "todo/Done/04_x.MD": "# 折扣\r\n".encode("gb18030")})
    os.mkfifo(todo.root / "todo/pending/05_pipe.md")
    (todo.root / "todo/pending/06_link.md").symlink_to("gone")
    board = todo.store.read()
    assert [(task.title, *board.flags(task)) for task in board.tasks] == [
        ("b", "duplicate"),
        ("a", "duplicate"),
        ("c", "orphan"),
        ("bad file", "unreadable"),
        ("折扣",),
        ("pipe", "unreadable"),
        ("link", "unreadable"),
        ("note", "no_number"),
    ]
    assert "save it as UTF-8" in board.get("03").problem


def test_a_task_is_found_by_number_path_or_name(todo):
    todo.put("step01.02_" + unicodedata.normalize("NFD", "café"), "03_a", "done/03_b")
    name = "step01.02_café.md"
    for reference in (
        "01.02",
        "1.2",
        "Step01.02",
        name,
        f"todo/pending/{name}",
        str(todo.root / "todo/pending" / name),
    ):
        assert todo.store.read().find(reference).number == "01.02"
    assert [todo.store.read().find(words) for words in ("01", "", "3 ways to pay", "x" * 5000)] == [None] * 4
    with pytest.raises(CockpitError, match=r"done/03_b\.md, todo/pending/03_a\.md"):
        todo.store.read().find("03")


def test_the_filter_reads_title_and_text_in_any_case_and_width(todo):
    todo.write({"todo/pending/01_a.md": "# 折扣\nＡＰＩ", "todo/done/02_b.md": "# Api"})
    board = todo.store.read()
    assert [len(board.matching(*query)) for query in (["api"], ["API 折扣"], ["api", "done"], ["none"])] == [2, 1, 1, 0]


def test_a_second_reading_keeps_what_did_not_change_and_follows_what_did(todo):
    todo.put("01_a", "02_b", "03_c")
    before = todo.store.read()
    assert todo.store.read() is before
    first, second, third = before.tasks
    second.path.write_text("# edited")
    third.path.rename(third.path.with_name("09_other.md"))
    after = todo.store.read([second.path])
    assert after.tasks[0] is first and after.follow(second).title == "edited" and after.follow(third).number == "09"


def test_listing_writes_nothing_and_loads_nothing_heavy(todo):
    todo.put("01_a")
    before = set(todo.root.rglob("*"))
    command = [sys.executable, "-X", "importtime", "-m", "cockpit", "todo", "list"]
    done = subprocess.run(command, cwd=todo.root, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == "[ ] 01 a\n" and "cockpit.tasks.index" in loaded
    assert not loaded & {"pydantic", "git", "cockpit.git.gateway", "markdown_it", "yaml", "jinja2", "textual", "rich"}
    assert set(todo.root.rglob("*")) == before
