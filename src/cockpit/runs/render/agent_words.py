"""What an agent printed, as a person reads it: its signals to cockpit, and a judge's JSON answer, become words."""

import re
from collections.abc import Iterator
from typing import Any

from cockpit.base.agent_answers import last_json_object
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask

_ANSWER_KEYS = ("criteria", "defects", "aspects", "doubts", "error_paths", "failures", "notes", "questions")
_AUDIT_KEYS = ("blockers", "dimensions", "previous")
_ANSWER_START = re.compile(rf'\{{\s*"(?:{"|".join(_ANSWER_KEYS + _AUDIT_KEYS)})"\s*:|^\{{\s*"', re.MULTILINE)
# The log cuts long lines, so an answer in it cannot be parsed. It lasts while the lines look like JSON.
_REST_OF_ANSWER = re.compile(r'.*(?:\n(?:[ \t"{}\[\]].*|```))*\n?')
_OPEN_FENCE = re.compile(r"```\w*\s*\Z")
_SIGNAL = re.compile(r"<ralph>\s*(STORY_DONE|BLOCKED\b\s*[:：]?\s*)?")
_TAG = re.compile(r"</(?:ralph|deviation|commit)>|<commit>")
_WRITERS = ("implementer", "router")


def readable_output(printed: str, role: str, answer: str = "") -> str:
    """`answer` is the agent's whole last message, once there is one."""
    if role not in _WRITERS:
        parsed = last_json_object(answer, *_ANSWER_KEYS) or {}
        printed = "\n".join(filter(None, [_without_json(printed).rstrip(), *map(mask, _answer_lines(parsed))]))
    return without_tags(printed)


def without_tags(text: str) -> str:
    text = _SIGNAL.sub(_signal_words, text).replace("<deviation>", tr("Deviation from the task: {text}", text=""))
    return _TAG.sub("", text)


def _signal_words(signal: re.Match[str]) -> str:
    starts_line = signal.start() == 0 or signal.string[signal.start() - 1] == "\n"
    words = f"? {tr('It says that the story is done.')}" if signal[1] == "STORY_DONE" else f"! {tr('It is stuck:')} "
    return ("" if starts_line else "\n") + words if signal[1] else ""


def _without_json(printed: str) -> str:
    kept, position = [], 0
    while start := _ANSWER_START.search(printed, position):
        kept.append(_OPEN_FENCE.sub("", printed[position : start.start()]))
        rest = _REST_OF_ANSWER.match(printed, start.start())
        position = rest.end() if rest else len(printed)
    return "".join([*kept, printed[position:]])


def _answer_lines(answer: dict[str, Any]) -> Iterator[str]:
    """These are the judge's claims, so none gets a tick."""
    for each in _records(answer.get("criteria")):
        number = one_line(str(each.get("number", "")))
        said = tr("Criterion {number} is met", number=number)
        yield _line(
            said if each.get("met") is True else tr("Criterion {number} is not met", number=number), each, "reason"
        )
    yield from (_line(tr("Defect"), each, "title") for each in _records(answer.get("defects")))
    aspects = answer.get("aspects")
    for remarks in aspects.values() if isinstance(aspects, dict) else ():
        yield from (_line(tr("Objection"), each, "happens") for each in _records(remarks))
    for each in _records(answer.get("doubts")):
        yield _line(tr("Justified") if each.get("justified") is True else tr("Not justified"), each, "reason")
    yield from (_line(tr("Why a check fails"), each, "reason") for each in _records(answer.get("failures")))
    yield from (_line(tr("Question"), each, "text") for each in _records(answer.get("questions")))
    if isinstance(paths := answer.get("error_paths"), str):
        yield paths
    if isinstance(notes := answer.get("notes"), list):
        yield from (_line(tr("Note"), {"text": note}, "text") for note in notes if isinstance(note, str))
    if answer.get("defects") == []:
        yield f"- {tr('No defect found')}"


def _records(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _line(label: str, record: dict[str, Any], key: str) -> str:
    place = ":".join(str(record[part]) for part in ("file", "line") if isinstance(record.get(part), str | int))
    text = record.get(key)
    if isinstance(text, str) and text.strip():
        label = tr("{label}: {text}", label=label, text=" ".join(text.split()))
    return f"- {label} ({one_line(place)})" if place else f"- {label}"
