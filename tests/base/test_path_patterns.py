from itertools import product

from pathspec import GitIgnoreSpec

from cockpit.base.path_patterns import matches

PATTERNS = [
    "*",
    "*.py",
    "/build",
    "cache/",
    "a/**/b",
    "test_?.js",
    "*.[ch]",
    "[Mm]akefile",
    "[]a]x",
    "[!a]*.log",
    "\\#x",
    "**/b",
    "x[1]y[2]z",
]
NAMES = [
    "a",
    "b",
    "a.py",
    "a.c",
    "build",
    "cache",
    "test_1.js",
    "Makefile",
    "makefile",
    "ax",
    "]x",
    "z.log",
    "#x",
    "x1y2z",
    "other",
]


def test_the_shortcuts_never_change_what_pathspec_says():
    paths = [*NAMES, *(f"{name}/" for name in NAMES), *map("/".join, product(NAMES, NAMES))]
    for patterns in (*PATTERNS, "*.py *.c !a.py"):
        spec = GitIgnoreSpec.from_lines(patterns.split())
        expected = list(filter(spec.match_file, paths))
        assert expected and [path for path in paths if matches(patterns, path)] == expected, patterns
