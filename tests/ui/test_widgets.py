"""The parts that screens are made of."""

import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual import events
from textual.strip import Strip

from cockpit.base.wrapping import breaks
from cockpit.widgets import message_line
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.frames import frame_drawn
from cockpit.widgets.keys import Key, pressed
from cockpit.widgets.lines import LineView
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import document_lines, flow, plain, spread
from tests.ui.driver import pane

TEXT = st.lists(st.sampled_from(["a", "word ", "- ", "  ", "折扣", "，", "x" * 30, "é"]), max_size=30).map("".join)


@given(TEXT, st.integers(4, 70))
def test_wrapping_loses_nothing_and_no_row_is_too_wide(text, width):
    rows = list(breaks(text, width))
    assert "".join(text[start:end] for start, end, _ in rows) == text
    assert all(indent + cell_len(text[start:end].rstrip()) <= width for start, end, indent in rows)


@given(TEXT, TEXT, st.integers(2, 70))
def test_a_spread_line_is_exactly_as_wide_as_asked(left, right, width):
    assert spread(plain(left), plain(right), width).cell_len == width


def test_a_list_item_hangs_and_chinese_punctuation_starts_no_row():
    assert list(breaks("- one two three", 9)) == [(0, 10, 0), (10, 15, 2)]
    assert list(breaks("✓ one  ✓ two", 9)) == [(0, 7, 0), (7, 12, 2)]
    assert list(breaks("一二 abc，五", 8)) == [(0, 3, 0), (3, 8, 0)]
    assert list(breaks("一二三四，五", 8)) == [(0, 3, 0), (3, 6, 0)]


def test_items_flow_whole_and_only_real_headings_lose_their_marks():
    assert [line.plain for line in flow(map(plain, ["a b", "c d", "e f"]), 8)] == ["a b  c d", "e f"]
    assert list(map(str, document_lines("# A\n```\n# b\n```"))) == ["A", "```", "# b", "```"]
    assert list(map(str, document_lines("**A:** b\nsrc/**/a/** 2**n**2"))) == ["A: b", "src/**/a/** 2**n**2"]


def test_a_chinese_input_method_presses_the_same_keys():
    assert [pressed(events.Key("any", character)) for character in "？：、。》【ｊ"] == list("?:/.>[j")


async def test_dialogs(repo):
    answers = []
    async with pane(repo.project, (40, 12)) as ui:
        ui.app.push_screen(Pager("Long", [f"{n:03}" + "x" * 33 for n in range(100)]))
        await ui.sees("q back")
        await ui.press("G")
        await ui.sees("099")
        assert "…" not in ui.text, "the scroll bar must not cost a row its end"
        await ui.press("q")

        options = [Option(n, f"option {n}", also="last" * (n == 9999)) for n in range(10_000)]
        ui.app.push_screen(Choose("Which", options, filters=True), answers.append)
        await ui.sees("escape cancel")
        await ui.type("LAST")

        ui.app.push_screen(Ask("Say", "A long question. " * 40), answers.append)
        await ui.sees("escape cancel")
        await ui.press("enter")
        await ui.told("Type something first")
        ui.app.post_message(events.Paste("two\nlines\x1b"))
        await ui.sees("two lines")
        await ui.press("enter")
        await ui.until(lambda: len(answers) == 2)
    assert answers == [options[-1], "two lines\ufffd"]


async def test_a_dialog_stands_in_the_middle_of_its_screen_and_its_bar_can_be_clicked(repo):
    async with pane(repo.project, (120, 21)) as ui:
        ui.app.push_screen(Ask("Say"))
        await ui.sees("escape cancel")
        lines = ui.text.split("\n")
        assert "1 Run" in lines[0] and lines[8][10:].startswith("╭─ Say")
        await ui.press("escape")

        ui.app.push_screen(Pager("Long", [f"line {n:03}" for n in range(100)]))
        await ui.sees("line 000")
        await frame_drawn(ui.app)
        await ui.pilot.click(ui.app.screen.query_one(LineView).vertical_scrollbar, offset=(0, 15))
        await ui.until(lambda: "line 000" not in ui.text and "line 020" in ui.text)


async def test_a_question_with_no_details_still_shows_its_keys(repo):
    async with pane(repo.project, (60, 24)) as ui:
        ui.app.push_screen(confirmation("Go on without them?", "", "approve"))
        await ui.sees("y approve")


@pytest.mark.slow
async def test_closed_dialogs_leave_no_lines_behind(repo):
    def alive(kind):
        gc.collect()
        return sum(type(each) is kind for each in gc.get_objects())

    async def lines_alive_after(dialogs):
        for _ in range(dialogs):
            await ui.press("?")
            await ui.sees("This screen")
            await ui.press("q")
            await ui.until(lambda: "This screen" not in ui.text)
        await ui.until(lambda: alive(Pager) <= of_other_tests)  # a dialog is freed some time after it leaves the screen
        return alive(Strip)

    of_other_tests = alive(Pager)
    async with pane(repo.project, (60, 12)) as ui:
        before = await lines_alive_after(2)
        assert await lines_alive_after(6) - before < 6 * 12


async def test_what_shows_around_a_dialog_follows_the_files_and_the_size(repo):
    task = repo.project.root / "todo/pending/01_first.md"
    task.parent.mkdir(parents=True)
    task.write_text("# Before\n")
    async with pane(repo.project, (60, 30), "todo") as ui:
        ui.app.push_screen(Ask("Say"))
        await ui.until(lambda: "escape cancel" in ui.text and "Before" in ui.text)
        task.write_text("# Afterwards\n")
        await ui.until(lambda: "Afterwards" in ui.text and "Before" not in ui.text)
        await ui.pilot.resize_terminal(80, 36)
        await ui.until(lambda: "? help" in ui.text.split("\n")[-1] and len(ui.text.split("\n")) == 36)


async def test_of_messages_in_quick_succession_the_last_stays_and_so_does_an_unseen_error(repo, monkeypatch):
    for name in ("NOTICE_SECONDS", "READING_SECONDS"):
        monkeypatch.setattr(message_line, name, 600)
    async with pane(repo.project) as ui:
        for text in ("first news", "second news", "third news"):
            say(ui.app, text)
        await ui.sees("third news")
        assert ui.text.count(" news") == 1
        say(ui.app, "an error", error=True)
        say(ui.app, "another error", error=True)
        say(ui.app, "an error", error=True)
        say(ui.app, "fourth news")
        await ui.until(lambda: "✗ an error" in ui.text and "fourth news" in ui.text)
        assert ui.messages == ["an error", "another error", "fourth news"]
        await ui.click("an error")
        await ui.sees("✗ another error")
        assert ui.messages == ["another error"]


async def test_errors_take_turns_and_one_that_was_seen_is_replaced_or_runs_out(repo, monkeypatch):
    monkeypatch.setattr(message_line, "READING_SECONDS", 0.05)
    async with pane(repo.project) as ui:
        say(ui.app, "one error", error=True, seconds=600)
        say(ui.app, "two errors", error=True, seconds=600)
        await ui.until(lambda: "two errors" in ui.text and ui.app.messages.error_is_seen)
        say(ui.app, "news", seconds=600)
        await ui.until(lambda: ui.messages == ["news"])
        say(ui.app, "three errors", error=True, seconds=0.1)
        await ui.until(lambda: not ui.messages and "news" not in ui.text and "errors" not in ui.text)


async def test_a_message_is_never_markup_and_hides_nothing_of_a_dialog_in_a_small_pane(repo):
    async with pane(repo.project, (40, 12)) as ui:
        say(ui.app, "[/bold] \x1b]0;x 一二三四五六七八九十一二三四五六七八九十 the end", error=True, seconds=600)
        await ui.until(lambda: "✗ [/bold]" in ui.text and "the end" in ui.text and "? help" in ui.text)
        ui.app.push_screen(Ask("Say", "A long question. " * 40, value="typed"))
        await ui.until(lambda: all(each in ui.text for each in ("Say", "typed", "escape cancel", "the end")))
        assert ui.text.count("[/bold]") == 1 and "\x1b" not in ui.text
        await ui.press("escape")
        await ui.until(lambda: "the end" in ui.text and "? help" in ui.text)


async def test_a_narrow_dialog_shows_every_key_and_its_last_line(repo):
    keys = [Key(f"do{press}", press, f"answer {press}") for press in "abcdef"]
    async with pane(repo.project, (40, 12)) as view:
        view.app.push_screen(Pager("Title", "\n".join(f"line {number}" for number in range(30)), keys))
        await view.until(lambda: "answer f" in view.text)
        await view.press("G")
        assert all(word in view.text for word in ("line 29", "answer a", "answer c", "answer f"))
