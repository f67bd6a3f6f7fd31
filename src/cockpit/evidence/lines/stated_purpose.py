"""What a story's title or the subjects of commits say that a change is."""

import re

from cockpit.evidence.judgement import Terms

_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)\b(?:refactor|restructur|reorgani|simplif|clean(?:[ -]?up|s?\b)|tidy|extract|inline|de-?duplicat|renam"
    r"|speed(?:s|ing)?[ -]?up|optimi[sz]|faster|efficien|moderni[sz]|reformat|typos?\b|\w*lint|mypy|flake8|ruff|clippy"
    r"|staticcheck|golangci|go vet|jsdoc|docstring|pyright|pyupgrade|dead code|go fix"
    r"|quadratic|(?:avoid|reduce|fewer) \w* ?alloc"
    r"|(?:cod(?:e|ing) style|style (?:fix|issue|nit))|execution time|spelling|deprecation warning)"
    r"|\b(?:(?:require|drop|support)\w* (?:support )?(?:for |of )?(?:go|python|node(?:\.?js)?|java|rust) ?v?\d"
    r"|perf(?:ormance)?\b|pre-commit|auto-? ?fix|type (?:hint|annotation|check)|typings?\b|annotat)"
    r"|重构|简化|整理|清理|提取|优化|改名|重命名|类型注解"
)
# "Add CI jobs" and "Fix the docs build" announce nothing of the product.
_ABOUT_TOOLS = re.compile(
    r"(?i)^\W*(?:\w+(?:\([^)]*\))?: )?(?:add|fix|enable)\w* (?:(?!(?:and|with|in|for|of|to)\b)[\w.-]+ ){0,2}"
    r"(?:ci|tests?|docs?|documentation|readme|comments?|benchmarks?|demo|examples?|coverage|pre-commit)\b"
    r"|^\W*fix(?:es|ed)?:? types$"
)
# These say that nothing changes for users, unless the subject also says "fix".
_IS_UPKEEP = re.compile(
    r"(?i)^\W*(?:style|chore|ci|tests?|docs?|build)\b|\b(?:unnecessar|unneeded|redundant|unused|needless|useless)"
    r"|\b(?:duplication|obsolete|housekeeping|code quality|rework|replace\b.+\b(?:with|by)\b|switch (?:from|to)\b)"
)
_FIX = r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bugs?)\b|修复|修正"
_CLOSES_ISSUE = re.compile(r"(?i)\(fix(?:es)? #\d+\)")  # any kind of issue
_TYPE = re.compile(r"\W*([A-Za-z]+)(?:\([^)]*\))?!?:")
_FEATURE_OR_FIX = re.compile(
    r"(?i)^\W*(?:[\w./-]+: )?(?:feat(?:ure)?|add|implement|support|allow|introduce|handle|enable|prevent|correct)"
    rf"(?:s|e?d)?\b|^\W*(?:新增|添加|增加|支持|实现)|{_FIX}"
)


def is_feature_or_fix(terms: Terms) -> bool:
    """A story is one unless its title says otherwise. A commit is one only if its subject says so."""
    if terms.about:
        return not _KEEPS_BEHAVIOUR.search(terms.about.partition("\n")[0])
    return any(map(_announces_behaviour, terms.subjects))


def is_committed_as_refactoring(terms: Terms) -> bool:
    """By every subject."""
    return terms.is_committed and all(map(_announces_refactoring, terms.subjects))


def _announces_refactoring(subject: str) -> bool:
    return any(each.search(subject) for each in (_KEEPS_BEHAVIOUR, _ABOUT_TOOLS, _IS_UPKEEP))


def _announces_behaviour(subject: str) -> bool:
    subject = _CLOSES_ISSUE.sub("", subject)
    kind = found[1].lower() if (found := _TYPE.match(subject)) else ""
    if kind in ("refactor", "perf", "style") or _ABOUT_TOOLS.fullmatch(subject):
        return False
    if kind in ("chore", "ci", "docs", "build", "test") and not re.search(_FIX, subject, re.IGNORECASE):
        return False
    is_upkeep = _KEEPS_BEHAVIOUR.search(subject) or _ABOUT_TOOLS.search(subject)
    return bool(_FEATURE_OR_FIX.search(subject)) and (kind == "feat" or not is_upkeep)
