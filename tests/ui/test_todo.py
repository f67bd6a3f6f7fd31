import shutil
import subprocess
import sys

import pytest

from cockpit.project.templates import bundled
from cockpit.screens.todo.keys import KEYS
from cockpit.screens.todo.tree_rows import Outline
from cockpit.tasks.store import TaskStore
from tests.clarifier.cues import asks, drafts, task
from tests.support import wait_for
from tests.tasks.task_project import TaskProject
from tests.ui.driver import needs_tmux, tmux
from tests.ui.todo_project import todo_screen


@pytest.fixture
def todo(tmp_path):
    return TaskProject(tmp_path / "project")


async def test_keys_typed_all_at_once_act_in_order_and_can_all_be_undone(todo):
    todo.put("01_a", "02_b", "03_c", "04_d", "05_e")
    before = todo.files()
    async with todo_screen(todo) as ui:
        await ui.keys("ddatoo dear\nJnadd a dozen\nK》Nkid\nkr\x15dad\nlo")
        assert todo.names() == [
            "01_a", "done/02_b", "abandon/03_c", "04_e", "04.01_dad", "04.01.01_kid", "06_d"
        ]  # fmt: skip
        assert todo.tasks("3")[0].reason == "too dear"
        await ui.keys("z" * 11)
        assert todo.files() == before
        assert ui.at == "pending 01 a"
        assert "nothing to undo" in ui.text


async def test_to_the_top_cut_and_paste_a_typed_number_and_redo(todo):
    todo.put("01_a", "02_b", "03_c", "04_d", "05_e")
    async with todo_screen(todo) as ui:
        await ui.keys("P")
        assert "Nothing is cut; X cuts a task." in ui.text
        await ui.keys("/e\nt\x1b")
        assert (ui.rows, ui.at) == (list("eabcd"), "pending 00 e")
        await ui.keys("j  X")
        assert "✂  01 a" in ui.text and "P paste above" in ui.text
        await ui.keys("GV")
        assert (ui.rows, ui.at, "✂" in ui.text) == (list("ecdab"), "pending 06 a", False)
        await ui.keys("#3.1\ngb")
        assert todo.names() == ["03_c", "03.01_a", "04_d", "07_b", "08_e"]
        await ui.keys("zzzZ")
        assert (ui.rows, "redone: move 01, 02 after 04" in ui.text) == (list("ecdab"), True)


async def test_a_parent_asks_about_its_children_and_the_last_child_offers_the_parent(todo):
    todo.put("01_a", "01.01_b", "01.01.01_c", "02_d", "02.01_e", "03_f", "03.01_g", "04_h")
    async with todo_screen(todo, (40, 20)) as ui:
        await ui.keys("d\n")
        assert "y all  n only this  escape cancel" in ui.text
        assert "2 tasks are pending below 01 a." in ui.text
        await ui.keys("\x1bjjd")
        assert "Nothing is pending below 01.01 b." in ui.text
        await ui.keys("yy")
        assert ui.rows == ["d", "e", "f", "g", "h"]
        await ui.keys("dnjdy")
        assert ui.rows == ["e", "h"]
        await ui.keys("zjdk")  # another key passes the offer by, and acts
        assert (ui.rows, ui.at) == (["e", "f", "h"], "pending 03 f")


async def test_marks_folds_and_the_filter(todo):
    todo.put("01_a", "01.01_b", "02_c", "03_d", "04_e", "done/05_f")
    todo.write({"todo/pending/03_d.md": "# d\n关于ＶＩＰ折扣\n", "todo/pending/01.01_b.md": "# b\nvip 折扣\n"})
    async with todo_screen(todo) as ui:
        await ui.keys("j-")
        assert (ui.rows, ui.at, "▸ 01 a" in ui.text) == (["a", "c", "d", "e"], "pending 01 a", True)
        await ui.keys("/折扣 vip\nJ")
        assert (ui.rows, "The filter hides" in ui.text) == (["b", "d"], True)
        assert ui.at == "pending 01.01 b"
        await ui.keys("/zzz\x1b*")
        assert "/折扣 vip · 2 marked" in ui.text
        await ui.keys("\x1b\x1b")
        assert ui.at == "pending 01.01 b"  # its fold has opened
        await ui.keys("=")
        assert ui.rows == ["a", "c", "d", "e"]
        await ui.keys("=jj jv")
        assert [each.title for each in ui.screen.panes.targets] == ["c", "d", "e"]
        await ui.keys("y")
        assert ui.app.clipboard.split() == [f"todo/pending/{name}.md" for name in ("02_c", "03_d", "04_e")]
        await ui.keys("d")
        assert (ui.rows, "Pending 2  Done 4  Abandoned 0" in ui.text) == (["a", "b"], True)
        await ui.keys("z/nothing\nnnew\n")
        assert (len(ui.rows), ui.at) == (6, "pending 06 new")


async def test_priority_and_tags_show_sort_and_filter(todo):
    todo.put("01_a", "02_b", "02.01_c", "03_d")
    todo.write({"todo/pending/02.01_c.md": "---\npriority: 1\ntags: api, ui\n---\n# c\n"})
    async with todo_screen(todo) as ui:
        assert "#api #ui P1" in ui.text
        await ui.keys("OK")
        assert (ui.rows, ui.at, "This order has no tree" in ui.text) == (list("cabd"), "pending 02.01 c", True)
        await ui.keys("/!#ui\nGt")
        assert (ui.rows, ui.at) == (list("dab"), "pending 00 d")


async def test_the_list_in_hand_gets_the_room_at_every_size(todo):
    todo.put(*(f"{number:02}_row" for number in range(1, 50)), "done/50_old")
    async with todo_screen(todo) as ui:
        for size, least in {(100, 12): 8, (80, 24): 15, (40, 12): 8, (60, 40): 27, (160, 45): 30, (80, 50): 35}.items():
            await ui.pilot.resize_terminal(*size)
            await ui.sees(f"{least:02} row", 10)


async def test_the_cursor_stays_on_its_task_whatever_is_done_outside(todo):
    todo.put("01_a", "03_b", "04_c")
    async with todo_screen(todo) as ui:
        await ui.keys("j")

        async def after(at, old=None, new=None):
            if old:
                (todo.root / "todo" / new).parent.mkdir(exist_ok=True)
                (todo.root / "todo" / old).rename(todo.root / "todo" / new)
            await ui.until(lambda: ui.at == at, 10)

        todo.put("02_above")
        await ui.sees("02 above")
        await after("pending 09 b", "pending/03_b.md", "pending/09_b.md")
        await after("done 09 b", "pending/09_b.md", "done/09_other.md")
        await after("done 10 b", "done/09_other.md", "done/inner/10_other.md")
        todo.write({"todo/done/inner/10_other.md": "# retitled\n"})
        await after("done 10 retitled")
        shutil.rmtree(todo.root / "todo")
        await ui.sees("No tasks yet.")


async def test_a_change_that_fails_brings_the_row_back_and_says_why(todo):
    todo.put("01_a", "done/01_a")
    async with todo_screen(todo) as ui:
        await ui.keys("d")
        await ui.told("never overwrites")
        assert ui.rows == ["a"]
        await ui.keys("N")
        assert "# gives it one" in ui.text
        await ui.keys("#\nK")
        assert (ui.at, "02 is already the first" in ui.text) == ("pending 02 a", True)


async def test_a_broken_template_is_named_and_hides_no_task(todo):
    todo.put("01_a")
    todo.write({".agent/templates/task.md": "{% if"})
    async with todo_screen(todo) as ui:
        await ui.told("bad template")
        todo.write({".agent/templates/task.md": "## Rollback\n", "todo/pending/02_b.md": "# b\n"})
        await ui.sees("incomplete: Rollback")
        await ui.sees("02 b")


async def test_an_empty_project_teaches_and_every_other_key_says_why_not(todo):
    async with todo_screen(todo, (40, 16)) as ui:
        assert "n  add a task" in ui.text
        able = {key.action for key in KEYS if not ui.screen.why_not(key)}
        assert able == {"new", "idea", "filter", "undo", "redo", "next_pane", "previous_pane", "preview"}
        assert list(todo.root.iterdir()) == []
        await ui.keys("d")
        assert "There is no task here" in ui.text
        await ui.keys("n折扣\n")
        assert (todo.names(), "○ incomplete" in ui.text) == (["step01_折扣"], True)


async def test_the_mouse(todo):
    todo.put("01_a", "01.01_b", "02_c", "done/03_d")
    todo.write({"cockpit.yaml": "version: 1\n"})
    async with todo_screen(todo) as ui:
        await ui.pilot.click("#pending", offset=(12, 2))
        await ui.until(lambda: ui.at == "pending 02 c")
        await ui.pilot.click("#pending", offset=(2, 0))
        await ui.until(lambda: ui.rows == ["a", "c"])
        await ui.pilot.click("Counts", offset=(14, 0))
        await ui.until(lambda: ui.at == "done 03 d")
        await ui.pilot.resize_terminal(120, 36)
        await ui.sees("╭─ Pending 3 ─")
        await ui.pilot.click("#pending", offset=(12, 2))
        await ui.until(lambda: ui.at == "pending 02 c")
        await ui.pilot.click("KeyBar", offset=(2, 0))
        await ui.until(lambda: "done/02_c" in todo.names())


async def test_a_key_clarifies_while_triage_goes_on(shop):
    shop.configure()
    shop.write({"todo/pending/01_a.md": "# Coupons\n", "todo/pending/02_b.md": "# b\n"})
    shop.script(clarifier=[asks(until=str(shop.outside / "go")), drafts(task("Wrong")), drafts()])
    async with todo_screen(shop, (60, 40)) as ui:
        await ui.keys("cjd")
        (shop.outside / "go").touch()
        await ui.told("The clarifier waits for you")
        assert (ui.rows, ui.app.screen) == (["Coupons"], ui.screen)
        for key, seen in [("c", "has no discounts"), ("i", "B. Never"), ("b", "2/2")]:
            await ui.press(key)
            await ui.sees(seen)
        await ui.type("Support")
        await ui.sees("+# Wrong")
        await ui.press("enter", "n")
        await ui.type("keep the title")
        await ui.until(lambda: "+## Final goal" in ui.text and "Wrong" not in ui.text)
        assert shop.read("todo/pending/01_a.md") == "# Coupons\n"
        await ui.press("y")
        await ui.sees("Written; z takes it back.")
    assert shop.read("todo/pending/01_a.md") == task()
    assert "→ Never\n- Who issues them? → Support" in shop.prompts("clarifier")[1]


async def test_a_run_shows_on_its_task_wherever_that_moves(shop):
    shop.set_up({"todo/pending/01_a.md": task(body="- It works"), "todo/pending/02_b.md": task("b", body="- So")})
    async with todo_screen(shop) as ui:
        await ui.press("s")
        await ui.sees("Which flow for Coupons?")
        await ui.press("escape")
        shop.run("todo/pending/01_a.md", yes=False, flow="quick")
        await ui.sees("! needs you")
        await ui.keys("J")
        assert (ui.at, "! its run waits for you" in ui.text) == ("pending 02 Coupons", True)


def test_the_screen_loads_nothing_heavy_and_its_keys_are_in_the_manual():
    code = "import sys, cockpit.screens.todo.screen; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "markdown_it", "jinja2", "cockpit.runs"} & set(loaded)
    manual = (bundled("styles").parent / "docs/tasks.md").read_text(encoding="utf-8")
    assert [key.shown for key in KEYS if f"`{key.shown}`" not in manual] == []


@needs_tmux
def test_in_a_real_terminal(todo, monkeypatch):
    todo.put("01_购物车", "02_订单")
    monkeypatch.setenv("VISUAL", """sh -c 'echo 编辑过了 >> "$0"'""")
    with tmux(todo.root, size=(40, 20)) as pane:
        pane.sees("2 Todo")
        pane.press("2")
        pane.sees("02 订单")
        pane.type("dn优惠券 dd")
        pane.press("e")
        pane.sees("03 优惠券 dd")
        wait_for(lambda: "编辑过了" in todo.read("todo/pending/03_优惠券_dd.md"))
        pane.sees("Pending 2  Done 1")
        pane.press("z")
        pane.sees("undone: edit 03")
        assert "编辑过了" not in todo.read("todo/pending/03_优惠券_dd.md")
    assert todo.names() == ["done/01_购物车", "02_订单", "03_优惠券_dd"]


def test_every_row_is_found_by_its_file_whether_or_not_its_digits_are_a_number(repo):
    names = ["step2_b", "step10_c", "step2.1_child", "oauth2_login", "2026_plans", "notes", "sub/step3_d", "step2_twin"]
    repo.write({f"todo/pending/{name}.md": "# A task\n" for name in names})
    tree = Outline(TaskStore(repo.project).read()).trees["pending"]
    assert [tree.index_of(task.file) for task in tree.tasks] == list(range(len(names)))
    assert tree.index_of("todo/pending/step2_absent.md") is None
    shown = tree.without(["todo/pending/oauth2_login.md"], {"todo/pending/step2_twin.md"})
    assert {task.path.stem for task in set(tree.tasks) - set(shown.tasks)} == {"oauth2_login", "step2.1_child"}
