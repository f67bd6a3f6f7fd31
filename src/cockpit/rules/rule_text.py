"""A rule in words, the same for the command line and the screen."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.rules.failure_classes import CLASSES
from cockpit.rules.injection import MENTIONED, Budget, Injection, compose, rank
from cockpit.rules.library import RuleVersion
from cockpit.rules.mistakes import Mistake
from cockpit.rules.reporting import SECTIONS, DigestItem, Recurrence
from cockpit.rules.rule import CANDIDATE, CONFLICT, DAY, RETIRED, STATUSES, SUGGEST, Rule
from cockpit.rules.rule_status import QUIET_DAYS, RuleStatus, RuleStatuses

WEEKS = 12

_BARS = "▁▂▃▄▅▆▇█"
_CHANGES = {
    "accepted": translatable("accepted by a person"),
    "rejected": translatable("rejected by a person"),
    "merged": translatable("merged with another"),
    "restored": translatable("an old version restored"),
    "promoted": translatable("promoted to the team"),
    "resolved": translatable("conflict settled"),
    "tidied": translatable("by the tidy"),
}


class Preview(NamedTuple):
    injection: Injection
    reasons: list[tuple[RuleStatus, bool, str]]
    """Every rule, whether it is in, and why."""


def day_of(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def hits_text(count: int) -> str:
    return trn("{count} hit", "{count} hits", count)


def facts(current: RuleStatus) -> Iterator[tuple[str, str]]:
    """The label and the value of each fact that the rule has."""
    rule = current.rule
    kind = CLASSES.get(rule.failure_class)
    last = tr(", the last on {day}", day=day_of(current.last_hit)) if current.last_hit else ""
    pairs = (
        (tr("Standing"), f"{tr(STATUSES[current.status])} · {tr('personal') if rule.personal else tr('team')}"),
        (tr("Against"), ", ".join(current.rivals)),
        (tr("Scope"), ", ".join(rule.scope) or tr("the whole project")),
        (tr("Symbols"), ", ".join(rule.symbols)),
        (tr("Pattern"), rule.pattern),
        (tr("Tag"), " · ".join(filter(None, (rule.tag, tr(kind.label) if kind else "")))),
        (tr("Hits"), f"{current.hits}{last}"),
    )
    return (pair for pair in pairs if pair[1])


def frame(failure_class: str) -> tuple[str, str, str]:
    """What the condition, the action and the reason should say, for a rule of that class."""
    if kind := CLASSES.get(failure_class):
        return tr(kind.condition), tr(kind.action), tr(kind.reason)
    return tr("listing orders"), tr("pass a page size"), tr("the unpaged call times out")


def frame_text(rule: Rule) -> str:
    condition, action, reason = frame(rule.failure_class)
    message = translatable("To be worded: when {condition}, {action}, because {reason}.")
    return tr(message, condition=condition, action=action, reason=reason)


def recurrence_facts(counts: Recurrence) -> list[tuple[str, str]]:
    def span(count: int, days: int) -> str:
        return trn("{hits} in {count} day", "{hits} in {count} days", days, hits=hits_text(count)) if days else "0"

    return [(tr("Before it"), span(*counts[:2])), (tr("Since it"), span(*counts[2:]))]


def recurrence_text(counts: Recurrence) -> str:
    return " · ".join(f"{name}: {value}" for name, value in recurrence_facts(counts))


def sparkline(times: Sequence[float]) -> str:
    """One bar for each week's count, with this week last."""
    now, weeks = time.time(), [0] * WEEKS
    for moment in times:
        if (age := max(0, int((now - moment) // (7 * DAY)))) < WEEKS:
            weeks[-1 - age] += 1
    top = max(*weeks, 3)
    return "".join(_BARS[(count * len(_BARS) - 1) // top] if count else "·" for count in weeks)


def version_text(version: RuleVersion) -> str:
    rule, change = version.rule, _CHANGES.get(str(version.fields.get("change")))
    day = day_of(rule.updated) if rule.updated else None
    return " · ".join(filter(None, (f"v{rule.version}", day, tr(STATUSES[rule.status]), change and tr(change))))


def mistake_text(mistake: Mistake) -> str:
    what = one_line(mistake.text or mistake.shown_code or mistake.tag)
    return "  ".join((day_of(mistake.ts), *mistake.files[:1], what))


def merge_prompt(count: int) -> str:
    return tr("{count} candidates came from one run. Some may be one lesson: merge those first.", count=count)


def digest_lines(sections: dict[str, list[DigestItem]], days: int) -> Iterator[str]:
    """The digest as lines of Markdown."""
    yield "# " + trn("The rules in the last day", "The rules in the last {count} days", days)
    yield "" if any(sections.values()) else tr("Nothing happened to them.")
    for name, items in sections.items():
        if items:
            yield f"## {tr(SECTIONS[name])} ({len(items)})"
            for item in items:
                yield f"- {item.current.rule.rule_id}  {one_line(item.current.rule.sentence(reason=False))}"
                yield from (f"  {count}" for count in _counts(name, item))
            yield ""


def preview(statuses: RuleStatuses, files: Sequence[str], work: str, budget: Budget) -> Preview:
    ranked = rank(statuses, files, work)
    injection = compose([each for each, _ in ranked], budget)
    reasons = [(each, *_why_ranked(each, near, injection, budget)) for each, near in ranked]
    holding = {each.rule.rule_id for each, _ in ranked}
    reasons += [(each, False, _why_out(each)) for rule_id, each in statuses.by_id.items() if rule_id not in holding]
    return Preview(injection, sorted(reasons, key=lambda reason: not reason[1]))


def budget_text(injection: Injection, budget: Budget) -> str:
    message = translatable("{rules}/{most} rules · {chars}/{room} characters")
    return tr(message, rules=len(injection.rules), most=budget.rules, chars=len(injection.text), room=budget.chars)


def _counts(section: str, item: DigestItem) -> Iterator[str]:
    if section == "conflicts" and item.current.rivals:
        yield tr("against {ids}", ids=", ".join(item.current.rivals))
    elif section == "not_helping":
        hits = item.hits_since_injected
        yield tr("prompts that held it: {count}; hits since: {hits}", count=item.injected, hits=hits)
    elif section in ("new", "hit") and item.recurrence:
        yield recurrence_text(item.recurrence)
    else:
        yield hits_text(item.current.hits)


def _why_ranked(current: RuleStatus, near: int, injection: Injection, budget: Budget) -> tuple[bool, str]:
    if current.rule.rule_id in injection.rules:
        scope = ", ".join(current.rule.scope) or tr("the whole project")
        place = tr("the work names its symbol") if near == MENTIONED else scope
        return True, f"{place} · {hits_text(current.hits)}"
    if current.rule.pattern and current.status != CONFLICT:
        return True, tr("enforced as a check, so it takes no room in prompts")
    if len(injection.rules) >= budget.rules:
        return False, tr("outranked: the limit is {count} rules", count=budget.rules)
    return False, tr("no room left for it")


def _why_out(current: RuleStatus) -> str:
    if current.status == SUGGEST and 0 < current.quiet_since <= time.time() - QUIET_DAYS * DAY:
        return tr("no hit for {count} days", count=int((time.time() - current.quiet_since) // DAY))
    if current.status in (CANDIDATE, SUGGEST, RETIRED):
        return tr(STATUSES[current.status])
    return tr("scoped elsewhere: {scope}", scope=", ".join(current.rule.scope))
