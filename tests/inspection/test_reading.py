import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.evidence.file_kinds import FileKinds
from cockpit.languages import changes_code, read_source
from cockpit.project.settings import Settings

KINDS = {
    "source": "a.py src/contest.py tasks/mail.py todo/app.py src/prompts/a.md lib/test/client.py src/coverage/a.js",
    "test": "tests/kit.py a/test_a.py a.spec.tsx a_test.go crate/tests/a.rs qa/a.py",
    "test-data": "tests/data/a.txt a/testdata/b.go a/_test/b test-files/a.js tests/fixtures/package.json qa/a.csv",
    "runner-setup": "tests/conftest.py a/package.json vitest.config.ts a.pth Makefile",
    "dependencies": "go.mod uv.lock",
    "tooling": ".github/workflows/ci.yml ruff.toml",
    "docs": "ChangeLog changes/150.bugfix README.md docs/conf.py src/README.md",
    "bookkeeping": "progress.txt tasks/prd-a.md todo/done/01.md docs/harness/a.md .agent/rules.jsonl cockpit.yaml",
}


@pytest.mark.parametrize(("kind", "paths"), KINDS.items())
def test_file_kinds(kind, paths):
    kinds = FileKinds(Settings(version=1, test_paths=["qa/", "!lib/test/"]))
    assert {path: kinds.of(path) for path in paths.split()} == dict.fromkeys(paths.split(), kind)


@pytest.mark.parametrize(
    ("path", "old", "same", "other"),
    [
        (
            "a.py",
            "def f():\n    return 1\n",
            'def f():\n  """Doc."""\n  return (1)  # one\n',
            "def f():\n    return 1.0\n",
        ),
        ("a.py", "$ = 1\n", "$ = 1  # no Python\n", "$ = 2\n"),
        ("a.js", "f('a // b', /'/);", "f( 'a // b',\n/'/ ); // c", "f('a // c', /'/);"),
        ("a.go", "var a = `x y`", "/* c */ var a=`x y`", "var a = `x  y`"),
        ("a.go", "package a", "// c\npackage a", "//go:build ignore\npackage a"),
        ("a.rs", "fn f<'a>() {}", "fn f<'a>() {} // it's", "fn f<'b>() {}"),
        ("a.yaml", "a:\n  b: 1\n", "# c\na:\n  b: 1  # d\n", "a:\nb: 1\n"),
        ("a.yaml", "a:1\n", "a:1  \n", "a: 1\n"),
        ("a.sh", "x = 1\n", "# c\n  x  = 1  # d\n", "x=1\n"),
        ("a.sh", '[ -f "$a"]\n', '[  -f "$a"]  # c\n', '[ -f "$a" ]\n'),
        ("a.css", ".a .b { top: 0 }", "/* c */\n.a .b {\n  top: 0\n}\n", ".a.b { top: 0 }"),
        ("a.c", "#include <a.h>\n", "#include <a.h>\n/* c */\n", "#include <b.h>\n"),
    ],
)
def test_comments_and_white_space_are_not_code(path, old, same, other):
    assert not changes_code(path, old, same)
    assert changes_code(path, old, other)


@given(st.sampled_from(["a.py", "a.ts", "a.go", "a.rs", "a.sh", "a.md"]), st.text("ab\"'`/*#\\\n r=<!->"))
def test_blanking_keeps_every_offset_and_line(path, text):
    blanked = read_source(path, text).code
    assert list(map(len, blanked.split("\n"))) == list(map(len, text.split("\n")))
