"""The five classes of failure, and how a rule for each is worded."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cockpit.rules.mistakes import Mistake
from cockpit.text.messages import later


class FailureClass(NamedTuple):
    label: str
    condition: str
    action: str
    reason: str
    signs: str
    """Words of a tag or a failure that point to it."""


CLASSES = {
    "api_misuse": FailureClass(
        later("API misuse"),
        later("calling WHICH function or endpoint"),
        later("call it in WHICH way"),
        later("the wrong call does WHAT"),
        r"\bapi\b|\bcall|argument|param|signature|deprecat|endpoint|typeerror|attributeerror|importerror|is not a func"
        r"|调用|参数|用法|误用|弃用",
    ),
    "broken_contract": FailureClass(
        later("broken contract"),
        later("changing WHICH interface or format"),
        later("keep WHICH promise"),
        later("WHO relies on it"),
        r"contract|schema|compatib|\bbreak|\bfield|return type|format|old-test|criterion|side-effects"
        r"|契约|约定|兼容|字段|格式|返回值",
    ),
    "reversed_logic": FailureClass(
        later("reversed logic"),
        later("writing WHICH condition or order"),
        later("test both sides: WHAT is true when"),
        later("the other way round, WHAT happens"),
        r"revers|invert|backwards|opposite|swap|flip|negat(?:e|ion)|off.by.one|wrong (?:way|order|sign)|\blogic"
        r"|[写弄搞相取]反|反了|颠倒|逻辑",
    ),
    "wrong_assumption": FailureClass(
        later("wrong assumption"),
        later("relying on WHICH value or state"),
        later("check WHAT first"),
        later("in fact it can be WHAT"),
        r"assum|\bnone|\bnull|undefined|empty|missing|keyerror|indexerror|not ?found|timezone"
        r"|假[设定]|以为|为空|空值|不存在|时区",
    ),
    "process": FailureClass(
        later("process"),
        later("about to finish WHICH step"),
        later("first do WHICH step"),
        later("skipping it leads to WHAT"),
        r"process|commit|\blint|\bskip|forg[eo]t to|claim|protected|scope|stub|suppress|no-proof|no-change|weaken|style"
        r"|loosened|tests?-(?:lost|deselected|cannot)|self-acceptance|secret|流程|提交|步骤|跳过|没有?[跑运]",
    ),
}

_COMPARISON = re.compile(r"[<>]=?|[!=]==?|\b(?:not|and|or|True|False|true|false|min|max)\b|&&|\|\||[!+-]|\s")


def classify(mistakes: Iterable[Mistake]) -> str:
    """A guess from the words, which the drafting agent or the person may correct."""
    votes = Counter({"wrong_assumption": 0})  # the first of equals wins
    for each in mistakes:
        if each.rewritten and _COMPARISON.sub("", each.code) == _COMPARISON.sub("", each.rewritten):
            votes["reversed_logic"] += 3
        elif (
            each.rewritten and re.findall(r"(\w+)\(", each.code)[:1] == re.findall(r"(\w+)\(", each.rewritten)[:1] != []
        ):
            votes["api_misuse"] += 1
        for name, kind in CLASSES.items():
            votes[name] += 3 * bool(re.search(kind.signs, each.tag)) + bool(re.search(kind.signs, each.text.lower()))
    return votes.most_common(1)[0][0]
