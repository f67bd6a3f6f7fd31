"""Match paths against cockpit's built-in lists of gitignore patterns."""

import re
from functools import cache

from pathspec import GitIgnoreSpec
from pathspec.util import normalize_file


def matches(patterns: str, path: str) -> bool:
    """Whether one of the gitignore patterns, which white space separates, matches `path`."""
    any_pattern, spec = _compiled(patterns)
    return bool(any_pattern.search(normalize_file(path))) and spec.match_file(path)


@cache
def _compiled(patterns: str) -> tuple[re.Pattern[str], GitIgnoreSpec]:
    """Most paths match none, which one expression tells several times faster than a loop over the patterns."""
    spec = GitIgnoreSpec.from_lines(patterns.split())
    expressions = (each.regex.pattern for each in spec.patterns if each.include and each.regex)
    return re.compile(re.sub(r"\(\?P<\w+>", "(?:", "|".join(expressions))), spec
