"""The events that show a mistake: a failure, or a person's feedback."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cockpit.rules.rule import seconds_of, tag_of
from cockpit.rules.scopes import tidy_path

CORRECTION = "correction"

_FAILED = ("fail", "failed", "failure", "error", "rejected")
_MAX_CHARS = 2000


class Mistake(NamedTuple):
    ref: str
    """Names it in a rule's `source_events`. Two events with one ref are one mistake, seen twice."""
    ts: float
    session: str
    tag: str
    files: tuple[str, ...]
    text: str
    code: str
    """The wrong code."""
    rewritten: str
    rule_id: str
    """The rule whose pattern caught it."""

    @property
    def shown_code(self) -> str:
        return f"{self.code.strip()} → {self.rewritten.strip()}" if self.rewritten else self.code


def mistake_in(event: Mapping[str, Any], ref: str) -> Mistake | None:
    """Raises `ValueError` for an event with no time."""
    payload = event["payload"]
    if event.get("event") != "feedback" and not (event.get("event") == "check" and _is_failure(payload)):
        return None
    listed = payload.get("files")
    paths = [*(listed if isinstance(listed, list) else ()), payload.get("path"), payload.get("file")]
    return Mistake(
        ref=_first(payload, "ref") or ref,
        ts=seconds_of(str(event.get("ts"))),
        session=_first(event, "session_id"),
        tag=tag_of(_first(payload, "tag", "kind", "name") or event["event"]),
        files=tuple(dict.fromkeys(filter(None, (_place(path) for path in paths if isinstance(path, str))))),
        text=_first(payload, "note", "failure", "message", "output", "command"),
        code=_first(payload, "code"),
        rewritten=_first(payload, "rewritten"),
        rule_id=_first(payload, "rule"),
    )


def _place(path: str) -> str:
    """A folder keeps its closing slash."""
    return tidy_path(path) and tidy_path(path) + ("/" if path.endswith("/") else "")


def _is_failure(payload: Mapping[str, Any]) -> bool:
    # The examiner's runs of a check (`where`) include baselines and tests that are meant to fail. Its findings count.
    if "where" in payload:
        return False
    return payload["result"] in _FAILED if "result" in payload else payload.get("passed") is False


def _first(fields: Mapping[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(text := fields.get(key), str) and text.strip():
            return text[:_MAX_CHARS].encode(errors="replace").decode().rstrip()
    return ""
