"""Tell the person that a run or a turn needs them: in the pane's title, with the bell and on the desktop."""

import os
from collections.abc import Callable, Mapping

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.project.preferences import Preferences
from cockpit.screens.feed import Feeds, RunFeed

SAVE_TITLE = "\x1b[22;2t"
RESTORE_TITLE = "\x1b]2;\x1b\\\x1b[23;2t"  # blank, where the terminal keeps no stack of titles


class Attention:
    def __init__(self, feeds: Feeds, write: Callable[[str], None]) -> None:
        self._feeds, self._write = feeds, write
        self._title = ""
        self._known: set[tuple[object, str]] | None = None

    def notice(self, preferences: Preferences) -> None:
        """Set the title, and ring for each new need. Needs that were there when the pane opened do not ring."""
        feeds, state = self._feeds, self._feeds.shown.state
        name = one_line(f"cockpit · {feeds.home.project.name}", 60)
        needs = [((feed.project, count), text) for feed in feeds.with_runs for count, text in self._needs(feed)]
        for need in feeds.home.needs_of_turns:
            needs += (
                []
                if need.is_with_agent
                else [((feeds.home.project, need.turn.number if need.kind == "false claim" else 0), need.text)]
            )
        if feeds.queue and not feeds.queue.live and feeds.queue.record.stopped and not feeds.queue.record.by_person:
            needs.append(((feeds.home.project, 0), feeds.queue.headline))
        title = f"{name} · {state.stage}" if state and not feeds.shown.shows_turns else name
        title = f"! {name} · {tr('Needs you')}" if feeds.needing_person else title
        if title != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}\x1b\\")
        news = [] if self._known is None else [text for occasion, text in needs if (occasion, text) not in self._known]
        self._known = set(needs)
        if news and preferences.bell:
            self._write("\a")
        if news and preferences.desktop:
            self._write(desktop_notice(name, news[0], os.environ))

    def _needs(self, feed: RunFeed) -> list[tuple[int, str]]:
        state = feed.state
        if state is None or state.parked or (state.question and state.question.topic == "paused"):
            return []
        if state.closed:
            return [(0, f"{state.stage}: {state.target.title}")] if state.stage == "DONE" else []
        return [(len(state.calls) if state.question else 0, text) for text in feed.needs()]


def desktop_notice(title: str, message: str, environment: Mapping[str, str]) -> str:
    """Terminals know one of three sequences, and ignore the others. Inside tmux, their variables still tell which."""
    title, message = (one_line(text).replace(";", ",") for text in (title, message))
    terminal = environment.get("TERM", "")
    if "KITTY_WINDOW_ID" in environment or "kitty" in terminal:
        sequence = f"\x1b]99;;{title}: {message}\x1b\\"
    elif "VTE_VERSION" in environment or terminal.startswith(("foot", "rxvt")):
        sequence = f"\x1b]777;notify;{title};{message}\x1b\\"
    else:
        sequence = f"\x1b]9;{title}: {message}\x1b\\"
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\" if "TMUX" in environment else sequence
