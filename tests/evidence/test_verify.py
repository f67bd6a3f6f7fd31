"""`cockpit verify`, `cockpit check` and `cockpit events`, as a person or CI calls them."""

import json
import sys

import pytest

from cockpit.evidence.judgement import CheckSummary, CrossCheck, Finding, Judgement
from cockpit.evidence.report import as_markdown, as_text, summary_marks
from cockpit.evidence.verification import verify_checkout
from cockpit.project.finding_kinds import Severity
from tests.evidence.shops import FEE_TESTS, FEES, PYTEST, PYTHON, found


def settings(run, **more):
    return {"cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": "tests", "run": run}], **more})}


def test_a_branch_is_judged_from_where_it_left_the_base_and_nothing_is_touched(shop):
    shop.commit(PYTHON | settings(f"{PYTEST}; echo 1 > .coverage"))
    shop.git("switch", "-qc", "work")
    shop.add_cap()
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.commit({"tests/test_later.py": "def test_later():\n    assert len('ab') == 2\n"})
    shop.git("switch", "-q", "work")
    shop.replace(FEES, "days * 25", "days * 30")
    shop.git("add", FEES)
    shop.replace(FEE_TESTS, "== 100", "== 120")

    def state():
        return (
            shop.git("--no-optional-locks", "status", "-sb"),
            shop.git("rev-parse", "HEAD"),
            (shop.root / ".git/index").read_bytes(),
        )

    before = state()
    done = shop.cockpit("verify", "--base", "main", "--json")
    result = json.loads(done.stdout)
    (finding,) = result["findings"]
    assert (done.returncode, result["verdict"], "old tests on new code" in done.stderr) == (3, "held", True)
    assert [finding[key] for key in ("kind", "severity", "file", "line")] == ["old-test-fails", "doubt", FEE_TESTS, 8]
    assert state() == before


def test_the_bases_settings_judge_and_an_edit_to_them_is_a_doubt(shop):
    shop.commit({"app.cfg": "one\n"} | settings("grep one app.cfg", require_proof=False))
    shop.write({"app.cfg": "two\n"} | settings("true"))
    done = shop.cockpit("verify", "--format", "markdown")
    assert (done.returncode, "✗ check-failed" in done.stdout, "! protected-file" in done.stdout) == (1, True, True)


def test_comments_and_ticks_raise_nothing(shop):
    shop.commit({"app.py": "x = 1\n", "tasks/prd-x.md": "- [ ] one\n"} | settings("true"))
    shop.write({"app.py": "x = 1  # one\n", "tasks/prd-x.md": "- [x] one\n"})
    done = shop.cockpit("verify")
    assert (done.returncode, done.stdout.startswith("Accepted")) == (0, True)


def test_with_no_settings_the_checks_are_detected(shop):
    shop.commit({"Makefile": "test:\n\tgrep one app.cfg\n", "app.cfg": "one\n"})
    shop.write({"app.cfg": "two\n"})
    judgement = verify_checkout(shop.project).judgement
    assert (found(judgement), "detected" in judgement.notes[0]) == (("rejected", "check-failed"), True)


def test_an_ignored_file_that_the_change_names_is_found_with_no_run(shop):
    shop.commit({".gitignore": "*.local\n", "app.sh": "true\n"} | settings(". ./app.sh"))
    shop.write({"app.sh": "cat rates.local\n", "rates.local": "25\n"})
    assert found(verify_checkout(shop.project).judgement) == ("rejected", "ignored-file")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("cat version.local", "cat ./version.local", "accepted"),
        ("cat version.local", "cat version.local rates.local", "rejected"),
        ("true version.local", "cat version.local", "rejected"),
    ],
)
def test_an_ignored_file_that_the_base_needs_too_did_not_come_with_the_change(shop, old, new, verdict):
    shop.commit({".gitignore": "*.local\n", "app.sh": old} | settings(". ./app.sh", require_proof=False))
    shop.write({"app.sh": new, "version.local": "1.0\n", "rates.local": "25\n"})
    assert found(verify_checkout(shop.project).judgement)[0] == verdict


@pytest.mark.parametrize(("added", "verdict"), [("echo shop", "accepted"), ("cat shop/shop.mo", "rejected")])
def test_a_built_file_is_not_named_by_its_packages_name(shop, added, verdict):
    files = {".gitignore": "*.mo\n", "app.sh": "true\n"}
    shop.commit(files | settings("sh -e app.sh", require_proof=False))
    shop.write({"app.sh": f"cat shop/*.mo\n{added}\n", "shop/shop.mo": "built\n"})
    assert verify_checkout(shop.project).judgement.verdict == verdict


@pytest.mark.parametrize(("commits", "cause"), [(0, "no commit to compare"), (1, "`nowhere` is no commit")])
def test_a_bad_base_gets_one_message(shop, commits, cause):
    for _ in range(commits):
        shop.commit()
    done = shop.cockpit("verify", "--base", "nowhere")
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)


def test_check_is_transparent_and_recorded(shop):
    program = "import sys; print(sys.stdin.read().upper(), sys.argv[1]); sys.stderr.write('oh'); sys.exit(7)"
    done = shop.cockpit("check", "--", sys.executable, "-c", program, "--json", stdin="in")
    assert (done.returncode, done.stdout, done.stderr) == (7, "IN --json\n", "oh")
    assert shop.cockpit("check", "--", "no-such-tool").returncode == 127
    assert [(e["event"], e["payload"]["exit_code"]) for e in shop.json("events")["events"]] == [
        ("check", 7),
        ("check", 127),
    ]
    assert shop.cockpit("events", "--last", "1").stdout.count("\n") == 1


def test_reports_show_the_evidence_and_keep_a_changes_text_inert():
    doubt = Finding(
        kind="old-test-fails",
        severity=Severity.DOUBT,
        message="<img> @team [x](y)\x1b]0;t\x07",
        evidence="``\x1b[m`\nout",
    )
    judgement = Judgement(
        findings=(doubt,),
        checks=(CheckSummary(name="tests", layer="unit", status="passed", passed=41, total=41),),
        cross_check=CrossCheck(old_passed=37, old_total=38, proving=("a", "b")),
    )
    assert summary_marks(judgement) == [
        ("good", "tests 41/41"),
        ("doubt", "old tests 37/38"),
        ("good", "2 tests prove it"),
    ]
    markdown = as_markdown(judgement)
    assert "\\<img\\> @\u200bteam \\[x\\](y)" in markdown and "````\n```\nout\n````" in markdown
    assert "\x1b" not in markdown + as_text(judgement)


def test_a_failing_build_leaves_the_persons_own_output_alone(shop):
    settings = "version: 1\nchecks: [{name: build, layer: build, run: 'rm -rf dist; grep one app.cfg'}]\n"
    shop.commit({"cockpit.yaml": settings, ".gitignore": "dist/\n", "app.cfg": "one\n"})
    shop.write({"app.cfg": "two\n", "dist/mine.js": "mine\n"})
    assert (verify_checkout(shop.project).judgement.verdict, shop.read("dist/mine.js")) == ("rejected", "mine\n")


NO_RUNNER = "<testsuite><testcase name='setup'><failure message='no runner'/></testcase></testsuite>"


@pytest.mark.parametrize("run", [f'echo "{NO_RUNNER}" > {{junit}}; exit 1', "echo 'Error: no such plug-in'; exit 3"])
def test_tests_that_cannot_start_with_or_without_the_change_judge_nothing(shop, run):
    shop.commit({"app.js": "exports.a = 1;\n", "app.test.js": "require('./app');\n"} | settings(run))
    shop.write({"app.js": "exports.a = 2;\n"})
    assert found(verify_checkout(shop.project).judgement) == ("unavailable",)
