"""All runs as a table: stage, progress, age, last activity and cost."""

import time
from collections.abc import Sequence

from rich.text import Text

from cockpit.base.messages import tr
from cockpit.runs.overview import run_figures
from cockpit.runs.render.phrases import next_action
from cockpit.screens.feed import RunFeed
from cockpit.screens.signs import name_of, need_of, sign_of
from cockpit.widgets.safe_text import QUIET, cut, flow, join, plain, spread

_LEAST_NAME, _LEAST_DOING = 13, 20
_DROPPED_IN_TURN = ("state", "age", "cost", "active")


def table_lines(feeds: Sequence[RunFeed], shown: RunFeed | None, width: int) -> list[Text]:
    """A heading and a row for each run. The columns that matter least go first when the pane is narrow."""
    heads = {"stage": tr("Stage"), "state": tr("State"), "age": tr("Age")}
    heads |= {"active": tr("Active"), "cost": tr("Cost")}
    rows = [{key: plain(head, QUIET) for key, head in heads.items()}, *map(_cells, feeds)]
    widths = {key: max(row[key].cell_len for row in rows) + 1 for key in heads if any(row[key] for row in rows[1:])}
    for key in _DROPPED_IN_TURN:
        if sum(widths.values()) + _LEAST_NAME > width:
            widths.pop(key, None)
    names = [plain(""), *(_name(feed, is_shown=feed is shown) for feed in feeds)]
    room = min(width - sum(widths.values()), max(name.cell_len for name in names) + 1)
    gap = min(1, (width - room - sum(widths.values())) // max(1, len(widths)))
    doings = [plain(tr("Now"), QUIET), *(plain(_doing(feed), QUIET) for feed in feeds)]
    lines = []
    for name, row, doing in zip(names, rows, doings, strict=True):
        cells = (_padded(join([plain(" "), row[key]], ""), size + gap) for key, size in widths.items())
        line = join([_padded(name, room), *cells], "")
        lines.append(cut(join([line, doing]), width) if width - line.cell_len > _LEAST_DOING else line)
    return lines


def _doing(feed: RunFeed) -> str:
    return need_of(feed) or (next_action(feed.state) if feed.open_state and feed.state else "")


def list_lines(feeds: Sequence[RunFeed], width: int) -> list[Text]:
    """For a narrow pane with rows to spare: the same figures, under each run's name."""
    lines = []
    for feed in feeds:
        cells = _cells(feed)
        lines.append(spread(_name(feed), cells["state"], width))
        age = plain(tr("{time} old", time=cells["age"].plain) if cells["age"] else "")
        active = plain(tr("active {when}", when=cells["active"].plain) if cells["active"] else "")
        figures = filter(None, [cells["stage"], age, active, cells["cost"]])
        lines += [plain(f"  {line.plain}", QUIET) for line in flow(figures, width - 2, " · ")]
    return lines


def _name(feed: RunFeed, *, is_shown: bool = False) -> Text:
    mark = sign_of(feed)
    return join([plain(mark.sign, mark.style), plain(name_of(feed), "bold underline" if is_shown else "")])


def _cells(feed: RunFeed) -> dict[str, Text]:
    mark = sign_of(feed)
    figures = run_figures(feed.journal, time.time())._asdict()
    figures["stage"] = f"{figures['stage']} {figures.pop('progress')}".strip()
    return {key: plain(text) for key, text in figures.items()} | {"state": plain(mark.word, mark.style)}


def _padded(text: Text, width: int) -> Text:
    text = cut(text, width)
    return join([text, plain(" " * (width - text.cell_len))], "")
