"""Each agent's names for the moments of a conversation, and the form of its answers. Standard library only."""

START, PROMPT, BEFORE, AFTER, FAILED, STOP, COMPACT = "start", "prompt", "before", "after", "failed", "stop", "compact"

_USUAL = {"SessionStart": START, "UserPromptSubmit": PROMPT, "PreToolUse": BEFORE, "PostToolUse": AFTER, "Stop": STOP}

EVENTS = {
    "claude": _USUAL | {"PostToolUseFailure": FAILED},
    "codex": _USUAL,
    "gemini": {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
        "AfterAgent": STOP,
        "PreCompress": COMPACT,
    },
    "kimi": _USUAL | {"PostToolUseFailure": FAILED, "PostCompact": COMPACT},
}

Reply = dict[str, object]


def hears(agent: str, moment: str) -> bool:
    """Whether text that a hook adds at this moment reaches the model."""
    return moment == PROMPT or (agent != "kimi" and moment in (START, AFTER, FAILED))


def context(agent: str, event: str, text: str) -> Reply:
    if agent == "kimi":
        return {"message": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def refusal(agent: str, event: str, reason: str) -> Reply:
    """Of a tool call, or of a stop."""
    if agent == "gemini":
        return {"decision": "deny", "reason": reason}
    if EVENTS[agent][event] == STOP and agent != "kimi":
        return {"decision": "block", "reason": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def aside(agent: str, text: str) -> Reply:
    """For the person, in the agent's own pane."""
    return {} if agent == "kimi" else {"systemMessage": text}
