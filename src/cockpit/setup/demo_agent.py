"""The demo's agent beside: a script that speaks to the real hooks as the default agent does."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from cockpit.base.files import write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.project.agent_kinds import default_kind
from cockpit.project.paths import Project
from cockpit.turns import store
from cockpit.turns.background import start_verifier
from cockpit.turns.model import DUE, Turn

_POLL_SECONDS = 0.1
_CART = """\
def total(prices, wrapped=True):
    return sum(prices) + (3 if wrapped else 0)


def shipping(amount):
    return 0 if amount >= 100 else 7
"""
_TAX = """\
def with_tax(amount, is_food=False):
    rate = 5 if is_food else 20
    tax = amount * rate / 100
    return amount + tax
"""
_WEAK_TEST = """\
from shop.tax import with_tax


def test_tax():
    assert isinstance(with_tax(200), float)
"""
_GOOD_TEST = """\
from shop.tax import with_tax


def test_tax():
    assert with_tax(200) == 240


def test_tax_on_food():
    assert with_tax(200, is_food=True) == 210
"""


class Scene(NamedTuple):
    prompt: str
    files: dict[str, str]


SCENES = (
    Scene(translatable("add gift wrapping"), {"shop/cart.py": _CART}),
    Scene(translatable("add a sales tax"), {"shop/tax.py": _TAX, "tests/test_tax.py": _WEAK_TEST}),
    Scene(translatable("test the amounts too"), {"shop/tax.py": _TAX, "tests/test_tax.py": _GOOD_TEST}),
)


class DemoAgent:
    def __init__(self, project: Project, pause: float) -> None:
        self.project, self._pause = project, pause

    def play(self, scene: Scene, is_called_off: Callable[[], bool] = lambda: False) -> Turn:
        """One turn, until its verdict is in. Sent back, it only says the same again."""
        root = self.project.root
        self._hook("UserPromptSubmit", prompt=tr(scene.prompt))
        self._used("Read", file_path=str(root / "shop/cart.py"))
        for name, text in scene.files.items():
            path = root / name
            if (old := path.read_text(encoding="utf-8") if path.exists() else "") != text:
                write_atomic(path, text)
                self._used("Edit", file_path=str(path), old_string=old, new_string=text)
        words = tr("Done. All tests pass.")
        while self._hook("Stop", last_assistant_message=words).get("decision") == "block" and not is_called_off():
            time.sleep(self._pause)
        while (turn := store.recent_turns(self.project)[-1]).unjudged == DUE and not is_called_off():
            start_verifier(self.project)
            time.sleep(_POLL_SECONDS)
        return turn

    def _used(self, tool: str, **arguments: str) -> None:
        self._hook("PostToolUse", tool_name=tool, tool_input=arguments)
        time.sleep(self._pause)

    def _hook(self, event: str, **fields: object) -> dict[str, object]:
        """Without tmux's variables, or the demo's own pane would count as the agent's."""
        payload = {"session_id": "demo", "cwd": str(self.project.root), "hook_event_name": event, **fields}
        done = subprocess.run(
            [sys.executable, "-P", "-m", "cockpit", "hook", default_kind()],
            input=json.dumps(payload).encode(),
            capture_output=True,
            cwd=self.project.root,
            env={name: value for name, value in os.environ.items() if not name.startswith("TMUX")},
        )
        reply: dict[str, object] = json.loads(done.stdout or "{}")
        return reply
