"""The Review screen, by its keys."""

import asyncio
import json
import threading

import pytest
from rich.text import Text
from textual.events import Key

from cockpit.actions import beside
from cockpit.actions.decisions import Decisions
from cockpit.app import CockpitApp
from cockpit.base.messages import set_language
from cockpit.review.notebook import Notebook
from cockpit.runs import runner
from cockpit.screens.review import diff_model
from tests.cast import DOUBTFUL, PLAN
from tests.parallel.crew import run_aside
from tests.review.scenes import CART, DISCOUNTED, GUARDED, at_final_review, at_held_story, deduction, odd_files
from tests.support import Repo, wait_for
from tests.ui.driver import Pane, needs_tmux, pane, tmux

TASK = "# Discounts\n\n## Acceptance criteria\n- [ ] A discount lowers the total\n"


@pytest.fixture
def final(shop, tmp_path_factory):
    return at_final_review(shop, tmp_path_factory)


async def keys(view, *presses):
    """Each key is seen through to its end, or to its dialog. The pilot's own `press` only waits for a lull."""
    app = view.app

    def is_done():
        has_dialog = app.screen is not app.main_screen
        return app.main_screen.is_settled and (has_dialog or all(worker.is_finished for worker in app.workers))

    for press in (None, *presses):
        if press:
            app.post_message(Key(press, press if len(press) == 1 else None))
        async with asyncio.timeout(60):
            await view.pilot.pause(0)
            while not is_done():
                await asyncio.sleep(0.005)
            await app.screen.wait_for_refresh()


async def comment(view, text, *presses):
    await keys(view, "i")
    await view.until(lambda: view.app.focused is not None)
    view.app.focused.text = text
    await keys(view, *presses, "enter")


def cursor_row(view):
    return next(row for row in view.text.split("\n") if row.startswith("›"))


@pytest.mark.slow
async def test_a_finding_leads_to_its_lines_and_a_changed_change_is_not_approved(final):
    async with pane(final.project) as view:
        await view.sees("The change awaits")
        await view.press("enter")
        await view.sees("Grade A, 97 of 100")
        await keys(view, *"jjjj")
        assert "F2" in cursor_row(view)
        await keys(view, "tab", "G", "i")
        await view.sees("─ progress.txt ─")  # a comment on a whole file has no line
        await keys(view, "escape", "escape")
        assert view.app.screen.review.file_on_disk() == final.root / "src/cart.py"
        await keys(view, "enter")
        assert "┃ ! Correctness: 5 points off · F2" in cursor_row(view)
        await keys(view, "S")
        assert "since the last audit" in view.text
        assert "def total(prices):" not in view.text
        await keys(view, "S", "escape", "h")
        assert "It saw an earlier version" in view.text

        await keys(view, "c", "enter")
        await view.sees("4 files are not marked reviewed")
        final.write({"src/notes.txt": "Sell less.\n"})
        await view.press("m")
        await view.sees("+ Sell less.")
        assert "Nothing is approved" in view.text
        await view.until(lambda: final.state.question and not view.app.feed.running)
    assert not final.state.reviewed


@pytest.mark.slow
async def test_an_early_or_merged_escape_lands_nothing(final):
    async with pane(final.project, first="review") as view:
        await view.sees("The change awaits")
        await keys(view, "c")
        await view.sees("Approve?")
        view.app.post_message(Key("alt+s", "s"))  # how Escape and `s` arrive when they come together
        await keys(view, "j")
        assert "Approve?" in view.text
        await keys(view, "escape")

        for press in ("c", "escape", "?"):
            view.app.post_message(Key(press, press if len(press) == 1 else None))
        await view.sees("This screen")
        await keys(view, "escape")
        assert view.app.screen is view.app.main_screen
    assert not final.state.reviewed


async def test_a_marked_finding_is_sent_back_with_no_note(final, monkeypatch):
    monkeypatch.setattr("cockpit.screens.deciding.resume", lambda project: None)
    async with pane(final.project, first="review") as view:
        await view.sees("Division turns cents into a float")
        await keys(view, "F")
        await view.sees("Put the cursor on an open finding")
        await keys(view, *"jjjj", "F")
        assert "» to fix" in cursor_row(view)
        await keys(view, "r", "enter")
        await view.until(lambda: final.state.visit.sent_back)
    assert [each.title for each in final.state.visit.sent_back.findings] == ["Division turns cents into a float"]


@pytest.mark.slow
async def test_a_worktrees_merge_conflicts_loses_nothing_and_the_way_that_the_screen_names_leads_on(shop):
    checkout, _ = run_aside(shop.set_up(), yes=False)
    Decisions(checkout).approve()
    before = runner.run(checkout, None, runner.RunOptions()).state
    there, theirs = Repo(checkout.root, git=False), shop.commit({"src/us_001.py": "VALUE = 'theirs'\n"})

    async def waits_with(text):
        await view.sees(text)
        await view.until(lambda: not view.app.feeds.running)
        await keys(view)

    async with pane(shop.project, size=(100, 30), first="review") as view:
        await view.sees("! PRD: Shop · The change awaits your review.")
        await keys(view, "G", "enter")
        await view.sees("c approve")
        await keys(view, "c", "m")
        await waits_with("The merge conflicts: src/us_001.py")
        assert f"Nothing is lost: the work is on {before.branch}. Its checkout:" in view.text
        assert "Merge main into this branch by hand and approve again" in view.text
        assert Decisions(checkout).state.stage == "JUDGE"
        assert (there.git("rev-parse", "HEAD"), there.git("status", "--porcelain")) == (before.head, "")
        assert shop.git("rev-parse", "main") == theirs

        there.git("merge", "-q", "--no-commit", "-s", "ours", "main")
        there.commit({"src/us_001.py": "VALUE = 'both'\n"})
        await keys(view, "c", "m")
        await view.sees("+ VALUE = 'both'")
        assert "go back and press t" in view.text
        await keys(view, "q")
        await waits_with("t try again")
        await keys(view, "t")
        await waits_with("The change awaits your review.")
        assert "Nothing is lost" not in view.text
        Decisions(checkout).approve(merge=True)
        await asyncio.to_thread(runner.run_agentless_steps, checkout)
        await view.sees("Merged into main.")
    assert shop.read("src/us_001.py") == "VALUE = 'both'\n"


@pytest.mark.slow
async def test_beside_an_agent_its_work_shows_as_it_is_written_and_apart_from_the_persons_own(shop):
    shop.set_up().write({"mine.txt": "Mine\n"})
    shop.cockpit("start", PLAN)
    shop.person.approve()
    shop.settle()
    async with pane(shop.project, first="review") as view:
        await view.sees("US-001, not handed in yet")
        shop.write({"src/us_001.py": "VALUE = 1\n"})
        await view.sees("0/1 reviewed")
        await keys(view, "]")
        assert "+ VALUE = 1" in cursor_row(view) and "mine.txt" not in view.text
        await comment(view, "Name it")
        beside.submit(shop.project)
        await asyncio.to_thread(shop.resume, yes=False)
        await view.sees("The whole change")
        await view.until(lambda: view.app.screen.why_not(view.app.screen.key_for("approve")) is None)
        await keys(view, "c")
        await view.sees("1 comment has not been sent")
        assert "m merge" not in view.text
        await keys(view, "q", "r", "enter")
        await view.sees("src/us_001.py:1: Name it")
        assert "Tell the waiting agent?" in view.text
        await keys(view, "q")
        await view.sees("FIX-1, not handed in yet")
        await view.until(lambda: not view.app.feed.running)
    assert (shop.git("rev-parse", "HEAD"), shop.read("mine.txt")) == (shop.start, "Mine\n")


async def test_a_held_story_opens_with_its_doubt_and_an_attempt_is_restored(shop, tmp_path_factory):
    at_held_story(shop, tmp_path_factory).write({"src/us_001.py": "VALUE = 2\n"})
    async with pane(shop.project, first="review") as view:
        await keys(view, ".")
        assert "! possible fault" in cursor_row(view)
        await keys(view, "R", "y")
        await view.told("Restored.")
    assert shop.read("src/us_001.py") == DOUBTFUL["write"]["src/us_001.py"]


async def test_verifying_and_auditing_put_their_findings_in_the_diff(shop):
    finding = {"points": 20, "title": "Bad name", "file": "src/cart.py", "line": 1, "quote": "STATE"}
    shop.set_up(roles=("auditor",)).script(auditor=[{"deduct": [finding]}])
    shop.write({"src/cart.py": "STATE = 1  # type: ignore\n"})
    async with pane(shop.project, size=(120, 26), first="review") as view:
        await keys(view, "v")
        await view.sees("┃ ! possible fault")
        await keys(view, "a")
        await view.sees("20 points off · F1")


@pytest.mark.slow
async def test_comments_and_marks_outlast_a_restart_and_are_copied_for_any_agent(repo):
    odd_files(repo)
    async with pane(repo.project, first="review") as view:
        await keys(view, "]")
        await comment(view, "#naming Keep this")
        await keys(view, "j", "j", "j", "V", "j")
        await comment(view, "Use [/bold] integers", "tab")
        await keys(view, ".", "x")
        assert "Use [/bold]" not in view.text
        await keys(view, "z", "space")
        assert "dos.txt" in cursor_row(view)
    async with pane(repo.project, first="review") as view:
        await keys(view)
        assert "▸ ✓ M cart.py" in view.text
        repo.write({"cart.py": "# Moved down\n" + repo.read("cart.py")})
        await view.sees("changed since you marked it")
        await keys(view, "S")
        assert ("since I last looked" in view.text, "dos.txt" in view.text) == (True, False)
        await keys(view, "S", "r", "enter")
        await view.sees("Copied.")
        assert "- cart.py:4 [naming]: (on removed lines) Keep this" in view.app.clipboard
        assert "- cart.py:5-6 [bug]: Use [/bold] integers" in view.app.clipboard
    assert Notebook(repo.project, None).read().drafts == ()


async def test_no_key_goes_through_the_lines_of_the_diff_and_an_edit_reads_only_its_own_file(repo, monkeypatch):
    """What keeps a diff of any length as quick as a short one."""
    repo.commit({"a.py": CART * 9, "b.py": "one\n"})
    repo.write({"a.py": f"first\n{CART * 9}last\n", "b.py": "two\n"})
    laid_out, on_the_loop = [], []

    def watch(owner, name, log):
        function = getattr(owner, name)

        def watched(*args, **options):
            log(*args)
            if threading.current_thread() is threading.main_thread():
                on_the_loop.append(name)
            return function(*args, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(diff_model, "_sections", lambda file, *rest: laid_out.append(file.path))
    watch(diff_model, "_text", lambda row: None)
    async with pane(repo.project, size=(120, 30), first="review") as view:
        await keys(view, "]", "|", "o", "o", "G", "/", *"last")
        for typed_ahead in (Key("enter", None), Key("n", "n")):
            view.app.post_message(typed_ahead)
        await view.sees("/ 1/1")
        await keys(view)
        assert not any("Search first" in text for text in view.messages)
        repo.write({"b.py": "last\n"})
        await view.sees("/ 1/2")
        assert (laid_out.count("a.py"), on_the_loop) == (1, [])

        await keys(view, "g", "]", "V", "]")
        await comment(view, "From first to last")
        assert "your comment  1-128" in view.text and "its lines have changed" not in view.text


async def test_a_comment_needs_text_and_its_tag_steps_both_ways(repo):
    odd_files(repo)
    async with pane(repo.project, first="review") as view:
        await keys(view, "]", "i")
        await view.until(lambda: view.app.focused is not None)
        await view.press("enter")
        await view.sees("Type something first")
        await view.press("j", "k", "home", "G", "tab", "tab", "shift+tab", "enter")
        await view.sees("your comment")
    assert [(each.text, each.tag) for each in Notebook(repo.project, None).read().drafts] == [("Gjk", "bug")]


async def test_an_item_that_gets_shorter_is_drawn_again(repo):
    rows = [Text("first row"), Text("second row")]
    async with pane(repo.project, first="review") as view:
        await keys(view)
        report = view.app.screen.panes.report
        report.show_items(1, lambda index, width: rows, 0)
        await view.sees("second row")
        rows.pop()
        report.redraw()
        assert "first row" in view.text and "second row" not in view.text


async def test_search_hidden_lines_and_a_line_taller_than_the_pane(repo):
    repo.commit({"cart.py": CART * 9, "uv.lock": "a\n"})
    repo.write({"cart.py": CART * 9 + "x = 1\n", "uv.lock": "Needle\n", "long.txt": "word " * 390 + "END\n"})
    async with pane(repo.project, size=(40, 14), first="review") as view:
        await keys(view, "j")
        await view.app.screen.review.load()
        await keys(view)
        assert "⋯ 123 lines" in cursor_row(view)
        await keys(view, "enter", "g")
        assert "⋯ 103 lines" in view.text
        await keys(view, "J", "j")
        for _ in range(9):
            view.app.screen.moving_view().move(1)
        await keys(view)
        assert "END" not in view.text and "word word" in view.text
        for _ in range(46):
            view.app.screen.moving_view().move(1)
        await keys(view)
        assert "END" in view.text
        await view.pilot.click("#tabs", offset=(16, 0))
        await view.pilot.double_click("#files", offset=(5, 0))
        await keys(view)
        assert "▾ ○ M cart.py" in cursor_row(view)
        await keys(view, "/")
        await view.type("needle")
        await view.sees("/ 1/1")
        assert "+ Needle" in cursor_row(view)
    assert not repo.project.state_dir.exists()


@pytest.mark.parametrize(("git", "advice"), [(False, "not a git repository"), (True, "Press I to write cockpit.yaml")])
async def test_an_empty_project_teaches_the_first_step_and_no_key_fails(tmp_path, git, advice):
    async with pane(Repo(tmp_path / "new", git=git).project, first="review") as view:
        await view.sees(advice)
        screen = view.app.screen
        for key in screen.KEYS:
            if key.action not in ("subject", "verify", "audit", "calibrate"):
                screen.press(key)
                await view.pilot.pause()
                assert not view.app.messages.errors, key.action


@pytest.mark.parametrize(
    ("language", "width", "presses"),
    [("en", 60, ""), ("zh", 40, "tab"), ("en", 120, "tab"), ("zh", 120, "")],
)
def test_looks(snap_compare, final, monkeypatch, language, width, presses):
    set_language(language)
    monkeypatch.setattr("cockpit.screens.feed.RunFeed.facts", lambda feed: ["shop"])  # the rest is the clock's

    async def prepare(pilot):
        await keys(Pane(pilot), *presses.split())

    assert snap_compare(CockpitApp(final.project, "review"), terminal_size=(width, 30), run_before=prepare)


def test_looks_of_odd_files(snap_compare, repo):
    odd_files(repo)
    app = CockpitApp(repo.project, "review")
    assert snap_compare(app, terminal_size=(60, 68), run_before=lambda pilot: keys(Pane(pilot)))


@pytest.mark.slow
async def test_keys_typed_while_it_loads_count_move_discard_edit_and_undo(repo, monkeypatch):
    old = "".join(f"line {number}\n" for number in range(1, 21))
    new = old.replace("line 2\n", "two\n").replace("line 18\n", "eighteen\n")
    repo.commit({"src/deep/a.txt": old, "src/deep/b.txt": "b\n"})
    repo.write({"src/deep/a.txt": new, "src/deep/b.txt": "B\n"})
    async with pane(repo.project) as view:
        for press in "3018G":
            view.app.post_message(Key(press, press))
        await view.sees("› 18 + eighteen")
        await keys(view, "d")
        assert repo.read("src/deep/a.txt") == old.replace("line 2\n", "two\n")
        assert "eighteen" not in view.text
        monkeypatch.setattr(view.app.screen, "edit_file", lambda path, line: path.write_text("by hand\n"))
        await keys(view, "J", "e")
        assert "+ by hand" in view.text
        await keys(view, "z", "z", "g", "]", "M")
        assert (repo.read("src/deep/a.txt"), repo.read("src/deep/b.txt")) == (new, "B\n")
        assert ("✓1/2" in view.text, "line 18" in cursor_row(view)) == (True, True)
        await keys(view, "/")
        await view.type("two")
        await view.sees("/ 1/1")
        await keys(view, "5", "j")
        assert ("0/2 reviewed" in view.text, "line 15" in cursor_row(view)) == (True, True)
        await comment(view, "First", "end", "ctrl+j", "2")
        assert Notebook(repo.project, None).read().drafts[0].text == "First\n2"
        await keys(view, "tab", "g", "space")
        assert ("▾ src/deep/" in cursor_row(view), "2/2 reviewed" in view.text) == (True, True)


@pytest.mark.slow
@needs_tmux
def test_by_keys_alone_from_the_top_of_the_list_to_a_squashed_merge(shop):
    stray = DISCOUNTED.replace("else 7", "else 9")
    found = [deduction(4, "A percent over 100 is taken", "(100 - percent)"), deduction(3, "Cents are floats", "/ 100")]
    met = {"criteria": [{"number": 1, "met": True, "file": "src/cart.py", "quote": "percent"}]}
    dimensions = [{"name": "Correctness", "weight": 100, "checks": ["It works"]}]
    files = {
        "src/cart.py": CART,
        "todo/pending/step01_later.md": "# Later\n",
        "todo/pending/step02_discounts.md": TASK,
        ".agent/templates/rubrics/judgement.yaml": json.dumps({"blockers": [], "dimensions": dimensions}),
    }
    fixed = {"id": "F1", "fixed": True, "file": "src/cart.py", "line": 5, "quote": "percent = min(percent, 100)"}
    shop.set_up(files, roles=("reviewer", "auditor")).script(
        {"reviewer": {"json": met}},
        implementer=[{"write": {"src/cart.py": stray}}, {"write": {"src/cart.py": GUARDED}}],
        auditor=[{"deduct": found}, {"json": {"previous": [fixed]}}],
    )
    with tmux(shop.root) as term:

        def step(wanted, *presses):
            term.sees(wanted)
            term.press(*presses)

        step("02 Discounts", "j", "t")
        wait_for(lambda: term.text.index("Discounts") < term.text.index("Later"))
        term.press("s")
        step("Which flow for Discounts", "Enter")
        step("Who tries first", "Enter")
        step("Where should", "Enter")
        step("The plan awaits", "Enter")
        step("Report", "c")
        step("Approve?", "y")
        step("The change awaits", "/")
        term.sees("Search the diff")
        term.type("else 9")
        step("/ 1/1", "d")
        step("The checks pass.", "g", ".", ".", "F")
        step("» to fix", ".", "w")
        step("Dismiss which?", "Enter")
        term.sees("Why does it not count?")
        term.type("Whole cents come later")
        step("~ dismissed", "r")
        step("A note, if any", "Enter")
        step("audit 2 of 2")
        step("The change awaits", "c")
        step("Approve?", "s")
        term.sees("Merged into main")
    assert (shop.read("src/cart.py"), shop.subjects("main")) == (GUARDED, ["feat: discounts"])
    assert [path.name.partition("_")[2] for path in (shop.root / "todo/done").glob("*.md")] == ["discounts.md"]
    repair = shop.prompts("implementer")[1]
    assert "A percent over 100 is taken" in repair
    assert "The person discarded the change to src/cart.py:14" in repair
    assert "Cents are floats" not in repair


@needs_tmux
@pytest.mark.slow
def test_from_a_task_through_a_comment_to_a_merged_change(shop):
    shop.set_up({"todo/pending/step01_discounts.md": TASK})
    with tmux(shop.root) as term:

        def step(wanted, *presses):
            term.sees(wanted)
            term.press(*presses)

        step("01 Discounts", "s")
        step("Which flow", "Enter")
        step("Who tries first", "Enter")
        step("Where should", "j", "Enter")
        step("The plan awaits", "Enter")
        step("Report", "c")
        step("Approve?", "y")
        step("The change awaits", "Tab", "]")
        step("+ VALUE = 0", "i")
        term.sees("no tag")
        term.type("数字要有名字")
        step("your comment", "r")
        step("A note, if any", "Enter")
        term.sees("» sent back  src/step01.py:1")
        step("The change awaits", "c")
        step("m merge too", "m")
        term.sees("Merged into main")
    wait_for(lambda: shop.state.stage == "DONE")
    assert ":1: 数字要有名字" in shop.prompts("implementer")[1]
    assert shop.git("show", "main:src/fix_1.py") == "VALUE = 1"
    assert shop.git("ls-tree", "-r", "--name-only", "main", "todo") == "todo/done/step01_discounts.md"
