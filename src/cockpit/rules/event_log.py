"""The event log: what was asked, written, checked and corrected, in one JSONL file a day."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from cockpit.base.files import append_json_line
from cockpit.base.secrets import mask_all
from cockpit.base.side_files import json_object
from cockpit.git.ignored_files import mask_env_values
from cockpit.project.paths import Project

EventKind = Literal["intent", "generation", "check", "feedback"]

FORMAT_VERSION = 1

_KEPT_LINES = 500


def record_event(project: Project, session_id: str, event: EventKind, payload: Mapping[str, object]) -> None:
    mask_env_values(project)
    now = datetime.now(UTC)
    record = {
        "version": FORMAT_VERSION,
        "ts": now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "session_id": session_id,
        "event": event,
        "payload": mask_all(payload),
    }
    append_json_line(project.state_dir / "events" / f"{now:%Y-%m-%d}.jsonl", record)


def record_generation(
    project: Project, session_id: str, path: str, operation: str, added: Sequence[str], removed: int, **about: object
) -> None:
    """With `agent` among `about`, the lines are marked, so that the watcher knows a person's rewrite of them."""
    payload = {"path": path, "operation": operation, "summary": f"+{len(added)} -{removed}", **about}
    if about.get("agent"):
        payload["lines"] = [line for line in map(line_mark, added) if line][:_KEPT_LINES]
    record_event(project, session_id, "generation", payload)


def line_mark(line: str) -> str:
    """A short hash, by which a line is recognised without being stored."""
    return f"{zlib.crc32(line.strip().encode(errors='replace')):08x}" if line.strip() else ""


def read_events(project: Project) -> Iterator[dict[str, Any]]:
    """Every event, oldest first. A torn line is passed over."""
    for path in sorted((project.state_dir / "events").glob("*.jsonl")):
        with path.open("rb") as file:
            yield from filter(None, map(json_object, file))
