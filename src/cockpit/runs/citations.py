"""Check what a reviewer or the verifier cites: a quote from the change, or a check that passed."""

import re
from collections.abc import Sequence

from cockpit.base.agent_answers import find_quote, line_hint
from cockpit.base.decoding import shown_text
from cockpit.evidence.checks.one_check import runs_tests
from cockpit.git.changes import Change
from cockpit.project.settings import Check

_DIFF_SIGN = re.compile(r"(?m)^[+-]")
_ELISION = re.compile(r"\s(?:\.\.\.|…)(?:\s|$)")
_LINE_SUFFIX = re.compile(r":\d[\d:,-]*$")
_MOST_SEARCHED = 50

_PASSES = r"(?:pass\w*|succeed\w*|clean|green|no (?:new )?(?:errors|warnings))"
_ABOUT_A_TOOL = re.compile(
    rf"(?i)\b(?:lint\w*|type[- ]?check\w*|types|format\w* check|build|compil\w+|vet|clippy|mypy|ruff|tsc|eslint)\b"
    rf"[^.;]{{0,40}}\b{_PASSES}|\b{_PASSES}\b[^.;]{{0,20}}\b(?:lint\w*|type[- ]?check\w*)"
    r"|^\W*(?:it |the \w+ )?(?:builds|compiles)\W*$"
    r"|(?:类型检查|静态检查|lint|构建|编译).{0,8}(?:通过|成功)"
)
_ABOUT_TESTS = re.compile(rf"(?i)\b(?:tests?|suite|checks)\b[^.;]{{0,30}}\b{_PASSES}|测试.{{0,8}}通过")
_ABOUT_PROSE = re.compile(
    r"(?i)\b(?:readme|changelog|docs|docstrings?|documentation|is documented|are documented)\b|文档|更新日志"
)


def locate(change: Change, file: str | None, quote: str, near: int | None) -> tuple[str, int] | None:
    """Where the quote really is: in the file as it is now, or as it was if the lines are gone."""
    named = (file or "").removeprefix(f"{change.git.root}/").removeprefix("./")
    if suffix := _LINE_SUFFIX.search(named):
        named, near = named[: suffix.start()], near or line_hint(suffix[0])
    alike = [path for path in change.paths if not named or path.endswith(f"/{named}")][:_MOST_SEARCHED]
    for path in filter(None, [named, *alike] if "\0" not in named else []):
        for tree in (change.tree, change.base):
            data = change.git.read(tree, path)
            if data and (line := _line_of(shown_text(data), quote, near)):
                return path, line
    return None


def is_new_code(change: Change, path: str, quote: str) -> bool:
    """Whether the file holds the quote now, and did not before the change."""
    now, before = (shown_text(change.git.read(tree, path) or b"") for tree in (change.tree, change.base))
    return bool(_line_of(now, quote, None)) and not _line_of(before, quote, None)


def _line_of(text: str, quote: str, near: int | None) -> int | None:
    for form in (quote, _DIFF_SIGN.sub("", quote), quote.strip("`")):
        if line := find_quote(text, form, near):
            return line
    parts = [find_quote(text, part, near) for part in _ELISION.split(quote) if part.strip()]
    return parts[0] if parts and all(parts) else None


def checks_named(text: str, passed: Sequence[Check]) -> list[Check]:
    """By name or by command, alone, in a list, or within cockpit's own line of evidence."""
    return [check for check in passed if _names(text, check.name) or check.run == text.strip("` ")]


def can_show(check: Check, criterion: str) -> bool:
    """A linter shows no behaviour, and no run of tests shows what the documentation says."""
    is_named = _names(criterion, check.name) and re.search(rf"(?i)\b{_PASSES}|通过", criterion)
    if is_named or (_ABOUT_A_TOOL.search(criterion) and not runs_tests(check)):
        return True
    if runs_tests(check) or check.layer in ("errors", "process"):
        return bool(_ABOUT_TESTS.search(criterion)) or not (
            _ABOUT_PROSE.search(criterion) or is_about_a_tool(criterion)
        )
    return False


def is_about_a_tool(criterion: str) -> bool:
    """Such as "Typecheck passes", for which there is nothing to quote."""
    return bool(_ABOUT_A_TOOL.search(criterion))


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![A-Za-z0-9_-]){re.escape(name)}(?![A-Za-z0-9_-])", text, re.IGNORECASE))
