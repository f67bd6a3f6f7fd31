"""The five classes of failure, and how a rule for each is worded."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cockpit.base.messages import translatable
from cockpit.project.finding_kinds import FindingKind
from cockpit.rules.mistakes import Mistake


class FailureClass(NamedTuple):
    label: str
    condition: str
    action: str
    reason: str
    signs: str
    """Words of a tag or a failure that point to it. So does the name of a kind of finding that declares the class."""


CLASSES = {
    "api_misuse": FailureClass(
        translatable("API misuse"),
        translatable("calling WHICH function or endpoint"),
        translatable("call it in WHICH way"),
        translatable("the wrong call does WHAT"),
        r"\bapi\b|\bcall|argument|param|signature|deprecat|endpoint|typeerror|attributeerror|importerror|is not a func"
        r"|调用|参数|用法|误用|弃用",
    ),
    "broken_contract": FailureClass(
        translatable("broken contract"),
        translatable("changing WHICH interface or format"),
        translatable("keep WHICH promise"),
        translatable("WHO relies on it"),
        r"contract|schema|compatib|\bbreak|\bfield|return type|format|criterion|side-effects"
        r"|契约|约定|兼容|字段|格式|返回值",
    ),
    "reversed_logic": FailureClass(
        translatable("reversed logic"),
        translatable("writing WHICH condition or order"),
        translatable("test both sides: WHAT is true when"),
        translatable("the other way round, WHAT happens"),
        r"revers|invert|backwards|opposite|swap|flip|negat(?:e|ion)|off.by.one|wrong (?:way|order|sign)|\blogic"
        r"|[写弄搞相取]反|反了|颠倒|逻辑",
    ),
    "wrong_assumption": FailureClass(
        translatable("wrong assumption"),
        translatable("relying on WHICH value or state"),
        translatable("check WHAT first"),
        translatable("in fact it can be WHAT"),
        r"assum|\bnone|\bnull|undefined|empty|missing|keyerror|indexerror|not ?found|timezone"
        r"|假[设定]|以为|为空|空值|不存在|时区",
    ),
    "process": FailureClass(
        translatable("process"),
        translatable("about to finish WHICH step"),
        translatable("first do WHICH step"),
        translatable("skipping it leads to WHAT"),
        r"process|commit|\blint|\bskip|forg[eo]t to|claim|protected|scope|stub|suppress|weaken|style"
        r"|loosened|secret|流程|提交|步骤|跳过|没有?[跑运]",
    ),
}

_COMPARISON = re.compile(r"[<>]=?|[!=]==?|\b(?:not|and|or|True|False|true|false|min|max)\b|&&|\|\||[!+-]|\s")


def classify(mistakes: Iterable[Mistake]) -> str:
    """A guess from the words, which the drafting agent or the person may correct."""
    votes = Counter({"wrong_assumption": 0})  # the first of equals wins
    for each in mistakes:
        old_call, new_call = (re.findall(r"(\w+)\(", code)[:1] for code in (each.code, each.rewritten))
        if each.rewritten and _COMPARISON.sub("", each.code) == _COMPARISON.sub("", each.rewritten):
            votes["reversed_logic"] += 3
        elif old_call and old_call == new_call:
            votes["api_misuse"] += 1
        votes.update(dict.fromkeys(CLASSES, 0) | dict.fromkeys(_classes_named_in(each.tag), 3))
        votes.update(_classes_named_in(each.text.lower()))
    return votes.most_common(1)[0][0]


def _classes_named_in(text: str) -> list[str]:
    declared = {kind.traits.failure_class for kind in FindingKind if kind in text}
    return [name for name, each in CLASSES.items() if name in declared or re.search(each.signs, text)]
