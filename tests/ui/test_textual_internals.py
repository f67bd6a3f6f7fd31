"""Each private part of Textual that cockpit uses. A failure here means that a new Textual has changed it."""

import ast
import re
from pathlib import Path

from textual._styles_cache import StylesCache
from textual.app import App
from textual.drivers import linux_driver
from textual.screen import Screen

import cockpit
from cockpit.widgets import textual_internals
from cockpit.widgets.textual_internals import release_closed_widgets, tolerate_bad_input
from tests.support import wait_for
from tests.ui.driver import needs_tmux, pane, tmux


async def test_an_error_in_a_handler_reaches_the_guard(repo):
    async with pane(repo.project, expects_bugs=True) as ui:
        ui.app.screen.call_later(lambda: 1 / 0)
        await ui.told("ZeroDivisionError")
        assert ui.app.is_running


def test_the_decoder_of_keys_is_the_one_that_is_replaced(monkeypatch):
    assert "getincrementaldecoder" in linux_driver.LinuxDriver.run_input_thread.__code__.co_names
    monkeypatch.setattr(linux_driver, "getincrementaldecoder", linux_driver.getincrementaldecoder)
    tolerate_bad_input()
    assert linux_driver.getincrementaldecoder("utf-8")().decode(b"a\xff") == "a\ufffd"


async def test_the_cache_that_leaks_is_emptied(repo):
    async with pane(repo.project) as ui:
        await ui.sees("No run yet")
        assert StylesCache.get_inner_outer.cache_info().currsize
        release_closed_widgets()
        assert not StylesCache.get_inner_outer.cache_info().currsize


@needs_tmux
def test_the_title_reaches_the_terminal(repo):
    with tmux(repo.root) as ui:
        wait_for(lambda: ui("display-message", "-p", "#{pane_title}").startswith("cockpit · my shop"))


def test_no_other_module_uses_a_private_part():
    def private(thing):
        return {name for name in dir(thing) if re.match("_[^_]", name)}

    source, of_app, of_screen = Path(cockpit.__file__).parent, private(App()), private(Screen())
    paths = {source / "app.py", *source.glob("screens/**/*.py"), *source.glob("widgets/*.py")}
    found = []
    for path in paths - {Path(textual_internals.__file__)}:
        text = path.read_text(encoding="utf-8")
        found += re.findall(r"from textual[\w.]*\._\w+|\b(?:app|screen|widget|view)\._\w+", text)
        for subclass in (node for node in ast.parse(text).body if isinstance(node, ast.ClassDef) and node.bases):
            own = set(re.findall(r"(?:self\.|def )(_\w+)", ast.unparse(subclass)))
            found += [f"{subclass.name}.{name}" for name in own & (of_app if path.name == "app.py" else of_screen)]
    assert found == []
