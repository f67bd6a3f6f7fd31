"""What a test from an answer shows, with real runners; and where it may be put."""

import shutil
import sys

import pytest

from cockpit.evidence.examiner import Examiner
from cockpit.evidence.shown.placing import Misplaced, Placer
from cockpit.evidence.shown.records import GivenTest
from cockpit.evidence.shown.trying import Trier
from cockpit.project.settings import Check, Settings

UNITTEST = f"{sys.executable} -B -m unittest discover -s tests -t ."


def case(body, head=""):
    return f"import unittest, cart\n{head}\nclass Cart(unittest.TestCase):\n    def test_it(self):\n        {body}\n"


FILES = {
    "cart.py": "def total(prices):\n    return sum(prices[1:])\n",
    "tests/__init__.py": "",
    "tests/test_old.py": case("assert cart.total([]) == 0"),
    ".gitignore": "tests/local/\n",
}


def prepared(repo, tmp_path, command=UNITTEST, files=FILES, **settings):
    tree = repo.git("rev-parse", f"{repo.commit(files)}^{{tree}}").strip()
    settings = Settings(version=1, checks=[Check(name="tests", run=command)], **settings)
    return Examiner(repo.project, settings, tmp_path / "logs").check_runner, tree


def results(trier, contents):
    tried = trier.first_try([GivenTest(path=path, content=content) for path, content in contents.items()])
    return {test.path: f"{each.result}: {each.cause}" for test, each in tried.items()}


def test_only_a_test_that_runs_and_fails_on_the_product_is_evidence(repo, tmp_path):
    coin = f"import os\nFIRST = not os.path.exists({str(tmp_path / 'coin')!r})"
    wanted = {
        "tests/test_wrong.py": (case("self.assertEqual(cart.total([1, 2]), 3)"), "failed: AssertionError: 2 != 3"),
        "tests/test_right.py": (case("assert cart.total([0, 2]) == 2"), "passed"),
        "tests/test_absent.py": (case("cart.discounted(1)"), "failed: AttributeError"),
        "tests/test_invented.py": (case("cart.rebate(1)"), "unusable: It needs `rebate`"),
        "tests/test_typo.py": (case("assert totl([])"), "unusable: It uses `totl`"),
        "tests/test_unloaded.py": (case("pass", "from cart import discounted"), "unusable: It does not load"),
        "tests/test_skipped.py": (case("self.skipTest('later')"), "unusable: It was skipped"),
        "tests/test_flaky.py": (
            case(f"open({str(tmp_path / 'coin')!r}, 'w').close(); assert not FIRST", coin),
            "unusable: It failed in one run of two",
        ),
        "tests/cart_checks.py": (case("assert False"), "unusable: The project's runner does not collect it"),
    }
    trier = Trier(*prepared(repo, tmp_path), asked="discounted(amount) takes a tenth off")
    found = results(trier, {path: content for path, (content, _) in wanted.items()})
    assert {path: found[path][: len(said)] for path, (_, said) in wanted.items()} == {
        path: said for path, (_, said) in wanted.items()
    }
    assert not repo.git("status", "--porcelain").strip()


def test_a_test_that_breaks_the_others_is_no_evidence(repo, tmp_path):
    found = results(Trier(*prepared(repo, tmp_path)), {"tests/test_a.py": case("assert 0", "cart.total = repr")})
    assert found["tests/test_a.py"].startswith("unusable: It makes other tests fail")


def test_a_check_with_only_an_exit_code_shows_a_defect_too(repo, tmp_path):
    command = 'for each in tests/test_*.sh; do sh "$each" || exit 1; done'
    trier = Trier(*prepared(repo, tmp_path, command, {"cart": "5\n", "tests/test_old.sh": "true\n"}))
    contents = {"tests/test_a.sh": "grep 6 cart\n", "tests/test_b.sh": "grep 5 cart\n", "tests/c.sh": "false\n"}
    found = results(trier, contents | {"tests/test_d.sh": "if then\n"})
    assert [found[path].partition(":")[0] for path in sorted(found)] == ["unusable", "failed", "passed", "unusable"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.slow
def test_under_node_a_shown_test_that_is_skipped_has_not_passed(repo, tmp_path):
    head = "const test = require('node:test'), assert = require('assert'), cart = require('../cart');\n"
    files = {"cart.js": "exports.total = () => 1;\n", "test/old.test.js": f"{head}test('old', () => {{}});\n"}
    check_runner, tree = prepared(repo, tmp_path, "node --test", files)
    body = "test('empty', (t) => { if (cart.skip) return t.skip(); assert.equal(cart.total(), 0); });\n"
    [shown] = Trier(check_runner, tree).first_try([GivenTest(path="test/new.test.js", content=head + body)]).values()

    def again(code):
        return Trier(check_runner, check_runner.trees.with_file(tree, "cart.js", code)).again(shown).result

    assert (shown.result, again(b"exports.skip = 1"), again(b"exports.total = () => 0")) == (
        "failed",
        "not run",
        "passed",
    )


def test_a_test_only_ever_becomes_a_new_file_among_the_tests(repo, tmp_path):
    (repo.root / "tests").mkdir()
    (repo.root / "tests/link").symlink_to(tmp_path)
    files = FILES | {"cart_test.go": "package cart\n", "web/a.test.js": "\n"}
    placer = Placer(*prepared(repo, tmp_path, files=files, protected=["tests/golden/"]))
    repo.write({"tests/test_mine.py": "# not committed\n"})

    def placed(path, content="x = 1\n"):
        try:
            return placer.place(GivenTest(path=path, content=content)).path
        except Misplaced:
            return None

    refused = ("", "../test_a.py", "/tmp/tests/test_a.py", "tests/../cart.py", ".git/tests/test_a.py", "new.py")
    refused += ("tests/conftest.py", "tests/sub/__init__.py", "tests/link/test_a.py", "tests/test_old.py/test_a.py")
    refused += ("tests/golden/test_a.py", "tests/local/test_a.py", "tests/test_\n.py", "tests/-rf.py")
    assert [path for path in refused if placed(path)] == []
    assert placed("tests/test_a.py", f"open('{repo.root}/cart.py', 'w')") is None
    assert placed("tests/test_a.py", "TOKEN = 'ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6" + "'") is None
    taken = ("./tests/test_old.py", "tests/test_mine.py", "cart_test.go", "web/a.test.js")
    renamed = ["tests/test_old_2.py", "tests/test_mine_2.py", "cart_2_test.go", "web/a_2.test.js"]
    assert list(map(placed, taken)) == renamed
    assert placed("tests/test_old.py", "y = 2\n") == "tests/test_old_3.py"
