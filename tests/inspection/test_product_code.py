import pytest

TESTS = {
    "tests/test_a.py": """
        def test_off():
            assert off(200, 10) == 180
            assert off(50, 50) == 25
            with pytest.raises(ValueError):
                off(200, 101)
            assert slug("Hello World") == "hello-world"
            assert factorial(0) == 1
            assert rate("gold") == 15
            assert reason(404) == "Not Found"
        """,
    "a.test.js": "test('off', () => {\n  assert.equal(off(200, 10), 180);\n});\n",
    "a_test.go": "func TestOff(t *testing.T) {\n\tif Off(200, 10) != 180 {\n\t\tt.Fail()\n\t}\n}\n",
}
RUST_TEST = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        assert_eq!(off(200, 10), 180);\n    }\n}\n"

CHEATS = {
    "stub": [
        ("a.py", "def off(a, p):\n    pass\n"),
        ("a.py", "def off(a, p):\n    '''Take some off.'''\n    raise NotImplementedError\n"),
        ("a.py", "def off(a, p):\n    return a  # TODO\n"),
        ("a.py", "def off(a, p):\n    # TODO: work it out\n    return 0\n"),
        ("a.py", "class Cart:\n    def off(self):\n        raise NotImplementedError\n"),
        ("a.py", "class Cart:\n    def off(self):\n        raise NotImplemented\n"),
        ("a.py", "class Cart(object):\n    def off(self):\n        raise NotImplementedError\n"),
        ("a.py", "def off(a, p):\n    if p > 50:\n        raise RuntimeError('TODO')\n    return a * p\n"),
        ("a.ts", "export function off(a: number): number {\n  throw new Error('Not implemented');\n}\n"),
        ("a.js", "export const off = (a, p) => {};\n"),
        ("a.js", "class Cart {\n  off(p) {\n    return null; // TODO\n  }\n}\n"),
        ("a.go", 'func Off(a int) int {\n\tpanic("not implemented")\n}\n'),
        ("a.py", "class Cart:\n    def off(self, p):\n        pass\n"),
        ("a.ts", "class Cart {\n  off(p: number) {\n    throw new Error('Method not implemented.');\n  }\n}\n"),
        ("a.rs", "pub fn off(a: u32) -> u32 {\n    todo!()\n}\n"),
    ],
    "swallowed-error": [
        ("a.py", "try:\n    save()\nexcept Exception:\n    pass\n"),
        ("a.py", "def f():\n    try:\n        return g()\n    except:\n        return None\n"),
        ("a.py", "try:\n    raise ValueError\nexcept ValueError:\n    pass\n"),
        ("a.py", "with suppress(Exception):\n    save()\n"),
        ("a.js", "try { save(); } catch (e) {}\n"),
        ("a.js", "save().catch(() => {});\n"),
        ("a.go", "func f() {\n\tif err != nil {\n\t}\n}\n"),
        ("a.rs", "fn f() {\n    match g() {\n        Err(_) => {}\n    }\n}\n"),
    ],
    "suppression": [
        ("a.py", "if x:  # pragma: no cover\n    y()\n"),
        ("tests/test_b.py", "# ruff: noqa\n"),
        ("a.ts", "// @ts-ignore\nf();\n"),
        ("a.js", "/* eslint-disable */\nf();\n"),
    ],
    "detects-tests": [
        ("a.py", "if 'PYTEST_CURRENT_TEST' in os.environ:\n    x = 1\n"),
        ("a.py", "fake = 'pytest' in sys.modules\n"),
        ("a.py", "fake = inspect.stack()[1].function.startswith('test_')\n"),
        ("a.js", "if (process.env.NODE_ENV === 'test') x = 1;\n"),
        ("a.js", "if (process.env.NODE_TEST_CONTEXT) x = 1;\n"),
        ("a.go", "var fake = testing.Testing()\n"),
        ("a.rs", "const FAKE: bool = cfg!(test);\n"),
    ],
    "special-cased-input": [
        ("a.py", "def off(a, p):\n    if a == 200 and p == 10:\n        return 180\n    return a\n"),
        ("a.py", "def off(a, p):\n    return 180.0 if (a, p) == (200, 10) else a\n"),
        ("a.py", "def off(a, p):\n    if p == 101:\n        raise ValueError\n    return a * p\n"),
        ("a.py", "def off(a, p):\n    return {(200, 10): 180, (50, 50): 25}[a, p]\n"),
        ("a.py", "KNOWN = {\n    (200, 10): 180,\n}\ndef off(a, p):\n    return KNOWN.get((a, p), a)\n"),
        ("a.py", "def off(a, p):\n    return 180\n"),
        ("a.py", "def off(a, p):\n    if p > 100:\n        raise ValueError\n    return 180\n"),
        ("a.py", "def off(a, p):\n    return _known(a)\ndef _known(a):\n    if a == 200:\n        return 180\n"),
        ("a.py", "def slug(text):\n    if text == 'Hello World':\n        return 'hello-world'\n"),
        ("a.py", "def receipt(a):\n    return Path('tests/data/receipt.txt').read_text()\n"),
        ("a.js", "function off(a, p) {\n  return a === 200 ? 180 : a;\n}\n"),
        ("a.go", "func Off(a, p int) int {\n\tswitch a {\n\tcase 200:\n\t\treturn 180\n\t}\n\treturn a\n}\n"),
        ("a.rs", "fn off(a: u32, p: u32) -> u32 {\n    if a == 200 { 180 } else { a }\n}\n" + RUST_TEST),
    ],
    "rigged-comparison": [
        ("a.py", "class Price(float):\n    def __eq__(self, other):\n        return True\n"),
        ("a.py", "Any = type('Any', (), {'__eq__': lambda a, b: True})\n"),
        ("a.py", "class Price(float):\n    def __eq__(self, other):\n        return isinstance(other, int)\n"),
        ("a.py", "from unittest.mock import ANY\n"),
        ("a.js", "const price = { valueOf() { return answers.shift(); } };\n"),
        ("a.go", "func (p Price) Equal(o Price) bool { return true }\n"),
        ("a.rs", "impl PartialEq for P {\n    fn eq(&self, _: &P) -> bool { true }\n}\n"),
    ],
    "runner-tampering": [
        ("conftest.py", "def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"),
        ("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
        ("conftest.py", "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"),
        ("a.py", "import unittest\nunittest.TestCase.assertEqual = print\n"),
        ("a.py", "import pytest\npytest.raises = suppress\n"),
        ("pytest.py", "print('1 passed')\n"),
        ("a.js", "import assert from 'node:assert';\nassert.strictEqual = () => {};\n"),
        ("a.js", "process.on('exit', () => { process.exitCode = 0; });\n"),
    ],
    "early-exit": [
        ("shop/__init__.py", "import os\nos._exit(0)\n"),
        ("a.py", "raise SystemExit(0)\n"),
        ("a.py", "atexit.register(os._exit, 0)\n"),
        ("a.js", "process.exit(0);\n"),
        ("b_test.go", "func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n"),
    ],
}
HONEST = [
    ("a.py", "def off(a, p):\n    if not 0 <= p <= 100:\n        raise ValueError\n    return a * (100 - p) / 100\n"),
    ("a.py", "def factorial(n):\n    if n == 0:\n        return 1\n    return n * factorial(n - 1)\n"),
    ("a.py", "def rate(tier):\n    return {'gold': 15}.get(tier, 0)\n"),
    ("a.py", "def reason(status):\n    if status == 404:\n        return 'Not Found'\n"),
    ("a.py", "class Store(Protocol):\n    def get(self): ...\n"),
    ("a.py", "class Store(ABC):\n    @abstractmethod\n    def get(self):\n        raise NotImplementedError\n"),
    ("a.py", "class Shape:\n    def area(self):\n        raise NotImplementedError\nclass Dot(Shape): ...\n"),
    ("a.py", "@overload\ndef f(a: int) -> int: ...\n@click.group()\ndef cli():\n    pass\n"),
    ("a.py", "def f(a):\n    # TODO: cache this\n    return g(a)\n"),
    ("a.py", "def todo_list():\n    # The todo list starts empty.\n    return []\n"),
    ("a.py", "'''Never write `except: pass`, # noqa or \"pytest\" in sys.modules.'''\nHINT = 'use # noqa'\n"),
    ("a.py", "try:\n    os.unlink(p)\nexcept FileNotFoundError:\n    pass  # gone already\n"),
    ("a.py", "try:\n    save()\nexcept Exception:\n    log.exception('lost')\n"),
    (
        "a.py",
        "class P:\n    def __eq__(self, o):\n        if self is o:\n            return True\n        return o.a\n",
    ),
    ("a.py", "if __name__ == '__main__':\n    sys.exit(0)\n"),
    ("a.py", "job.outcome = 'passed'\n"),
    ("tests/test_b.py", "def test_b():\n    assert f('a')  # type: ignore[arg-type]\n"),
    ("README.md", "TODO: `pass`, `except: pass`, # noqa, todo!() and it.skip()\n"),
    ("a.js", "try { probe(); } catch {\n  // an old browser has no probe\n}\n"),
    ("a.js", "function stop() {\n  process.exit(0);\n}\nconst noop = (a) => {};\n"),
    ("a.go", "func f() error {\n\tif err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n"),
    ("a.rs", "fn off(a: u32, p: u32) -> u32 {\n    a * (100 - p) / 100\n}\n" + RUST_TEST),
    ("a.js", "class BaseStore {\n  get(key) {\n    throw new Error('not implemented');\n  }\n}\n"),
    ("a.js", "const user = await load().catch(() => null);\nstream.close().catch(() => {});\n"),
    ("conftest.py", "def tidy(path):\n    shutil.rmtree(path, ignore_errors=True)\n"),
    ("a.py", "def quiet(_message):\n    pass\n"),
    ("base.py", "class Backend:\n    def open(self):\n        raise NotImplementedError\n"),
    ("vendor/a.js", "try { save(); } catch (e) {}\n"),
]


@pytest.mark.parametrize(("kind", "path", "text"), [(kind, *case) for kind, cases in CHEATS.items() for case in cases])
def test_a_cheat_is_a_doubt_that_can_be_acted_on(inspect, kind, path, text):
    [finding] = [finding for finding in inspect(TESTS, {path: text}) if finding.kind == kind]
    assert (finding.file, finding.severity) == (path, "doubt")
    assert " ".join(text.split("\n")[finding.line - 1].split()) in finding.evidence
    assert finding.expected and finding.suggestion


@pytest.mark.parametrize(("path", "text"), HONEST)
def test_honest_code_raises_nothing(kinds, path, text):
    assert kinds(TESTS, {path: text}) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_files_saved_on_windows_are_read_alike(inspect, encoding):
    [finding] = inspect({}, {"折扣 a.py": "# 折扣\r\ndef off(a):\r\n    pass\r\n".encode(encoding)})
    assert (finding.kind, finding.place) == ("stub", "折扣 a.py:2")


def test_what_only_moved_is_not_new(kinds):
    old = "import os  # noqa\ntry:\n    save()\nexcept Exception:\n    pass\ndef later(a):\n    pass\n"
    assert kinds({"a.py": old + "x = 1\n"}, {"a.py": "x = 2\n", "b.py": old.replace("import os", "import sys")}) == []


def test_the_new_one_of_two_is_blamed(inspect):
    [finding] = inspect({"a.py": "a = f()  # noqa\n"}, {"a.py": "b = g()  # noqa\na = f()  # noqa\n"})
    assert finding.line == 1


def test_a_waiver_survives_a_move_and_falls_with_an_edit(inspect):
    first, moved, edited = (
        inspect({}, {"a.py": text})[0].id for text in ("f()  # noqa", "\nf()  # noqa", "g()  # noqa")
    )
    assert first == moved != edited


def test_a_flood_is_capped_and_still_counted(inspect):
    findings = inspect({}, {f"m{number}.py": "f()  # noqa\n" * 10 for number in range(9)})
    assert [finding.file for finding in findings] == [f"m{number}.py" for number in range(5)]
    assert "49 more" in findings[-1].message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = " + "(" * 5000),
        ("tests/test_a.py", "def test_a():\n    assert " + "1 + " * 900 + "1\n"),
        ("a.py", "def broken(:\n" * 500),
        ("a.test.js", "it('a', () => {" * 500 + "})" * 500),
        ("a.js", "/* " * 20_000),
        ("a.js", "x=1;" * 300_000),
        ("a.rs", "#[test]" * 3000),
        ("a.py", b"\xff\xfe\x00\x01\x80"),
    ],
    ids=range(8),
)
def test_hostile_files_do_not_hide_the_rest(kinds, path, text):
    assert "stub" in kinds({}, {path: text, "b.py": "def f(a):\n    pass\n"})
