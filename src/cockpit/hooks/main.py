"""`cockpit hook AGENT`. Whatever goes wrong in here, the agent goes on: it takes exit code 2 for a refusal."""

import json
import os
import sys

from cockpit.hooks import dialects
from cockpit.hooks.guard import objection
from cockpit.hooks.payload import Payload

_WORKERS = ("implementer", "router")


def run_hook(agent: str) -> int:
    if agent not in dialects.EVENTS:
        print(f"cockpit: hook: `{agent}` is not one of {', '.join(dialects.EVENTS)}", file=sys.stderr)
        return 1
    payload = None
    try:
        payload = Payload(agent, sys.stdin.buffer.read())
        if reply := _answer(payload):
            print(json.dumps(reply))
    except Exception as error:
        _report(agent, payload, error)
    return 0


def _answer(payload: Payload) -> dialects.Reply | None:
    """An agent that cockpit launched has its brief, and its work is recorded. One that writes is still guarded."""
    role = os.environ.get("COCKPIT_ROLE")
    if payload.moment == dialects.BEFORE and role in (None, *_WORKERS):
        reason = objection(payload)
        return dialects.refusal(payload.agent, payload.event, reason) if reason else None
    if role or payload.moment is None:
        return None
    from cockpit.hooks.conversation import answer

    return answer(payload)


def _report(agent: str, payload: Payload | None, error: Exception) -> None:
    print(f"cockpit: the hook failed, and let the agent go on: {error!a}", file=sys.stderr)
    try:
        from cockpit.hooks.status_files import record_fault

        record_fault(payload.cwd if payload else ".", agent, payload.event if payload else "", error)
    except Exception as second:  # a full disk, or a broken installation
        print(f"cockpit: that was not recorded: {second!a}", file=sys.stderr)
