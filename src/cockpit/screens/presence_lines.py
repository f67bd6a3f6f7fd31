"""What the agents beside are doing, for the Run screen with a run or without."""

import time
from collections.abc import Sequence

from rich.text import Text

from cockpit.base.ages import age
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.turns.presence import Presence
from cockpit.turns.text import state_word
from cockpit.widgets.safe_text import ACCENT, DOUBT, QUIET, join, plain, spread

_SIGNS = {"working": ("●", f"bold {ACCENT}"), "waiting": ("…", f"bold {DOUBT}"), "idle": ("·", QUIET)}


def age_of(moment: float) -> str:
    seconds = time.time() - moment
    return tr("now") if seconds < 60 else age(seconds)


def presence_title(agent: Presence) -> str:
    return f"{one_line(agent.turn.agent)} {state_word(agent.state)}"


def presence_lines(agents: Sequence[Presence], width: int) -> list[Text]:
    """One for each agent, with the last thing that it did or said."""
    lines, has_namesakes = [], len({each.turn.agent for each in agents}) < len(agents)
    for agent in agents:
        sign, style = _SIGNS[agent.state]
        number = plain(tr("turn {number}", number=agent.turn.number) if has_namesakes else "", QUIET)
        latest = _said(agent) or (agent.activity[-1][1] if agent.activity else "")
        left = join([plain(f"{sign} {presence_title(agent)}", style), join([number, plain(latest)], " · ")], " · ")
        lines.append(spread(left, plain(age_of(agent.heard), QUIET), width))
    return lines


def activity_lines(agent: Presence, most: int, width: int) -> list[Text]:
    """Its last tool calls, and what it said at its stop."""
    steps = [*agent.activity, *([(agent.heard, _said(agent))] if _said(agent) else [])]
    lines = [spread(plain(text), plain(age_of(at), QUIET), width) for at, text in steps[-most:]]
    return lines or [plain(tr("No tool call yet."), QUIET)]


def _said(agent: Presence) -> str:
    return f"“{agent.turn.last_words}”" if agent.turn.ended and agent.turn.last_words else ""
