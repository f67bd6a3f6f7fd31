"""Match paths against cockpit's built-in lists of gitignore patterns."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(patterns: str, path: str) -> bool:
    """Whether one of the gitignore patterns, which white space separates, matches `path`."""
    if not _plain_parts(patterns).search(path):  # an agent's stop then need not wait for pathspec to load
        return False
    may_match, spec = _compiled(patterns)
    return may_match(path) and spec.match_file(path)


@cache
def _plain_parts(patterns: str) -> re.Pattern[str]:
    """Finds the longest part with no wildcard of any pattern. A path that matches the pattern holds that part."""
    parts = (re.split(r"\[.*\]|[*?/!\\]", pattern) for pattern in patterns.split())
    return re.compile("|".join(re.escape(max(each, key=len)) for each in parts))


@cache
def _compiled(patterns: str) -> tuple[Callable[[str], bool], "GitIgnoreSpec"]:
    """Most paths match none, which one expression tells several times faster than a loop over the patterns."""
    from pathspec import GitIgnoreSpec
    from pathspec.util import normalize_file

    spec = GitIgnoreSpec.from_lines(patterns.split())
    expressions = (each.regex.pattern for each in spec.patterns if each.include and each.regex)
    any_pattern = re.compile(re.sub(r"\(\?P<\w+>", "(?:", "|".join(expressions)))
    return lambda path: bool(any_pattern.search(normalize_file(path))), spec
