import json
import re
import sys

import pytest

from tests.support import Repo, wait_for
from tests.ui.driver import needs_tmux, tmux


@pytest.mark.line_proof
@pytest.mark.slow
def test_the_demo_shows_each_catch_and_goes_round_the_rule_loop(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = Repo(tmp_path, git=False).cockpit("demo", "--json")
    status = json.loads(done.stdout)
    assert (done.returncode, status["state"]) == (0, "DONE")
    assert [[(each["agent"][-1], each["verdict"]) for each in story["attempts"]] for story in status["stories"]] == [
        [("1", "rejected"), ("1", "accepted")],
        [("1", "rejected"), ("1", "rejected"), ("2", "accepted")],
        [("1", "rejected"), ("1", "unavailable"), ("1", "rejected"), ("2", "accepted")],
    ]
    rest = done.stderr
    for moment in (
        "A script plays the person",
        "test_total fails",
        "cockpit rewind 1",
        "0 of 4 lines proven",
        "4 of 4 lines proven",
        "A fake fix",
        "0 of 4 lines proven",
        "no test runs it",
        "A debug print",
        "3 of 3 lines proven",
        "test_shipping fails",
        "A debug print",
        "rules distill",
        "rules accept",
        "It matches the original mistake",
        "It breaks rule",
    ):
        assert moment in rest
        rest = rest.partition(moment)[2]
    assert any("take out every debug print" in path.read_text() for path in tmp_path.rglob("*-implementer/prompt.md"))


@pytest.mark.slow
@pytest.mark.line_proof
@needs_tmux
def test_the_story_is_played_by_pressing_only_what_the_screen_says(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pressed, screens = [], []

    def new_instruction():
        screen = pane.text
        guide = " ".join(re.sub(r"(?m)^┃", "", screen.rpartition("Demo ·")[2]).split())
        found = re.search(r".*?Press (\S+) to .*?\.", guide) if "Demo ·" in screen else None
        if found and found[0] not in [said for said, _ in pressed[-1:]]:
            pressed.append((found[0], found[1]))
            screens.append(screen)
            return True
        return False

    with tmux(tmp_path, "demo", "--pause", "0", size=(60, 40)) as pane:
        while not pressed or "to quit" not in pressed[-1][0]:
            try:
                wait_for(new_instruction, 180)
            except AssertionError:
                raise AssertionError(f"no new instruction after {pressed[-1:]} on:\n{pane.text}") from None
            assert len(pressed) < 30, pressed
            pane.press({"enter": "Enter", "space": "Space"}.get(key := pressed[-1][1], key))
        wait_for(lambda: not pane.text)
    keys = "enter 1 u y space enter 1 space space c y c y 4 d y a y 1 t enter enter c m q"
    assert " ".join(key for _, key in pressed) == keys
    moments = {0: "said “Done. All tests pass.”", 1: "test_total fails", 6: "could be", 8: "4 of 4 lines proven"}
    assert [text for index, text in moments.items() if text not in screens[index]] == []
    assert not any(sys.prefix in re.sub(r"[\s│]", "", screen) for screen in screens)
    (shop,) = tmp_path.glob("cockpit-demo-*/shop")
    assert "def savings" in Repo(shop, git=False).git("show", "main:shop/cart.py")
