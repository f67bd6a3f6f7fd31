"""A statement that is only spelled differently has not changed."""

import pytest

from cockpit.languages import mutator_for

EVERYTHING = [(range(1, 100), range(1, 100))]
METHOD = "class A(B):\n    def f(self):\n        %s\n"
HANDLER = "try:\n    a()\nexcept %s:\n    b(%s)\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "is_same"),
    [
        ("a.js", "try { a() } catch (e) { b() }", "try { a() } catch { b() }", True),
        ("a.js", "try { a() } catch (e) { b(e) }", "try { a() } catch { b(e) }", False),
        ("a.js", "throw new Error('no')", "throw new Error('no', { cause: e })", True),
        ("a.js", "throw new Late('no')", "throw new Late('no', { days: 3 })", False),
        ("a.js", "var a = 1; for (var b of c) d(b)", "let a = 1; for (const b of c) d(b)", True),
        ("a.js", "a(0x20, 1_000)", "a(32, 1000)", True),
        ("a.js", "a(0x20)", "a(20)", False),
        ("a.js", "a('var')", "a('const')", False),
        ("a.js", "const { b: b } = a({ c: c, d: 1 })", "const { b } = a({ c, d: 1 })", True),
        ("a.js", "a({ b: c })", "a({ b })", False),
        ("a.js", "a(`b ${\n  c ? `<${d}>` : ' '\n}`)", 'a(`b ${c ? `<${d}>` : " "}`)', True),
        ("a.js", "a(`b ${c}`)", "a(`b${c}`)", False),
        ("a.js", "a(`${c(' ')}`)", "a(`${c('')}`)", False),
        ("a.js", "a(b + '-' + (c + 1))", "a(`${b}-${c + 1}`)", True),
        ("a.js", "a(b + c + '-')", "a(`${b}${c}-`)", False),
        ("a.js", "a('${b}' + c)", "a(`${b}${c}`)", False),
        ("a.js", "a('b')", "a(`b`)", True),
        ("a.js", "throw new Late('no')", "const message = 'no'; throw new Late(message)", True),
        ("a.py", "raise Late('no', 3)", "msg = 'no'\nraise Late(msg, 3)", True),
        ("a.py", "a(zip(b, c))", "a(zip(b, c, strict=False))", True),
        ("a.py", "a(zip(b, c))", "a(zip(b, c, strict=True))", False),
        ("a.py", "__releasedate__ = '1'", "__releasedate__ = '2'", True),
        ("a.py", *(f"class A(KeyError):\n    def __str__(self): return {each}" for each in "bc"), True),
        ("a.py", *(f"class A(dict):\n    def __str__(self): return {each}" for each in "bc"), False),
        ("a.py", *(f"class A(Exception):\n    def __init__(self): super().__init__({each})" for each in "bc"), True),
        ("a.py", *(f"class A(HTTPError):\n    def __init__(self): super().__init__({each})" for each in "45"), False),
        ("a.go", *(f"package a\nfunc (e E) Error() string {{ return e.{each} }}" for each in "bc"), True),
        ("a.go", *(f"package a\nfunc (e E) String() string {{ return e.{each} }}" for each in "bc"), False),
        ("a.go", *(f"package a\nfunc f() {{\nif e.{each} {{\ne.t.Logf(a)\n}}\n}}" for each in "bc"), True),
        ("a.py", "raise Late('no')", "raise Late(days)", False),
        ("a.py", "import a", "try:\n    import a\nexcept ImportError:\n    import b as a", True),
        ("a.py", "import a", "try:\n    import a\nexcept ImportError:\n    a = None", False),
        ("a.py", "import a", "if sys.version_info > (3, 11):\n    import a\nelse:\n    import b as a", True),
        ("a.py", "import a", "if wanted:\n    import a", False),
        ("a.py", "import a", "@runtime_checkable\nclass A(Protocol[T]):\n    def f(self, a=1): ...", True),
        ("a.py", "import a", "class A(Protocol):\n    def f(self): return 1", False),
        ("a.py", "class A(List[str]): ...", "class A(list[str]): ...", True),
        ("a.py", "class A(object):\n    b = 1", "class A:\n    b = 1", True),
        ("a.py", "class A:\n    b = 1", "class A(Generic[T, U]):\n    b = 1", True),
        ("a.py", "class A:\n    b = 1", "class A(B, Generic[T]):\n    b = 1", False),
        ("a.py", "class A(B):\n    b = 1", "class A(B[T]):\n    b = 1", True),
        ("a.py", "class A(B[T]):\n    b = 1", "class A(C[T]):\n    b = 1", False),
        ("a.py", "class A(object): b = 1", "class A: b = 2", False),
        ("a.py", "class A(B):\n    b = 1", "class A:\n    b = 1", False),
        ("a.py", METHOD % "f(dict(), list(), tuple())", METHOD % "f({}, [], ())", True),
        ("a.py", METHOD % "f(set())", METHOD % "f({})", False),
        ("a.py", METHOD % "f(dict(a))", METHOD % "f({})", False),
        ("a.py", METHOD % "super(A, self).f(1)", METHOD % "super().f(1)", True),
        ("a.py", METHOD % "super(B, self).f(1)", METHOD % "super().f(1)", False),
        ("a.py", HANDLER % ("E as e", ""), HANDLER % ("E", ""), True),
        ("a.py", HANDLER % ("E as e", "e"), HANDLER % ("E", "e"), False),
        ("a.py", "a('%s is %r%%' % (b.c, d))", 'a(f"{b.c} is {d!r}%")', True),
        ("a.py", "a('{}: {n:>3} {0}'.format(b, n=c))", 'a(f"{b}: {c:>3} {b}")', True),
        ("a.py", "a('%s-%s' % (b, c))", 'a(f"{c}-{b}")', False),
        ("a.py", "a('%r' % b)", 'a(f"{b}")', False),
        ("a.py", "a('%d' % b)", 'a(f"{b}")', False),
        ("a.py", "a('%s %s' % b)", "a('%s %s' % c)", False),
        ("a.py", "a(u'b')", "a('b')", True),
        ("a.py", "a(b'b')", "a('b')", False),
        ("a.py", "a('\\\\n')", "a('\\n')", False),
        ("a.py", "a = b.c + 1", "a = cast('int', b.c) + 1", True),
        ("a.py", "a = cast(int, b)", "a = cast(int, c)", False),
        ("a.py", "a = b", "a = ctypes.cast(int, b)", False),
        ("a.py", "class A(tuple[Optional[str]]): ...", "class A(tuple[str | None]): ...", True),
        ("a.py", "class A(tuple[str]): ...", "class A(list[str]): ...", False),
        ("a.py", HANDLER % ("E as e", ""), HANDLER % ("F", ""), False),
        (
            "a.go",
            "package a\nfunc f(a interface{}) { g([]interface{}{a}) }",
            "package a\nfunc f(a any) { g([]any{a}) }",
            True,
        ),
        ("a.ts", "export type A = B\nexport interface C { d: E }", "export type F = G", True),
        ("a.ts", "export const a = 1", "export type a = 1", False),
        ("a.go", "package a\nvar a = ioutil.ReadFile(b)", "package a\nvar a = os.ReadFile(b)", True),
        ("a.go", "package a\nvar a = ioutil.ReadDir(b)", "package a\nvar a = os.ReadDir(b)", False),
        ("a.go", "package a\nfunc f(a interface{ M() }) {}", "package a\nfunc f(a any) {}", False),
    ],
)
def test_what_is_the_same(path, old, new, is_same):
    before, after = mutator_for(path, old), mutator_for(path, new)
    changed = [*after.changed_code(EVERYTHING, before).statements, *before.changed_code(EVERYTHING, after).statements]
    assert (changed == []) is is_same
