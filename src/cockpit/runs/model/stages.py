"""The stage table: pure data, with no clock and no files. Every move of a run goes through `after`."""

from enum import StrEnum

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

MAX_REPAIRS = 2


class Stage(StrEnum):
    START = "START"
    ANALYZE = "ANALYZE"
    CONFIRM = "CONFIRM"
    DESIGN = "DESIGN"
    IMPLEMENT = "IMPLEMENT"
    VERIFY = "VERIFY"
    JUDGE = "JUDGE"
    DONE = "DONE"
    FAILED = "FAILED"
    ABORT = "ABORT"


class Move(StrEnum):
    PASS = "pass"
    """The gate holds, or the flow does not need the stage."""
    REPAIR = "repair"
    """The same stage again."""
    REANALYZE = "reanalyze"
    REDESIGN = "redesign"
    REIMPLEMENT = "reimplement"
    REVERIFY = "reverify"
    REJUDGE = "rejudge"
    FAIL = "fail"
    ABORT = "abort"
    RESTART = "restart"


class Flow(StrEnum):
    DEVELOP = "develop"
    FIX = "fix"
    QUICK = "quick"
    REVIEW = "review"


class IllegalMove(CockpitError):
    """The table has no such move."""


PIPELINE = (Stage.ANALYZE, Stage.CONFIRM, Stage.DESIGN, Stage.IMPLEMENT, Stage.VERIFY, Stage.JUDGE)
CLOSED = (Stage.DONE, Stage.ABORT)

_GIVE_UP = {Move.FAIL: Stage.FAILED, Move.ABORT: Stage.ABORT}

TABLE: dict[Stage, dict[Move, Stage]] = {
    Stage.START: {Move.PASS: Stage.ANALYZE, Move.ABORT: Stage.ABORT},
    Stage.ANALYZE: {Move.PASS: Stage.CONFIRM, Move.REPAIR: Stage.ANALYZE, **_GIVE_UP},
    Stage.CONFIRM: {Move.PASS: Stage.DESIGN, Move.REANALYZE: Stage.ANALYZE, Move.ABORT: Stage.ABORT},
    Stage.DESIGN: {Move.PASS: Stage.IMPLEMENT, Move.REPAIR: Stage.DESIGN, **_GIVE_UP},
    Stage.IMPLEMENT: {Move.PASS: Stage.VERIFY, Move.REPAIR: Stage.IMPLEMENT, Move.REDESIGN: Stage.DESIGN, **_GIVE_UP},
    Stage.VERIFY: {Move.PASS: Stage.JUDGE, Move.REPAIR: Stage.VERIFY, Move.REIMPLEMENT: Stage.IMPLEMENT, **_GIVE_UP},
    Stage.JUDGE: {
        Move.PASS: Stage.DONE,
        Move.REDESIGN: Stage.DESIGN,
        Move.REIMPLEMENT: Stage.IMPLEMENT,
        Move.REVERIFY: Stage.VERIFY,
        **_GIVE_UP,
    },
    Stage.FAILED: {
        Move.REANALYZE: Stage.ANALYZE,
        Move.REDESIGN: Stage.DESIGN,
        Move.REIMPLEMENT: Stage.IMPLEMENT,
        Move.REVERIFY: Stage.VERIFY,
        Move.REJUDGE: Stage.JUDGE,
        Move.ABORT: Stage.ABORT,
    },
    Stage.DONE: {Move.RESTART: Stage.START, Move.REJUDGE: Stage.JUDGE, Move.REANALYZE: Stage.ANALYZE},
    Stage.ABORT: {Move.RESTART: Stage.START},
}

# The stages that a flow passes through without work. CONFIRM is in none.
SKIPPED: dict[Flow, frozenset[Stage]] = {
    Flow.DEVELOP: frozenset(),
    Flow.FIX: frozenset({Stage.DESIGN}),
    Flow.QUICK: frozenset({Stage.ANALYZE, Stage.DESIGN}),
    Flow.REVIEW: frozenset({Stage.DESIGN, Stage.IMPLEMENT, Stage.VERIFY, Stage.JUDGE}),
}


def after(stage: Stage, move: Move) -> Stage:
    if move not in TABLE[stage]:
        legal = ", ".join(f"{name} → {target}" for name, target in TABLE[stage].items())
        raise IllegalMove(tr("{stage} has no move `{move}`; it has: {legal}", stage=stage, move=move, legal=legal))
    return TABLE[stage][move]


def _passes_from(stage: Stage) -> tuple[Stage, ...]:
    following = TABLE[stage].get(Move.PASS)
    return (following, *_passes_from(following)) if following else ()


MAIN_PATH = _passes_from(Stage.START)
"""The stages of a run whose every gate holds, to its end."""
