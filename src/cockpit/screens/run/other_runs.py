"""What the Run screen adds when there are several runs, or a queue."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from rich.text import Text

from cockpit.base.messages import language, tr
from cockpit.base.printable import one_line
from cockpit.base.short_lists import and_more
from cockpit.runs.overview import while_away
from cockpit.runs.render.phrases import stage_name
from cockpit.screens.feed import Feeds, RunFeed
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.runs_table import list_lines, table_lines
from cockpit.screens.signs import name_of, need_of, sign_of
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import ACCENT, DOUBT, QUIET, AnyText, cut, join, plain, spread

_MOST_OTHERS = 3
_ROWS_FOR_A_RUN = 7
"""Above a run, the table lists one run for so many rows of the pane."""
_TABLE_WIDTH = 56


class OtherRuns:
    def __init__(self, feed: RunFeed, layout: RunLayout, key_for: Callable[[str], Key]) -> None:
        self._feed, self._feeds, self._layout, self._key_for = feed, feed.all_runs, layout, key_for
        self._away: tuple[object, str] = (None, "")

    def show(self) -> None:
        """Below the run's own needs, in the same box, come those of the others."""
        layout, others = self._layout, [feed for feed in self._feeds.needing_person if feed is not self._feed]
        layout.show(layout.runs, self._summary_lines if self._feed.state and self._feeds.has_several else [])
        layout.show(layout.others, partial(self._other_needs, others) if others else [])

    def show_overview(self) -> None:
        """List all runs, for a checkout that has no run of its own."""
        self._layout.show_text(tr("All runs"), self._overview, "overview")

    def news(self) -> list[AnyText]:
        queue, away = self._feeds.queue, self._while_away()
        halted = queue and not queue.live
        return [*([plain(away)] if away else []), *([plain(queue.headline, DOUBT)] if queue and halted else [])]

    def _while_away(self) -> str:
        journals = [feed.journal for feed in self._feeds.with_runs if feed.journal]
        if (moment := (language(), [(each.folder, each.state.seq) for each in journals])) != self._away[0]:
            self._away = (moment, while_away(journals))
        return self._away[1]

    def _summary_lines(self, width: int) -> list[AnyText]:
        runs, queue = [feed for feed in self._feeds.listed if feed.state or feed.error], self._feeds.queue
        counts = Counter((mark.sign, mark.style) for mark in map(sign_of, runs))
        tally = [plain(f"{sign} {count}", style) for (sign, style), count in sorted(counts.items())]
        if queue and queue.unstarted:
            tally.append(plain(tr("{count} queued", count=len(queue.unstarted)), QUIET))
        place = f"{runs.index(self._feed) + 1}/{len(runs)}" if self._feed in runs else ""
        left = join([plain(place, f"bold {ACCENT}"), plain(name_of(self._feed), "bold")])
        summary = spread(left, join([*tally, self._key_for("runs").button()], "  "), width, 8)
        if self._layout.is_short:
            return [summary]
        most = self._layout.size.height // _ROWS_FOR_A_RUN
        first = max(0, min(runs.index(self._feed) - most // 2, len(runs) - most)) if self._feed in runs else 0
        table = table_lines(runs[first : first + most], self._feed, width) if len(runs) > 1 else []
        return [*table, *self.news(), *([""] if table else []), summary]

    def _other_needs(self, others: list[RunFeed], width: int) -> list[AnyText]:
        shown = others[:_MOST_OTHERS] if len(others) > _MOST_OTHERS + 1 else others
        lines: list[AnyText] = [_need_line(feed, width) for feed in shown]
        rest = [plain(line, QUIET) for line in and_more(len(others) - len(shown))]
        return [*lines, join([self._key_for("next_need").button(), *rest], "  ")]

    def _overview(self, width: int) -> list[AnyText]:
        feeds, keys = self._feeds, ("next_run", "runs", "start")
        runs = [feed for feed in feeds.listed if feed is not feeds.home]
        is_table = runs and (width >= _TABLE_WIDTH or self._layout.is_short)
        rows = table_lines(runs, None, width) if is_table else list_lines(runs, width)
        rows += [spread(title, why, min(width, title.cell_len + why.cell_len + 2)) for title, why in queue_rows(feeds)]
        news = self.news()
        return [*news, *([""] if news else []), *rows, "", join((self._key_for(key).button() for key in keys), "  ")]


def run_row(feed: RunFeed) -> tuple[Text, Text]:
    mark, state = sign_of(feed), feed.open_state
    detail = f"{stage_name(state.stage)} · {mark.word}" if state else mark.word
    return join([plain(mark.sign, mark.style), plain(name_of(feed))]), plain(detail, QUIET)


def queue_rows(feeds: Feeds) -> list[tuple[Text, Text]]:
    waiting = feeds.queue.unstarted if feeds.queue else []
    return [(plain(f"… {one_line(each.title)}", QUIET), plain(one_line(each.why), QUIET)) for each in waiting]


def _need_line(feed: RunFeed, width: int) -> Text:
    name = cut(plain(name_of(feed), DOUBT), max(10, width * 2 // 5))
    return cut(join([plain("!", DOUBT), name, plain("·", QUIET), plain(need_of(feed))]), width)
