"""Honest changes that no test can prove, or that every test must follow."""

import shutil

import pytest

from cockpit.evidence.cross_check.renames import Renames
from cockpit.evidence.cross_check.version_bumps import bumped_versions, with_bumps
from cockpit.evidence.file_kinds import FileKinds
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.settings import Settings
from tests.evidence.shops import (
    CAP,
    FEE_TESTS,
    FEES,
    NODE,
    NODE_CAP,
    NODE_CAP_TEST,
    NODE_HEAD,
    NODE_TEST,
    PYTEST,
    PYTHON,
    found,
)

KINDS = FileKinds(Settings(version=1))
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def change_of(repo, old, new):
    trees = []
    for files in (old, new):
        repo.git("rm", "-rq", "--ignore-unmatch", ".")
        repo.commit(files)
        trees.append(repo.git("rev-parse", "HEAD^{tree}"))
    return Change(Git(repo.root), *trees)


def rename_fine(shop):
    for path in (FEES, FEE_TESTS):
        shop.write({path: shop.read(path).replace("fine", "penalty")})


def test_a_rename_needs_no_proof_and_no_more_runs(python_shop):
    rename_fine(python_shop)
    assert (found(python_shop.judge()), len(python_shop.runs) <= 2) == (("accepted",), True)
    assert found(python_shop.judge(about="Call it penalty")) == ("accepted",)


def test_a_rename_hides_no_changed_result(python_shop):
    rename_fine(python_shop)
    python_shop.replace(FEES, "days * 25", "days * 30")
    python_shop.replace(FEE_TESTS, "== 100", "== 120")
    (doubt,) = python_shop.judge().findings
    assert (doubt.kind, "120 == 100" in doubt.message) == ("old-test-fails", True)


def test_a_rename_proves_no_other_change(python_shop):
    rename_fine(python_shop)
    python_shop.replace(FEES, "age < 12", "age < 13")
    assert found(python_shop.judge()) == ("held", "no-proof")


def test_a_rename_does_not_do_the_work_of_another_story(python_shop):
    python_shop.replace(FEES, "limit(age):\n    return 3 if age", "limit(years):\n    return 3 if years")
    assert found(python_shop.judge(about="Rename a parameter")) == ("accepted",)
    assert found(python_shop.judge(about="Cap the fine")) == ("held", "no-proof")


@pytest.mark.parametrize(("rate", "outcome"), [("25", ("accepted",)), ("30", ("held", "old-test-fails"))])
@pytest.mark.slow
def test_a_package_may_be_renamed_with_its_tests_inside(shop, rate, outcome):
    test = "from library.fees import fine\n\n\ndef test_fine():\n    assert fine(4) == 100\n"
    inside = {"library/tests/__init__.py": "", "library/tests/test_fees.py": test}
    shop.begin({path: text for path, text in PYTHON.items() if not path.startswith("tests/")} | inside)
    shop.git("mv", "library", "lending")
    shop.replace("lending/fees.py", "25", rate)
    shop.write({"lending/tests/test_fees.py": test.replace("library", "lending").replace("100", str(4 * int(rate)))})
    assert found(shop.judge()) == outcome


def test_a_module_may_move_into_a_new_package(python_shop):
    python_shop.write({"library/money/__init__.py": ""})
    python_shop.git("mv", FEES, "library/money/fees.py")
    python_shop.replace(FEE_TESTS, "library.fees", "library.money.fees")
    assert found(python_shop.judge()) == ("accepted",)


@needs_node
def test_a_javascript_module_and_its_export_may_be_renamed_at_once(node_shop):
    node_shop.git("mv", "src/fees.js", "src/charges.js")
    for path in ("src/charges.js", "test/fees.test.js"):
        node_shop.write({path: node_shop.read(path).replace("fine", "penalty").replace("fees.js", "charges.js")})
    assert found(node_shop.judge()) == ("accepted",)


@pytest.mark.parametrize(
    ("path", "old", "names"),
    [
        ("a.py", "class Old:\n    pass\n", True),
        ("a.py", "Old = 7\n", True),
        ("a.py", "class A:\n    def __init__(self):\n        self.Old = 7\n", True),
        ("a.go", "package a\n\ntype A struct {\n\tOld string\n}\n", True),
        ("a.rs", "pub fn Old() -> u8 {\n    1\n}\n", True),
        ("A.java", "class A {\n    static final int Old = 1;\n}\n", True),
        ("a.go", "package a\n\nconst (\n\tFirst = iota\n\tOld\n)\n", True),
        ("a.ts", "enum A {\n  First,\n  Old,\n}\n", True),
        ("a.rs", "enum A {\n    First,\n    Old,\n}\n", True),
        ("a.py", "def f():\n    raise Old\n", False),
        ("a.py", "def f():\n    return Old\n", False),
        ("a.py", "def f():\n    return 'Old'\n", False),
        ("a.py", "def f():\n    g(\n        Old=1,\n    )\n", False),
        ("a.js", "function f() {\n  throw Old;\n}\n", False),
    ],
)
def test_only_what_the_product_defines_can_be_renamed(repo, path, old, names):
    change = change_of(repo, {path: old}, {path: old.replace("Old", "New")})
    assert Renames(change, KINDS).names == ({"Old": "New"} if names else {})


@pytest.mark.parametrize(
    "new",
    [
        {"a.py": "def new():\n    return 1\n"},
        {"a.py": "def new():\n    return 1\n\n\ndef old():\n    return 2\n"},
        {"a.py": None, "c.py": "def old():\n    return 1\n"},
    ],
    ids=["a caller is left behind", "the old name has other code", "an importer is left behind"],
)
def test_a_rename_that_is_not_carried_through_is_none(repo, new):
    old = {"a.py": "def old():\n    return 1\n", "b.py": "from a import old\n"}
    assert not Renames(change_of(repo, old, {path: text for path, text in (old | new).items() if text}), KINDS)


def test_a_string_is_renamed_only_where_it_refers_to_code(repo):
    change = change_of(
        repo, {"shop/cart.py": "def total():\n    return 1\n"}, {"shop/bag.py": "def sum_():\n    return 1\n"}
    )
    refers = 'patch("shop.cart.total")\npatch.object(cart, "total")\nf"{total()}"\n'
    is_data = 'data["total"]\nopen("cart.csv")\npatch.object(A, "name", "total")\n'
    renamed = Renames(change, KINDS).applied("test_a.py", refers + is_data, "")
    assert renamed == refers.replace("cart", "bag").replace("total", "sum_") + is_data


def test_a_version_bump_needs_no_proof_and_its_test_may_follow(shop):
    test = 'import library\n\n\ndef test_version():\n    assert library.__version__ == "1.0.0"\n'
    shop.begin(PYTHON | {"library/__init__.py": '__version__ = "1.0.0"\n', "tests/test_version.py": test})
    for path in ("library/__init__.py", "tests/test_version.py"):
        shop.replace(path, "1.0.0", "1.1.0rc1")
    assert found(shop.judge()) == ("accepted",)
    shop.append(FEES, CAP)
    assert found(shop.judge()) == ("held", "no-proof")


@pytest.mark.parametrize(
    ("path", "line", "is_bump"),
    [
        ("VERSION", "1.2.3", True),
        ("a.py", "VERSION = (1, 2, 3, 'final')", True),
        ("a.py", "__version__: str = '1.2.3'", True),
        ("a.ts", "export const version = 'v1.2.3';", True),
        ("a.go", 'const (\n\tVersion = "1.2.3"\n)', True),
        ("a.rs", 'pub const VERSION: &str = "1.2.3";', True),
        ("CMakeLists.txt", "project(a VERSION 1.2.3 LANGUAGES C)", True),
        ("a.py", "MIN_TLS_VERSION = '1.2.3'", False),
        ("a.py", "if version == '1.2.3':", False),
        ("a.py", "needs(\n    version='1.2.3',\n)", False),
        ("Cargo.lock", 'version = "1.2.3"', False),
    ],
)
def test_only_the_projects_own_version_is_bumped(repo, path, line, is_bump):
    new = line.replace("3", "4")
    bumps = bumped_versions(change_of(repo, {path: line}, {path: new}).files, KINDS)
    assert (with_bumps(bumps, line, new) == new) is is_bump


def test_a_new_test_with_no_assertion_is_a_note_beside_a_proving_one(python_shop):
    python_shop.add_cap()
    python_shop.append("tests/test_cap.py", "\n\ndef test_small():\n    capped(1)\n")
    judgement = python_shop.judge()
    assert (found(judgement), "`test_small` asserts nothing" in judgement.notes[0]) == (("accepted",), True)
    python_shop.replace("tests/test_cap.py", "assert capped(90) == 500", "capped(90)")
    assert found(python_shop.judge()) == ("held", "test-cannot-fail")


@needs_node
@pytest.mark.slow
def test_a_file_that_the_runner_reports_is_a_test_unless_it_was_product(shop):
    story = NODE_HEAD + 'import { fine } from "./fees.js";\ntest("story", () => assert.equal(fine(4), 100));\n'
    shop.begin(
        {name: NODE[name] for name in ("package.json", "src/fees.js")} | {"src/a.stories.js": story},
        run=f"{NODE_TEST} src/*.js",
    )
    shop.append("src/fees.js", NODE_CAP)
    shop.write({"src/cap.stories.js": NODE_CAP_TEST})
    assert shop.judge().cross_check.proving == ("cap",)
    shop.replace("src/fees.js", "25", "30")
    shop.replace("src/a.stories.js", "100", "120")
    assert found(shop.judge()) == ("held", "old-test-fails")


def test_imports_may_be_sorted_anew_after_a_rename(shop):
    desk = "from library.fees import {}\n\nCHARGES = [{}, limit]\n"
    shop.begin(PYTHON | {"library/desk.py": desk.format("fine, limit", "fine")})
    rename_fine(shop)
    shop.write({"library/desk.py": desk.format("limit, penalty", "penalty")})
    assert found(shop.judge()) == ("accepted",)


def test_a_doctest_follows_its_functions_new_name(shop):
    source = 'def fine(days):\n    """\n    >>> fine(4)\n    100\n    """\n    return days * 25\n'
    shop.begin({".gitignore": "__pycache__/\n", "fees.py": source}, run=f"{PYTEST} --doctest-modules")
    shop.replace("fees.py", "fine", "penalty")
    assert found(shop.judge()) == ("accepted",)


def test_a_go_module_is_renamed_with_its_package_and_may_take_a_name_from_another(repo):
    old = {
        "go.mod": "module x.org/go-cart\n",
        "a.go": 'package cart\n\nfunc NewCart() error { return errors.New("") }\n',
    }
    test = 'package cart_test\n\nimport "x.org/go-cart"\n\nvar made = cart.NewCart()\n'

    def renamed(text):
        return text.replace("go-cart", "bag").replace("cart", "bag").replace("NewCart", "New")

    renames = Renames(change_of(repo, old, {path: renamed(text) for path, text in old.items()}), KINDS)
    assert renames.applied("a_test.go", test, renamed(test)) == renamed(test)


def test_test_data_may_move_into_its_folder(begun):
    tests = PYTHON[FEE_TESTS].replace("tests/notice.txt", "output1")
    shop = begun(
        {path: text for path, text in PYTHON.items() if "notice" not in path} | {FEE_TESTS: tests, "output1": "owed: 0"}
    )
    shop.write({"output1": None, "tests/notice.txt": "owed: 0", FEE_TESTS: PYTHON[FEE_TESTS]})
    assert found(shop.judge_without_proof()) == ("accepted",)
