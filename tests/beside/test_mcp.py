"""The official MCP client against `cockpit mcp`.

`mcp` is imported in the tests: it takes a second, which every worker would spend on collecting them.
"""

import asyncio
import os
import sys

import pytest

from cockpit.runs.model.questions import Topic
from tests.cast import BROKEN, analysis

TOOLS = "advance ask_person context findings propose_rule propose_task rules start status tasks verify"


@pytest.mark.slow
async def test_a_client_drives_a_run_to_confirm_and_cannot_pass_it(shop):
    from mcp import Client, StdioServerParameters

    shop.set_up()
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "cockpit", "mcp"], cwd=shop.root, env=dict(os.environ)
    )
    async with Client(command) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        async def advance():
            while (answer := await call("advance"))["outcome"] == "running":
                pass
            return answer

        assert sorted(tool.name for tool in (await client.list_tools()).tools) == TOOLS.split()
        assert "no run is open" in await call("advance")
        await call("start", target="add login")
        while "_analysis.md" not in (await call("context"))["text"]:
            await asyncio.sleep(0.1)

        asking = asyncio.create_task(call("ask_person", question="With passwords?"))
        while not (await call("status"))["waiting"]:
            await asyncio.sleep(0.05)
        shop.person.answer("No, passkeys")
        await asking
        assert "With passwords? → No, passkeys" in (await call("context"))["text"]

        task = await call("propose_task", title="Log out", details="Later.")
        assert [each["path"] for each in (await call("tasks"))["tasks"]] == [task["path"]]
        rule = await call("propose_rule", condition="a", action="b", reason="c", scope=["src"])
        assert (rule["status"], (await call("rules", files=["src/cart.py"]))["rules"]) == ("candidate", [])

        shop.write({".agent/harness/_analysis.md": analysis()})
        for _ in range(2):
            answer = await advance()
            assert (answer["outcome"], answer["state"]) == ("waiting", "CONFIRM")
        assert "Unknown tool" in await call("approve")
        assert "takes no question now" in await call("ask_person", question="May I?")
    assert shop.state.question.topic is Topic.CONFIRM


def test_a_slow_verify_answers_running_and_never_with_the_verdict_on_other_files(shop, monkeypatch):
    from cockpit.mcp import server

    go = shop.outside / "go"
    shop.set_up(checks=[{"name": "tests", "run": f"until test -e '{go}'; do sleep 0.05; done; ! grep -r BROKEN src"}])
    shop.write({"src/new.py": "NEW = 1\n"})
    tools = server.Tools(shop.project)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(server, "PATIENCE_SECONDS", 0)
            assert tools.verify()["verdict"] == "running"
        shop.write(BROKEN["write"])
        go.touch()
        while (verdict := tools.verify()["verdict"]) == "running":
            pass
        assert verdict == "rejected"
    finally:
        tools.close()
