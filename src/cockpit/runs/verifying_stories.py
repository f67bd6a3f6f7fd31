"""Tell a story that only asks for checks to be run, and so may change nothing, from one that builds something."""

import re
from collections.abc import Sequence

from cockpit.plans.model import Story
from cockpit.project.settings import Check

_CHECKS = r"""tests?|testing|suites?|specs?|checks?|typecheck\w*|types?|lint\w*|builds?|ci|pipeline|everything
    |regressions?|pytest|mypy|ruff|eslint|tsc|vitest|jest|clippy|测试|检查|构建|回归"""
_PASS = r"pass(?:es|ed|ing)?|green|succeeds?|successful(?:ly)?|clean(?:ly)?|no|通过|成功|无"
_VERIFY = r"verif(?:y|ication)|confirm|ensure|make\ sure|check|validat(?:e|ion)|(?:re-?)?run|验证|确认|确保|运行"
_FILLER = """the|all|and|an?|that|is|are|still|must|should|stays?|remains?|existing|full|whole|entire|unit|integration
    |e2e|final|quality|project|with|errors?|warnings?|failures?|npm|所有|全部|现有|仍然|类型|单元|均|都|和|的|错误"""
_KNOWN_WORD = re.compile(rf"(?ix)(?<![a-z])(?:{_CHECKS}|{_PASS}|{_VERIFY}|{_FILLER})(?![a-z])|{_CHECKS}|\W")
_NAMES_CHECKS = re.compile(rf"(?ix)(?<![a-z])(?:{_CHECKS})(?![a-z])")
_NAMES_A_RESULT = re.compile(rf"(?ix)(?<![a-z])(?:{_PASS}|{_VERIFY})(?![a-z])")
_NAMES_A_CHECKPOINT = re.compile(
    r"(?i)^(?:(?:final|last|release|quality|regression|sanity|smoke)\W+(?:verification|validation|checks?|gate|qa)"
    r"|(?:(?:final|phase \w+)\W+)?checkpoint|verification|qa|检查点|最终验证)\W*(?:\d*$|\d*\s*[:：(–—-])"
)
_STARTS_WITH_VERIFYING = re.compile(rf"(?ix)^(?:{_VERIFY})(?![a-z])(.*)")
_VERIFIES_THE_PLAN = re.compile(
    rf"(?ix)(?:{_VERIFY})\s*(?:(?:all|the)\s)*(?:acceptance\ criteria|requirements|验收标准)\W*$"
)
_BUILDS = re.compile(
    r"(?i)\b(?:add|implement|create|^build|write|fix|support|remove|delete|update|change|refactor|rename|move|migrate"
    r"|replace|introduce|allow|make(?! sure))\b|添加|新增|实现|创建|修复|删除|修改|重构|支持"
)
_SAYS_UNCHANGED = re.compile(
    r"(?i)\b(?:still|stays?|remains?|unchanged|as (?:it was|before)|regressions?)\b|仍然|不变|回归"
)
_STARTERS = {"python", "python3", "uv", "poetry", "npx", "pnpm", "yarn", "make", "go", "cargo"}


def only_verifies(story: Story, checks: Sequence[Check]) -> bool:
    """Each criterion has a command or says only that checks pass, and that is all that the story is for.

    Nearly every story ends with "tests pass", so such criteria count only under a title that says the same.
    """
    if not all(each.command or _says_checks_pass(each.text) for each in story.criteria):
        return False
    title, verified = story.title, _STARTS_WITH_VERIFYING.match(story.title)
    if _says_checks_pass(title):
        return True
    if _BUILDS.search(title):
        return False
    if _NAMES_A_CHECKPOINT.match(title) or (verified and _NAMES_CHECKS.search(verified[1])):
        return True
    if not (verified or _SAYS_UNCHANGED.search(title)):  # a weak command must not pass a feature that nobody built
        return False
    commands = (each.command for each in story.criteria if each.command)
    return not story.paths and any(not _is_a_check(command, checks) for command in commands)


def is_checkpoint(story: Story) -> bool:
    """Its title asks only to verify the work so far, whatever its criteria are."""
    title = story.title
    says_so = _says_checks_pass(title) or _NAMES_A_CHECKPOINT.match(title) or _VERIFIES_THE_PLAN.match(title)
    return bool(says_so) and not _BUILDS.search(title)


def _says_checks_pass(text: str) -> bool:
    return _is_only_about_checks(text) and bool(_NAMES_A_RESULT.search(text))


def _is_only_about_checks(text: str) -> bool:
    return bool(_NAMES_CHECKS.search(text)) and not _KNOWN_WORD.sub("", text)


def _is_a_check(command: str, checks: Sequence[Check]) -> bool:
    """It runs no more than the project's own checks, which passed before the story too."""
    words = _words(command)
    is_usual = _is_only_about_checks(" ".join(words - _STARTERS))
    return is_usual or any(words <= _words(check.run) for check in checks)


def _words(command: str) -> set[str]:
    return {word.rstrip("/").rpartition("/")[2] for word in command.split() if not word.startswith("-")}
