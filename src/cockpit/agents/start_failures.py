"""Tell a program that cannot start here from an agent that failed at its work."""

import re

from cockpit.agents.exchange import Outage, Reply
from cockpit.base.secrets import mask

_AT_ONCE_SECONDS = 20
# Times, process ids and temporary names differ from one start to the next.
_VARIES = re.compile(r"\b[a-fA-F]*\d[\da-fA-F]*|\d+|\btmp\w+")


def died_at_once(reply: Reply) -> bool:
    """It failed before any model can have worked."""
    return reply.ending == "failed" and reply.seconds < _AT_ONCE_SECONDS and not (reply.tokens or reply.cost_usd)


def as_outage_if_repeated(earlier: Reply, reply: Reply) -> Reply:
    if not died_at_once(reply) or _words(earlier) != _words(reply):
        return reply
    # Some programs print their error where an answer would be.
    detail = reply.detail if "\n" in reply.detail else "\n".join([reply.detail, *reply.answer.strip().split("\n")[-1:]])
    outage = Outage(cause="setup", detail=mask(detail.strip()))
    return reply.model_copy(update={"ending": "unavailable", "outage": outage, "detail": outage.detail})


def _words(reply: Reply) -> str:
    return _VARIES.sub("", f"{reply.detail}\n{reply.answer}")
