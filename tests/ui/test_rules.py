import json
import time

import pytest

from cockpit.app import CockpitApp
from cockpit.base.messages import set_language
from cockpit.rules.event_log import read_events
from tests.rules.rule_project import ago, happened, put, rule, rule_statuses, statuses
from tests.support import Repo
from tests.ui.driver import Pane, pane

WORDS = {
    "en": ("listing orders", "pass a page size", "it times out", "a payment fails", "retry it", "never retry it"),
    "zh": ("列出订单", "传入分页大小", "不分页的调用会超时", "支付失败", "重试请求", "不要重试请求"),
}


def stock(repo, language="en"):
    when, do, why, failing, retry, never = WORDS[language]
    paging = rule("r_page", condition=when, tag="paging", scope=["src/api"], activated=ago(20), created=ago(20))
    put(
        repo,
        paging,
        paging | {"version": 2, "action": do, "reason": why, "counter_example": "ls()", "source_events": ["e40"]},
        rule("r_retry", condition=failing, action=retry, trigger_count=5),
        rule("r_never", condition=failing, action=never, scope=["src/pay"]),
        rule("r_print", condition="[/bold] \x1b]0;title\x07", pattern="print"),
        rule("r_old", trigger_count=1, last_hit=ago(50)),
    )
    for days in (40, 30, 29, 4):
        happened(repo, days, tag="paging", note=why, path="src/api/orders.py", ref=f"e{days}")


async def fill(ui, *texts):
    """A form's fields from the first on; None leaves one as it is."""
    await ui.until(lambda: len(ui.app.screen.query("TextLine")) > 1 and ui.app.focused)
    for line, text in zip(ui.app.screen.query("TextLine"), texts, strict=False):
        line.value = line.value if text is None else text
    await ui.press("enter")


async def test_from_feedback_to_a_check_by_keys(shop):
    draft = {"condition": "listing orders", "action": "pass a page size", "reason": "it times out"}
    shop.script(distiller=[{"say": json.dumps(draft)}]).set_up({"src/api.py": "ls()\n"})
    async with pane(shop.project) as ui:
        await ui.press("f")
        await fill(ui, "no page size", "paging", "src/api.py:9")
        await ui.sees("no such line")
        await fill(ui, None, None, "src/api.py:1")
        await ui.told("Recorded")
        happened(shop, tag="paging", note="no page size", path="src/b.py")
        await ui.press("4")
        await ui.sees("No rules yet")
        await ui.press("d")
        await ui.sees("word this candidate?")
        await ui.press("y")
        await ui.sees("○ When listing orders")
        await ui.press("e")
        await fill(ui, *[None] * 7, r"ls\(\)")
        await ui.told("Saved")
        await ui.press("a")
        await ui.sees("src/api.py:1  ls()")
        await ui.press("enter")
        assert list(statuses(shop).values()) == ["candidate"]
        await ui.press("y")
        await ui.told("is active")
        assert [(each.status, each.rule.personal) for each in rule_statuses(shop).values()] == [("active", False)]
        await ui.press("z")
        await ui.told("Undone")
        assert list(statuses(shop).values()) == ["candidate"]


async def test_an_import_saves_what_its_dialog_showed(repo):
    repo.write({"src/AGENTS.md": "A shop.\n\nNever:\n- print [bold]\n"})
    async with pane(repo.project, first="rules") as ui:
        await ui.sees("No rules yet")
        await ui.press("i")
        await ui.sees("line 1: not read as a rule")
        assert "○ Never: print [bold]" in ui.text
        await ui.press("enter")
        assert not statuses(repo)
        repo.write({"src/AGENTS.md": "A shop.\n\nNever:\n- print [bold]\n- guess\n"})
        await ui.press("y")
        await ui.sees("src/AGENTS.md:4")
        await ui.press("e")
        await fill(ui, None, "never print")
        await ui.told("Saved")
    rules = [(each.status, each.rule.action, each.rule.scope) for each in rule_statuses(repo).values()]
    assert rules == [("candidate", "never print", ("src",))]


async def test_filter_preview_merge_and_watch(repo):
    stock(repo)
    async with pane(repo.project, first="rules") as ui:
        await ui.sees("1/5")
        await ui.press("c")
        await ui.told("settled")
        assert statuses(repo)["r_never"] == "retired"
        await ui.press("/", *"api", "enter")
        await ui.sees("1/1")
        await ui.sees("3 hits in 20 days")
        await ui.press("m")
        await ui.type("payment")
        await ui.told("Merged into r_retry")
        await ui.press("escape", "p")
        await fill(ui, "docs/a.md")
        await ui.sees("1/8 rules")
        assert "no hit for 50 days" in ui.text
        put(repo, rule("a"), "oops")
        await ui.sees("rules.jsonl:2")
        await ui.press("W")
        await ui.sees("● watching")
        repo.write({"new.py": "x = 1\n"})
        await ui.until(lambda: any(event["event"] == "generation" for event in read_events(repo.project)))


@pytest.mark.parametrize(
    ("language", "width", "keys"), [("en", 40, "jj"), ("zh", 40, "h"), ("en", 120, ""), ("zh", 120, "jj")]
)
def test_looks(snap_compare, tmp_path, monkeypatch, language, width, keys):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    monkeypatch.setattr(time, "localtime", time.gmtime)
    set_language(language)
    repo = Repo(tmp_path / "shop")
    stock(repo, language)

    async def prepare(pilot):
        await pilot.pause()
        await Pane(pilot).until(lambda: "r_retry" in Pane(pilot).text)
        await pilot.press(*keys)
        while any(not worker.is_finished for worker in pilot.app.workers):
            await pilot.pause(0.02)

    assert snap_compare(CockpitApp(repo.project, "rules"), terminal_size=(width, 30), run_before=prepare)
