"""Lines that a change only moved are as tested as they were."""

import pytest

from cockpit.evidence.lines.carried_over import carried_over, kept_functions
from cockpit.evidence.lines.targets import changed_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from tests.evidence.shops import found
from tests.lines.marked import begin, verify

BODY = "    if days < -9:\n        note(days)\n        wait(days)\n    if days > 900:\n        close(days)\n"
OLD = f"def fine(days):\n{BODY}    return days * 25\n"
LOOP = "def total(prices):\n    s = 1\n    for p in prices:\n        s += p\n    return s\n"
CALL = "def f(a, c):\n    g(%s)\n"
TWO = "def open_it():\n    a()\n%s\n\ndef shut_it():\n    b()\n%s"


def swapped(text, one, other):
    return text.replace(one, "\0").replace(other, one).replace("\0", other)


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        (OLD, {"a.py": "", "b.py": f"import os\n{OLD}"}, []),
        (OLD, {"b.py": "def copy(days):\n    note(days)\n"}, ["note(days)"]),
        (OLD, {"a.py": "", "b.py": swapped(OLD, "wait", "close")}, ["close(days)", "wait(days)"]),
        (OLD, {"a.py": "", "b.py": swapped(OLD, "note", "wait")}, ["note(days)"]),
        (TWO % ("    c()\n", ""), {"a.py": TWO % ("", "    c()\n")}, ["c()"]),
        (LOOP, {"a.py": LOOP.replace(" p ", " price ").replace("= p", "= price")}, []),
        (LOOP, {"a.py": LOOP.replace(" p ", " price ")}, ["for price in prices:"]),
        (CALL % "a, 'b', c", {"a.py": CALL % "\n        a + 1,\n        'b',\n        c,\n    "}, ["a + 1,"]),
        (CALL % "a, 'b', c", {"a.py": CALL % "\n        c,\n        'b',\n        a,\n    "}, ["'b',", "a,"]),
    ],
    ids=[
        "another file",
        "a copy",
        "another branch",
        "another order",
        "an old function",
        "renamed",
        "half renamed",
        "broken into lines",
        "broken and reordered",
    ],
)
def test_which_lines_a_change_wrote(repo, old, new, written):
    files = Change(Git(repo.root), repo.commit({"a.py": old}), repo.commit(new)).files
    added = changed_lines(files)
    kept = carried_over(added, changed_lines(files, removed=True))
    assert [each.text for each in added.targets if (each.path, each.line.number) not in kept] == written


GO = "package a\nfunc f(%s) (%s bool) {\n\treturn %s\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "is_kept"),
    [
        ("a.go", GO % ("a int", "lat", "a > 1"), GO % ("a int", "late", "a > 1"), True),
        ("a.go", GO % ("a, b int", "ok", "a > b"), GO % ("x, y int", "ok", "x > y"), True),
        ("a.go", GO % ("a, b int", "ok", "a > b"), GO % ("b, a int", "ok", "a > b"), False),
        ("a.ts", "function f(a: N, b?: N) { return a - b }", "function f(x: N, y?: N) { return x - y }", True),
        ("a.js", "function f(a) { return a }", "function f(b) { return a }", False),
        ("a.js", "function f({ a }) { return a }", "function f({ b }) { return b }", False),
        ("a.js", "function f(a) { return `${a.c}` }", "function f(b) { return `${b.c}` }", True),
        ("a.js", "function f(a) { return `${a.c}` }", "function f(b) { return `${b.d}` }", False),
        ("a.js", "function f(a) { return `a${a}` }", "function f(b) { return `b${b}` }", False),
        ("a.py", "def f():\n    a = 1\n    g(f'no such {a}')\n", "def f():\n    b = 1\n    g(f'no such {b}')\n", True),
        ("a.py", "def f():\n    a = 1\n    g(f'no such {a}')\n", "def f():\n    b = 1\n    g(f'no such {a}')\n", False),
        ("a.js", "function f(a) { return a + '1 23' }", "function f(a) { return a + '12 3' }", False),
        ("a.rs", "fn f(a: u8) -> u8 { a + 1 }", "fn f(b: u8) -> u8 { b + 1 }", True),
        ("a.py", "def f(*a):\n    return a\n", "def f(*b):\n    return b\n", True),
        ("a.py", "def f(a):\n    return a\n", "def f(b):\n    return b\n", False),
    ],
)
def test_a_parameter_may_get_another_name_where_no_caller_sees_it(repo, path, old, new, is_kept):
    files = Change(Git(repo.root), repo.commit({path: old}), repo.commit({path: new})).files
    assert bool(kept_functions(changed_lines(files), changed_lines(files, removed=True))) is is_kept


@pytest.mark.line_proof
@pytest.mark.slow
def test_untested_lines_may_move_into_a_helper(repo):
    begin(repo, {"fines.py": OLD})
    caller = "from checks import checked\ndef fine(days):\n    return checked(days) * 25\n"
    judgement = verify(repo, {"fines.py": caller, "checks.py": f"def checked(days):\n{BODY}    return days\n"})
    assert (found(judgement), len(judgement.proof.unproven)) == (("accepted",), 5)
