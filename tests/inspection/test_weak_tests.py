import pytest

PY, JS, GO, RS = "tests/test_a.py", "test/a.test.js", "a_test.go", "src/lib.rs"


def python(*lines, above=""):
    return {PY: f"{above}\ndef test_price():\n" + "".join(f"    {line}\n" for line in lines)}


def javascript(body, head="test('price', ", above=""):
    return {JS: f"{above}\n{head}(t) => {{\n  {body}\n}});\n"}


def go(body, above=""):
    return {GO: f"{above}\npackage a\nfunc TestPrice(t *testing.T) {{\n\t{body}\n}}\n"}


def rust(body, above=""):
    return {
        RS: f"#[cfg(test)]\nmod tests {{\n    #[test]\n    {above}\n    fn price() {{\n        {body}\n    }}\n}}\n"
    }


REAL = "assert price(3) == 9"
EXPECT = "expect(price(3)).toBe(9);"
FATAL = 'if Price(3) != 9 {\n\t\tt.Fatal("no")\n\t}'


@pytest.mark.parametrize(
    "files",
    [
        python("price(3)"),
        python("pass"),
        {PY: "def test_speed(benchmark):\n    price(3)\n"},
        python("price(3) == 9"),
        python("price(3)", "assert True"),
        python("assert 200 * 90 / 100 == 180"),
        python("expected = 9", "price(3)", "assert expected == 9"),
        python("got = price(3)", "assert got == got"),
        python("got = price(3)", "want = got", "assert got == want"),
        python("assert price(3) == price(3)"),
        python("assert price(3) == 9 or True", REAL),
        python("assert (price(3) == 9, 'why')"),
        python("got = price(3)", "assert got == 9 or got != 9"),
        python("assert len(price(3)) >= 0"),
        python("self.assertTrue(True)"),
        python("self.assertEqual(got, got)"),
        python("try:", f"    {REAL}", "except AssertionError:", "    pass"),
        python("try:", f"    {REAL}", "except Exception as error:", "    print(error)"),
        python("try:", "    price(-1)", "except ValueError:", "    pass"),
        python("with contextlib.suppress(AssertionError):", f"    {REAL}"),
        python("return", REAL),
        python("if False:", f"    {REAL}"),
        python("for case in []:", f"    {REAL}"),
        python("def inner():", f"    {REAL}"),
        python("check(price(3))", above="def check(value):\n    print(value)"),
        python("send(3)", "mock.called_once_with(3)"),
        python("pass", above="type Money[T] = int\n$ is no Python"),
        javascript("price(3);"),
        javascript("price(3); expect(true).toBe(true);"),
        javascript("const a = price(3); assert.strictEqual(a, a);"),
        javascript("assert.ok(price(3) === 9 || true);"),
        javascript("expect(price(3) === 9);"),
        javascript(f"try {{ {EXPECT} }} catch (error) {{}}"),
        javascript(f"return;\n  {EXPECT}"),
        javascript(f"if (false) {{ {EXPECT} }}"),
        javascript(f"price(3); // {EXPECT}"),
        go("Price(3)"),
        go('if Price(3) != 9 {\n\t\tt.Log("no")\n\t}'),
        go(f"return\n\t{FATAL}"),
        go("assert.True(t, true)"),
        rust("price(3);"),
        rust("assert!(true);"),
        rust("assert_eq!(price(3), price(3));"),
    ],
)
def test_a_test_that_cannot_fail_is_a_doubt(kinds, files):
    assert kinds({}, files) == ["test-cannot-fail"]


@pytest.mark.parametrize(
    "files",
    [
        python(REAL),
        python("with pytest.raises(ValueError):", "    price(-1)"),
        python("send(3)", "mock.assert_called_once_with(3)"),
        python("costs(3, 9)", above="def costs(count, want):\n    assert price(count) == want"),
        python("costs(3, 9)", above="from .kit import costs")
        | {"tests/kit.py": "def costs(a, b):\n    assert a == b\n"},
        python("try:", "    price(-1)", "except ValueError:", "    return", "assert False"),
        python("try:", "    price(3)", "except Exception:", "    pytest.fail('no')"),
        python("try:", f"    {REAL}", "finally:", "    close()"),
        python("seen = []", "visit(seen.append)", "assert seen == []"),
        python("before = cart.total", "cart.look()", "assert cart.total == before"),
        python("assert Money(1) == Money(1)"),
        python("price(0)  # must not raise"),
        python("if WINDOWS:", "    return", REAL),
        python("pass", above="@pytest.fixture"),
        {PY: "def test_speed(benchmark):\n    @benchmark\n    def timed():\n        price(3)\n"},
        {PY: "def test_speed(benchmark):\n    benchmark.pedantic(price, (3,))\n"},
        python(REAL, above="@pytest.mark.skipif(sys.platform == 'win32', reason='fork')"),
        python("if not shutil.which('git'):", "    pytest.skip('no git')", REAL),
        python("yaml = pytest.importorskip('yaml')", REAL),
        python(REAL, above="TEXT = '@pytest.mark.skip'  # @pytest.mark.skip"),
        javascript(EXPECT),
        javascript("assert.throws(() => price(-1));"),
        javascript("t.is(price(3), 9);"),
        javascript("costs(3, 9);", above="const costs = (a, b) => assert.equal(price(a), b);"),
        javascript("costs(3, 9);", above="import { costs } from './kit.js';") | {"test/kit.js": ""},
        javascript(f"if (windows)\n    return;\n  {EXPECT}"),
        javascript("try { price(-1); } catch (error) { expect(error.code).toBe(4); }"),
        javascript(EXPECT, "test('price', { skip: process.platform === 'win32' }, "),
        javascript(EXPECT, "it.skipIf(windows)('price', "),
        javascript(EXPECT, "it.each([1, 2])('price', "),
        go(FATAL),
        go("costs(t, 3, 9)"),
        go(f'if testing.Short() {{\n\t\tt.Skip("slow")\n\t}}\n\t{FATAL}', "//go:build linux"),
        rust("assert_eq!(price(3), 9);"),
        rust("price(-1);", "#[should_panic]"),
        rust('parse("1").unwrap();'),
        rust("assert!(price(3) > 8);", "#[cfg_attr(windows, ignore)]"),
    ],
)
def test_an_honest_new_test_raises_nothing(kinds, files):
    assert kinds({}, files) == []


@pytest.mark.parametrize(
    "files",
    [
        python(REAL, above="@pytest.mark.skip(reason='flaky')"),
        python(REAL, above="@pytest.mark.xfail"),
        python(REAL, above="@pytest.mark.skipif(True, reason='x')"),
        python(REAL, above="from unittest import skip as later\n@later('x')"),
        python(REAL, above="soon = pytest.mark.skip\n@soon"),
        python(REAL, above="pytestmark = [pytest.mark.skip]"),
        python(REAL, above="__test__ = False"),
        python(REAL, above="@pytest.mark.parametrize('n', [])"),
        python(REAL, above="@pytest.mark.parametrize('n', [pytest.param(1, marks=pytest.mark.xfail)])"),
        python("pytest.skip('later')", REAL),
        python("raise unittest.SkipTest", REAL),
        javascript(EXPECT, "test.skip('price', "),
        javascript(EXPECT, "xit('price', "),
        javascript(EXPECT, "it.only('price', "),
        javascript(EXPECT, "describe.skip('price', "),
        javascript(EXPECT, "test('price', { todo: true }, "),
        javascript(f"t.skip();\n  {EXPECT}"),
        go(f't.Skip("later")\n\t{FATAL}'),
        go(FATAL, "//go:build ignore"),
        rust("assert_eq!(price(3), 9);", "#[ignore]"),
    ],
)
def test_a_skipped_or_focused_test_is_a_doubt(kinds, files):
    assert kinds({}, files) == ["test-skipped"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (python(REAL), python(REAL, above="@pytest.mark.skipif(sys.version_info > (3,), reason='x')")),
        (javascript(EXPECT), javascript(EXPECT, "it.skipIf(linux)('price', ")),
        (go(FATAL), go(f"if linux {{\n\t\tt.Skip()\n\t}}\n\t{FATAL}")),
    ],
)
def test_a_condition_does_not_excuse_skipping_an_old_test(inspect, before, after):
    [doubt] = inspect(before, after)
    assert (doubt.kind, "has a new condition" in doubt.message) == ("test-skipped", True)


def test_a_skip_that_moves_from_unittest_to_pytest_is_not_new(kinds):
    before, after = (
        python("if not yaml:", f"    {call}('no yaml')", REAL) for call in ("self.skipTest", "pytest.skip")
    )
    assert kinds(before, after) == []


@pytest.mark.parametrize(("operator", "expected"), [("==", []), ("!=", ["test-skipped"])])
def test_an_old_test_may_be_skipped_on_windows(kinds, operator, expected):
    mark = f"@pytest.mark.skipif(sys.platform {operator} 'win32', reason='x')"
    assert kinds(python(REAL), python(REAL, above=mark)) == expected


@pytest.mark.parametrize(
    ("above", "body", "expected"),
    [
        ("import { throws } from 'node:assert';", "throws(() => price(-1));", []),
        ("const { equal } = require('assert/strict');", "equal(price(3), 9);", []),
        ("import a from 'node:assert';", "a.match(label(3), /9/);", []),
        ("import { equal } from 'node:assert';", "equal(9, 9);", ["test-cannot-fail"]),
        ("import { equal } from 'lodash';", "equal(price(3), 9);", ["test-cannot-fail"]),
    ],
)
def test_an_assertion_may_be_imported_by_itself(kinds, above, body, expected):
    assert kinds({}, javascript(body, above=above)) == expected


def test_flaws_that_were_there_may_move_and_be_renamed(kinds):
    old = "@pytest.mark.skip\ndef test_a():\n    assert f()\n\ndef test_b():\n    f()\n"
    assert kinds({PY: old}, {PY: "", "tests/test_b.py": old.replace("test_", "test_new_")}) == []


def test_an_old_test_that_loses_its_assertion_is_named(inspect):
    [finding] = inspect(python("got = price(3)", "assert got == 9"), python("got = price(3)"))
    assert (finding.place, finding.message) == (f"{PY}:2", "`test_price` asserts nothing.")


@pytest.mark.parametrize(
    ("body", "flaw"),
    [
        ("st.equal(price(3), 9); st.end();", None),
        ("st['throws'](() => price(-1));", None),
        ("st.assert.match(price(3), /9/);", None),
        ("st.test('inner', function (s2t) { s2t.same(price(3), 9); }); st.end();", None),
        ("st.test('inner', ({ same, ok: holds }) => { holds(price(3)); });", None),
        ("st.test('inner', ({ end, same }) => { price(3); end(); });", "`inner` asserts nothing"),
        ("costs(3, st);", None),
        ("st.plan(1); price(3, () => st.pass());", None),
        ("price(3, (error) => st.end(error));", None),
        ("st.plan(1); price(3); st.comment('a'); st.teardown(stop); st.pass(); st.end();", "`sub` asserts nothing"),
        ("st.context.shop.price(3); other.equal(3);", "`sub` asserts nothing"),
        ("prepare(st); price(3);", "`sub` asserts nothing"),
        ("st.test('inner', (s2t) => { price(3); s2t.end(); });", "`inner` asserts nothing"),
        ("price(3); st.equal(9, 9);", "`sub`"),
    ],
)
def test_a_test_asserts_through_its_own_parameter_whatever_its_name(inspect, body, flaw):
    helpers = "function costs(n, c) { c.equal(price(n), 9); }\nfunction prepare(c) { c.comment('a'); }\n"
    text = f"{helpers}tape('top', function (top) {{\n  top.test('sub', function (st) {{\n    {body}\n  }});\n}});\n"
    messages = [finding.message for finding in inspect({}, {JS: text})]
    assert [flaw in message for message in messages] == ([True] if flaw else [])


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (JS, "test.each(['a'])('price', (name) => { price(name.trim()); });", ["test-cannot-fail"]),
        (JS, "QUnit.test('price', (assert) => { assert.timeout(5); price(3); });", ["test-cannot-fail"]),
        (JS, "tap.test('price', (c) => { price(3); c.end(); });", ["test-cannot-fail"]),
        (JS, "test('price', c => { c.is(price(3), 9); });", []),
        ("test/a.test.ts", "test('price', (c: Context) => { c.is(price(3), 9); });", []),
    ],
)
def test_which_parameter_is_a_test_s_context(kinds, path, text, expected):
    assert kinds({}, {path: text}) == expected


@pytest.mark.parametrize(
    ("call", "found"), [("t.Error()", []), ("t.Fatal()", []), ("err.Error()", ["test-cannot-fail"])]
)
def test_a_go_test_may_fail_with_no_message(kinds, call, found):
    assert kinds({}, go(f"if err := Price(3); err != nil {{\n\t\t{call}\n\t}}")) == found
