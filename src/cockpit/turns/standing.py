"""What the turns add up to: the work that is not accepted yet, and what needs the person."""

import time
from collections.abc import Sequence
from typing import Literal

from cockpit.base.messages import tr
from cockpit.base.plain import Frozen
from cockpit.base.printable import one_line
from cockpit.turns.model import DUE, MOST_SENT_BACK, UNSEEN_COMMANDS, Turn


class Need(Frozen):
    kind: Literal["false claim", "unseen commands"]
    turn: Turn
    """The turn whose verdict has the fault, or that waits to be verified."""
    text: str
    is_with_agent: bool = False
    """It was sent back, and the agent is at work on it. So it shows, and rings no bell."""


def unsettled(turns: Sequence[Turn]) -> list[Turn]:
    """The turns that carry unaccepted work, and whose change no later turn has taken over."""
    covered = {number for turn in turns if not turn.rewound_to for number in turn.covers}
    return [turn for turn in turns if not (turn.is_settled or turn.number in covered)]


def fault_of(turns: Sequence[Turn], conversation: str) -> Turn | None:
    """The turn whose verdict holds a fault of this conversation, while that still stands."""
    own = (turn for turn in reversed(_on_this_branch(turns)) if turn.conversation == conversation)
    return next((turn for turn in own if turn.result and turn.result.is_blamed and turn.unjudged != DUE), None)


def needs(turns: Sequence[Turn]) -> list[Need]:
    found, open_work = [], _on_this_branch(turns)
    for turn in open_work:
        later = (each for each in reversed(turns) if each.conversation == turn.conversation)
        claim = next((each for each in later if each.number >= turn.number and each.claimed), None)
        if claim and turn.result and (turn.result.is_blamed or turn.result.hides_failure) and turn.unjudged != DUE:
            is_with_agent = claim.ended is None or claim.awaited_until > time.time()
            found.append(Need("false claim", turn, _false_claim(claim, turn.result.headline), is_with_agent))
    if waiting := [turn for turn in open_work if turn.unjudged == UNSEEN_COMMANDS]:
        text = tr("The checks have commands that you have not seen, so no turn is verified.")
        found.append(Need("unseen commands", waiting[-1], text))
    return found


def _on_this_branch(turns: Sequence[Turn]) -> list[Turn]:
    """Unsettled work on another branch than that of the last stop is not in the files."""
    branch = next((turn.branch for turn in reversed(turns) if turn.after), None)
    return [turn for turn in unsettled(turns) if turn.branch == branch]


def _false_claim(claim: Turn, fault: str) -> str:
    text = tr("{agent} said “{words}” {fault}", agent=claim.agent, words=one_line(claim.last_words, 60), fault=fault)
    if claim.ended is None:
        return f"{text} · " + tr("Sent back ({count} of {most}).", count=claim.sent_back, most=MOST_SENT_BACK)
    return text
