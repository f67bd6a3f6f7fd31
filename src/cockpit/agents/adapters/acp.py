"""Any agent that speaks the Agent Client Protocol. `acp_client` does the talking, as a supervised child."""

import sys

from cockpit.agents.access import Access
from cockpit.agents.adapter import Invocation, Json, JsonAdapter, cause_of
from cockpit.base.messages import tr, translatable

_AUTHENTICATION_REQUIRED = -32000


class Acp(JsonAdapter):
    rank = 900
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

    @classmethod
    def interactive_command(cls, agent: object) -> None:
        return None

    def invocation(self) -> Invocation:
        client = (sys.executable, "-P", "-m", "cockpit.agents.acp_client")
        options = ("read" if self.read_only else "write", self.agent.model or "")
        return Invocation(self.agent.args, self.plain_prompt, driver=(*client, *options))

    def on_event(self, event: Json) -> None:
        match event:
            case {"words": str(fragment)}:
                self.say_more(fragment)
            case {"tool": str(kind), "arguments": dict(arguments)}:
                self.use_tool(kind, arguments)
            case {"refused": str(title)}:
                self.transcript.problem(tr("refused: {what}", what=title))
            case {"cost_usd": cost}:
                self.cost_usd = float(cost)
            case {"stop": str(reason)}:
                self.completed, self.tokens = True, event["tokens"]
                if reason != "end_turn":
                    self.fail(tr("it stopped early: {reason}", reason=reason))
            case _:
                self._on_error(event)

    def _on_error(self, event: Json) -> None:
        match event:
            case {"unasked": str(title)}:
                detail = tr("it changed a file without asking, so it cannot play a read-only role: {what}", what=title)
                self.give_up(detail, "setup")
            case {"gone": int(code), "prompted": prompted}:
                self.fail(self.exit_detail(code), None if prompted else "setup")
            case {"error": str(message), "code": code} if code == _AUTHENTICATION_REQUIRED:
                self.fail(message, "login")
            case {"error": str(message), "prompted": False}:
                self.fail(message, "setup")
            case {"error": str(message), "code": int(code)}:
                # The protocol has no code for a limit or a lost connection. Some agents pass the HTTP status on.
                self.fail(message, cause_of(code if 400 <= code < 600 else None))
