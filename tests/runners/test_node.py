"""The real jest, mocha, vitest and `node --test`, started by commands that ask for no report."""

import json
from pathlib import Path

import pytest

from tests.runners.outcomes import assert_unchanged, results

MODULES = Path(__file__).with_name("node_modules")
pytestmark = pytest.mark.skipif(not MODULES.exists(), reason="needs `npm install` in tests/runners")

CART = """describe("cart", () => {
  it("adds", () => {});
  it("ships", () => { throw new Error("got 0"); });
  it.skip("later", () => {});
  it("nests", () => {
    const { status } = require("child_process").spawnSync("node_modules/.bin/mocha", ["inner.js"]);
    require("assert").equal(status, 1);
  });
});
"""
INNER = {"inner.js": "it('inner', () => { throw new Error('meant') })"}
EXPECTED = {
    "test/a.test.js > cart > adds": "passed",
    "test/a.test.js > cart > ships": "Error: got 0",
    "test/a.test.js > cart > later": "skipped",
    "test/a.test.js > cart > nests": "passed",
}


@pytest.fixture(autouse=True)
def _installed(repo):
    (repo.root / "node_modules").symlink_to(MODULES)


def package(script, **more):
    return {"package.json": json.dumps({"scripts": {"test": script}, **more})}


def test_jest_in_a_script_that_sets_nodes_options(run):
    files = package("NODE_OPTIONS='--no-warnings' jest -i", jest={"transform": {}}) | INNER
    outcome = run("npm test", files | {"test/a.test.js": CART, "test/b.test.js": "require('./gone')"})
    assert results(outcome) == EXPECTED | {"test/b.test.js": "Cannot find module './gone' from 'test/b.test.js'"}
    assert ([case.id for case in outcome.unloaded], outcome.stopped_early) == (["test/b.test.js"], False)
    assert "Tests:       1 failed, 1 skipped, 2 passed, 4 total" in outcome.output


def test_jest_keeps_the_projects_reporters_and_is_seen_to_bail(run):
    files = package("", jest={"transform": {}, "reporters": ["./own.js"]})
    files |= {"own.js": "module.exports = class { onRunComplete() { console.log('own') } }"}
    files |= {f"{name}.test.js": "it('x', () => { throw 1 })" for name in "ab"}
    outcome = run("node_modules/.bin/jest -i --bail", files)
    assert (len(outcome.cases), outcome.stopped_early, outcome.output) == (1, True, "own\n")


@pytest.mark.parametrize("options", ["--reporter dot --check-leaks", "--parallel --jobs 2 --retries 1"])
@pytest.mark.slow
def test_mocha(run, repo, options):
    hook = "describe('db', () => { before(() => { throw new Error('no db') }); it('reads', () => {}) })"
    command = f"node_modules/.bin/mocha --timeout 0 {options}"
    outcome = run(command, INNER | {"test/a.test.js": CART, "test/b.test.js": hook})
    assert results(outcome) == EXPECTED | {'test/b.test.js > db > "before all" hook for "reads"': "Error: no db"}
    assert (len(outcome.unloaded), outcome.stopped_early) == (1, False)
    if "parallel" not in options:
        assert_unchanged(outcome, repo, command)


def test_nodes_own_runner(run):
    head = "const { describe, it } = require('node:test');\n"
    files = INNER | {"test/a.test.js": head + CART, "test/b.test.js": "require('./gone')"}
    outcome = run("node --test && true", files)
    assert results(outcome) == EXPECTED | {"test/a.test.js > cart > ships": "got 0", "test/b.test.js": "test failed"}
    assert [case.id for case in outcome.unloaded] == ["test/b.test.js"]


@pytest.mark.slow
def test_vitest(run):
    files = INNER | {"test/a.test.js": CART}
    outcome = run("node_modules/.bin/vitest run --globals --testTimeout 0", files)
    assert results(outcome) == EXPECTED | {"test/a.test.js > cart > ships": "got 0"}
    own = {"vitest.config.mjs": "export default { test: { reporters: ['dot'] } }"}
    assert run("node_modules/.bin/vitest run --globals -t adds", own).report == "not promised"


@pytest.mark.parametrize(
    ("body", "cause"), [("throw new Error('no')", "Error: no"), ("process.reallyExit(0)", "the runner ended before")]
)
def test_mocha_that_ends_early(run, body, cause):
    outcome = run("node_modules/.bin/mocha --bail", {"test/a.js": f"it('a', () => {{ {body} }}); it('b', () => {{}})"})
    assert [(case.name, case.cause[: len(cause)]) for case in outcome.cases] == [("a", cause)]
    assert outcome.stopped_early


def test_in_a_trial_a_linter_in_the_script_ends_at_once(run, repo, tmp_path):
    linter = tmp_path / "node_modules" / "eslint.js"
    linter.parent.mkdir()
    linter.write_text("process.exit(3)")
    order = {"only": None, "bail": False, "serve": False, "log": str(tmp_path / "marks"), "files": []}
    (tmp_path / "order.json").write_text(json.dumps(order))
    command = f"npm_lifecycle_script='eslint . && mocha' node {linter}"
    assert [run(f"{head} {command}").exit_code for head in ("", f"COCKPIT_TRIAL={tmp_path}")] == [3, 0]
