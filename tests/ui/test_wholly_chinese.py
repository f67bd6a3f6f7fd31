"""On a Chinese project, the screens and the commands leave no Latin word but a name."""

import asyncio
import re

import pytest

from tests.ui.approval_scenes import after, questions
from tests.ui.driver import pane

KEYS = "enter escape tab shift ctrl space"
UNITS = "kb mb"
PRODUCTS = "cockpit git tmux json yaml mcp markdown task master spec kit"
# Of the project, its branch and its stories, and its one line of code.
OWN_NAMES = "my shop main us id type ignore value"
ALLOWED = {*KEYS.split(), *UNITS.split(), *PRODUCTS.split(), *OWN_NAMES.split()}
NAMES = re.compile(
    r"`[^`]*`"
    r"|\$[ A-Z].*|\b(?:cockpit|git) [ -~]*"  # a command line
    r"|\b(?:feat|chore): [ -~]*"  # a commit's subject, as it will land
    r"|(?<!\S)--?[a-z][ -~]*|^  [a-z]+  "  # a flag with its values, and a command in the list of commands
    r"|[\w.-]*(?:/[\w./-]*|\.[\w./-]+)"  # a file or a branch
    r"|\b(?=[a-f]*\d)[0-9a-f]{4,}\b|\b[a-z]+-F\d+|AMDR",  # ids, and git's letters for a changed file
    re.MULTILINE | re.ASCII,
)
SCREENS = {
    "analysis": ("", "c", "d", "l", "escape r", "escape w", "escape s", "escape ?", "escape 3", "?", "escape 2", "?"),
    "plan": ("", "4", "?"),
    "held": ("", "3"),
    "review": ("", "c", "escape 3", "c"),
}
COMMANDS = {"analysis": ("status", "--help", "run --help"), "held": ("status", "status --line")}
COMMANDS["review"] = ("status", "findings", "runs", "attempts", "todo summary", "rules list", "approve")


def latin_words(text):
    return {word for word in re.findall("[A-Za-z]{2,}", NAMES.sub(" ", text)) if word.lower() not in ALLOWED}


async def screens(shop, steps):
    async with pane(shop.project, (100, 80)) as view:
        return {f"{n}. keys {keys}": await after(view, *keys.split()) for n, keys in enumerate(steps, 1)}


@pytest.mark.slow
def test_no_latin_word_is_left(shop):
    assert latin_words("批准 `cockpit run` src/a.py 之后 held by a doubt") == {"held", "by", "doubt"}
    left = {}
    for question in questions(shop, "zh"):
        shown = asyncio.run(screens(shop, SCREENS[question]))
        for command in COMMANDS.get(question, ()):
            done = shop.cockpit(*command.split())
            shown[command] = done.stdout + done.stderr
        assert all(re.search("[\u4e00-\u9fff]", text) for text in shown.values())
        left |= {f"{question}: {where}": words for where, text in shown.items() if (words := latin_words(text))}
    assert not left, "\n".join(f"{where}: {sorted(words)}" for where, words in left.items())
