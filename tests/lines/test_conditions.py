"""The usual ways to ask whether something is empty are one condition."""

import pytest

from cockpit.evidence.lines.conditions import is_reworded
from cockpit.languages import mutator_for

FRAMES = {
    "py": "def f(s):\n    if %s:\n        go()\n",
    "js": "function f(s) {\n  if (%s) { go(); }\n}\n",
    "go": "package a\nfunc f(s string) {\n\tif %s {\n\t\trun()\n\t}\n}\n",
    "rs": "fn f(s: &str) {\n    if %s { go(); }\n}\n",
    "java": "class A {\n  void f(String s) {\n    if (%s) { go(); }\n  }\n}\n",
}


def tokens(language, condition):
    mutator = mutator_for(f"a.{language}", FRAMES[language] % condition)
    statements = mutator.changed_code([(range(1, 9), range(0))]).statements
    return next(each.tokens for each in statements if each.tokens[0] == "if")


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("go", "a && !b && len(p.Key) > 0", 'a && !b && p.Key != ""', True),
        ("go", "len(p.Name()) == 0", 'p.Name() == ""', True),
        ("go", "0 < len(s[i])", '"" != s[i]', True),
        ("go", "len(s) > 1", 's != ""', False),
        ("go", "len(s) > 0", 's != " "', False),
        ("go", "a && len(s) > 0", 'a && s == ""', False),
        ("go", "len(s) > 0", 't != ""', False),
        ("py", "len(s) == 0", "s == ''", True),
        ("py", "len(s.strip()) >= 1", "s.strip()", True),
        ("py", "s != ''", "s", False),
        ("js", "s.length === 0", "s === ''", True),
        ("js", "s.trim().length > 0", "s.trim().length", True),
        ("js", "s !== ''", "s", False),
        ("rs", 's != ""', "!s.is_empty()", True),
        ("rs", "s.trim().len() == 0", "s.trim().is_empty()", True),
        ("java", 's.equals("")', "s.isEmpty()", True),
        ("java", "s.trim().length() > 0", "!s.trim().isEmpty()", True),
        ("java", '"".equals(s)', "s.isEmpty()", False),
    ],
)
def test_ways_to_say_is_empty(language, old, new, expected):
    assert is_reworded(tokens(language, old), tokens(language, new)) is expected
