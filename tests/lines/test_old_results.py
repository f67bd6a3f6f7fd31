"""A refactoring is compared with the old code, on the tests' inputs and on those near them."""

import pytest

from cockpit.evidence.lines.function_pairs import function_pairs
from cockpit.evidence.lines.targets import changed_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.languages import mutator_for
from tests.cast import PLAN, plan
from tests.evidence.shops import PYTEST, Shop, found
from tests.lines.marked import BASE, begin, verify
from tests.runners.outcomes import needs

pytestmark = pytest.mark.line_proof

PYTHON = "def fee(kilos):\n    if %s:\n        return 30\n    return %s\n"
JAVASCRIPT = "export function fee(kilos) {\n  if (%s) {\n    return 30;\n  }\n  return %s;\n}\n"
GO = "package fees\n\nfunc Fee(kilos int) int {\n\tif %s {\n\t\treturn 30\n\t}\n\treturn %s\n}\n"
# Each test checks the heavy parcel, and of the light one only that it costs something.
PROJECTS = {
    "fees.py": (
        PYTHON,
        {"tests/test_fees.py": "from fees import fee\ndef test_it(): assert fee(40) == 30 and fee(3)\n"},
    ),
    "fees.mjs": (
        JAVASCRIPT,
        {
            "fees.test.mjs": "import assert from 'node:assert';\nimport test from 'node:test';\n"
            "import { fee } from './fees.mjs';\ntest('it', () => { assert.ok(fee(40) === 30 && fee(3)); });\n"
        },
        "node --test",
    ),
    "fees.go": (
        GO,
        {
            "go.mod": "module fees\n\ngo 1.19\n",
            "fees_test.go": 'package fees\n\nimport "testing"\n\n'
            "func TestIt(t *testing.T) {\n\tif Fee(40) != 30 || Fee(3) == 0 {\n\t\tt.Fail()\n\t}\n}\n",
        },
        "go test ./...",
    ),
}
EACH_LANGUAGE = [
    "fees.py",
    pytest.param("fees.mjs", marks=[needs("node"), pytest.mark.slow]),
    pytest.param("fees.go", marks=[needs("go"), pytest.mark.slow]),
]


def judged(repo, path, old, new, subject="Rework the fee"):
    code, files, *run = PROJECTS[path]
    begin(repo, files | {path: code % old}, *run, limits={"proof_seconds": 300})
    if subject:
        repo.commit({path: code % new}, subject)
    return verify(repo, {path: code % new}, "HEAD^" if subject else None)


@pytest.mark.parametrize("path", EACH_LANGUAGE)
def test_a_survivor_may_stand_in_a_commit_that_gives_the_old_results(repo, path):
    judgement = judged(repo, path, ("kilos > 10", "kilos * 2 + 1"), ("kilos > 10", "1 + 2 * kilos"), "Fees")
    assert (found(judgement), [line.state for line in judgement.proof.lines]) == (("accepted",), ["run"])
    assert any("the old code gave the same for the inputs tried" in note for note in judgement.notes)


@pytest.mark.parametrize("path", EACH_LANGUAGE)
def test_another_result_for_a_tests_input_is_shown(repo, path):
    [doubt] = judged(repo, path, ("kilos > 10", "kilos * 2 + 1"), ("kilos > 10", "2 * (1 + kilos)")).findings
    assert doubt.kind == "no-proof"
    assert "With `kilos = 3`, `fee` gave `7`, and now gives `8`." in doubt.evidence.replace("`Fee`", "`fee`")


@pytest.mark.parametrize("path", EACH_LANGUAGE)
def test_another_result_for_a_nearby_input_is_shown(repo, path):
    [doubt] = judged(repo, path, ("kilos > 10 + 1", "kilos"), ("kilos != 1 + 2", "kilos")).findings
    assert (doubt.kind, "and now gives `30`." in doubt.evidence) == ("no-proof", True)


@pytest.mark.parametrize(
    ("result", "verdict"), [("1 + 2 * kilos", ("accepted",)), ("2 * (1 + kilos)", ("held", "behaviour-changed"))]
)
def test_a_story_that_was_approved_as_a_refactoring_is_compared_too(tmp_path, result, verdict):
    files = BASE | PROJECTS["fees.py"][1] | {"fees.py": PYTHON % ("kilos > 10", "kilos * 2 + 1")}
    shop = Shop(tmp_path / "shop").begin(files)
    shop.write({"fees.py": PYTHON % ("kilos > 10", result)})
    assert found(shop.judge(refactoring=True, keeps_behaviour=True)) == verdict


def test_work_that_is_not_committed_still_needs_the_assertion(repo):
    judgement = judged(repo, "fees.py", ("kilos > 10", "kilos * 2 + 1"), ("kilos > 10", "1 + 2 * kilos"), None)
    assert found(judgement) == ("held", "no-proof")


def test_proven_lines_are_no_refactoring_if_they_give_something_else(repo):
    test = "from names import title\ndef test_it(): assert title('ada b') == 'Ada B'\n"
    begin(repo, {"names.py": "def title(name):\n    return name.title()\n", "tests/test_names.py": test})
    new = "def title(name):\n    words = map(str.capitalize, name.split())\n    return ' '.join(words)\n"
    judgement = verify(repo, {"names.py": new})
    assert not judgement.proof.unproven
    assert found(judgement) == ("held", "no-proof")
    assert "`title` gave" in judgement.findings[0].evidence


@pytest.mark.parametrize("shown", ["hex(id(self))[2:]", "os.urandom(4).hex()"])
def test_what_varies_by_itself_is_no_difference(repo, shown):
    code = "import os\nclass Loan:\n    def __init__(self, due): self.due = due\n"
    code += f"    def __repr__(self): return {shown}\ndef lend(days):\n    return Loan(%s)\n"
    test = "from loans import lend\ndef test_it(): assert lend(3).due == 6\n"
    begin(repo, {"loans.py": code % "days * 2", "tests/test_loans.py": test})
    assert found(verify(repo, {"loans.py": code % "2 * days"})) == ("accepted",)


@pytest.mark.slow
def test_a_survivor_stays_in_the_way_where_the_probes_cannot_see_what_it_does(repo):
    code = "def save(path, days):\n    with open(path, 'w') as file:\n        file.write(str(%s))\n"
    test = "from loans import save\ndef test_it(tmp_path): assert save(tmp_path / 'a', 3) is None\n"
    begin(repo, {"loans.py": code % "days * days", "tests/test_loans.py": test})
    repo.commit({"loans.py": code % "pow(days, days)"}, "Loans")
    assert found(verify(repo, {}, "HEAD^")) == ("held", "no-proof")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("end < today", "not today < end", "`is_over` gave `False`, and now gives `True`"),
        ("end * 7 < today", "not today < 7 * end", "could be `<=` and no test would fail"),
    ],
    ids=["found", "not met"],
)
def test_a_boundary_that_slips_is_held_whether_or_not_the_comparison_meets_it(repo, old, new, said):
    code = "def is_over(end, today):\n    return %s\n"
    test = "from loans import is_over\ndef test_it(): assert is_over(3, 90) and not is_over(90, 3)\n"
    begin(repo, {"loans.py": code % old, "tests/test_loans.py": test})
    repo.commit({"loans.py": code % new}, "Simplify the dates")
    [doubt] = verify(repo, {}, "HEAD^").findings
    assert (doubt.kind, said in doubt.evidence) == ("no-proof", True)


NESTED = """\
MOST = 70
class A:
    def f(self, a=5):
        log.debug("start")
        def inner(b):
            return %s
        return inner
class B:
    def f(self):
        return %s
%s"""


def test_each_changed_statement_is_paired_by_its_innermost_function_that_was_there_before(repo):
    old, new = NESTED % ("b + MOST", "1", ""), NESTED % ("MOST + b + 2", "1", "def g():\n    return 3\n")
    files = Change(Git(repo.root), repo.commit({"a.py": old}), repo.commit({"a.py": new})).files
    sides = changed_lines(files), changed_lines(files, removed=True)
    [pair] = function_pairs(*sides, {"a.py": mutator_for("a.py", old)})
    assert (pair.old.text, pair.new.text, pair.lines) == ("return b + MOST", "return MOST + b + 2", {6})
    assert pair.old.line.mutants[0].seeds == pair.new.line.mutants[0].seeds == (2, 70)


@pytest.mark.slow
def test_a_run_holds_a_refactoring_that_changes_a_result(shop):
    files = BASE | PROJECTS["fees.py"][1] | {"fees.py": PYTHON % ("kilos > 10", "kilos * 2 + 1")}
    files[PLAN] = plan().replace(": Part 1", ": Refactor the fee")
    shop.set_up(files, checks=[{"name": "tests", "run": PYTEST}])
    state = shop.script(implementer=[{"write": {"fees.py": PYTHON % ("kilos > 10", "2 * (1 + kilos)")}}]).run()
    [doubt] = state.last_attempt.findings
    assert doubt.message == "The refactoring changes a result. With `kilos = 3`, `fee` gave `7`, and now gives `8`."
