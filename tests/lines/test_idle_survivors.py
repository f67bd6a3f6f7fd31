"""Survivors that change nothing are not shown, and those that call for a test are."""

import pytest

from cockpit.evidence.lines.idle_survivors import with_minor_survivors, with_one_named_in_each_file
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


@pytest.mark.parametrize(
    ("language", "code", "effect", "is_named"),
    [
        ("py", "if a.is_late: g(a)", None, False),
        ("py", "if a.is_late: g(a)", "out of time", False),
        ("py", "if a.is_late: g(a)", "other output", False),
        ("py", "if a.is_late: g(a)", "other result", True),
        ("py", "if a.is_late: g(a)", "other state", False),
        ("py", "if a.weight > 10: g(a)", "no such input", False),
        ("py", "if a.is_late: g(a)", "partly seen", False),
        ("py", "if a.is_late: g(a)", "same results", False),
        ("py", "if a < b: g(a)", "other result nearby", True),
        ("py", "check(a)", "other result nearby", False),
        ("py", "c = size(a)", "other result nearby", False),
        ("py", "with section(a):\n        pass", "other result nearby", True),
        ("py", "check(a)", "other output", False),
        ("py", "if a.weight > 10: g(a)", "same results", False),
        ("py", "if a < b: g(a)", "no such input", False),
        ("py", "if a < 0: g(a)", "no such input", False),
        ("py", "if a > 10: g(a)", "other state", False),
        ("py", "if a > 10: g(a)", "one side", False),
        ("py", "if a > b and b.open: g(a)", "no such input", False),
        ("py", "if a > b and b.open: g(a)", None, False),
        ("py", "c = size(a)", "other spacing", False),
        ("py", "check(a)", None, False),
        ("py", "check(a)", "other result", True),
        ("py", "c = size(a)", "other result", False),
        ("py", "c = size(a)", "other state", False),
        ("java", "check(a);", None, True),
        ("java", "int c = 16;", None, False),
    ],
)
def test_which_survivors_are_named_at_first(language, code, effect, is_named):
    mutator = mutator_for(f"a.{language}", FRAMES[language] % code)
    target = Target("a", mutator, mutator.changed_code([(range(1, 9), range(0))]).lines[0])
    example = "With `a = 1`" if effect == "other result nearby" else None
    judged = target.judged("run", survivor=target.line.mutants[0].words, effect=effect, example=example)
    assert with_minor_survivors([target], [judged])[0].minor is not is_named


def test_of_minor_survivors_the_weightiest_that_may_change_something_is_named():
    mutator = mutator_for("a.py", "def f(a):\n    c = size(a)\n    note(c)\n    save(c)\n    send(c)\n")
    targets = [Target("a", mutator, line) for line in mutator.changed_code([(range(1, 9), range(0))]).lines]
    effects = ("other state", "same results", "partly seen", "partly seen")
    lines = [
        target.judged("run", survivor=target.line.mutants[0].words, effect=effect)
        for target, effect in zip(targets, effects, strict=True)
    ]
    named = with_one_named_in_each_file(targets, with_minor_survivors(targets, lines))
    assert [line.text for line in named if not line.minor] == ["save(c)"]


@pytest.mark.line_proof
@pytest.mark.parametrize(
    ("assertion", "survivor"), [("late(9, 2)", "`>` could be `<=`"), ("late(9, 2) == 3", "`>` could be `>=`")]
)
def test_the_opposite_of_a_condition_is_shown_if_it_survives_too(repo, assertion, survivor):
    begin(repo, min_proven=0)
    code = "def late(days, grace):\n    if days > grace:  <<run\n        return 3\n    return 4\n"
    test = f"from loans import late\ndef test_late(): assert {assertion}\n"
    line = line_at(verify(repo, {"loans.py": code, "tests/test_loans.py": test}), 2)
    assert line.survivor == survivor
