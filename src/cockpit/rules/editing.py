"""Every change to the library. A function here only prepares a `RuleEdit`; `save` writes it."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cockpit.agents.process_tree import launched_by_cockpit
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked, write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.base.secrets import mask
from cockpit.project.own_writes import record_own_writes
from cockpit.project.paths import RULES_ATTRIBUTES, Project
from cockpit.rules.library import Library, read_file, read_files, rules_path
from cockpit.rules.pattern_trial import Trial, try_pattern
from cockpit.rules.rule import ACTIVE, CANDIDATE, CONFLICT, IN_FORCE, RETIRED, Fields, Rule, rule_from, stamp_of
from cockpit.rules.rule_status import RULES_PER_SYMBOL, RuleStatus, is_spent, load_statuses

FORMAT_VERSION = 1
DEFAULT_TEAM = "team"

_PROSE = ("condition", "action", "reason", "counter_example", "summary")
_OF_ONE_STATUS = ("merged_into", "conflicts_with")
_FLAGS = re.compile(r"\(\?([aimsux]+)\)")
_GROUP_REFERENCE = re.compile(r"(?<!\\)(?:\\\\)*\\[1-9]|\(\?\(\d")


class RuleDraft(NamedTuple):
    rule: Rule
    fields: Fields
    before: Rule | None


class RuleEdit(NamedTuple):
    drafts: Sequence[RuleDraft]
    trial: Trial | None = None
    """The result of trying a pattern that this edit makes a check. It is shown before saving."""

    @property
    def rule(self) -> Rule:
        return self.drafts[0].rule


class Editor:
    """`team` is the name of the team that owns a rule; None keeps it personal."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.library = Library(read_files(project))

    @cached_property
    def statuses(self) -> dict[str, RuleStatus]:
        return load_statuses(self.project).by_id

    def current(self, rule_id: str) -> Rule:
        return self.library.history(rule_id)[-1].rule

    def propose(self, fields: Fields) -> RuleEdit:
        """A candidate is personal, and does nothing until a person accepts it."""
        return RuleEdit([self._new(fields | {"status": CANDIDATE})])

    def add(self, fields: Fields, team: str | None) -> RuleEdit:
        return self._checked(self._new(fields | _activation() | _owner(team)))

    def accept(self, rule_id: str, changes: Fields, team: str | None) -> RuleEdit:
        rule = self.current(rule_id)
        if self.statuses[rule_id].status in IN_FORCE:
            raise CockpitError(tr("{id} is in force already", id=rule_id))
        if not (changes.get("action") or rule.action):
            raise CockpitError(tr("{id} has no wording yet; give --when, --do and --because", id=rule_id))
        owner = _owner(team) if rule.status == CANDIDATE and rule.personal else {}
        return self._checked(self._next(rule_id, "accepted", changes | _activation() | owner))

    def edit(self, rule_id: str, changes: Fields) -> RuleEdit:
        fields = self.library.history(rule_id)[-1].fields
        if all((fields.get(key) or None) == (value or None) for key, value in changes.items()):
            raise CockpitError(tr("that changes nothing in {id}", id=rule_id))
        if self.current(rule_id).conflicts_with and changes.keys() & {"condition", "action", "scope"}:
            changes = changes | {"status": ACTIVE}  # if it still conflicts, that is found again
        return self._checked(self._next(rule_id, "edited", changes))

    def retire(self, rule_id: str) -> RuleEdit:
        """For a candidate, this is its rejection."""
        status = self.current(rule_id).status
        if status == RETIRED:
            raise CockpitError(tr("{id} is retired already", id=rule_id))
        return RuleEdit([self._next(rule_id, "rejected" if status == CANDIDATE else "retired", {"status": RETIRED})])

    def restore(self, rule_id: str, number: int) -> RuleEdit:
        """Make an old version the newest."""
        old = next((each for each in reversed(self.library.history(rule_id)) if each.rule.version == number), None)
        if old is None:
            raise CockpitError(tr("{id} has no version {version}", id=rule_id, version=number))
        return self._checked(self._next(rule_id, "restored", {}, old.fields))

    def undo(self, edit: RuleEdit) -> RuleEdit:
        drafts: list[RuleDraft] = []
        for rule, _, before in edit.drafts:
            if self.current(rule.rule_id).version != rule.version:
                raise _changed_meanwhile(rule)
            drafts += (self.restore(rule.rule_id, before.version) if before else self.retire(rule.rule_id)).drafts
        return RuleEdit(drafts)

    def promote(self, rule_id: str, team: str) -> RuleEdit:
        rule = self.current(rule_id)
        if not rule.personal or rule.status in (CANDIDATE, RETIRED):
            raise CockpitError(tr("only a personal rule that was accepted can be promoted"))
        draft = self._next(rule_id, "promoted", _owner(team) | self._counts(rule_id))
        return RuleEdit([draft], try_pattern(self.project, draft.rule) if rule.pattern else None)

    def merge(self, kept_id: str, other_ids: Sequence[str]) -> RuleEdit:
        """The kept rule keeps its wording, and gains the others' places and evidence."""
        kept, *others = rules = [self.current(rule_id) for rule_id in dict.fromkeys([kept_id, *other_ids])]
        if not others:
            raise CockpitError(tr("a rule cannot be merged with itself"))
        if kept.status not in IN_FORCE and any(other.status in IN_FORCE for other in others):
            raise CockpitError(tr("{id} is not in force; merge it into the rule that is", id=kept_id))
        last_hit = max(self.statuses[rule.rule_id].last_hit for rule in rules)
        hits: Counter[object] = Counter()
        for rule in rules:  # rules with one tag and scope have counted the same mistakes
            counted_as = (rule.tag or rule.rule_id, rule.scope, rule.source_events)
            hits[counted_as] = max(hits[counted_as], self.statuses[rule.rule_id].hits)
        changes = {
            "scope": _union(rule.scope for rule in rules) if all(rule.scope for rule in rules) else [],
            "symbols": _union(rule.symbols for rule in rules),
            "source_session": _union(rule.source_session for rule in rules),
            "source_events": _union(rule.source_events for rule in rules),
            "counter_example": next((rule.counter_example for rule in rules if rule.counter_example), ""),
            "pattern": _any_of(_union([rule.pattern] for rule in rules if rule.pattern)),
            "trigger_count": sum(hits.values()),
            "last_hit": stamp_of(last_hit),
        }
        gone = [self._next(each.rule_id, "merged", {"status": RETIRED, "merged_into": kept_id}) for each in others]
        return self._checked(self._next(kept_id, "merged", changes), *gone)

    def resolve(self, rule_id: str, *, both: bool = False) -> RuleEdit:
        """Keep this side of a conflict and retire its rivals; or say that they do not conflict."""
        rule, current = self.current(rule_id), self.statuses[rule_id]
        if current.status != CONFLICT:
            raise CockpitError(tr("{id} is in no conflict", id=rule_id))
        cleared = {"compatible_with": [*rule.compatible_with, *current.rivals]} if both else {}
        others = [
            self._next(rival, "resolved", {"status": ACTIVE if both else RETIRED})
            for rival in current.rivals
            if not both or self.current(rival).status == CONFLICT
        ]
        return RuleEdit([self._next(rule_id, "resolved", {"status": ACTIVE, **cleared}), *others])

    def tidy(self) -> RuleEdit:
        """Retire what was hit only once, and write down the demotions, returns and conflicts that time has brought."""
        drafts = []
        for rule_id, each in self.statuses.items():
            status = RETIRED if is_spent(each) else each.status
            if status != each.rule.status:
                rivals = {"conflicts_with": each.rivals} if status == CONFLICT else {}
                drafts.append(self._next(rule_id, "tidied", {"status": status, **rivals, **self._counts(rule_id)}))
        return RuleEdit(drafts)

    def save(self, edit: RuleEdit) -> None:
        if any(_takes_effect(draft) for draft in edit.drafts):
            require_person(self.project)
        with locked(self.project.state_dir / "rules.lock"):
            latest = Library(read_files(self.project)).versions
            for rule, _, before in edit.drafts:
                if (latest[rule.rule_id][-1].rule if rule.rule_id in latest else None) != before:
                    raise _changed_meanwhile(rule)
            team = [draft for draft in edit.drafts if not draft.rule.personal]
            _append(self.project, team, personal=False)
            # Without its copy, a rule that went to the team would be a candidate again on every other branch.
            moved = [draft for draft in team if draft.before and draft.before.personal]
            _append(self.project, [*(draft for draft in edit.drafts if draft.rule.personal), *moved], personal=True)

    def _new(self, fields: Fields) -> RuleDraft:
        # Random, so that two branches do not choose the same id.
        while (rule_id := f"r_{os.urandom(4).hex()}") in self.library.versions:
            continue
        usual = {"status": "", "scope": [], "trigger_count": 0, "last_hit": None}
        usual |= {"condition": "", "action": "", "reason": "", "source_session": []}
        given = {key: value for key, value in fields.items() if value}
        return _draft({"rule_id": rule_id, "version": 1, **usual, **given, "created": stamp_of(time.time())}, None)

    def _next(self, rule_id: str, change: str, changes: Fields, start: Fields | None = None) -> RuleDraft:
        last = self.library.history(rule_id)[-1]
        fields = start or last.fields
        if "status" in changes:
            fields = {key: value for key, value in fields.items() if key not in _OF_ONE_STATUS}
        return _draft(fields | changes | {"version": last.rule.version + 1, "change": change}, last.rule)

    def _counts(self, rule_id: str) -> Fields:
        current = self.statuses[rule_id]
        return {"trigger_count": current.hits, "last_hit": stamp_of(current.last_hit)}

    def _checked(self, draft: RuleDraft, *retired: RuleDraft) -> RuleEdit:
        rule, before = draft.rule, draft.before
        if rule.status not in IN_FORCE:
            return RuleEdit([draft, *retired])
        leaving = {each.rule.rule_id for each in (draft, *retired)}
        for symbol in rule.symbols:
            others = (each for each in self.statuses.values() if each.rule.rule_id not in leaving)
            ids = [each.rule.rule_id for each in others if symbol in each.rule.symbols and each.status in IN_FORCE]
            if len(ids) >= RULES_PER_SYMBOL:
                message = translatable("`{symbol}` has {count} active rules already ({ids}); merge or retire one first")
                raise CockpitError(tr(message, symbol=symbol, count=len(ids), ids=", ".join(ids)))
        tried = before and before.status in IN_FORCE and (before.pattern, before.scope) == (rule.pattern, rule.scope)
        return RuleEdit([draft, *retired], try_pattern(self.project, rule) if rule.pattern and not tried else None)


def require_person(project: Project) -> None:
    if launched_by_cockpit(project):
        raise CockpitError(tr("only a person changes the rules in force; an agent may run `cockpit rules propose`"))


def _takes_effect(draft: RuleDraft) -> bool:
    return not draft.rule.personal or any(rule and rule.status != CANDIDATE for rule in (draft.rule, draft.before))


def _draft(fields: Fields, before: Rule | None) -> RuleDraft:
    masked = {key: mask(fields[key]) for key in _PROSE if isinstance(fields.get(key), str)}
    fields = fields | masked | {"updated": stamp_of(time.time()), "format": FORMAT_VERSION}
    try:
        personal = not fields.get("owner_team") and (before is None or before.personal)
        rule = rule_from(fields, personal=personal)
    except ValueError as error:
        raise CockpitError(str(error)) from None
    for entry in set(rule.scope).difference(before.scope if before else ()):
        if entry.partition("/")[0] == "..":
            raise CockpitError(tr("a scope is a path from the project's root, and `{path}` leaves it", path=entry))
    return RuleDraft(rule, fields, before)


def _activation() -> Fields:
    return {"status": ACTIVE, "activated": stamp_of(time.time())}


def _owner(team: str | None) -> Fields:
    return {"owner_team": team} if team else {}


def _union(groups: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(item for group in groups for item in group))


def _any_of(patterns: Sequence[str]) -> str:
    """One pattern for what any of these matches. Each keeps its own flags, and its own `\\1`."""
    if not patterns[1:]:
        return "".join(patterns)
    referring = [each for each in patterns if _GROUP_REFERENCE.search(each)]
    if referring[1:]:
        raise CockpitError(tr("two of the patterns refer to a group by its number; give the groups names first"))
    parts = []
    for pattern in dict.fromkeys([*referring, *patterns]):
        flags = _FLAGS.match(pattern)
        parts.append(f"(?{flags[1]}:{pattern[flags.end() :]})" if flags else f"(?:{pattern})")
    return "|".join(parts)


def _changed_meanwhile(rule: Rule) -> CockpitError:
    return CockpitError(tr("{id} was changed meanwhile; look at it again", id=rule.rule_id))


def _append(project: Project, drafts: Sequence[RuleDraft], *, personal: bool) -> None:
    if not drafts:
        return
    file, path = read_file(project, personal=personal), rules_path(project, personal=personal)
    if file.problem:
        raise CockpitError(file.problem)
    write_atomic(path, file.with_lines(draft.fields for draft in drafts))
    if not personal:
        record_own_writes(project, [path, *_merge_by_union(project.root / RULES_ATTRIBUTES)])


def _merge_by_union(path: Path) -> list[Path]:
    """Lines are only ever added, so git may keep those of both branches. Gives the file if it changed."""
    present = path.read_bytes() if path.is_file() else b""
    if b"rules.jsonl" in present:
        return []
    lines = present.removesuffix(b"\n") + b"\n" if present else b""
    write_atomic(path, lines + b"rules.jsonl merge=union\n")
    return [path]
