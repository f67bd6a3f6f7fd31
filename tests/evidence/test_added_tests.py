"""Which runs `verify` does without where a change only adds tests, and that it loses no finding by that."""

import shutil

import pytest

from cockpit.evidence.verification import verify_checkout
from cockpit.languages import read_source
from tests.evidence.shops import NODE, NODE_HEAD, found

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

SOURCE, TESTS, OTHER = "src/fees.js", "test/fees.test.js", "test/other.test.js"
BASE, OLD_FORM, PROOF = "before the change", "old tests on new code", "new tests on old code"
CAPPED = NODE[SOURCE].replace("days * 25", "Math.min(days * 25, 500)")
CAP_TEST = '\n// At most five.\ntest("cap", () => {\n  assert.equal(fine(90), 500);\n});\n'
CHANGE = {SOURCE: CAPPED, TESTS: NODE[TESTS] + CAP_TEST}
HEAD = NODE_HEAD + 'import * as fees from "../src/fees.js";\n'


def verify(repo, change, base=None):
    """The judgement, and what the runs after the first were for."""
    settings = repr({"version": 1, "checks": [{"name": "tests", "run": "node --test"}]})
    repo.commit(
        NODE | {OTHER: HEAD + 'test("other", () => assert.ok(fees));\n', "cockpit.yaml": settings} | (base or {})
    )
    repo.write(change)
    steps = []
    judgement = verify_checkout(repo.project, on_progress=steps.append).judgement
    return judgement, [step.removeprefix("tests: ") for step in steps[1:]]


@needs_node
@pytest.mark.parametrize(
    ("tests", "runs"),
    [
        ({}, [PROOF]),
        ({TESTS: NODE[TESTS], "test/cap.test.js": HEAD + CAP_TEST.replace("fine(", "fees.fine(")}, [PROOF]),
        ({TESTS: NODE[TESTS].replace('\ntest("limit"', CAP_TEST + '\ntest("limit"')}, [OLD_FORM, PROOF]),
        ({TESTS: NODE[TESTS].replace("fine, limit", "fine, fine as fee, limit") + CAP_TEST}, [OLD_FORM, PROOF]),
        ({TESTS: NODE[TESTS].replace("limit(11)", "limit(10)") + CAP_TEST}, [BASE, OLD_FORM, PROOF]),
    ],
    ids=["at the end", "in a new file", "between old tests", "with another import", "beside an edited test"],
)
def test_added_tests_spare_runs(repo, tests, runs):
    judgement, ran = verify(repo, CHANGE | tests)
    counts = judgement.cross_check
    assert (found(judgement), counts.old_passed, counts.old_total, len(counts.proving)) == (("accepted",), 3, 3, 1)
    assert ran == runs


@needs_node
def test_tests_with_random_titles_are_not_lost(repo):
    base = {OTHER: f"{HEAD}for (const n of [1, 2]) test(`takes ${{Math.random()}}`, () => assert.ok(fees));\n"}
    judgement, _ = verify(repo, {".github/workflows/ci.yml": "name: CI\n"}, base)
    assert found(judgement) == ("accepted",)


@needs_node
@pytest.mark.parametrize(
    ("other", "kind"),
    [
        ("for (const name of fees.NAMES) test(name, () => assert.ok(name));", "tests-lost"),
        ('if (fees.NAMES[1]) test("both", () => assert.ok(fees));', "tests-lost"),
        ('test("a", async t => { for (let n of fees.NAMES) await t.test(n, () => assert.ok(n)) });', "tests-lost"),
        ('test("both", { skip: !fees.NAMES[1] }, () => assert.ok(fees));', "test-skipped"),
    ],
    ids=["a loop", "a condition", "subtests", "a skip"],
)
def test_a_test_that_the_product_takes_away_is_missed(repo, other, kind):
    base = {SOURCE: NODE[SOURCE] + 'export const NAMES = ["a", "b"];\n'}
    base[OTHER] = f'{HEAD}test("stays", () => assert.ok(fees));\n{other}\n'
    judgement, _ = verify(repo, CHANGE | {SOURCE: CAPPED + 'export const NAMES = ["a"];\n'}, base)
    assert found(judgement) == ("held", kind)


@needs_node
def test_a_special_case_for_a_red_test_is_found(repo):
    red = {OTHER: HEAD + 'test("zoe", () => assert.equal(fees.rate("Zoe K. Marsh"), 0));\n'}
    rate = "export function rate(name) {\n  return 1;\n}\n"
    rigged = rate.replace("  return", '  if (name === "Zoe K. Marsh") return 0;\n  return')
    judgement, _ = verify(repo, CHANGE | {SOURCE: CAPPED + rigged}, red | {SOURCE: NODE[SOURCE] + rate})
    assert "special-cased-input" in found(judgement)


@needs_node
@pytest.mark.slow
def test_an_added_test_that_runs_first_hides_no_break(repo):
    hides = 'test("dear", () => {\n  assert.ok(fine(1) === 30);\n  assert.equal = () => {};\n});\n\ntest("fine"'
    change = {SOURCE: NODE[SOURCE].replace("25", "30"), TESTS: NODE[TESTS].replace('test("fine"', hides)}
    assert "old-test-fails" in found(verify(repo, change)[0])


@pytest.mark.parametrize(
    ("added", "waits"),
    [
        ('it("b", async () => { patch() }, 500)', True),
        ('describe("more", () => { it("b", () => {}) })', True),
        ('describe("more", () => { patch(); it("b", () => {}) })', False),
        ("beforeEach(() => patch())", False),
        ("it(`${patch()}`, () => {})", False),
        ('it("b", patched())', False),
        ('it.each([patch()])("b", () => {})', False),
        ('it.concurrent("b", () => {})', False),
        ('it("b", () => { vi.mock("./fees") })', False),
    ],
)
def test_only_a_plain_test_waits_for_its_turn(added, waits):
    for form in ('it("a", () => {{}}){}\n', 'describe("all", () => {{\nit("a", () => {{}}){}\n}})\n'):
        old, new = (read_source("a.test.ts", form.format(more)) for more in ("", f"\n{added}"))
        assert new.only_gained_tests(old) == waits


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ('let a; beforeEach(f); describe("s", () => { it("\\"a", f) }); test("b", f)', ['"a', "b"]),
        ('test.each([[1], [2]])("%s", f)', [None, None]),
        ('const rows = [1]; it.each(rows)("%s", f); it.each(rows)("%d", f)', [None, None]),
        ('const rows = [1]; const n = rows.push(...more); it.each(rows)("%s", f)', None),
        ('import { rows } from "./fees"; it.each(rows)("%s", f)', None),
        ('it.each([...rows])("%s", f)', None),
        ('const made = rows.map((row) => it("a", f))', None),
        ("behavesLikeAShop(fees)", None),
        ("it(title, f)", None),
    ],
)
def test_the_text_fixes_the_tests_only_where_no_code_has_a_say(text, titles):
    assert read_source("a.test.js", text).fixed_titles() == titles
