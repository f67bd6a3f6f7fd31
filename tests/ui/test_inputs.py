"""What holds for every place where the person types."""

import importlib
import pkgutil

from textual.widgets import Input, TextArea

import cockpit.screens
from cockpit.project.preferences import Remap
from cockpit.rules.event_log import read_events
from cockpit.screens.keymap import chosen_presses
from cockpit.widgets.dialogs import Dialog
from cockpit.widgets.keys import CANCEL
from tests.rules.rule_project import put, rule
from tests.ui.driver import pane


def input_classes():
    for module in pkgutil.walk_packages(cockpit.screens.__path__, "cockpit.screens."):
        importlib.import_module(module.name)
    found = [Input, TextArea]
    for known in found:
        found += known.__subclasses__()
    return {each for each in found if each.__module__.startswith("cockpit.")}


def text_of(widget):
    return widget.value if isinstance(widget, Input) else widget.text


async def assert_clears(ui, widget):
    await ui.press("x", "y", "left")
    await ui.until(lambda: text_of(widget).endswith("xy"), 10)
    await ui.press("ctrl+u")
    await ui.until(lambda: not text_of(widget), 10)


async def test_ctrl_u_clears_every_kind_of_input(repo):
    class Holder(Dialog):
        def content(self):
            yield kind()

    repo.write({"cockpit.yaml": "version: 1\n", "todo/pending/01_a.md": "# a\n"})
    put(repo, rule("r_page"))
    untried = input_classes()
    async with pane(repo.project) as ui:
        for kind in [kind for kind in untried if kind.can_focus]:
            await ui.app.push_screen(Holder("", [CANCEL]))
            await ui.until(lambda: ui.app.focused)
            await assert_clears(ui, ui.app.focused)
            await ui.app.pop_screen()
            untried.remove(kind)
        for tab, shown in {"2": "01 a", "4": "r_page"}.items():  # these screens hold an input themselves
            await ui.press(tab)
            await ui.sees(shown)
            await ui.press("/")
            for widget in ui.app.screen.query("Input, TextArea"):
                await assert_clears(ui, widget)
                untried.discard(type(widget))
            await ui.press("escape")
    assert not untried


async def test_feedback_takes_a_sentence_as_the_note_and_completes_and_checks_the_file(repo):
    repo.write({"cockpit.yaml": "version: 1\n", "src/cart.py": "a\n", "src/card.py": "b\n"})
    repo.git("add", "src")
    async with pane(repo.project) as ui:
        await ui.press("f")
        await ui.until(lambda: ui.app.focused)
        await ui.press(*"no cap", "tab", "tab", "s", "tab", "tab")
        await ui.sees("src/card.py  src/cart.py")
        await ui.press("enter")
        await ui.sees("✗ src/car: no such file")
        await ui.press("ctrl+u", *"art", "tab", "enter")
        await ui.told("Recorded")
    (event,) = read_events(repo.project)
    assert [event["payload"][key] for key in ("note", "tag", "files")] == ["no cap", "feedback", ["src/cart.py"]]


def test_a_new_default_key_gives_way_to_one_that_the_person_chose():
    chosen = chosen_presses([Remap("todo", "done", ("t", "Z"), 1)])
    presses = {key.action: chosen[key] for key in chosen}
    assert (presses["done"], presses["to_top"], presses["redo"]) == (("t", "Z"), (), ("ctrl+r",))
