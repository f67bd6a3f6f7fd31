"""Survivors that change nothing are not shown, and those that call for a test are."""

import pytest

from cockpit.evidence.lines.idle_survivors import with_minor_survivors
from cockpit.evidence.lines.targets import Target
from cockpit.languages import mutator_for
from tests.lines.marked import begin, line_at, verify

FRAMES = {
    "py": "def f(a, b):\n    %s\n",
    "js": "function f(a, b) {\n    %s\n}\n",
    "go": "package a\nfunc f(a, b int) int {\n    %s\n}\n",
    "rs": "fn f(a: i32, b: i32) -> i32 {\n    %s\n}\n",
    "java": "class A {\nint f(int a, int b) {\n    %s\n}\n}\n",
}


@pytest.mark.parametrize(
    ("suffix", "body", "words", "is_doubtful"),
    [
        ("py", "if a > 10:\n        go()", "`>` could be `>=`", False),
        ("py", "if len(a) > 0:\n        go()", "`>` could be `>=`", True),
        ("py", "if a > b:\n        go()\n        b = a", "`>` could be `>=`", True),
        ("py", "if len(a) > b:\n        a = a[:b]", "`>` could be `>=`", True),
        ("py", "if len(a) > b:\n        a = a[:b] + '…'", "`>` could be `>=`", False),
        ("py", "if a == b:\n        return 0\n    if a < b:\n        go()", "`<` could be `<=`", True),
        ("py", "if a and a.is_admin:\n        go()", "`and` could be `or`", False),
        ("js", "if (typeof a === 'object' && a.scheme) go()", "`&&` could be `||`", True),
        ("py", "if not a:\n        return\n    go()", "`return` could be left out", True),
        ("py", "if a.is_locked:\n        return\n    go()", "`return` could be left out", False),
        (
            "py",
            "for c in a:\n     if c.old:\n      continue\n     go()",
            "`continue` could be left out",
            False,
        ),
        ("py", "raise Bad(a)", "`raise Bad(a)` could be left out", True),
        ("py", "found = False\n    found = go()", "`False` could be `True`", True),
        ("py", "a.paid = False", "`False` could be `True`", False),
        ("py", "_cache[a] = b", "`_cache[a] = b` could be left out", True),
        ("py", "go(a, _parsed=True)", "`True` could be `False`", True),
        ("js", "if (a && RE.test(a)) go()", "`&&` could be `||`", True),
        ("js", "const host = a.host", "`a.host` could give another value", True),
        ("js", "const host = find(a)", "`find(a)` could give another value", False),
        ("js", "const id = Math.random()", "`Math.random()` could give another value", True),
        ("js", "clearTimeout(a)", "`clearTimeout(a)` could be left out", True),
        ("go", "if a < 0 {\nb++\na = -a\n}", "`<` could be `<=`", True),
        ("go", "for {\nif ok() {\nbreak\n}\n}", "`break` could be left out", True),
        ("rs", "let mut c = 0;\nc = go();\nc", "`0` could be `1`", True),
        ("java", "boolean c = false;\nc = go();", "`false` could be `true`", True),
        ("java", "if (a >= 18) {\ngo();\n}", "`>=` could be `>`", False),
    ],
)
def test_which_mutants_are_doubtful(suffix, body, words, is_doubtful):
    lines = mutator_for(f"a.{suffix}", FRAMES[suffix] % body).changed_code([(range(1, 99), range(0))]).lines
    assert {each.is_doubtful for line in lines for each in line.mutants if each.words == words} == {is_doubtful}


@pytest.mark.line_proof
def test_a_boundary_is_shown_unless_a_test_that_is_looking_meets_it(repo):
    begin(repo)
    code = """\
def extra(weight):
    if weight > 10:  <<proven
        return (weight - 10) * 2
    return 0


def fee(weight):
    rate = 0  <<unknown
    if weight > 10:  <<run
        rate = 3
    else:
        rate = 2
    return rate
"""
    tests = """\
from loans import *
def test_extra(): assert [extra(each) for each in (9, 10, 12)] == [0, 0, 4]
def test_fee(): assert (fee(9), fee(11)) == (2, 3)
def test_loosely(): assert fee(10) > 0
"""
    judgement = verify(repo, {"loans.py": code, "tests/test_loans.py": tests})
    assert (line_at(judgement, 2).killed, line_at(judgement, 9).survivor) == ("`>` could be `<=`", "`>` could be `>=`")


def survivor_of(code, effect=None, tests=9, beside=None):
    """The line that ends with `#` survives its first mutant. `beside` is the state of the next line."""
    mutator = mutator_for("a.py", code)
    number = next(number for number, text in enumerate(code.splitlines(), 1) if text.endswith("#"))
    found = {
        line.number: Target("a.py", mutator, line) for line in mutator.changed_code([(range(1, 99), range(0))]).lines
    }
    own = found[number]
    judged = {own: own.judged("run", survivor=own.line.mutants[0].words, effect=effect, tests=tests)}
    judged |= {found[number + step]: found[number + step].judged(state) for step, state in enumerate(beside or (), 1)}
    return with_minor_survivors(list(judged), list(judged.values()))[0]


BRANCH = "def f(a, b):\n    if %s:  #\n        g(a)\n        h(a)\n"
STEP = "def f(a, b):\n    %s  #\n    g(a)\n    h(a)\n"


@pytest.mark.parametrize(
    ("code", "seen", "is_named"),
    [
        (BRANCH % "a.is_late", {}, True),
        (BRANCH % "a.weight > 10", {}, True),
        (BRANCH % "len(a) > limits.MOST_BOOKS", {}, True),
        (BRANCH % "a.weight > 10", {"effect": "same results"}, False),
        (BRANCH % "a.amount > b.balance", {"tests": 2}, True),
        (BRANCH % "a.amount > b.balance", {}, False),
        (BRANCH % "a.scanEnd > b.body_pos", {"tests": 2, "beside": ["run"]}, False),
        (BRANCH % "a.spending > b.capital", {"tests": 2}, True),
        (STEP % "check(a)", {"tests": 3}, True),
        (STEP % "check(a)", {"tests": None}, True),
        (STEP % "check(a)", {}, False),
        (STEP % "check(a)", {"beside": ["proven", "unrun"]}, True),
        (STEP % "check(a)", {"tests": 1, "effect": "same results"}, False),
        (STEP % "c = size(a)", {"tests": 1}, False),
        (STEP % "c = size(a)", {"effect": "other result"}, True),
        (STEP % "c = size(a)", {"effect": "other state"}, False),
        (STEP % "c = size(a)", {"effect": "other state", "beside": ["run", "proven"]}, True),
        (STEP % "c = size(a)", {"beside": ["run", "run"]}, True),
        (STEP % "c = size(a)", {"beside": ["run", "proven"]}, False),
        ("SPARE = 16  #\ng(1)\n", {"beside": ["run"]}, False),
    ],
)
def test_which_survivors_are_named_at_first(code, seen, is_named):
    assert survivor_of(code, **seen).minor is not is_named
