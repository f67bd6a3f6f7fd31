"""What only a real parser gets right, and what must hold when it fails."""

import subprocess
import sys

import pytest

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.file_kinds import FileKinds
from cockpit.languages import changes_code, read_source
from cockpit.project.settings import Settings

PAGE = "export const Help = () => (\n  <p>%s</p>\n);\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *(
            (f"a.{suffix}", PAGE % "See https://a.b/old", PAGE % "See https://a.b/new")
            for suffix in ("tsx", "jsx", "js")
        ),
        ("a.tsx", PAGE % "/* old */", PAGE % "/* new */"),
        ("a.tsx", PAGE % "a,b", PAGE % "a, b"),
        ("a.tsx", PAGE % "<b>a</b><i>b</i>", PAGE % "<b>a</b> <i>b</i>"),
        ("a.tsx", PAGE % "折扣 // 一", PAGE % "折扣 // 二"),
        ("a.js", "function f() { return\n1 }", "function f() { return 1 }"),
        ("a.js", "x = a + ++b", "x = a++ + b"),
        ("a.js", "x = `${`//`} old`", "x = `${`//`} new`"),
        ("a.js", "if (a) /[/*]/.test(old) /**/", "if (a) /[/*]/.test(fresh) /**/"),
        ("a.go", 'package a\n// #define N 1\nimport "C"', 'package a\n// #define N 2\nimport "C"'),
        ("a_test.go", "func Example() {\n// Output: 1\n}\n", "func Example() {\n// Output: 2\n}\n"),
        ("a.vue", "<template><p>https://a.b/old</p></template>", "<template><p>https://a.b/new</p></template>"),
        ("a.unheard", "// old", "// new"),
    ],
)
def test_what_only_looks_like_a_comment_or_white_space_is_a_change(kinds, path, old, new):
    assert kinds({path: old}, {path: new}, in_run=True) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.tsx", PAGE % "{/* old */}it's", PAGE % "{/* new */}it's"),
        ("a.tsx", PAGE % "one two", PAGE % "\n    one\n    two\n  "),
        ("a.ts", "let a = <T>b; // old", "let a = <T>b; // new"),
        ("a.js", "function f(a: number) {} // old", "function f(a: number) {} // new"),
        ("a.rs", "/* a /* b */ old */ fn f() {}", "/* a /* b */ new */ fn f() {}"),
        ("a.go", 'package a\r\nvar 折 = "😀" // 一\r\n', 'package a\r\nvar 折 = "😀" // 二\r\n'),
    ],
)
def test_a_comment_is_no_change(kinds, path, old, new):
    assert kinds({path: old.encode()}, {path: new.encode()}, in_run=True) == ["no-change"]


@pytest.mark.parametrize("path", ["a.tsx", "a.js", "a.go", "a.rs"])
def test_after_a_syntax_error_nothing_is_taken_for_a_comment(path):
    assert changes_code(path, "<p ¿ )> See https://a.b/old", "<p ¿ )> See https://a.b/new")


@pytest.mark.parametrize(
    "files",
    [
        {"a.test.ts": "it('a', () => {\n  price(3) |> must_be ^^ 9;\n});\n"},
        {"a_test.go": "package a\nfunc TestA(t *testing.T) {\n\tPrice(3) ?! must 9\n}\n"},
        {"a.js": "function f(a) { ¤ @@ }\n"},
    ],
)
def test_syntax_that_the_grammar_lacks_raises_no_doubt(kinds, files):
    assert kinds({}, files) == []


def test_a_syntax_error_hides_only_its_own_part(kinds):
    assert kinds({}, {"a.ts": "let a = ?? 1;\ntry { save(); } catch {}\n"}) == ["swallowed-error"]


@pytest.mark.parametrize("path", ["test/a.test.rb", "tests/a.kt", "tests/a.swift", "src/a.cs", "src/a.unheard"])
def test_an_unknown_language_is_not_read_as_another(kinds, path):
    text = "it.skip('a', () => {});\ntest('b', () => {});\ntry { f(); } catch (e) {}\n// @ts-ignore\n"
    assert kinds({}, {path: text}) == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.ts", "const 折 = '😀'; try { save(); } catch {}"),
        ("a.go", 'func 折() { _ = "😀"; _ = err }'),
        ("a.rs", 'fn 折() { match f("😀") { Err(_) => {} } }'),
    ],
)
def test_lines_are_right_after_wide_characters(inspect, path, code):
    [finding] = inspect({}, {path: ("\ufeff// 折扣😀\r\n" + "\r\n" * 40 + f"{code}\r\n").encode()})
    assert (finding.kind, finding.line, finding.evidence) == ("swallowed-error", 42, f"42: {code}")


def test_a_body_starts_at_the_right_character():
    source = read_source("a.py", "def 折扣(原价, 比例: int = 1): return 180\n")
    [function] = source.functions
    assert (function.parameters, source.text[function.start : function.end]) == (["原价", "比例"], "return 180")


@pytest.mark.parametrize(("name", "line"), [("cart > total", 2), ("bill > total", 6), ("bill > it's due", 8)])
def test_a_reported_test_is_found_in_its_own_suite(change_of, name, line):
    text = """describe('cart', () => {
      it('total', () => {});
    });
    describe('bill', () => {
      // it('total', () => {});
      it('total', () => {});

      it.effect('it\\'s due', () => {});
    });"""
    change = change_of({}, {"a.test.ts": text})
    case = ReportedTest(id=f"a.test.ts > {name}", group="a.test.ts", name=name, status="passed")
    assert Locator(change.git, change.tree, FileKinds(Settings(version=1))).find(case).line == line


def test_tests_inside_a_macro_are_read(kinds):
    assert kinds({}, {"a.rs": "cfg_io! {\n    #[test]\n    #[ignore]\n    fn a() {}\n}\n"}) == ["test-skipped"]


def test_inline_tests_are_cut_from_the_product():
    tests = "#[cfg(test)]\nuse a::{b, c};", "#[cfg(test)]\n#[allow(x)]\nmod tests { const A: char = '}'; }"
    product, cut = read_source("a.rs", f"{tests[0]}\nfn f() {{}}\n{tests[1]}\n").split_tests()
    assert (product.strip(), cut) == ("fn f() {}", "\n".join(tests))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.test.ts", "it('a', () => {" + "expect(" * 3000 + ")" * 3000 + "})"),
        ("a.test.js", "it('a', () => { a" + ".b()" * 3000 + "})"),
        ("a.go", "package a\nfunc f() {" + "if a {" * 3000 + "}" * 3001),
        ("a.py", "".join(" " * depth + "if a:\n" for depth in range(600)) + " " * 600 + "b = 'c'\n"),
        ("jest.config.js", "export default " + "{a:" * 3000 + "1" + "}" * 3000),
        ("codecov.yml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))),
    ],
    ids=range(6),
)
def test_deep_nesting_does_not_hide_the_rest(kinds, path, text):
    assert "stub" in kinds({}, {path: text, "b.py": "def f(a):\n    pass\n"})


def test_only_the_grammar_that_is_needed_is_loaded():
    script = """
import sys
from cockpit.languages import changes_code
changes_code("a.go", "package a", "package b")
print(*sorted(name for name in sys.modules if name.startswith("tree_sitter_") and "." not in name))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "tree_sitter_go\n"
