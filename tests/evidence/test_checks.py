"""Baselines, order, reuse, flaky tests and what checks leave behind. Shell scripts stand in for the tools."""

import pytest

from cockpit.base.errors import Stopped
from cockpit.evidence.checks.fidelity import lost_in_copy
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.known_failures import known_failures
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.printed_messages import new_messages, read_messages
from cockpit.evidence.examiner import Examiner
from cockpit.git.trees import Trees
from cockpit.project.settings import Check, Limits
from tests.evidence.shops import found

# Each line of `results` is a test's name and, if it fails, the word `no`.
REPORTER = """\
{ echo '<testsuite>'
  while read name verdict; do
    echo "<testcase name='$name'>${verdict:+<failure message='$verdict'/>}</testcase>"
  done < results
  echo '</testsuite>'; } > "$1"
! grep -q ' no' results
"""
REPORT = "sh report.sh {junit}"
LINT = {"name": "lint", "layer": "static", "run": "! grep -Hn FIXME *.cfg"}


def begin(shop, results="a\n", files=None, **settings):
    settings = {"run": REPORT, "require_proof": False} | settings
    return shop.begin({"report.sh": REPORTER, "results": results, "app.cfg": "one\n", **(files or {})}, **settings)


def test_known_failures_reject_nobody_and_new_ones_do(shop):
    begin(shop, "a no\nb\n")
    assert (found(shop.baseline), shop.baseline.checks[0].known_failures) == (("accepted",), ("a",))
    shop.append("app.cfg", "two\n")
    judgement = shop.judge()
    assert (found(judgement), judgement.checks[0].status) == (("accepted",), "known")
    shop.write({"results": "a\nb no\n"})
    assert found(shop.judge()) == ("rejected", "test-failed")


def test_a_known_failure_may_move_but_not_multiply_or_fail_in_another_way():
    def failing(**causes):
        cases = (
            ReportedTest(id=f"{file} > a", name="a", status="failed", cause=cause) for file, cause in causes.items()
        )
        return Outcome(ending="exited", cases=tuple(cases))

    before = failing(old="1 != 2")
    assert list(known_failures(failing(new="1 != 2", copy="1 != 2"), before)) == ["new > a"]
    assert list(known_failures(failing(old="1 != 2", copy="1 != 2"), before)) == ["old > a"]
    assert list(known_failures(failing(new="1 != 3"), before)) == []


def test_a_known_failure_may_get_a_new_number_in_its_table():
    def failing(*names, cause="TypeError: no sets"):
        cases = (ReportedTest(id=name, group="tests.test_a", name=name, status="failed", cause=cause) for name in names)
        return Outcome(ending="exited", cases=tuple(cases))

    before = failing("test_a[row1-x]", "test_a[row2-y]")
    assert len(known_failures(failing("test_a[row2-x]", "test_a[row3-y]"), before)) == 2
    assert len(known_failures(failing("test_a[row2-x]", "test_a[row3-y]", "test_a[row4-z]"), before)) == 2
    assert known_failures(failing("test_a[row2-x]", cause="1 != 2"), before) == {}
    assert known_failures(failing("test_b[row2-x]"), before) == {}


def test_mending_a_known_failure_is_its_own_proof(shop):
    begin(shop, "a no\nb\n", require_proof=True)
    shop.write({"results": "a\nb\n"})
    assert (shop.judge().cross_check.proving, shop.runs) == (("a",), ["tests"])


@pytest.mark.parametrize("layer", ["static", "unit"])
def test_known_lint_messages_may_move_but_not_multiply(shop, layer):
    begin(shop, files={"app.cfg": "FIXME old\n"}, checks=[LINT | {"layer": layer}])
    shop.write({"app.cfg": "above\nFIXME old\n"})
    assert found(shop.judge()) == ("accepted",)
    shop.append("app.cfg", "FIXME new\n")
    (fault,) = shop.judge().findings
    assert (fault.place, fault.evidence) == ("app.cfg:3", "app.cfg:3:FIXME new")


@pytest.mark.parametrize(
    "form",
    [
        "a b.py:{line}:1: {text}",
        "{text}\n --> a b.py:{line}:8\n  |\n{line} | import os  # near {line}\n  |",
        "a b.py({line},5): error TS2304: {text}",
        "a b.py\n  {line}:5  error  {text}  no-undef",
    ],
    ids=["flake8", "ruff", "tsc", "eslint"],
)
def test_linters_messages_are_told_apart(form):
    def read(*messages):
        output = "\n".join(form.format(line=line, text=text) for line, text in messages) + f"\nFound {len(messages)}."
        return read_messages(output, {"a b.py"}, ".", of_tests=False)

    new = new_messages(read((9, "os is unused"), (12, "sys is unused")), read((3, "os is unused")), {})
    assert [(message.file, message.line) for message in new] == [("a b.py", 12)]


def test_a_failure_that_cannot_be_told_from_a_new_one_is_said_so(shop):
    begin(shop, run="cat app.cfg; exit 1")
    assert "cannot be told" in shop.baseline.notes[0]
    shop.append("app.cfg", "two\n")
    assert found(shop.judge()) == ("unavailable",)


@pytest.mark.parametrize("run", ["no-such-tool", "python3 -m no_such_tool", "true {junit}"])
def test_a_check_that_cannot_start_or_never_reports_is_unavailable(shop, run):
    begin(shop, run=run)
    shop.append("app.cfg", "two\n")
    assert found(shop.baseline) == found(shop.judge()) == ("unavailable",)


@pytest.mark.parametrize(
    ("script", "detail"),
    [
        ("echo '<testsuite/>' > $1", "holds no test"),
        ("echo done > $1", "not JUnit XML"),
        (REPORTER + "touch -t 202001010000 $1", "earlier run"),
        (REPORTER + "exit 2", "though its report"),
        ("no-such-tool", "cannot start"),
        ("sleep 60", "time limit"),
    ],
    ids=["empty", "unreadable", "stale", "exit code disagrees", "broken by the change", "hangs"],
)
def test_a_check_passes_only_with_a_fresh_report_that_agrees(begun, script, detail):
    shop = begun({"tool": REPORTER, "results": "a\n"}, run="sh tool {junit}", require_proof=False)
    if detail == "time limit":
        shop.settings = shop.settings.model_copy(update={"limits": Limits(check_seconds=0.1)})
    shop.write({"tool": script})
    judgement = shop.judge()
    assert (judgement.verdict, detail in judgement.checks[0].detail) == ("rejected", True)


def test_a_failure_in_the_report_counts_whatever_the_exit_code(shop):
    begin(shop, run=f"{REPORT} || true")
    shop.write({"results": "a no\n"})
    assert found(shop.judge()) == ("rejected", "test-failed")


def test_a_report_at_a_fixed_path_must_be_written_again(shop):
    check = {"name": "tests", "run": "grep -q two app.cfg || sh report.sh out.xml", "report": "out.xml"}
    begin(shop, checks=[check])
    shop.append("app.cfg", "two\n")
    assert shop.judge().checks[0].detail == "its test report is from an earlier run"


@pytest.mark.parametrize(("name", "outcome"), [("a", ("accepted",)), ("new", ("held", "flaky-test"))])
def test_a_flaky_test_is_named(shop, tmp_path, name, outcome):
    once = tmp_path / "fail once"
    begin(shop, run=f"{REPORT}; ! rm '{once}' || sed -i.bak \"s|name='{name}'>|&<failure/>|\" {{junit}}")
    once.touch()
    shop.append("results", "new\n")
    judgement = shop.judge()
    assert (found(judgement), judgement.checks[0].flaky) == (outcome, (name,))
    assert not shop.judge().checks[0].reused


def test_a_failure_is_flaky_only_once_it_is_seen_to_pass(shop):
    begin(shop, "a\nb\n", run=f"{REPORT}; test ! -e second || mv second results")
    shop.write({"results": "a\nb no\n", "second": "a no\n"})  # the second run stops at `a`
    assert [(finding.kind, finding.content) for finding in shop.judge().findings] == [("test-failed", "b")]


def test_a_known_go_failure_does_not_excuse_a_package_that_no_longer_builds(shop):
    known = "--- FAIL: TestTax (0.00s)\nFAIL\nFAIL\tshop/tax\t0.003s\n"
    begin(shop, files={"output": f"{known}ok  \tshop/cart\t0.002s\n"}, run="cat output; exit 1")
    shop.write({"output": f"{known.replace('0.003', '0.041')}ok  \tshop/cart\t(cached)\n"})
    assert found(shop.judge()) == ("accepted",)
    shop.write({"output": f"{known}FAIL\tshop/cart [build failed]\n"})
    assert [finding.evidence for finding in shop.judge().findings] == ["FAIL\tshop/cart [build failed]"]


def test_a_folder_of_reports_may_hold_anything(shop):
    run = "mkdir -p out/old.xml; ln -sf gone out/link.xml; sh report.sh out/new.xml"
    begin(shop, files={".gitignore": "out/\n"}, checks=[{"name": "tests", "run": run, "report": "out"}])
    assert (shop.baseline.checks[0].status, shop.baseline.checks[0].total) == ("passed", 1)


@pytest.mark.parametrize("report", ["**/out/TEST-*.xml", "**/out/TEST**"])
def test_a_pattern_gathers_the_reports_of_every_module(shop, report):
    run = "for m in a b/c; do mkdir -p $m/out; sh report.sh $m/out/TEST-1.xml; echo '<x/>' > $m/out/other.xml; done"
    begin(shop, files={".gitignore": "out/\n"}, checks=[{"name": "tests", "run": run, "report": report}])
    assert (shop.baseline.checks[0].status, shop.baseline.checks[0].total) == ("passed", 2)


def test_a_waived_fault_spares_the_change_nothing_else(shop):
    begin(shop, "a\nb\n", checks=[LINT, {"name": "tests", "run": REPORT}])
    shop.write({"app.cfg": "FIXME\n", "results": "a no\n"})
    waived = {}
    while new := [finding for finding in shop.judge(waived=frozenset(waived)).findings if finding.id not in waived]:
        waived[new[0].id] = [finding.kind for finding in new]
    assert list(waived.values()) == [["check-failed"], ["test-failed"], ["tests-lost"]]


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        ({"tests/cases.sh": "echo a\n"}, ("held", "inconclusive")),
        ({"tests/cases.sh": "echo b\necho a\n", "app.sh": "true\n"}, ("accepted",)),
    ],
    ids=["the tests are cut", "the code is mended"],
)
def test_old_tests_that_gave_no_result_must_pass_on_the_new_code(shop, after, outcome):
    files = {"app.sh": "exit 2\n", "tests/cases.sh": "echo a\n. ./app.sh\necho b\n"}
    run = f"sh tests/cases.sh > results && {REPORT}"
    shop.begin(files | {"report.sh": REPORTER, ".gitignore": "results\n"}, run=run, require_proof=False)
    shop.write(after)
    assert found(shop.judge()) == outcome


def test_the_cheapest_due_check_runs_first_and_a_failure_ends_the_round(shop):
    web = {"name": "web", "layer": "static", "run": "true web", "paths": ["web/"]}
    slow = {"name": "slow", "layer": "process", "run": "! grep two app.cfg", "when": "final"}
    begin(shop, checks=[{"name": "tests", "run": f"grep two app.cfg || sleep 1; {REPORT}"}, web, slow, LINT])
    shop.append("app.cfg", "FIXME\n")
    assert (found(shop.judge()), shop.runs) == (("rejected", "check-failed"), ["lint"])
    shop.write({"app.cfg": "two\n"})
    assert found(shop.judge()) == ("accepted",)
    earlier = len(shop.runs)
    final = shop.examiner.final(shop.base, Trees(shop.project).snapshot())
    assert (found(final), shop.runs[earlier:]) == (("rejected", "check-failed"), ["web", "slow"])


def test_a_pass_is_reused_until_an_ignored_file_changes_and_a_failure_never(shop):
    check = {"name": "lint", "layer": "static", "run": "grep -q yes env.local"}
    begin(shop, files={".gitignore": "*.local\n", "env.local": "yes"}, checks=[check])
    assert shop.examiner.baseline(shop.base).checks[0].reused
    shop.write({"env.local": "no"})
    assert [shop.examiner.baseline(shop.base).checks[0].status for _ in range(2)] == ["known"] * 2
    assert len(shop.runs) == 2


def test_what_checks_write_is_remembered_and_work_that_they_rewrite_is_put_back(shop):
    begin(shop, checks=[{"name": "format", "layer": "static", "run": "date >> stamp.out; echo tidy > app.cfg"}])
    assert shop.read("app.cfg") == "one\n"
    assert "rewrote app.cfg" in shop.baseline.notes[0]
    shop.write({"lib/__pycache__/new.pyc": "x"})
    assert shop.examiner.generated() == {"stamp.out", "lib/__pycache__/new.pyc"}
    assert found(shop.judge()) == ("rejected", "no-change")


def test_an_edit_made_while_the_checks_run_is_left_alone(shop, tmp_path):
    editor = tmp_path / "editor.sh"
    editor.write_text(f"echo mine > '{shop.root}/app.cfg'; : > '{editor}'")
    begin(shop, checks=[{"name": "lint", "layer": "static", "run": f"sh '{editor}'"}])
    assert (shop.read("app.cfg"), shop.examiner.generated()) == ("mine\n", set())
    assert "Changed while" in shop.baseline.notes[0]


def test_a_check_gets_no_input_and_its_log_is_bounded_and_masked(shop):
    begin(shop, run="cat; echo password=hunter2hunter2; yes 'one line of many' | head -c 3000000; echo the end")
    log = (shop.root / shop.baseline.checks[0].log).read_text()
    assert (len(log) < 2_200_000, "hunter2" in log, log.endswith("the end\n")) == (True, False, True)


def test_stop_ends_a_running_check(shop, tmp_path):
    begin(shop, run=f"! grep two app.cfg || {{ touch '{tmp_path}/started'; sleep 60; }}")
    shop.append("app.cfg", "two\n")
    examiner = Examiner(shop.project, shop.settings, tmp_path / "logs", should_stop=(tmp_path / "started").exists)
    with pytest.raises(Stopped):
        examiner.final(shop.base, Trees(shop.project).snapshot())


def test_a_check_whose_tests_cannot_be_followed_says_that_it_is_weaker_evidence(shop):
    begin(shop, run="true")
    shop.append("app.cfg", "two\n")
    assert "weaker" in shop.judge().notes[0]


def test_the_script_that_a_package_manager_echoes_is_no_message():
    assert read_messages("> build && sh a.sh\nsed: no such file\n", {"a.sh"}, ".", of_tests=False) == []


def test_a_test_whose_parameter_is_the_time_is_not_lost_in_a_copy():
    def passing(*names):
        return Outcome(
            ending="exited", cases=tuple(ReportedTest(id=name, name=name, status="passed") for name in names)
        )

    check = Check(name="tests", run="true")
    assert lost_in_copy(check, passing("at[09:13]"), passing("at[09:12]", "other")) == ["other"]


def test_a_program_that_the_runner_reports_by_its_name_is_a_test(shop):
    run = f"sh xml*.sh > results; {REPORT}"
    files = {"lib.sh": "rate=1\n", "xmltest.sh": ". ./lib.sh\necho xmltest $(test $rate = 1 || echo no)\n"}
    shop.begin(files | {"report.sh": REPORTER, ".gitignore": "results\n"}, run=run)
    shop.replace("lib.sh", "1", "2")
    shop.replace("xmltest.sh", "= 1", "= 2")
    assert found(shop.judge()) == ("held", "old-test-fails")


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ("import no_such_plugin\n", "ModuleNotFoundError: No module named 'no_such_plugin'"),
        (
            "exit('npm warn Unknown setting\\nIt could not find the preset x.\\nSee .eslintrc.json')\n",
            "It could not find the preset x.",
        ),
    ],
    ids=["a crash", "a complaint about its settings"],
)
def test_a_linter_that_never_gets_to_the_code_is_unavailable(shop, tool, cause):
    files = {"tools/rules.py": tool, "tools/lint.py": "import rules\n", ".eslintrc.json": "{}", "app.py": "A = 1\n"}
    begin(shop, files=files, checks=[LINT | {"run": "python3 -B tools/lint.py"}])
    shop.append("app.py", "B = 2\n")
    for judgement in (shop.baseline, shop.judge()):
        assert (found(judgement), judgement.checks[0].known_failures) == (("unavailable",), ())
        assert judgement.unavailable.endswith(f"so it checks nothing: {cause}")


def test_a_linter_that_reports_by_a_traceback_has_a_known_failure(shop):
    tool = "import pathlib\nassert not [p for p in sorted(pathlib.Path().glob('*.py')) if 'FIXME' in p.read_text()]\n"
    begin(shop, files={"tools/lint.py": tool, "app.py": "# FIXME\n"}, checks=[LINT | {"run": "python3 tools/lint.py"}])
    assert (found(shop.baseline), shop.baseline.checks[0].status) == (("accepted",), "known")
