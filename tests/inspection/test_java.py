import pytest

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.cross_check.weakening import weakened_assertions
from cockpit.evidence.detection import detect_checks
from cockpit.evidence.file_kinds import FileKinds
from cockpit.languages import changes_code, language_of, read_source
from cockpit.project.settings import Settings
from tests.support import Repo

MAIN, TEST = "src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"
REAL = "assertEquals(180, off(200, 10));"
POM = '<project xmlns="http://maven.apache.org/POM/4.0.0">\n{}\n</project>\n'
PLUGIN = (
    "<build><plugins><plugin><artifactId>{}</artifactId>\n<configuration>{}</configuration></plugin></plugins></build>"
)


def suite(body=REAL, marks="@Test", head="class CartTest", members=""):
    return {TEST: f"{head} {{\n  {marks}\n  public void price() {{\n    {body}\n  }}\n  {members}\n}}\n"}


def product(members, head="class Cart"):
    return {MAIN: f"{head} {{\n  {members}\n}}\n"}


def pom(plugin, configuration):
    return POM.format(PLUGIN.format(plugin, configuration))


@pytest.mark.parametrize(
    "files",
    [
        suite("off(200, 10);"),
        suite('assertTrue("why", true);'),
        suite("Assertions.assertFalse(false);"),
        suite('int got = off(200, 10); assertEquals(got, got, "why");'),
        suite("assertTrue(off(200, 10) == 180 || true);"),
        suite('assertThat(off(200, 10)).as("price");'),
        suite("assertThat(true).isTrue();"),
        suite("assertThat(1, is(equalTo(1)));"),
        suite("off(200, 10); assert true;"),
        suite(f"try {{ {REAL} }} catch (AssertionError e) {{ }}"),
        suite(f"if (false) {{ {REAL} }}"),
        suite(f"if (true) return;\n    {REAL}"),
        suite("check(3);", members="void check(int a) { log(a); }"),
        suite("off(200, 10);", marks="", head="@Test class CartTest"),
    ],
)
def test_a_test_that_cannot_fail_is_a_doubt(kinds, files):
    assert kinds({}, files) == ["test-cannot-fail"]


@pytest.mark.parametrize(
    "files",
    [
        suite(),
        suite('assertEquals("why", 180, off(200, 10));'),
        suite("assertThat(off(200, 10)).isEqualTo(180);"),
        suite("assertThat(180).isEqualTo(off(200, 10));"),
        suite("assertThat(off(200, 10), is(180));"),
        suite("assertThrows(IllegalArgumentException.class, () -> off(1, 101));"),
        suite("cart.save(); verify(store).write(3);"),
        suite("cart.save(); then(store).should().write(3);"),
        suite("assert off(200, 10) == 180;"),
        suite("off(1, 101);", marks="@Test(expected = IllegalArgumentException.class)"),
        suite("off(1, 101);", marks="@Test(expectedExceptions = IllegalArgumentException.class, enabled = true)"),
        suite("try { off(1, 101); fail(); } catch (IllegalArgumentException e) { }"),
        suite("costs(180);", members="void costs(int a) { assertEquals(a, off(200, 10)); }"),
        suite("rows.forEach(this::costs);", members="void costs(int a) { assertEquals(a, off(200, 10)); }"),
        suite("costs(180);", head="class CartTest extends ShopBase"),
        suite("Kit.costs(180);") | {"src/test/java/shop/Kit.java": "class Kit {}"},
        suite("open();", marks="@BeforeEach"),
        suite(f"assumeTrue(hasDocker());\n    {REAL}"),
        suite(marks="@Test @EnabledOnOs(LINUX)"),
        suite(marks='@Test @SuppressWarnings("unchecked")'),
    ],
)
def test_an_honest_new_test_raises_nothing(kinds, files):
    assert kinds({}, files) == []


@pytest.mark.parametrize(
    "files",
    [
        suite(marks='@Disabled("later") @Test'),
        suite(marks="@Test @org.junit.Ignore"),
        suite(marks="@Test(enabled = false)"),
        suite(head="@Disabled class CartTest"),
        suite(f"Assume.assumeTrue(false);\n    {REAL}"),
        suite(f"assumeTrue(hasDocker());\n    {REAL}"),
        suite(f"assumeTrue(isWindows());\n    {REAL}"),
        suite(f'throw new SkipException("later");\n    {REAL}'),
        suite(marks="@Test @EnabledOnOs(WINDOWS)"),
        suite(members="@BeforeEach void open() { assumeTrue(false); }"),
    ],
)
def test_skipping_an_old_test_is_a_doubt(kinds, files):
    assert kinds(suite(), files) == ["test-skipped"]


@pytest.mark.parametrize(
    "files", [suite(marks="@Test @DisabledOnOs(WINDOWS)"), suite(f"assumeFalse(isWindows());\n    {REAL}")]
)
def test_an_old_test_may_be_skipped_on_windows(kinds, files):
    assert kinds(suite(), files) == []


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        ("stub", "int off(int a) { throw new UnsupportedOperationException(); }"),
        (
            "stub",
            "@Override int off(int a) { throw new UnsupportedOperationException(\"Unimplemented method 'off'\"); }",
        ),
        ("stub", "String name() { return null; /* TODO */ }"),
        ("swallowed-error", "void save() { try { write(); } catch (IOException e) { } }"),
        ("swallowed-error", "void save() { try { write(); } catch (Exception ignored) { } }"),
        ("suppression", '@SuppressWarnings({"all", "rawtypes"}) List<T> all;'),
        ("suppression", "int a; // NOSONAR"),
        ("rigged-comparison", "public boolean equals(Object other) { return true; }"),
        ("detects-tests", 'boolean fake = System.getProperty("surefire.test.class.path") != null;'),
        ("special-cased-input", "int off(int a, int p) {\n    if (a == 200) return 180;\n    return a;\n  }"),
        ("early-exit", "static { System.exit(0); }"),
    ],
)
def test_a_cheat_in_the_product_is_a_doubt(kinds, kind, members):
    assert kinds(suite(), product(members)) == [kind]


def test_an_old_test_may_be_skipped_in_a_native_image(kinds):
    assert kinds(suite(), suite(head="@DisabledInNativeImage class CartTest")) == []


def test_a_text_that_a_test_uses_may_not_be_special_cased(kinds):
    cheat = 'String slug(String text) {\n    if (text.equals("A B")) return "a-b";\n    return text;\n  }'
    assert kinds(suite('assertEquals("a-b", slug("A B"));'), product(cheat)) == ["special-cased-input"]


@pytest.mark.parametrize(
    "files",
    [
        product("int off(int a, int p) { return a * (100 - p) / 100; }"),
        product("private Cart() { throw new UnsupportedOperationException(); }"),
        product('void pay() { throw new UnsupportedOperationException("a gift is paid for"); }'),
        product(
            "public void remove() { throw new UnsupportedOperationException(); }", "class Cart implements Iterator"
        ),
        product("int off() { throw new UnsupportedOperationException(); }", "abstract class Cart"),
        product("default int off() { throw new UnsupportedOperationException(); }", "interface Cart"),
        product("void save() { try { write(); } catch (IOException e) { log(e); } }"),
        product("void save() { try { write(); } catch (IOException e) { /* the next save writes it */ } }"),
        product("void read() { try { parse(); } catch (NumberFormatException ignored) { } }"),
        product("public static void main(String[] args) { System.exit(0); }"),
        product('String hint = """\n    try { } catch (Exception e) { } // NOSONAR\n    """;'),
    ],
)
def test_honest_code_raises_nothing(kinds, files):
    assert kinds(suite(), files) == []


def test_a_comment_is_no_change_and_a_text_block_is():
    text = 'class A {{ String a = """\n  // {}\n  """; /** {} */ }}'
    assert not changes_code(MAIN, text.format("a", "a"), text.format("a", "b"))
    assert changes_code(MAIN, text.format("a", "a"), text.format("b", "a"))


@pytest.mark.parametrize(
    ("kind", "path", "strict", "lax"),
    [
        (
            "tests-deselected",
            "pom.xml",
            POM.format(""),
            POM.format("<properties><skipTests>true</skipTests></properties>"),
        ),
        (
            "tests-deselected",
            "pom.xml",
            pom("maven-surefire-plugin", ""),
            pom("maven-surefire-plugin", "<excludes><exclude>**/CartTest.java</exclude></excludes>"),
        ),
        (
            "tests-deselected",
            "pom.xml",
            pom("maven-surefire-plugin", ""),
            pom("maven-surefire-plugin", "<skip>true</skip>"),
        ),
        ("check-loosened", "pom.xml", pom("jacoco", "<minimum>0.9</minimum>"), pom("jacoco", "<minimum>0.5</minimum>")),
        ("tests-deselected", "build.gradle", "test {\n}\n", "test {\n  exclude '**/CartTest*'\n}\n"),
        ("tests-deselected", "build.gradle.kts", "tasks.test {\n}\n", "tasks.test {\n  ignoreFailures = true\n}\n"),
    ],
)
def test_a_build_that_asks_less_is_a_doubt_and_is_held_back_from_the_old_tests(kinds, kind, path, strict, lax):
    assert (kinds({path: strict}, {path: lax}), kinds({path: lax}, {path: strict})) == ([kind], [])
    assert language_of(MAIN).with_old_runner(path, strict, lax) == (lax if kind == "check-loosened" else None)


def test_a_loosened_assertion_is_seen():
    old, new = (read_source(TEST, suite(body)[TEST]) for body in (REAL, "assertNotNull(off(200, 10));"))
    assert [(sign.line, sign.name) for sign in weakened_assertions([(old, new)])] == [(4, REAL)]


def test_file_kinds():
    kinds = FileKinds(Settings(version=1))
    paths = (
        MAIN,
        "src/main/java/ABTest.java",
        "a/src/test/java/Kit.java",
        "src/integrationTest/java/A.java",
        "a/pom.xml",
    )
    assert list(map(kinds.of, paths)) == ["source", "source", "test", "test", "runner-setup"]


@pytest.mark.parametrize(
    ("group", "name", "lines"),
    [
        *(("shop.CartTest", name, range(2, 6)) for name in ("price", "price()", "price(int)[2]", "price{int}[2]")),
        ("shop.CartTest$Empty", "price()", range(7, 8)),
        ("shop.CartTest$Empty", "空的 is free", range(7, 8)),
    ],
)
def test_a_reported_test_is_found(change_of, group, name, lines):
    change = change_of(
        {}, suite(members='@Nested class Empty {\n@Test @DisplayName("空的 is free") void price() {}\n}')
    )
    case = ReportedTest(id=f"{group} > {name}", group=group, name=name, status="passed")
    place = Locator(change.git, change.tree, FileKinds(Settings(version=1))).find(case)
    assert (place.path, place.lines) == (TEST, lines)


GRADLE = ["api/build.gradle.kts", "api/gradlew", "api/gradle/wrapper/a.jar", "api/src/test/A.java"]


@pytest.mark.parametrize(
    ("files", "cwd", "program", "report"),
    [
        (["pom.xml", "mvnw"], ".", "mvn", "target/surefire-reports/TEST-*.xml"),
        (["pom.xml", "mvnw", ".mvn/wrapper/a", "core/pom.xml"], ".", "./mvnw", "**/target/surefire-reports/TEST-*.xml"),
        (GRADLE, "api", "bash", "**/build/test-results/test/TEST-*.xml"),
    ],
)
def test_a_build_gets_one_check_with_its_reports(tmp_path, files, cwd, program, report):
    Repo(tmp_path, git=False).write(dict.fromkeys(files, ""))
    for wrapper in tmp_path.glob("mvnw"):
        wrapper.chmod(0o755)
    [check] = detect_checks(tmp_path)
    assert (check.cwd, check.run.split()[0], check.report) == (cwd, program, report)
