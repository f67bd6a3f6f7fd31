"""A function whose branches are only written another way has not changed."""

import random
from collections import defaultdict
from itertools import pairwise, product
from textwrap import indent

import pytest

from cockpit.evidence.lines.targets import changed_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.languages import mutator_for
from cockpit.languages.common.control_flow import flow_of, have_the_same_flow

FRAMES = {
    "py": lambda body: f"def f(a, b):\n{indent(body, '    ')}\n",
    "js": lambda body: f"function f(a, b) {{\n{body}\n}}\n",
    "go": lambda body: f"package a\nfunc f(a, b T) {{\n{body}\n}}\n",
    "java": lambda body: f"class A {{ int f(T a, T b) {{\n{body}\n}} }}\n",
    "rs": lambda body: f"fn f(a: T, b: T) {{\n{body}\n}}\n",
}


def function_of(suffix, body):
    mutator = mutator_for(f"a.{suffix}", FRAMES[suffix](body))
    assert not mutator.source.root.is_broken
    return mutator, mutator.source.root.find(*mutator.source.function_types)[0]


@pytest.mark.parametrize(
    ("suffix", "old", "new", "is_same"),
    [
        ("py", "if a: return 1\nelse: return 2", "if a: return 1\nreturn 2", True),
        ("py", "if a: g()\nelse: h()", "if a: g()\nh()", False),
        ("py", "if a: return 1\nelif b: return 2\nelse: return None", "if a: return 1\nif b: return 2", True),
        ("py", "if a:\n  if b: g()", "if a and b: g()", True),
        ("py", "if a:\n  if b: g()", "if b and a: g()", False),
        ("py", "if a:\n  if b: g()\nelse: h()", "if a and b: g()\nelse: h()", False),
        ("py", "if not (a or b in c): g()", "if not a and b not in c: g()", True),
        ("py", "if not a < b: g()", "if a >= b: g()", False),
        ("py", "if a < b < c: g()", "if a < b: g()", False),
        ("py", "a.c = g() if b else h()", "if b: a.c = g()\nelse: a.c = h()", True),
        ("py", "a.c = g() if b else h()", "if b: a.c = h()\nelse: a.c = g()", False),
        ("py", "a = g(a)\nreturn a", "return g(a)", True),
        ("py", "a = g(a)\nreturn b", "return g(a)", False),
        ("py", "a += g(a)\nreturn a", "return g(a)", False),
        ("py", "global c\nc = g(a)\nreturn c", "global c\nreturn g(a)", False),
        ("py", "try:\n  a = g()\n  return a\nfinally: h(a)", "try:\n  return g()\nfinally: h(a)", False),
        ("py", "a = g(lambda: a)\nreturn a", "return g(lambda: a)", False),
        ("py", "try: g()\nexcept (E, F): pass\nh()", "with suppress(E, F): g()\nh()", True),
        ("py", "try: g()\nexcept E: pass", "with suppress(F): g()", False),
        ("py", "try: g()\nexcept E: h()", "with suppress(E): g()", False),
        ("py", "try: g()\nexcept E: pass\nelse: h()", "with suppress(E): g()", False),
        ("py", "try: g()\nexcept E: pass\nh()", "with suppress(E):\n  g()\n  h()", False),
        ("py", "try: g()\nexcept E: pass", "with suppress(E), a: g()", False),
        ("py", "try: return\nexcept E: pass\nh()", "with suppress(E): pass\nh()", False),
        ("py", "return a and b", "if a: return b", False),
        ("py", "for c in a:\n  if c: g()", "for c in a:\n  if not c: continue\n  g()", True),
        ("py", "for c in a:\n  if c: g()", "for c in a:\n  if not c: break\n  g()", False),
        ("py", "for c in a:\n  if c: g()", "for c in a:\n  if not c: return\n  g()", False),
        ("py", "for c in a:\n  try: continue\n  except E: h()", "for c in a:\n  try: pass\n  except E: h()", False),
        ("py", "try: g()\nexcept E: h()\nelse: k()", "try: g()\nexcept E: h()\nfinally: k()", False),
        ("py", "with a: g()\nh()", "with a:\n  g()\n  h()", False),
        ("py", "return\nyield", "return", False),
        ("py", "if a: raise NotImplementedError\ng()", "if a: pass\ng()", False),
        ("py", "if a: g()", "g()", False),
        ("py", "if a: raise E('no b')\nelse: raise E('no c')", "if not a: raise E('no b')\nraise E('no c')", False),
        ("py", "if a: raise E('no b')\nelse: raise E('no c')", 'if not a: raise E("no c")\nraise E("no b")', True),
        ("py", "if a: import c\nelse: import d as c", "if not a: import c\nelse: import d as c", False),
        ("py", "if a: return\nelse:\n  import c\n  c.g()", "if a: return\nc.g()", False),
        ("py", "c: int = g(cast(int, a))", "c = g(a)", True),
        ("js", "if (g()) b.c.d = 1; else b.c.d = 2", "b.c.d = g() ? 1 : 2", False),
        ("js", "let c = 0; if (a) c = 1; else c = 2", "const c = 0; c = a ? 1 : 2", False),
        ("go", "if c, a := g(); a {\nh(c)\n}", "c, a := g()\nif a {\nh(c)\n}", False),
        ("js", "if (a !== b) { g() } else { h() }", "if (a === b) h(); else g()", True),
        ("js", "if (a !== b) { g() } else { h() }", "if (a == b) h(); else g()", False),
        ("js", "return a ? 1 : b ? 2 : 3", "if (a) return 1; if (b) return 2; return 3", True),
        ("js", "if (a ?? b) g()", "if (a || b) g()", False),
        ("js", "if (-a) g()", "if (!a) g()", False),
        ("js", "if (a) { return } else { const c = 1; g(c) }", "if (a) return; const c = 1; g(c)", True),
        ("js", "if (a) { return } else { const c = 1 } g(c)", "if (a) return; const c = 1; g(c)", False),
        ("js", "return g(); function g() { return 1 }", "return g(); function g() { return 2 }", False),
        ("js", "g(() => { h() })", "g(() => h())", False),
        ("js", "switch (a) { case 1: g(); break; case 2: h() }", "switch (a) { case 1: g(); case 2: h() }", False),
        ("js", "c: for (d of a) for (e of b) { continue c }", "c: for (d of a) for (e of b) {}", False),
        ("go", "switch a {\ncase 1:\ng()\nbreak\ncase 2:\nh()\n}", "switch a {\ncase 1:\ng()\ncase 2:\nh()\n}", True),
        ("go", "switch a {\ncase 1:\ng()\ncase 2:\nh()\n}", "switch a {\ncase 2:\ng()\ncase 1:\nh()\n}", False),
        ("go", "switch a {\ncase 1:\ng()\n}", "switch a {\ndefault:\ng()\n}", False),
        ("go", "for {\nswitch a {\ncase 1:\ncontinue\n}\ng()\n}", "for {\nswitch a {\ncase 1:\n}\ng()\n}", False),
        ("go", "if c := g(); c {\nh()\n}", "c := g()\nif c {\nh()\n}", True),
        ("go", "if a := g(); a {\nh()\n}\nk(a)", "a := g()\nif a {\nh()\n}\nk(a)", False),
        ("go", "if <-a {\ng()\n}", "if a {\ng()\n}", False),
        ("java", "if (a) { return 1; } else { return 2; }", "if (!a) return 2; return 1;", True),
        ("java", "if (a) return 1; return 2.0;", "return a ? 1 : 2.0;", False),
        ("rs", "{ let c = a.lock(); }\ng();", "let c = a.lock();\ng();", False),
    ],
)
def test_what_is_the_same(suffix, old, new, is_same):
    assert have_the_same_flow(*function_of(suffix, old), *function_of(suffix, new)) is is_same


def statements(chance, depth, *, in_loop=False):
    def one():
        condition = chance.choice(["a", "not a", "a and b", "not a or not b", "b"])
        kinds = ["say(1)", "say(1)", "pass", "return", f"return 1 if {condition} else 2", "return 1", "return 2"]
        kinds += ["continue", "continue", "break"] if in_loop else []
        if not depth or chance.random() < 0.4:
            return chance.choice(kinds)
        head = chance.choice([f"if {condition}:", f"if {condition}:", "for c in (1, 2):", "try:"])
        first = statements(chance, depth - 1, in_loop=in_loop or head.startswith("for"))
        second = "finally:" if head == "try:" else chance.choice(["", "else:"])
        rest = f"\n{second}\n{indent(statements(chance, depth - 1, in_loop=in_loop), '  ')}" if second else ""
        return f"{head}\n{indent(first, '  ')}{rest}"

    return "\n".join(one() for _ in range(chance.choice([1, 1, 2])))


def behaviour(body):
    said, seen = [], []
    names = {"say": said.append}
    exec(FRAMES["py"](body), names)
    for inputs in product([True, False], repeat=2):
        seen.append((names["f"](*inputs), len(said)))
    return seen


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_functions_with_the_same_flow_do_the_same():
    chance, numbers, by_flow = random.Random(1), {}, defaultdict(list)
    for body in sorted({statements(chance, chance.choice([1, 1, 2])) for _ in range(2500)}):
        by_flow[flow_of(*function_of("py", body), numbers)].append(body)
    same = [pair for bodies in by_flow.values() for pair in pairwise(bodies)]
    assert len(same) > 200
    assert [(a, b) for a, b in same if behaviour(a) != behaviour(b)] == []


@pytest.mark.parametrize(("head", "count"), [("", 0), ("if a:\n", 3)], ids=["moved", "under a condition"])
def test_a_function_that_keeps_its_name_and_surroundings_has_not_changed(repo, head, count):
    function, rest = "def f():\n    g()\n    return 1\n", "".join(f"b{n} = 1\n" for n in range(9))
    new = rest + head + indent(function, "    " if head else "")
    files = Change(Git(repo.root), repo.commit({"a.py": function + rest}), repo.commit({"a.py": new})).files
    assert len(changed_lines(files).targets) == count


def test_only_the_lines_of_other_functions_count(repo):
    old = "def f(a):\n    if a:\n        return 1\n    else:\n        return 2\n\n\ndef g():\n    return 3\n"
    new = "def f(a):\n    return 1 if a else 2\n\n\ndef g():\n    return 4\n"
    files = Change(Git(repo.root), repo.commit({"a.py": old}), repo.commit({"a.py": new})).files
    assert [each.text for each in changed_lines(files).targets] == ["return 4"]
    assert [each.text for each in changed_lines(files, removed=True).targets] == ["return 3"]
