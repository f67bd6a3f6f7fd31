"""A literal that becomes a constant is as tested as it was."""

import pytest

from cockpit.evidence.lines.named_values import with_named_values
from cockpit.evidence.lines.targets import changed_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from tests.evidence.shops import found
from tests.lines.marked import begin, verify

FRAMES = {
    "py": "%s\n\n\ndef f(a):\n    g()\n    %s\n",
    "js": "%s\n\nfunction f(a) {\n  g()\n  %s\n}\n",
    "go": "package a\n\n%s\n\nfunc f(a int) int {\n\tg()\n\t%s\n}\n",
    "rs": "%s\n\nfn f(a: u8) -> u8 {\n    g();\n    %s\n}\n",
    "java": "class A {\n  %s\n\n  double f(int a) {\n    g();\n    %s\n  }\n}\n",
}


@pytest.mark.parametrize(
    ("language", "old", "constant", "new", "is_kept"),
    [
        ("py", "return a > 10", "MOST = 10", "return a > MOST", True),
        ("py", "return a > 10", "MOST: Final = 10", "return a > MOST", True),
        ("py", "return a > 10", "MOST = 11", "return a > MOST", False),
        ("py", "return a > 10", "MOST = 10", "return a >= MOST", False),
        ("py", "return a > 10", "MOST = 10\nMOST += 1", "return a > MOST", False),
        ("py", "return a > 10", "class B:\n    MOST = 10", "return a > MOST", False),
        ("py", "return a > 10", "if b:\n    MOST = 10", "return a > MOST", False),
        ("py", "return a * 2 + 1", "B = 2 + 1", "return a * B", False),
        ("py", "return -2 ** a", "B = -2", "return B ** a", False),
        ("py", "return g('x', 3)", "B = 'x'\nC = 3", "return g(B, C)", True),
        ("py", "return g('x', 3)", "B = 'x'\nC = 3", "return g(C, B)", False),
        ("py", "return a in ['x', 'y']", "B = (\n    'x',\n    'y',\n)", "return a in B", True),
        ("py", "return a in ['xy']", "B = ('xy')", "return a in B", False),
        ("py", "return ['x', 'y']", "B = ['x', 'y']", "return B", False),
        ("py", "return ['x', 'y']", "B = ('x', 'y')", "return B", False),
        ("py", "return a > 1e-6", "B = 1e-6", "return a > B", True),
        ("py", "return a > 60 * 60", "B = 60 * 60", "return a > B", True),
        ("py", "return a / 60 * 60", "B = 60 * 60", "return a / B", False),
        ("py", "return a in {'x', 'y'}", "B = {'x', 'y'}", "return a in B", True),
        ("py", "return g(a, 10)", "B = 10", "return g(\n        a,\n        B,\n    )", True),
        ("py", "return (10)", "B = 10", "return (B,)", False),
        ("py", "g(10); log.info('%s', 10)", "B = 10", "g(B); log.info('%s', B)", True),
        ("py", "raise Late('too late')", "B = 'too late'", "raise Late(B)", True),
        ("py", "raise Late()", "B = 'too late'", "raise Late(B)", False),
        ("py", "match a:\n        case 4: g()", "B = 4", "match a:\n        case B: g()", False),
        ("go", "return g(30)", "const wait time.Duration = 30", "return g(wait)", False),
        ("go", 'return g("a")', 'const key string = "a"', "return g(key)", True),
        ("py", "return a > 10", "", "most = 10\n    return a > most", True),
        ("py", "return a > 10", "def h():\n    most = 10", "return a > most", False),
        ("js", "return a > 10", "export const MOST = 10", "return a > MOST", True),
        ("js", "return { 10: a }", "const MOST = 10", "return { MOST: a }", False),
        ("go", "return a / 10", "const parts = 10", "return a / parts", True),
        ("rs", "a / 10", "const PARTS: u8 = 10;", "a / PARTS", True),
        ("java", "return a / 10;", "static final int PARTS = 10;", "return a / PARTS;", True),
        ("java", "return a / 10;", "static final double PARTS = 10;", "return a / PARTS;", False),
    ],
)
def test_what_is_only_named(repo, language, old, constant, new, is_kept):
    path, frame = f"a.{language}", FRAMES[language]
    before, after = repo.commit({path: frame % ("", old)}), repo.commit({path: frame % (constant, new)})
    files = Change(Git(repo.root), before, after).files
    added = changed_lines(files)
    kept = with_named_values(added, changed_lines(files, removed=True))
    assert kept == ({each.node for _, each in added.statements} if is_kept else set())


def test_a_constant_must_stand_above_its_use(repo):
    before, after = (
        repo.commit({"a.py": "def f(a=10): g()\n\nb()\n"}),
        repo.commit({"a.py": "def f(a=N): g()\n\nb()\nN = 10\n"}),
    )
    files = Change(Git(repo.root), before, after).files
    assert with_named_values(changed_lines(files), changed_lines(files, removed=True)) == set()


@pytest.mark.line_proof
@pytest.mark.parametrize(("most", "verdict"), [(900, ("accepted",)), (901, ("held", "no-proof"))])
def test_an_untested_limit_may_get_a_name_but_no_other_value(repo, most, verdict):
    code = "%s\n\ndef fine(days):\n    return days * 25\n\n\ndef is_lost(days):\n    return days > %s\n"
    begin(repo, {"fines.py": code % ("", 900)})
    assert found(verify(repo, {"fines.py": code % (f"MOST_DAYS = {most}\n", "MOST_DAYS")})) == verdict
