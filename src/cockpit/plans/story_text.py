"""A story's own text for a brief, which lists the criteria by number after it."""

import re

from cockpit.base.messages import tr
from cockpit.plans.labels import Meaning, fold, meaning_of
from cockpit.plans.model import Story

_MARKER = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+(?:\[.\]\s*)?|\[.\]\s*)")


def without_criteria(story: Story) -> str:
    """Only whole items go, with a label that has nothing left under it."""
    criteria = [_words(each.text) for each in story.criteria]
    if _words(story.body) in (*criteria, _words(story.title)):
        return ""
    body = story.body
    if any(fold(each.text).startswith(("step ", "步骤")) for each in story.criteria):
        return body  # each step heads its own instructions
    if story.criteria:  # a repair's first criterion is the person's note
        with_note = tr("The person sent it back: {note}", note=story.criteria[0].text)
        body = body.replace(with_note, tr("The person sent it back."))
    lines, kept, start = body.split("\n"), list[str](), 0
    while start < len(lines):
        if length := _criterion_length(lines[start:], criteria):
            _drop_label(kept)
        else:
            kept.append(lines[start])
        start += length or 1
    return "\n".join(kept).strip("\n")


def _criterion_length(lines: list[str], criteria: list[str]) -> int:
    """How many of the first lines are one criterion."""
    for length in range(1, len(lines) + 1) if _MARKER.match(lines[0]) else ():
        words = _words("\n".join(lines[:length]))
        if words in criteria:
            return 0 if _has_more_under_it(lines, length) else length
        if not any(each.startswith(words) for each in criteria):
            break
    return 0


def _has_more_under_it(lines: list[str], length: int) -> bool:
    """Such as Kiro's `_Requirements: 1.1_`, which would be left with nothing to say what it is about."""
    following = next((line for line in lines[length:] if line.strip()), "")
    return len(following) - len(following.lstrip()) > len(lines[0]) - len(lines[0].lstrip())


def _drop_label(kept: list[str]) -> None:
    last = max((index for index, line in enumerate(kept) if line.strip()), default=None)
    if last is not None and len(kept[last]) < 60 and meaning_of(kept[last]) is Meaning.CRITERIA:
        del kept[last:]


def _words(text: str) -> str:
    return "".join(word for line in text.split("\n") for word in _without_marker(line).split())


def _without_marker(line: str) -> str:
    marker = _MARKER.match(line)
    return line[marker.end() :] if marker else line
