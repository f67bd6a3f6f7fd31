"""Line proof of JavaScript from end to end, with the real runners."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pytest

from cockpit.evidence.lines import workers
from cockpit.evidence.lines.killing import Killing
from cockpit.evidence.lines.trial_copy import TrialCopy
from tests.lines.marked import assert_examples, line_at, verify

MODULES = Path(__file__).parents[1] / "runners" / "node_modules"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.line_proof,
    pytest.mark.skipif(not MODULES.exists(), reason="needs `npm install` in tests/runners"),
]

LOANS = """\
function due(days, child) {
  if (child === undefined) return days * 2  <<proven
  return 0  <<unrun
}
"""
CASES = """\
describe("loans", () => {
  it("is no concern", () => {})
  it("is due", () => assert.equal(due(2), 4))
})
"""
COMMON = (LOANS + "module.exports = { due }\n", 'const { due } = require("../loans.js"), assert = require("assert")\n')
MODULE = ("export " + LOANS, 'import { due } from "../loans.js"\nimport assert from "assert"\n')


def begin(repo, run, files=None, **package):
    """The runners stay outside the project, so that they are not copied."""
    run = run.replace("node_modules/", f"{shlex.quote(str(MODULES))}/")
    settings = {"version": 1, "checks": [{"name": "tests", "run": run}]}
    base = {".gitignore": "dist\nnode_modules\n", "package.json": json.dumps(package), "cockpit.yaml": repr(settings)}
    repo.commit(base | (files or {}))


@pytest.fixture(autouse=True)
def _no_search_for_flaky_tests(monkeypatch):
    """It is the same in every language, and would double the time."""
    monkeypatch.setattr(Killing, "find_flaky", lambda *given: None)


@pytest.fixture
def served(monkeypatch):
    """What each request to a loaded runner gave."""
    trials, ask = [], TrialCopy._served
    monkeypatch.setattr(TrialCopy, "_served", lambda *given: trials.append(ask(*given)) or trials[-1])
    return trials


@pytest.mark.parametrize(
    ("run", "form", "head", "package"),
    [
        (
            "node --test --test-reporter=junit --test-reporter-destination={junit}",
            COMMON,
            'const { describe, it } = require("node:test")\n',
            {},
        ),
        ("node_modules/.bin/mocha --no-warnings", MODULE, "", {"type": "module"}),
        ("node_modules/.bin/jest", COMMON, 'jest.mock("fs"); jest.useFakeTimers()\n', {"jest": {"transform": {}}}),
        ("node_modules/.bin/vitest run --globals --pool=threads", MODULE, "", {"type": "module"}),
    ],
    ids=["node", "mocha", "jest", "vitest"],
)
def test_a_loaded_runner_runs_the_tests_that_reach_a_line(repo, served, run, form, head, package):
    begin(repo, run, **package)
    judgement = verify(repo, {"loans.js": form[0], "test/loans.test.js": head + form[1] + CASES})
    assert line_at(judgement, 2).test == "test/loans.test.js > loans > is due"
    assert len(served) > 2
    assert all(trial and trial.ending == "exited" for trial in served)
    ran = {case.name for trial in served[1:] for case in trial.cases if case.status != "skipped"}
    assert ("loans > is no concern" in ran) == run.startswith("node --test")  # which takes whole files


@pytest.mark.parametrize(
    ("run", "package"),
    [("mocha", {}), ("jest", {"jest": {"transform": {}}}), ("vitest run --globals --pool=threads", {})],
    ids=["mocha", "jest", "vitest"],
)
def test_a_loaded_runner_tries_nearby_inputs_on_a_function_of_an_unchanged_file(repo, served, run, package):
    def module(name, value):
        return f"export const {name} = {value}\n" if "vitest" in run else f"exports.{name} = {value}\n"

    def using(name, path):
        return (
            f"import {{ {name} }} from '{path}'\n" if "vitest" in run else f"const {{ {name} }} = require('{path}')\n"
        )

    fees = using("isHeavy", "./weights.js") + module("fee", "(kilos) => isHeavy(kilos * 100) ? 9 : 2")
    begin(repo, f"node_modules/.bin/{run}", {"fees.js": fees, "weights.js": module("isHeavy", "() => 0")}, **package)
    code = module("isHeavy", "(grams) => grams > 500  <<With `kilos = 5`, `fee` gives `2`. The mutant gives `9`.")
    tests = using("fee", "../fees.js") + using("ok", "assert") + "it('fee', () => ok(fee(1) === 2 && fee(9) === 9))\n"
    assert_examples(repo, {"weights.js": code}, {"test/fees.test.js": tests})
    assert all(trial and trial.ending == "exited" for trial in served)


def test_what_a_failed_test_leaves_behind_in_mocha_kills_no_later_mutant(repo, served, monkeypatch):
    monkeypatch.setattr(workers, "_MOST_COPIES", 1)
    begin(repo, "node_modules/.bin/mocha --check-leaks")
    # Only the second mutant fails while the stub is in place, and by then the test is trusted.
    code = """\
exports.due = (days) => {
  if (!days) return 0  <<proven
  const note = String(days)  <<run
  return days * 2  <<proven
}
"""
    test = """it("is due", function () {
      assert.ok(this.isSetUp)
      const { round } = Math
      assert.ok(due(2) > 0 && round(1.2) === 1)
      Math.round = () => 0
      assert.equal(due(2), 4)
      Math.round = round
    })"""
    # It needs the hook of a file that is not chosen.
    other = 'beforeEach(function () { this.isSetUp = true })\nit("is no concern", () => {})\n'
    verify(repo, {"loans.js": code, "test/loans.js": COMMON[1] + test, "test/other.js": other})
    assert all(trial and trial.ending == "exited" for trial in served)
    assert any(trial.passed for trial in served)


def test_a_build_in_the_command_is_repeated_for_each_mutant(repo, served):
    begin(repo, "mkdir -p dist && cp *.js dist && node_modules/.bin/mocha")
    verify(repo, {"loans.js": COMMON[0], "test/loans.js": COMMON[1].replace("../", "../dist/") + CASES})
    assert len(served) == 1


@pytest.fixture
def fresh(monkeypatch):
    """The mutants of each run for which the check was started anew."""
    runs, start = [], TrialCopy._fresh
    monkeypatch.setattr(TrialCopy, "_fresh", lambda *given, **more: runs.append(given[1]) or start(*given, **more))
    return runs


def test_jests_workers_take_what_the_plain_run_transformed_and_no_start_is_spent_on_marks(
    repo, fresh, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "_MOST_COPIES", 1)
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    log = tmp_path / "transformed"
    transformer = f"""exports.process = (code, file) => {{
      require("fs").appendFileSync({json.dumps(str(log))}, require("path").basename(file) + "\\n")
      return {{ code }}
    }}"""
    # With no time on record for two files, jest starts workers.
    files = {"noting.js": transformer, "test/other.test.js": 'it("is apart", () => {})\n'}
    begin(repo, "node_modules/.bin/jest -w 2", files, jest={"transform": {r"(loans|\.test)\.js$": "./noting.js"}})
    judgement = verify(repo, {"loans.js": COMMON[0], "test/loans.test.js": COMMON[1] + CASES})
    assert (line_at(judgement, 2).test, fresh) == ("test/loans.test.js > loans > is due", [])
    times = Counter(log.read_text().split())
    assert (times["other.test.js"], times["loans.test.js"], times["loans.js"] > 2) == (1, 1, True)
    assert not any("__cockpit" in file.read_text() for file in temporary.rglob("loans_*"))


def test_what_jests_global_set_up_runs_is_heard(repo, fresh):
    files = {"setup.js": 'require("./loans.js").due(1, true)\nmodule.exports = () => {}\n'}
    begin(repo, "node_modules/.bin/jest", files, jest={"transform": {}, "globalSetup": "./setup.js"})
    code = COMMON[0].replace("  <<unrun", "")
    judgement = verify(repo, {"loans.js": code, "test/loans.test.js": COMMON[1] + CASES})
    assert (line_at(judgement, 3).state, fresh[0]) == ("run", {})
