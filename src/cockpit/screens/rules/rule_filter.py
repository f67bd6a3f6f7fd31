"""Which rules the screen lists, and in what order. It knows no widget."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cockpit.base.messages import tr, translatable
from cockpit.project.paths import Project
from cockpit.rules.grouping import candidates_to_merge
from cockpit.rules.index import IndexedRules, Probes, consult
from cockpit.rules.injection import Budget, read_budget
from cockpit.rules.library import Library, read_files
from cockpit.rules.rule import CANDIDATE, CONFLICT, STATUSES
from cockpit.rules.rule_status import RuleStatus, by_evidence, is_spent, statuses_of
from cockpit.rules.rule_text import Preview, preview

ALL, INBOX, CONFLICTS, PREVIEW = "all", "inbox", "conflicts", "preview"
VIEWS = {
    ALL: translatable("All"),
    INBOX: translatable("Inbox"),
    CONFLICTS: translatable("Conflicts"),
    PREVIEW: translatable("Preview"),
}

_AGEING_SECONDS = 600
_URGENCY = {status: rank for rank, status in enumerate(STATUSES)}
ORDERS: dict[str, Callable[[RuleStatus], Any]] = {
    translatable("by status"): lambda each: (_URGENCY[each.status], by_evidence(each)),
    translatable("by hits"): by_evidence,
    translatable("by last hit"): lambda each: -each.last_hit,
    translatable("newest first"): lambda each: -each.rule.created,
    translatable("by scope"): lambda each: each.rule.scope,
}


class LoadedRules:
    """The library at one moment, sorted and indexed for the filter. It is made in a thread, so no key waits."""

    def __init__(self, project: Project, indexed: IndexedRules, probes: Probes, before: "LoadedRules | None") -> None:
        self.indexed, self.probes, self.made = indexed, probes, time.time()
        unchanged = before.library if before and before.indexed[:2] == indexed[:2] else None
        self.library: Library = Library(read_files(project)) if unchanged is None else unchanged
        self.statuses = statuses_of(indexed)
        everything = list(self.statuses.by_id.values())
        self.sorted = {name: sorted(everything, key=key) for name, key in ORDERS.items()}
        self.searched = {each.rule.rule_id: _searched(each) for each in everything}
        self.counts = {
            ALL: len(everything),
            INBOX: sum(each.status == CANDIDATE for each in everything),
            CONFLICTS: sum(each.status == CONFLICT for each in everything),
        }
        self.mergeable = candidates_to_merge(each.rule for each in everything)
        self.spent = sum(map(is_spent, everything))


@dataclass
class RuleFilter:
    loaded: LoadedRules | None = None
    view: str = ALL
    order: str = next(iter(ORDERS))
    query: str = ""
    files: list[str] = field(default_factory=list)
    work: str = ""
    rows: list[RuleStatus] = field(default_factory=list)
    budget: Budget = field(default_factory=Budget)
    previewed: Preview | None = None
    why: dict[str, tuple[bool, str]] = field(default_factory=dict)

    def take(self, loaded: LoadedRules, budget: Budget, previewed: Preview) -> None:
        self.loaded, self.budget, self.previewed = loaded, budget, previewed
        self.why = {each.rule.rule_id: (held, text) for each, held, text in previewed.reasons}

    def arrange(self) -> None:
        if self.loaded is None or self.previewed is None:
            return
        rows = self.loaded.sorted[self.order]
        if self.view == PREVIEW:
            rows = [each for each, _, _ in self.previewed.reasons]
        elif self.view != ALL:
            rows = [each for each in rows if each.status == (CANDIDATE if self.view == INBOX else CONFLICT)]
        for word in self.query.casefold().split():
            rows = [each for each in rows if word in self.loaded.searched[each.rule.rule_id]]
        self.rows = rows


def load(project: Project, listed: RuleFilter, *, anyway: bool) -> tuple[LoadedRules, Budget, Preview] | None:
    """Read the library again. None if nothing has changed, as after most events."""
    before, budget = listed.loaded, read_budget(project)
    indexed, probes = consult(project, lambda index: (index.indexed, index.probes()))
    recent = before and time.time() - before.made < _AGEING_SECONDS
    if before and recent and not anyway and (before.indexed, listed.budget) == (indexed, budget):
        return None
    loaded = LoadedRules(project, indexed, probes, before)
    return loaded, budget, preview(loaded.statuses, listed.files, listed.work, budget)


def _searched(entry: RuleStatus) -> str:
    rule = entry.rule
    owner = f"personal {tr('personal')}" if rule.personal else ""
    texts = (rule.rule_id, rule.condition, rule.action, rule.reason, rule.summary, rule.tag, rule.pattern)
    status = (entry.status, tr(STATUSES[entry.status]))
    return " ".join((*texts, *rule.scope, *rule.symbols, *status, owner)).casefold()
