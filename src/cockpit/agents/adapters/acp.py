"""Any agent that speaks the Agent Client Protocol. `acp_client` does the talking, as a supervised child."""

import sys
from typing import Any

from cockpit.agents.adapter import Invocation, JsonAdapter, outage_for
from cockpit.agents.exchange import Access, Outage
from cockpit.agents.stream_events import AgentEvent
from cockpit.base.messages import tr, translatable

_AUTHENTICATION_REQUIRED = -32000


class Acp(JsonAdapter):
    permissions = {
        Access.WRITE: translatable("is granted whatever it asks for"),
        Access.EXPLORE: translatable("is granted whatever it asks for"),
        Access.READ: translatable("is refused everything but reading and searching"),
        Access.BLIND: translatable("is refused everything but reading and searching"),
    }
    caveats = {
        Access.READ: translatable("cockpit can refuse only what this agent asks about"),
        Access.BLIND: translatable("this agent starts in a neutral folder, but cockpit cannot limit what it reads"),
    }

    def invocation(self) -> Invocation:
        client = (sys.executable, "-P", "-m", "cockpit.agents.acp_client")
        options = ("read" if self.read_only else "write", self.agent.model or "")
        return Invocation(self.agent.args, self.plain_prompt, driver=(*client, *options))

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"words": str(fragment)}:
                self.say_more(fragment)
            case {"tool": str(kind), "arguments": dict(arguments)}:
                self.use_tool(kind, arguments)
            case {"refused": str(title)}:
                self.emit(AgentEvent("problem", tr("refused: {what}", what=title)))
            case {"cost_usd": cost}:
                self.cost_usd = float(cost)
            case {"stop": str(reason)}:
                self.completed, self.tokens = True, event["tokens"]
                if reason != "end_turn":
                    self.fail(tr("it stopped early: {reason}", reason=reason), None)
            case _:
                self._on_trouble(event)

    def _on_trouble(self, event: dict[str, Any]) -> None:
        match event:
            case {"unasked": str(title)}:
                detail = tr("it changed a file without asking, so it cannot play a read-only role: {what}", what=title)
                self.give_up(Outage(cause="setup", detail=detail))
            case {"gone": int(code), "prompted": prompted}:
                detail = self.last_words(code)
                self.fail(detail, None if prompted else Outage(cause="setup", detail=detail))
            case {"error": str(message), "code": code} if code == _AUTHENTICATION_REQUIRED:
                self.fail(message, Outage(cause="login", detail=message))
            case {"error": str(message), "prompted": False}:
                self.fail(message, Outage(cause="setup", detail=message))
            case {"error": str(message), "code": int(code)}:
                # The protocol has no code for a limit or a lost connection. Some agents pass the HTTP status on.
                self.fail(message, outage_for(code if 400 <= code < 600 else None, message))
