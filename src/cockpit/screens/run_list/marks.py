"""Where a run stands, in a sign and a word."""

import time
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.screens.feed import RunFeed
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET


class Mark(NamedTuple):
    sign: str
    word: str
    style: str


def name_of(feed: RunFeed) -> str:
    return one_line(feed.state.target.title if feed.state else feed.project.root.name, 60)


def need_of(feed: RunFeed) -> str:
    """The first thing that it needs the person for."""
    return one_line(next(iter(feed.needs()), tr("unreadable") if feed.error else ""))


def mark_of(feed: RunFeed) -> Mark:
    state = feed.state
    if state is None:
        return Mark("✗", tr("unreadable"), BAD) if feed.error else Mark("–", tr("no run"), QUIET)
    if state.stage == "ABORT":
        return Mark("✗", tr("aborted"), QUIET)
    if state.closed and state.merge_wanted and feed.running:
        return Mark("●", tr("merging"), ACCENT)
    if state.closed and state.why_unmerged:
        return Mark("!", tr("unmerged"), DOUBT)
    if state.closed and not state.reviewed:
        return Mark("!", tr("unreviewed"), DOUBT)
    if state.closed:
        return Mark("✓", tr("merged") if state.merged_into else tr("approved"), GOOD)
    if state.parked:
        return Mark("–", tr("parked"), QUIET)
    if feed.needs():
        return Mark("!", tr("needs you"), DOUBT)
    if feed.is_queued:
        return Mark("…", tr("queued"), QUIET)
    if limit := state.limit_waited_for(time.time()):
        return Mark("…", tr("rate-limited until {time}", time=time.strftime("%H:%M", time.localtime(limit[0]))), QUIET)
    return Mark("●", tr("running"), ACCENT)
