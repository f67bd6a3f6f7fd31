"""Match paths against cockpit's built-in lists of gitignore patterns."""

from functools import cache

from pathspec import GitIgnoreSpec


def matches(patterns: str, path: str) -> bool:
    """Whether one of the gitignore patterns, which white space separates, matches `path`."""
    return _compiled(patterns).match_file(path)


@cache
def _compiled(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.split())
