"""Tests that a formatter went over are not compared with their old form."""

import pytest

from cockpit.evidence.lines.restyling import really_removed
from cockpit.git.changes import Change
from cockpit.git.gateway import Git

RESTYLED = {
    "keys.js": ("eql(f(), { 'a': 1, '0': 'x' });\n", 'eql(f(), {\n  a: 1, // one\n  0: "x",\n})\n'),
    "wrapped.py": ("if a:\n    assert f(1) == ['a']\n", 'if a:\n    assert f(1) == [\n        "a",\n    ]\n'),
}
REWRITTEN = {
    "value.js": ("eql(f(), { a: 'b' })\n", "eql(f(), { a: b })\n"),
    "choice.js": ("eql(f(), c ? 'a' : b)\n", "eql(f(), c ? a : b)\n"),
    "space.js": ("eql(f('a b'), 1)\n", "eql(f('ab'), 1)\n"),
    "text.js": ("eql(f(), `a\n b\n`)\n", "eql(f(), `a\nb\n`)\n"),
    "comment.js": ("eql(f(), 1)\n", "// eql(f(), 1)\n"),
    "keys.py": ("assert f() == {'a': 1}\n", "assert f() == {a: 1}\n"),
    "tuple.py": ("assert f() == (1,)\n", "assert f() == (1)\n"),
    "loop.py": ("for a in b:\n    g()\n    assert f(a)\n", "for a in b:\n    g()\nassert f(a)\n"),
}


@pytest.mark.parametrize(("files", "counts"), [(RESTYLED, False), (REWRITTEN, True)], ids=["restyled", "rewritten"])
def test_which_removed_lines_count(repo, files, counts):
    trees = []
    for side in (0, 1):
        repo.commit({path: texts[side] for path, texts in files.items()})
        trees.append(repo.git("rev-parse", "HEAD^{tree}"))
    found = {file.path: bool(really_removed(file)) for file in Change(Git(repo.root), *trees).files}
    assert found == dict.fromkeys(files, counts)
