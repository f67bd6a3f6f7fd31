"""The rules that some work gets, as text for a prompt. Hooks call this, so it imports nothing slow."""

import marshal
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache

from cockpit.base.decoding import decode, may_hold, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.plain import Frozen
from cockpit.base.printable import one_line
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.rules.index import IndexedRules, derived
from cockpit.rules.rule import CONFLICT, IN_FORCE, Rule
from cockpit.rules.rule_status import RuleStatus, RuleStatuses, by_evidence, load_statuses, statuses_of
from cockpit.rules.scopes import closeness, tidy_path

HEADING = translatable("Rules from earlier mistakes in this project:")
MENTIONED = 1000
"""The closeness of a rule whose symbol the work names."""

_EXAMPLES, _EXAMPLE_CHARS = 2, 240
_SIDES = 4


class Budget(Frozen):
    rules: int = 8
    chars: int = 2000


class Injection(Frozen):
    rules: tuple[str, ...] = ()
    """Their ids, best first."""
    text: str = ""
    enforced: tuple[Rule, ...] = ()
    """The best of the rules with a pattern that hold here. They are checks, and no part of `text` or the budget."""
    problems: Sequence[str] = ()
    """The bad lines of the rules files."""

    @property
    def every_id(self) -> tuple[str, ...]:
        return (*self.rules, *(rule.rule_id for rule in self.enforced))


def inject(
    project: Project,
    files: Iterable[str] = (),
    work: str = "",
    *,
    given: Collection[str] = (),
    budget: Budget | None = None,
) -> Injection:
    """`files` are relative to the project, or absolute. `work` is searched for symbols; `given` ids are left out."""
    if not project.has_rules:
        return Injection()
    if project.git_dir:
        with suppress(OSError):
            project.state_dir.mkdir(exist_ok=True)  # for the index
    statuses = load_statuses(project)
    ranked = [each for each, _ in rank(statuses, project_paths(project, files), work)]
    if given:  # a rule that was given comes again with a new rival, or the agent would not know to ask
        new = {each.rule.rule_id for each in ranked} - set(given)
        ranked = [each for each in ranked if each.rule.rule_id in new or not new.isdisjoint(each.rivals)]
    return compose(ranked, budget or read_budget(project))._replace(problems=statuses.problems)


def inject_named(project: Project, prompt: str, given: Collection[str]) -> Injection:
    """The rules for the whole project, and those whose file or symbol the prompt names, but for the `given` ids."""
    packed, nearness = derived(project, "in force, by name", _packed_in_force)
    nearest: dict[int, int] = {}
    for near, places in nearness.items():
        for name in (name for name in places if not name or _mentions(prompt, name)):
            nearest |= dict.fromkeys(places[name], near)
    wanted = (marshal.loads(packed[place]) for place in sorted(nearest, key=lambda place: (-nearest[place], place)))
    ranked, known = (RuleStatus(Rule._make(rule), *rest) for rule, *rest in wanted), set(given)
    return compose([each for each in ranked if each.rule.rule_id not in known], read_budget(project))


def _packed_in_force(indexed: IndexedRules) -> tuple[list[bytes], dict[int, dict[str, list[int]]]]:
    """The rules, best first. And for each closeness, lowest first, the places of those that a name brings so close.

    A prompt waits for this, and unpacks only a few. The empty name stands for the whole project.
    """
    in_force = sorted(
        (each for each in statuses_of(indexed).by_id.values() if each.status in IN_FORCE), key=by_evidence
    )
    nearness: dict[int, dict[str, list[int]]] = {0: {}, 1: {}, MENTIONED: {}}
    for place, (rule, *_) in enumerate(in_force):
        for near, names in ((0, () if rule.scope else ("",)), (1, rule.scope), (MENTIONED, rule.symbols)):
            for name in names:
                nearness[near].setdefault(name, []).append(place)
    return [marshal.dumps((tuple(each.rule), *each[1:])) for each in in_force], nearness


def project_paths(project: Project, files: Iterable[str]) -> list[str]:
    def relative(name: str) -> str:
        with suppress(CockpitError):
            name = project.relative(project.root / name) if name.startswith("/") else name
        return tidy_path(name)

    paths = list(dict.fromkeys(map(relative, files)))
    return paths if all(paths) else []


def read_budget(project: Project) -> Budget:
    """The settings are parsed only if they name a limit, and the rest of them may be wrong."""
    path = project.root / SETTINGS_FILE
    with suppress(CockpitError):
        text = decode(data, str(path)).text if may_hold(data := read_bytes(path), "rules_") else ""
        if re.search("rules_(?:count|chars)", text):
            import yaml

            with suppress(yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                limits, usual = yaml.safe_load(text)["limits"], Budget()
                return Budget(int(limits.get("rules_count", usual.rules)), int(limits.get("rules_chars", usual.chars)))
    return Budget()


def rank(statuses: RuleStatuses, files: Sequence[str], work: str = "") -> list[tuple[RuleStatus, int]]:
    """The rules that hold, best first, each with its closeness. With no files, every scope counts."""
    said = "\n".join([work, *files])

    @cache
    def close(scope: tuple[str, ...]) -> int | None:
        return closeness(scope, files) if files else int(any(_mentions(work, entry) for entry in scope))

    ranked = []
    for each in statuses.by_id.values():
        if each.status in IN_FORCE:
            rule = each.rule
            named = rule.symbols and any(_mentions(said, symbol) for symbol in rule.symbols)
            if (near := MENTIONED if named else close(rule.scope)) is not None:
                ranked.append((each, near))
    return sorted(ranked, key=lambda pair: (-pair[1], by_evidence(pair[0])))


def compose(ranked: Sequence[RuleStatus], budget: Budget) -> Injection:
    """Write the text. The budget goes to the rules first, then to their reasons, then to counter-examples."""
    heading = tr(HEADING)
    advice = {each.rule.rule_id: each for each in ranked if not each.rule.pattern or each.status == CONFLICT}
    room, crowded = budget.chars - len(heading), False
    blocks: list[tuple[str, list[Rule]]] = []
    chosen: list[Rule] = []
    while advice and len(chosen) < budget.rules:
        lead, rules = _take_block(advice)
        if len(chosen) + len(rules) > budget.rules:
            continue
        if sum(len(rule.action) for rule in rules) > room or (size := len(_text(lead, rules, (), ()))) > room:
            crowded = crowded or len(heading) + sum(len(rule.action) for rule in rules) < budget.chars
            continue
        blocks.append((lead, rules))
        chosen += rules
        room -= size
    reasons, examples = _extras(chosen, 0 if crowded else room)
    return Injection(
        tuple(rule.rule_id for rule in chosen),
        heading + "".join(_text(lead, rules, reasons, examples) for lead, rules in blocks) if blocks else "",
        tuple([each.rule for each in ranked if each.rule.pattern and each.status != CONFLICT][: budget.rules]),
    )


def rule_line(rule: Rule, *, reason: bool = True) -> str:
    scope = f" ({', '.join(rule.scope)})" if rule.scope else ""
    return f"- [{rule.rule_id}]{scope} {rule.sentence(reason=reason)}"


def _take_block(advice: dict[str, RuleStatus]) -> tuple[str, list[Rule]]:
    """Take the best rule out of `advice`. One in conflict comes with its rivals, under a line that says so."""
    first = advice.pop(next(iter(advice)))
    sides = [first, *(advice.pop(rival) for rival in first.rivals if rival in advice)][:_SIDES]
    if first.status != CONFLICT or (first.rivals and not sides[1:]):  # its rival does not hold here
        return "", [first.rule]
    lead = tr("Rules in conflict: ask, do not choose. The person decides which one holds.")
    return f"\n- {lead}", [each.rule for each in sorted(sides, key=by_evidence)]


def _extras(rules: Sequence[Rule], room: int) -> tuple[list[Rule], list[Rule]]:
    """The rules whose reason fits, and those whose counter-example does."""
    reasons: list[Rule] = []
    examples: list[Rule] = []
    for rule in rules:
        if (size := len(rule.sentence()) - len(rule.sentence(reason=False))) <= room:
            reasons.append(rule)
            room -= size
    for rule in rules:
        if rule.counter_example and len(examples) < _EXAMPLES and (size := len(_example(rule))) <= room:
            examples.append(rule)
            room -= size
    return reasons, examples


def _text(lead: str, rules: Sequence[Rule], reasons: Collection[Rule], examples: Collection[Rule]) -> str:
    start = "\n  " if lead else "\n"
    return lead + "".join(
        start + rule_line(rule, reason=rule in reasons) + (_example(rule) if rule in examples else "") for rule in rules
    )


def _example(rule: Rule) -> str:
    return "\n    " + tr("Not like this: {code}", code=one_line(rule.counter_example, _EXAMPLE_CHARS))


def _mentions(text: str, name: str) -> bool:
    """As a whole name: `order` is not in `list_orders`. Chinese needs no space around it."""
    if name not in text:
        return False
    before = r"(?<!\w)" if name[0].isascii() and name[0] != "/" else ""
    after = r"(?!\w)" if name[-1].isascii() else ""
    return bool(re.search(before + re.escape(name) + after, text, re.ASCII))
