"""The event log: what was asked, written, checked and corrected, in one JSONL file a day."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from cockpit.text.secrets import mask
from cockpit.workspace.files import append_json_line
from cockpit.workspace.project import Project

EventKind = Literal["intent", "generation", "check", "feedback"]

FORMAT_VERSION = 1


def record_event(project: Project, session_id: str, event: EventKind, payload: Mapping[str, object]) -> None:
    now = datetime.now(UTC)
    record = {
        "version": FORMAT_VERSION,
        "ts": now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "session_id": session_id,
        "event": event,
        "payload": _masked(payload),
    }
    append_json_line(project.state_dir / "events" / f"{now:%Y-%m-%d}.jsonl", record)


def read_events(project: Project) -> Iterator[dict[str, Any]]:
    """Every event, oldest first. A torn line is passed over."""
    for path in sorted((project.state_dir / "events").glob("*.jsonl")):
        with path.open("rb") as file:
            for line in file:
                try:
                    event = json.loads(line)
                except ValueError:
                    continue
                if isinstance(event, dict):
                    yield event


def _masked(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value
