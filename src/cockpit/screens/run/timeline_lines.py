"""The timeline as lines: the time, a sign, and what happened."""

import time
from collections.abc import Iterable
from itertools import islice

from cockpit.base.messages import language, tr
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.timeline import Event, Timeline
from cockpit.runs.render.timeline_text import Told, tell
from cockpit.screens.run.signs import sign
from cockpit.widgets.safe_text import QUIET, AnyText, join, plain

IN_VIEW = 80
"""More events than the tallest pane has rows for."""


class TimelineLines:
    """Each event is put into words once, and only when it is to be shown."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._lines: dict[tuple[str, int], AnyText | None] = {}

    def latest(self, count: int | None = IN_VIEW, stage: Stage | None = None) -> list[AnyText]:
        """Oldest first, with the date wherever it changes."""
        events = (each for each in reversed(self._timeline.events) if stage in (None, each.stage))
        told = ((event, line) for event in events if (line := self._line(event)))
        return list(_with_dates(reversed(list(islice(told, count))), _day(self._timeline.events[0])))

    def _line(self, event: Event) -> AnyText | None:
        if (key := (language(), event.entry.seq)) not in self._lines:
            told = tell(event)
            self._lines[key] = told and _drawn(event, told)
        return self._lines[key]


def _drawn(event: Event, told: Told) -> AnyText:
    clock = plain(time.strftime("%H:%M ", time.localtime(event.entry.ts)), QUIET)
    text = tr("{label}: {text}", label=told.text, text=told.detail) if told.detail else told.text
    return join([clock, sign(told.mark), plain(text, QUIET if told.mark in ("step", "waiting") else "")])


def _day(event: Event) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(event.entry.ts))


def _with_dates(told: Iterable[tuple[Event, AnyText]], day: str) -> Iterable[AnyText]:
    for event, line in told:
        if (today := _day(event)) != day:
            yield plain(day := today, "bold")
        yield line
