"""Kimi's home, and the last message of a conversation, which its hooks are not given."""

import glob
import json
import os
from contextlib import suppress
from pathlib import Path

_TAIL_BYTES = 2_000_000


def kimi_home() -> Path:
    return Path(os.environ.get("KIMI_CODE_HOME") or Path.home() / ".kimi-code")


def last_message(session: str) -> str:
    """The text of the last step in its log. Empty if the log is not as Kimi Code 2.1 writes it."""
    texts: dict[str, str] = {}
    step = ""
    for path in kimi_home().glob(f"sessions/*/{glob.escape(Path(session).name or '-')}/agents/main/wire.jsonl"):
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = [line for line in file if b'"context.append_loop_event"' in line[:100]]
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                event = json.loads(line)["event"]
                if event["type"] == "step.begin":
                    step = event["uuid"]
                elif event["type"] == "content.part" and event["part"]["type"] == "text":
                    texts[event["stepUuid"]] = texts.get(event["stepUuid"], "") + event["part"]["text"]
    return texts.get(step, "")
