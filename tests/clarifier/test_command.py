import io
import json
import signal

import pytest

from cockpit.cli.entry import run_command
from cockpit.cli.main import dispatch
from tests.clarifier.cues import asks, drafts, task


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def clarify(shop, monkeypatch, capsys):
    """In this process, which spares each call the imports. `typed` makes it a terminal."""
    shop.configure()
    monkeypatch.chdir(shop.root)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}

    def call(*args, typed=None):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr("sys.stdin", io.StringIO() if typed is None else Terminal(typed))
            patch.setattr("sys.stdout", out := Terminal())
            run_command(lambda: dispatch(["clarify", *args], open_ui=None))
        said = out.getvalue()
        return ended.value.code, json.loads(said) if "--json" in args else said + capsys.readouterr().err

    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_without_a_terminal_each_call_makes_one_move(shop, clarify):
    shop.write({"todo/pending/step04_cart.md": "# Cart\n"})
    shop.script(clarifier=[asks(), drafts()])
    code, asked = clarify("customers", "want", "coupons", "--parent", "4", "--json")
    assert (code, asked["state"], asked["questions"][0]["options"]) == (3, "questions", ["Yes", "Never"])
    code, again = clarify("customers want coupons")
    assert (code, len(shop.calls())) == (3, 1)
    assert "1. Do coupons stack?\n   A. Yes\n   B. Never" in again
    assert clarify("--agree")[0] == clarify("--answer", "1C")[0] == clarify("--answer", " ")[0] == 2

    code, draft = clarify("--answer", "１Ｂ，support", "--json")
    assert (code, draft["path"], draft["text"], draft["diff"]) == (3, "todo/pending/step04.01_coupons.md", task(), None)
    assert not (shop.root / draft["path"]).exists()
    code, written = clarify(asked["talk"], "--agree", "--json")
    assert (code, written["state"], written["number"], shop.read(draft["path"])) == (0, "written", "04.01", task())


def test_at_a_terminal_it_talks_and_an_interruption_loses_no_answer(shop, clarify):
    shop.write({"todo/pending/step04_cart.md": "# Cart\n"})
    shop.script(clarifier=[asks(), drafts(), drafts(task("Cart"))])
    code, said = clarify("04", typed="b\n")
    assert (code, "the talk is kept" in said) == (130, True)
    code, said = clarify(typed="-\n\nn\nkeep the title\ny\n")
    assert (code, shop.read("todo/pending/step04_cart.md")) == (0, task("Cart"))
    assert "Do coupons stack?" not in said
    assert "-# Cart\n+# Coupons" in said
    assert "Do coupons stack? → Never" in shop.prompts("clarifier")[1]
    assert "keep the title" in shop.prompts("clarifier")[2]


def test_several_talks_must_be_told_apart(shop, clarify):
    shop.script(otherwise={"clarifier": asks()})
    clarify("coupons")
    clarify("gift cards")
    code, said = clarify("--answer", "1A")
    assert (code, "coupons  (has questions)" in said) == (2, True)
    assert clarify("coupons", "--discard")[0] == 0
    assert [talk["title"] for talk in clarify("--list", "--json")[1]["talks"]] == ["gift cards"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "say what to clarify"),
        (("07",), "no task has the number 07"),
        (("todo/pending/nope.md",), "no such file"),
        (("talk-abcdef",), "no talk is open about"),
        (("an idea", "--agree"), "no talk is open about"),
        (("an idea", "--parent", "9"), "no task `9`"),
        (("--agree", "--discard"), "only one of"),
    ],
)
def test_bad_input_calls_no_agent(shop, clarify, args, cause):
    code, said = clarify(*args)
    assert (code, cause in said, shop.calls()) == (2, True, []), said
