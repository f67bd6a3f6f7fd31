"""Compare rules by their words, in English, Chinese or code: how alike two are, and whether they conflict."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from cockpit.rules.rule import Rule
from cockpit.rules.scopes import overlap

Words = frozenset[str]

_TOKEN = re.compile(r"[\u3400-\u9fff]+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z\u3400-\u9fff]+")
_FILLER = re.compile(
    r"an?|the|this|that|it|its|is|are|was|were|be|to|of|in|on|at|for|from|by|with|and|or|as|do|does|did|you|we|"
    r"when|while|if|always|must|should|please|use|uses|using|used|again|any|all|every|each|here|there|s|t"
)
_CHINESE_FILLER = re.compile("的时候|一定要|必须|应该|应当|总是|始终|一律|使用|需要|[的了在把被又也都还就请要是当]|时$")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_SAME_ACTION = 0.6
_SAME_CONDITION = 0.75
_MOST_RIVALS = 20

_CLAUSE = re.compile(r"(?i)[,;，；。]|\. | but | and (?=do|never|not)|(?=instead of|rather than|without|而不是|而非)")
_LABELS = re.compile(r"(?:[^a-z:][^:;。]{0,99}(?<!\.): )+")
_NEGATION = re.compile(
    r"(?i)\b(?:instead of|rather than|without|not|never|no|avoid|cannot|\w+n['’]t)\b"
    r"|而?不是|而非|不[要得能可应许用]?|禁止|严禁|避免|切?勿|无需|(?<![分区类级识特个性])别"
)
# Each later word of a group is read as the first word, negated.
_OPPOSITE_GROUPS = """enable/disable include/exclude/omit add/remove/delete/drop/strip accept/reject/refuse before/after
    allow/forbid/deny/disallow/prohibit sync/async synchronous/asynchronous synchronously/asynchronously
    show/hide run/skip increase/decrease ascending/descending tabs/spaces absolute/relative
    uppercase/lowercase required/optional true/false public/private mutable/immutable
    启用/禁用/关闭/停用 包含/排除/省略 添加/删除/移除/去掉 允许/拒绝 之前/之后 同步/异步 显示/隐藏 增加/减少
    升序/降序 绝对/相对 大写/小写"""
_OPPOSITES = {word: group.split("/")[0] for group in _OPPOSITE_GROUPS.split() for word in group.split("/")[1:]}
_OPPOSITE = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in _OPPOSITES))
_SYNONYM = re.compile(r"\bkeep\b|保留|开启|打开")
_SYNONYMS = {"keep": "add", "保留": "添加", "开启": "启用", "打开": "启用"}


def words(text: str) -> Words:
    return frozenset(stems(text))


def stems(text: str) -> list[str]:
    """Of words and of the parts of names, in order. Chinese has no spaces, so it gives each pair of characters."""
    found: list[str] = []
    for token in _TOKEN.findall(unicodedata.normalize("NFKC", text)):
        if "\u3400" <= token[0] <= "\u9fff":
            for run in _CHINESE_FILLER.split(token):
                found.extend(run[at : at + 2] for at in range(len(run) - 1 or 1))
        elif not _FILLER.fullmatch(token := token.lower()):
            found.append(_ENDING.sub("", token))
    return found


def likeness(one: Words, other: Words) -> float:
    """From 0, for nothing shared, to 1."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 0.0


def containment(one: Words, other: Words) -> float:
    """How much of the shorter is in the longer."""
    return len(one & other) / min(len(one), len(other)) if one and other else 1.0


def find_rivals(rules: Sequence[Rule]) -> dict[str, tuple[str, ...]]:
    """For each rule in a conflict, the ids of those on the other side."""
    asked: dict[bool, dict[Words, list[Rule]]] = {True: defaultdict(list), False: defaultdict(list)}
    for rule in rules:
        for topic, wanted in _topics(rule.action if rule.condition else _without_labels(rule.action)).items():
            asked[wanted][topic].append(rule)
    rivals: dict[str, dict[str, None]] = defaultdict(dict)
    read = cache(words)
    for wanted_topic, refused_topic in _alike(list(asked[True]), list(asked[False])):
        for one in asked[True][wanted_topic]:
            for other in asked[False][refused_topic]:
                if len(rivals.get(one.rule_id, ())) >= _MOST_RIVALS and other.rule_id in rivals:
                    continue
                if containment(read(_condition(one)), read(_condition(other))) >= _SAME_CONDITION and _meet(one, other):
                    rivals[one.rule_id][other.rule_id] = rivals[other.rule_id][one.rule_id] = None
    return {rule_id: tuple(others) for rule_id, others in rivals.items()}


def _meet(one: Rule, other: Rule) -> bool:
    cleared = other.rule_id in one.compatible_with or one.rule_id in other.compatible_with
    return one is not other and not cleared and overlap(one.scope, other.scope)


def _topics(action: str) -> dict[Words, bool]:
    """What each clause speaks of, and whether it asks for that or forbids it."""
    topics: dict[Words, bool] = {}
    for clause in _CLAUSE.split(action):
        plain, negations = _NEGATION.subn(" ", clause)
        plain, opposites = _OPPOSITE.subn(lambda match: _OPPOSITES[match[0]], plain[:1].lower() + plain[1:])
        if topic := words(_SYNONYM.sub(lambda match: _SYNONYMS[match[0]], plain)):
            topics.setdefault(topic, (negations + opposites) % 2 == 0)
    return topics


def _condition(rule: Rule) -> str:
    """An imported rule has none, but opens with the heading that says what it is about."""
    return rule.condition or rule.action.removesuffix(_without_labels(rule.action))


def _without_labels(action: str) -> str:
    """A last label such as "Never:" is part of what the rule asks, and stays."""
    labels = _LABELS.match(action)
    if not labels:
        return action
    *_, last = labels[0].removesuffix(": ").split(": ")
    rest = action[labels.end() :]
    return f"{last}: {rest}" if _NEGATION.search(last) and not _NEGATION.match(rest) else rest


def _alike(wanted: list[Words], refused: list[Words]) -> Iterator[tuple[Words, Words]]:
    """The pairs of like topics. Such a pair shares one of the rarest words, so only those are looked up."""
    holding: dict[str, list[Words]] = defaultdict(list)
    for topic in refused:
        for word in topic:
            holding[word].append(topic)
    for topic in wanted:
        rarest = sorted(topic, key=lambda word: len(holding[word]))
        enough = len(topic) - math.ceil(_SAME_ACTION * len(topic)) + 1
        for other in dict.fromkeys(other for word in rarest[:enough] for other in holding[word]):
            # With words of its own on each side, "log the id" would oppose "do not log the token".
            if len(topic & other) >= _SAME_ACTION * len(topic | other) and containment(topic, other) >= 0.8:
                yield topic, other
