"""What happened to the rules, in counts. It makes no claim that a rule caused anything."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.messages import translatable
from cockpit.project.paths import Project
from cockpit.rules.index import Index, consult
from cockpit.rules.rule import CANDIDATE, CONFLICT, DAY, IN_FORCE, RETIRED, SUGGEST, Rule
from cockpit.rules.rule_status import QUIET_DAYS, RuleStatus, by_evidence, statuses_of

SECTIONS = {
    "new": translatable("New"),
    "hit": translatable("Hit"),
    "demoted": translatable("Demoted"),
    "retired": translatable("Retired"),
    "conflicts": translatable("Conflicts"),
    "not_helping": translatable("In prompts, yet the mistake recurs"),
    "candidates": translatable("Waiting for you"),
}

_RECURRING = 2


class Recurrence(NamedTuple):
    """How often this clone recorded the mistake, on each side of the rule's activation."""

    before: int
    days_before: int
    after: int
    days_after: int


class DigestItem(NamedTuple):
    current: RuleStatus
    recent_hits: int
    injected: int
    hits_since_injected: int
    recurrence: Recurrence | None


def recurrence(rule: Rule, times: Sequence[float]) -> Recurrence | None:
    """None for a rule that does not say when it went in."""
    if not rule.activated:
        return None
    before = bisect_right(times, rule.activated)
    days_before = _days(rule.activated - times[0]) if before else 0
    return Recurrence(before, days_before, len(times) - before, _days(time.time() - rule.activated))


def digest(project: Project, days: int) -> dict[str, list[DigestItem]]:
    """The items of each of `SECTIONS`, the better-evidenced first."""
    since = time.time() - days * DAY
    items = consult(project, lambda index: _items(index, since))
    return {name: [item for item in items if _sections(item, since)[name]] for name in SECTIONS}


def _items(index: Index, since: float) -> list[DigestItem]:
    injections, items = index.injections(), []
    for each in sorted(statuses_of(index.indexed).by_id.values(), key=by_evidence):
        times = index.times(each.rule)
        injected, first = injections.get(each.rule.rule_id, (0, time.time()))
        recent = len(times) - bisect_right(times, max(since, each.rule.activated))
        later_hits = len(times) - bisect_right(times, first)
        items.append(DigestItem(each, recent, injected, later_hits, recurrence(each.rule, times)))
    return items


def _sections(item: DigestItem, since: float) -> dict[str, bool]:
    current, rule, status = item.current, item.current.rule, item.current.status
    accepted = status not in (CANDIDATE, RETIRED)
    demoted_at = rule.updated if rule.status == SUGGEST else current.quiet_since + QUIET_DAYS * DAY
    return {
        "new": accepted and rule.activated > since,
        "hit": accepted and (item.recent_hits > 0 or current.last_hit > max(since, rule.activated)),
        "demoted": status == SUGGEST and demoted_at > since,
        "retired": status == RETIRED and rule.updated > since,
        "conflicts": status == CONFLICT,
        "not_helping": status in IN_FORCE and item.hits_since_injected >= _RECURRING and item.recent_hits > 0,
        "candidates": status == CANDIDATE,
    }


def _days(seconds: float) -> int:
    return max(1, round(seconds / DAY))
