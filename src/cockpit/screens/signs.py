"""The signs of runs and of evidence, which the Run and Review screens share."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from rich.text import Text

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import Judgement, LineState
from cockpit.evidence.report import SIGNS, Mark, summary_marks
from cockpit.screens.feed import RunFeed
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, plain

_EVIDENCE_STYLES = {"good": GOOD, "bad": BAD, "doubt": DOUBT, "partial": DOUBT, "off": QUIET}
LINE_SIGNS: dict[LineState, tuple[str, str]] = {
    "proven": (SIGNS["good"], GOOD),
    "run": (SIGNS["partial"], f"bold {DOUBT}"),
    "unrun": ("▲", f"bold {BAD}"),
    "unknown": (SIGNS["off"], QUIET),
}


class RunSign(NamedTuple):
    sign: str
    word: str
    style: str


def evidence_signs(judgement: Judgement) -> list[Text]:
    return mark_signs(summary_marks(judgement))


def mark_signs(marks: Iterable[tuple[Mark, str]]) -> list[Text]:
    return [plain(f"{SIGNS[mark]} {text}", _EVIDENCE_STYLES[mark]) for mark, text in marks]


def name_of(feed: RunFeed) -> str:
    return one_line(feed.state.target.title if feed.state else feed.project.name, 60)


def need_of(feed: RunFeed) -> str:
    """The first thing that it needs the person for."""
    return one_line(next(iter(feed.needs()), tr("unreadable") if feed.error else ""))


def sign_of(feed: RunFeed) -> RunSign:
    state = feed.state
    if state is None:
        return RunSign("✗", tr("unreadable"), BAD) if feed.error else RunSign("–", tr("no run"), QUIET)
    if state.stage == "ABORT":
        return RunSign("✗", tr("aborted"), QUIET)
    if state.closed and state.merge_wanted and feed.running:
        return RunSign("●", tr("merging"), ACCENT)
    if state.closed and state.why_unmerged:
        return RunSign("!", tr("unmerged"), DOUBT)
    if state.closed and not state.reviewed:
        return RunSign("!", tr("unreviewed"), DOUBT)
    if state.closed:
        return RunSign("✓", tr("merged") if state.merged_into else tr("approved"), GOOD)
    if state.parked:
        return RunSign("–", tr("parked"), QUIET)
    if feed.needs():
        return RunSign("!", tr("needs you"), DOUBT)
    if feed.is_queued:
        return RunSign("…", tr("queued"), QUIET)
    if limit := state.limit_waited_for(time.time()):
        until = time.strftime("%H:%M", time.localtime(limit[0]))
        return RunSign("…", tr("rate-limited until {time}", time=until), QUIET)
    return RunSign("●", tr("running"), ACCENT)
