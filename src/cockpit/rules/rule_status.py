"""Each rule's status today. Hits, age and conflicts are worked out on reading, so they change no file."""

import time
from collections import Counter
from typing import NamedTuple

from cockpit.base.plain import Frozen
from cockpit.project.paths import Project
from cockpit.rules.index import IndexedRules, consult
from cockpit.rules.rule import ACTIVE, CANDIDATE, CONFLICT, DAY, IN_FORCE, RETIRED, SUGGEST, Rule

QUIET_DAYS = 30
RULES_PER_SYMBOL = 3


class RuleStatus(NamedTuple):
    rule: Rule
    status: str
    hits: int
    last_hit: float
    rivals: tuple[str, ...] = ()

    @property
    def quiet_since(self) -> float:
        """0 when the rule's line gives no date, and then it does not age."""
        return max(self.last_hit, self.rule.activated or self.rule.created)


class RuleStatuses(Frozen):
    by_id: dict[str, RuleStatus]
    problems: list[str]


def by_evidence(current: RuleStatus) -> tuple[int, float, str]:
    """Sorts the better-evidenced first."""
    return -current.hits, -(current.last_hit or current.rule.activated), current.rule.rule_id


def is_spent(current: RuleStatus) -> bool:
    """Whether it was hit once at most, and not within the month. A pattern with no hits is working, so it stays."""
    if current.status in (CANDIDATE, RETIRED, CONFLICT) or current.rule.pattern or current.hits > 1:
        return False
    return current.quiet_since < time.time() - QUIET_DAYS * DAY if current.quiet_since else current.hits == 1


def load_statuses(project: Project) -> RuleStatuses:
    return statuses_of(consult(project, lambda index: index.indexed))


def statuses_of(indexed: IndexedRules) -> RuleStatuses:
    stale = time.time() - QUIET_DAYS * DAY
    by_id = {}
    for rule in indexed.rules:
        count, last = indexed.hits.get(rule.rule_id, (0, 0.0))
        status, last_hit = rule.status, last or rule.last_hit
        if status == SUGGEST and last > stale:
            status = ACTIVE
        elif status == ACTIVE and not rule.pattern and 0 < max(last_hit, rule.activated or rule.created) <= stale:
            status = SUGGEST
        by_id[rule.rule_id] = RuleStatus(rule, status, rule.trigger_count + count, last_hit)
    _limit_symbols(by_id)
    _mark_conflicts(by_id, indexed.rivals)
    return RuleStatuses(by_id, indexed.problems)


def _limit_symbols(by_id: dict[str, RuleStatus]) -> None:
    """A fourth rule is refused when it is made, but a merge of two branches can still bring one."""
    taken: Counter[str] = Counter()
    named = [each for each in by_id.values() if each.rule.symbols and each.status == ACTIVE]
    for each in sorted(named, key=lambda each: (not each.rule.pattern, by_evidence(each))):
        if each.rule.pattern or all(taken[symbol] < RULES_PER_SYMBOL for symbol in each.rule.symbols):
            taken.update(each.rule.symbols)
        else:
            by_id[each.rule.rule_id] = each._replace(status=SUGGEST)


def _mark_conflicts(by_id: dict[str, RuleStatus], found: dict[str, tuple[str, ...]]) -> None:
    rivals = {rule_id: set(others) for rule_id, others in found.items()}
    for each in by_id.values():
        if each.status == CONFLICT:
            marked = (other for other in each.rule.conflicts_with if other in by_id and by_id[other].status == CONFLICT)
            rivals.setdefault(each.rule.rule_id, set()).update(marked)
    live = {rule_id: by_id[rule_id] for rule_id in rivals if rule_id in by_id and by_id[rule_id].status in IN_FORCE}
    for rule_id, each in live.items():
        others = (live[other] for other in rivals[rule_id] if other in live and other != rule_id)
        if ids := tuple(other.rule.rule_id for other in sorted(others, key=by_evidence)):
            by_id[rule_id] = each._replace(status=CONFLICT, rivals=ids)
        elif each.rule.conflicts_with:
            by_id[rule_id] = each._replace(status=ACTIVE)  # its rival is gone
