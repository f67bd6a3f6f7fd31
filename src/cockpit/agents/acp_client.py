"""One turn with an agent over the Agent Client Protocol: the prompt on stdin, a JSON event a line on stdout.

python -m cockpit.agents.acp_client read|write MODEL COMMAND...
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

_HARMLESS = ("read", "search", "think")
_CHANGING = ("edit", "delete", "move")
_MESSAGE_BYTES = 1 << 24


def _report(**event: object) -> None:
    print(json.dumps(event), flush=True)


class _Client:
    """Offers no file system and no terminal, so the agent uses its own tools and asks where it should."""

    def __init__(self, *, read_only: bool) -> None:
        self._read_only = read_only
        self._calls: dict[str, dict[str, Any]] = {}

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        call = self._follow(tool_call)
        allowed = not self._read_only or call.get("kind") in _HARMLESS
        if not allowed:
            call["refused"] = call["shown"] = True
            _report(refused=call.get("title", ""))
        # Never "always": the agent would store that in the user's settings.
        choice = next((one for one in options if one.kind == ("allow_once" if allowed else "reject_once")), None)
        if choice is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        outcome = schema.AllowedOutcome(outcome="selected", option_id=choice.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def session_update(self, update: Any, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=words)):
                _report(words=words)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._on_call(update)
            case schema.UsageUpdate(cost=schema.Cost(amount=amount, currency="USD")) if amount:
                _report(cost_usd=amount)

    def _follow(self, update: Any) -> dict[str, Any]:
        """All that is known of a call, since each message gives only what has changed."""
        call = self._calls.setdefault(update.tool_call_id, {})
        call.update(update.model_dump(include={"kind", "title", "status", "raw_input"}, exclude_none=True))
        return call

    def _on_call(self, update: Any) -> None:
        call = self._follow(update)
        if call.get("status", "pending") != "pending" and not call.get("shown"):
            call["shown"] = True
            given = call["raw_input"] if isinstance(call.get("raw_input"), dict) else {}
            _report(tool=call.get("kind", "other"), arguments={"description": call.get("title", ""), **given})
        if call.get("status") in ("completed", "failed"):
            del self._calls[update.tool_call_id]
            has_changed = call["status"] == "completed" and call.get("kind") in _CHANGING
            if self._read_only and has_changed and not call.get("refused"):
                _report(unasked=call.get("title", ""))


async def _take_turn(prompt: str, access: str, model: str, command: list[str]) -> None:
    client = cast(acp.Client, _Client(read_only=access == "read"))
    transport = {"stderr": None, "limit": _MESSAGE_BYTES}
    async with acp.spawn_agent_process(client, *command, env=os.environ, transport_kwargs=transport) as (agent, child):
        prompted = False
        try:
            await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
            session = await agent.new_session(cwd=str(Path.cwd()), mcp_servers=[])
            if model:
                option = next((one.id for one in session.config_options or () if one.category == "model"), "model")
                await agent.set_config_option(config_id=option, session_id=session.session_id, value=model)
            prompted = True
            block = schema.TextContentBlock(type="text", text=prompt)
            done = await agent.prompt(session_id=session.session_id, prompt=[block])
            _report(stop=done.stop_reason, tokens=done.usage and done.usage.total_tokens)
        except acp.RequestError as error:
            _report(error=f"{error} {error.data or ''}".strip(), code=error.code, prompted=prompted)
        except ConnectionError:
            _report(gone=await child.wait(), prompted=prompted)


if __name__ == "__main__":
    asyncio.run(_take_turn(sys.stdin.buffer.read().decode(), sys.argv[1], sys.argv[2], sys.argv[3:]))
