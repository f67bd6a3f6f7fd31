"""Which rules the screen lists, and in what order. It knows no widget."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cockpit.rules.describing import Preview, preview
from cockpit.rules.grouping import crowd
from cockpit.rules.injection import Budget, read_budget
from cockpit.rules.library import Library, RulesFile, read_files
from cockpit.rules.record import CANDIDATE, CONFLICT, STATUSES
from cockpit.rules.standing import Standing, Standings, evidence, is_spent, load_standings
from cockpit.text.messages import later, tr
from cockpit.workspace.project import Project

ALL, INBOX, CONFLICTS, PREVIEW = "all", "inbox", "conflicts", "preview"
VIEWS = {ALL: later("All"), INBOX: later("Inbox"), CONFLICTS: later("Conflicts"), PREVIEW: later("Preview")}

_URGENCY = {status: rank for rank, status in enumerate(STATUSES)}
ORDERS: dict[str, Callable[[Standing], Any]] = {
    later("by status"): lambda each: (_URGENCY[each.status], evidence(each)),
    later("by hits"): evidence,
    later("by last hit"): lambda each: -each.last_hit,
    later("newest first"): lambda each: -each.rule.created,
    later("by scope"): lambda each: each.rule.scope,
}


class Snapshot:
    """The library at one moment, with all that keys need worked out, so that a thread can make it."""

    def __init__(self, project: Project, before: "Snapshot | None") -> None:
        self.files: list[RulesFile] = read_files(project)
        self.library: Library = before.library if before and before.files == self.files else Library(self.files)
        self.standings: Standings = load_standings(project)
        self.budget: Budget = read_budget(project)
        everything = list(self.standings.by_id.values())
        self.sorted = {name: sorted(everything, key=key) for name, key in ORDERS.items()}
        self.searched = {each.rule.rule_id: _searched(each) for each in everything}
        self.counts = {
            ALL: len(everything),
            INBOX: sum(each.status == CANDIDATE for each in everything),
            CONFLICTS: sum(each.status == CONFLICT for each in everything),
        }
        self.crowd = crowd(each.rule for each in everything)
        self.spent = sum(map(is_spent, everything))


@dataclass
class Listing:
    snapshot: Snapshot | None = None
    view: str = ALL
    order: str = next(iter(ORDERS))
    query: str = ""
    files: list[str] = field(default_factory=list)
    work: str = ""
    rows: list[Standing] = field(default_factory=list)
    previewed: Preview | None = None
    why: dict[str, tuple[bool, str]] = field(default_factory=dict)

    def take(self, snapshot: Snapshot, previewed: Preview) -> None:
        self.snapshot, self.previewed = snapshot, previewed
        self.why = {each.rule.rule_id: (held, text) for each, held, text in previewed.reasons}

    def arrange(self) -> None:
        if self.snapshot is None or self.previewed is None:
            return
        rows = self.snapshot.sorted[self.order]
        if self.view == PREVIEW:
            rows = [each for each, _, _ in self.previewed.reasons]
        elif self.view != ALL:
            rows = [each for each in rows if each.status == (CANDIDATE if self.view == INBOX else CONFLICT)]
        for word in self.query.casefold().split():
            rows = [each for each in rows if word in self.snapshot.searched[each.rule.rule_id]]
        self.rows = rows


def load(project: Project, listing: Listing) -> tuple[Snapshot, Preview]:
    snapshot = Snapshot(project, listing.snapshot)
    return snapshot, preview(snapshot.standings, listing.files, listing.work, snapshot.budget)


def _searched(standing: Standing) -> str:
    rule = standing.rule
    owner = f"personal {tr('personal')}" if rule.personal else ""
    texts = (rule.rule_id, rule.condition, rule.action, rule.reason, rule.summary, rule.tag, rule.pattern)
    return " ".join(
        (*texts, *rule.scope, *rule.symbols, standing.status, tr(STATUSES[standing.status]), owner)
    ).casefold()
