"""`cockpit hook AGENT`. Whatever goes wrong in here, the agent goes on. Never exit 2: that is a refusal."""

import json
import os
import sys

from cockpit.agents.adapters import all_hooks, hook_for
from cockpit.agents.hook import BEFORE, Hook, HookReply
from cockpit.hooks.guard import reason_to_refuse
from cockpit.hooks.tool_spans import before_tool

_WORKERS = ("implementer", "router")


def run_hook(agent: str) -> int:
    hook = None
    try:
        if not (dialect := hook_for(agent)):
            print(f"cockpit: hook: `{agent}` is not one of {', '.join(all_hooks())}", file=sys.stderr)
            return 1
        hook = dialect(agent, sys.stdin.buffer.read())
        if reply := _answer(hook):
            print(json.dumps(reply))
    except Exception as error:
        _report(agent, hook, error)
    return 0


def _answer(hook: Hook) -> HookReply | None:
    """An agent that cockpit launched is briefed and recorded by its run. The hooks only guard one that writes."""
    role = os.environ.get("COCKPIT_ROLE")
    if hook.moment == BEFORE and role in (None, *_WORKERS):
        reason = reason_to_refuse(hook)
        if not (reason or role):
            before_tool(hook)
        return hook.refuse_tool(reason) if reason else None
    if role or hook.moment is None:
        return None
    from cockpit.git.gateway import without_gitpython
    from cockpit.hooks.conversation import answer

    with without_gitpython():
        return answer(hook)


def _report(agent: str, hook: Hook | None, error: Exception) -> None:
    print(f"cockpit: the hook failed, and let the agent go on: {error!a}", file=sys.stderr)
    try:
        from cockpit.hooks.status_files import record_fault

        record_fault(hook.root if hook else ".", agent, hook.event if hook else "", error)
    except Exception as second:  # a full disk, or a broken installation
        print(f"cockpit: that was not recorded: {second!a}", file=sys.stderr)
