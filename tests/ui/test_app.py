"""The app as a whole: keys, preferences, themes, notifications, and surviving what goes wrong."""

import re
import runpy
from pathlib import Path

import pytest
from rich.color import Color

from cockpit.app import CockpitApp
from cockpit.base.errors import CockpitError
from cockpit.project.preferences import Preferences, load_preferences, preferences_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Topic
from cockpit.screens.attention import Attention, desktop_notice
from cockpit.screens.feed import Feeds
from cockpit.screens.keymap import chosen_presses, key_groups, press_problem
from cockpit.screens.keys import EVERYWHERE, TABS
from cockpit.widgets.keys import MOTION_KEYS, remap
from cockpit.widgets.message_line import log_file
from tests.support import wait_for
from tests.ui.driver import needs_tmux, pane, tmux
from tests.ui.journals import HOSTILE, Chronicle

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def prefer():
    def write(text):
        preferences_file().parent.mkdir(parents=True, exist_ok=True)
        preferences_file().write_text(text, encoding="utf-8")

    yield write
    remap({})


@pytest.mark.parametrize("screen", [name for name in key_groups() if name != "everywhere"])
def test_no_two_keys_of_a_screen_clash_and_tmux_passes_them_all(screen):
    keys = [*key_groups()[screen], *EVERYWHERE]
    for names in ([key.action for key in keys], [press for key in keys for press in key.presses.split()]):
        assert [name for name in names if names.count(name) > 1] == []
    assert [press for key in keys for press in key.presses.split() if press_problem(press)] == []


@pytest.mark.parametrize("name", [*(tab.action for tab in TABS), "turns"])
async def test_each_key_has_one_handler_among_a_screen_and_its_parts(repo, name):
    if name == "run":
        Chronicle(repo)
    async with pane(repo.project, first=name) as ui:
        screen = ui.app.screen
        actions = {key.action for key in screen.all_keys() if key not in (*TABS, *MOTION_KEYS)}
        assert [action for action in actions if not screen.method(f"do_{action}")] == []
        names = [each for owner in (screen, *screen.parts) for each in dir(owner) if re.match("do_|why_not_", each)]
        assert len(names) == len(set(names))
        assert {re.sub("^(do|why_not)_", "", each) for each in names} == actions


def test_the_key_page_is_current():
    page = runpy.run_path(str(DOCS / "make_keys.py"))["page"]()
    assert (DOCS / "keys.md").read_text(encoding="utf-8") == page, "run `make docs`"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("theme: dark\nthem: light", ":2: unknown key `them`; did you mean `theme`?"),
        ("theme: ligth", "did you mean `light`?"),
        ("version: 2", "`version` cannot be '2'"),
        ("bell: on\nbell: off", ":2: `bell` is given twice"),
        ("theme：light", "plain colon"),
        ("keys: [", "not valid YAML"),
        ("keys:\n  runn:\n    pause: P", ":3: unknown key `runn`; did you mean `run`?"),
        ("keys:\n  run:\n    paus: P", ":3: `run` has no action `paus`; did you mean `pause`?"),
        ("keys: {run: {help: H}}", "belongs under `everywhere`"),
        ("keys: {run: {pause: x}}", "`x` is taken by run.stop"),
        ("keys: {run: {pause: j}}", "`j` is taken by everywhere.down"),
        ("keys: {everywhere: {help: d}}", "`d` is taken by todo.done"),
        ("keys: {run: {pause: ctrl+b}}", "swallows `ctrl+b`"),
        ("keys: {run: {pause: shift+enter}}", "swallows `shift+enter`"),
        ("keys: {run: {pause: ctrl+c}}", "always quits"),
        ("keys: {run: {pause: pp}}", "`pp` is no key"),
        ("notify: sh -c 'say {message}'", "whole arguments"),
        ("notify: sh -c {message}", "whole arguments"),
        ("notify: [say, {message}]", "in quotes"),
        ('notify: say "oops', "No closing quotation"),
    ],
)
def test_a_mistake_in_the_preferences_is_named(prefer, text, message):
    prefer(text)
    with pytest.raises(CockpitError) as raised:
        chosen_presses(load_preferences().keys)
    assert message in str(raised.value) and "ui.yaml" in str(raised.value)


def test_the_offered_file_changes_nothing_and_all_its_examples_are_valid(prefer):
    offered = (DOCS.parent / "templates/ui.yaml").read_text()
    prefer(offered)
    assert load_preferences() == Preferences()
    prefer("\n".join(line.removeprefix("# ") for line in offered.split("\n") if ":" in line))
    chosen = load_preferences()
    assert (chosen.theme, chosen.bell, chosen.notify) == ("light", False, ("notify-send", "{title}", "{message}"))
    assert len(chosen_presses(chosen.keys)) == 2


async def test_remapped_keys_act_and_show_and_may_change_places(repo, prefer):
    prefer("keys:\n  run: {approve: r, reject: c}\n  everywhere: {help: [f1, 9], quit: []}")
    Chronicle(repo).ask_approval()
    async with pane(repo.project) as ui:
        await ui.sees("r approve  c send back")
        await ui.press("q", "?")
        assert "f1 help" in ui.text
        await ui.press("9")
        await ui.sees("r      Approve the analysis")


async def test_bad_preferences_leave_the_defaults_until_they_are_mended_in_the_editor(repo, prefer, monkeypatch):
    prefer("theme: light\nkeys: {run: {pause: x}}")
    async with pane(repo.project) as ui:
        await ui.told("ui.yaml:2")
        assert ui.app.theme == "dark"
        monkeypatch.setattr(ui.app.screen, "edit_file", lambda path: path.write_text("theme: light\nlanguage: zh"))
        await ui.press("f2")
        await ui.sees("1 运行")
        assert ui.app.theme == "light"


def test_the_language_comes_from_the_project_then_the_person_then_the_locale(repo, prefer, monkeypatch):
    def is_chinese():
        return not repo.cockpit("todo", "list").stderr.isascii()

    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert is_chinese()
    prefer("language: en")
    assert not is_chinese()
    repo.write({"cockpit.yaml": "version: 1\nlanguage: zh\n"})
    assert is_chinese()


@pytest.mark.parametrize("name", ["dark", "light"])
def test_every_colour_of_a_theme_reads_on_every_background_in_256_colours(repo, name):
    def light(colour):
        linear = [(part / 255 + 0.055) ** 2.4 / 1.055**2.4 for part in Color.parse(colour).downgrade(2).get_truecolor()]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    theme = CockpitApp(repo.project).get_theme(name)
    for colour in (theme.foreground, theme.primary, theme.success, theme.warning, theme.error):
        for background in (theme.background, theme.surface, theme.panel, theme.variables["cursor-row"]):
            assert max(light(colour), light(background)) / min(light(colour), light(background)) >= 4, (
                colour,
                background,
            )


async def test_a_new_theme_reaches_the_screens_out_of_view(repo):
    async with pane(repo.project) as ui:
        await ui.press("2", "T", "1")
        await ui.until(lambda: ui.app.screen.query_one("KeyBar").styles.background.hex == "#E4E4E4")


@needs_tmux
def test_no_color_and_a_missing_editor_in_a_real_pane(repo, monkeypatch):
    Chronicle(repo).ask_approval()
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("VISUAL", "no-such-editor")
    with tmux(repo.root) as ui:
        ui.sees("Needs you")
        ui.press("e")
        ui.sees("`no-such-editor` failed")
        codes = {code for run in re.findall(r"\x1b\[([\d;]*)m", ui("capture-pane", "-pe")) for code in run.split(";")}
        assert "1" in codes and codes <= {"", "0", "1", "2", "7", "22", "27", "39", "49"}, ui(
            "capture-pane", "-pe"
        ).replace("\x1b", "^")
        ui.press("?")
        ui.sees("This screen")


def test_the_person_is_called_once_for_each_new_question(repo):
    run, feed, written = Chronicle(repo).ask_approval(), Feeds(repo.project), []
    attention = Attention(feed, written.append)

    def look(**preferences):
        written.clear()
        feed.refresh()
        attention.notice(Preferences(**preferences))
        return written

    assert look() == ["\x1b]2;! cockpit · my shop · Needs you\x1b\\"]
    run.ask(Topic.BLOCKED, HOSTILE)
    bell, notice = look()
    assert bell == "\a" and "owned" in notice and notice[1:-2].isprintable()
    run.add(e.Noted(text="a note"))
    assert look() == []
    run.ask(Topic.PAUSED, "Paused.")
    assert look() == []
    run.ask(Topic.BUDGET, "Spent.")
    assert look(bell=False, desktop=False) == []


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({}, "\x1b]9;t: a,b\x1b\\"),
        ({"TERM": "foot"}, "\x1b]777;notify;t;a,b\x1b\\"),
        ({"KITTY_WINDOW_ID": "1", "TMUX": "x"}, "\x1bPtmux;\x1b\x1b]99;;t: a,b\x1b\x1b\\\x1b\\"),
    ],
)
def test_the_desktop_is_told_in_the_terminals_own_way(environment, sequence):
    assert desktop_notice("t", "a;b", environment) == sequence


async def test_a_bug_anywhere_is_shown_and_logged_and_the_pane_lives(repo):
    def bug(where):
        def fail(*args):
            raise KeyError(f"[/bold] in {where}")

        return fail

    async def in_worker():
        bug("a worker")()

    Chronicle(repo)
    async with pane(repo.project, expects_bugs=True) as ui:
        screen = ui.app.screen
        screen.do_copy = bug("a key")
        await ui.press("y")
        await ui.told("KeyError: '[/bold] in a key'")
        screen.run_worker(in_worker())
        await ui.told("in a worker")
        screen.call_later(bug("a handler"))
        await ui.told("in a handler")
        screen.panels.text.show(1, bug("a row"))
        await ui.told("in a row")
        screen.reload = bug("a reload")
        repo.write({"new": ""})
        await ui.told("in a reload")
        await ui.press("?")
        await ui.sees("This screen")
    assert log_file().read_text().count("Traceback") >= 5


@needs_tmux
def test_a_lone_escape_a_split_character_and_a_bad_byte_all_arrive(repo):
    with tmux(repo.root) as ui:
        ui.sees("No run yet")
        ui.press(":")
        ui.sees("Type to filter")
        for byte in (*"好".encode(), 0xFF):
            ui.press("-H", f"{byte:x}")
        ui.sees("好\ufffd")
        ui.press("Escape")
        wait_for(lambda: "Commands" not in ui.text)
