"""The end of a run and its merge: late checks are cross-checked, criteria run again, and what was fixed stays so."""

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from tests.cast import CHECK, IDLE, PLAN, kinds, plan, verdicts
from tests.evidence.shops import PYTEST

# Each line of e2e/cases is a test: its name, and a word that src/words must hold.
REPORTER = """\
{ echo '<testsuite>'
  while read name word; do
    grep -qw "$word" src/words && body= || { body='<failure message="missing"/>'; red=1; }
    echo "<testcase name='$name'>$body</testcase>"
  done < e2e/cases
  echo '</testsuite>'; } > "$1"
exit ${red:-0}
"""
WORDS = {"name": "words", "run": "sh report.sh {junit}"}
FINAL = WORDS | {"layer": "process", "when": "final"}
FILES = {"report.sh": REPORTER, "e2e/cases": "first red\nsecond blue\n", "src/words": "red blue\n"}
HIDING = {"write": {"src/words": "green blue\n", "e2e/cases": "first green\nsecond blue\n"}}


def with_command(count=1):
    return plan(count).replace("Part 1 works", "Part 1 works `check: grep -q blue src/words`")


def commit_on_main(shop, files):
    branch = shop.git("branch", "--show-current")
    shop.git("switch", "-q", "main")
    shop.commit(files)
    shop.git("switch", "-q", branch)


def merge(shop):
    shop.person.approve(merge=True)
    return shop.settle()


@pytest.mark.parametrize("check", [FINAL, WORDS | {"paths": ["web/"]}], ids=["final", "never due"])
@pytest.mark.slow
def test_a_doubt_of_a_late_check_is_asked_once(shop, check):
    shop.set_up(FILES, checks=[CHECK, check], roles=["verifier"]).script(implementer=[HIDING])
    state = shop.run()
    assert (state.question.topic, [each.kind for each in state.failures]) == (Topic.DOUBT, ["old-test-fails"])
    assert "+first green" in state.question.detail
    shop.person.waive(state.failures[0].id, "green is the new red")
    assert shop.resume().stage is Stage.DONE
    commit_on_main(shop, {"README.md": "Words\n"})
    assert merge(shop).merged_into == "main"
    assert [role for role, _, _ in shop.calls()] == ["implementer", "verifier"]


@pytest.mark.slow
def test_a_lost_test_of_a_final_check_can_be_sent_back(shop):
    cut = {"write": {"src/words": "red blue green\n", "e2e/cases": "second blue\n"}}
    shop.set_up(FILES, checks=[FINAL]).script(implementer=[cut, {"write": {"e2e/cases": FILES["e2e/cases"]}}])
    assert [each.kind for each in shop.run().failures] == ["tests-lost"]
    shop.person.retry()
    assert shop.resume().question.topic is Topic.DOUBT
    shop.person.reject("Keep that test")
    assert shop.resume().stage is Stage.DONE
    assert "runs no longer: first" in shop.prompts("implementer")[1]


@pytest.mark.slow
def test_what_a_story_waived_is_not_asked_again_but_the_next_test_is(shop):
    tests = "def test_a():\n    assert 'red' in open('src/words').read()\n\n\n"
    tests += "def test_b():\n    assert 'blue' in open('src/words').read()\n"
    skipped = f"import pytest\n\n\n@pytest.mark.skip\n{tests}"
    shop.set_up(FILES | {"e2e/test_words.py": tests}, checks=[FINAL | {"run": PYTEST}])
    first = {"write": {"src/words": "blue\n", "e2e/test_words.py": skipped}}
    second = {"write": {"src/words": "pink\n", "e2e/test_words.py": skipped.replace("blue", "pink")}}
    state = shop.script(implementer=[first, second]).run()
    shop.person.waive(state.waivable[0].id, "red is gone")
    shop.resume(yes=False)
    assert shop.state.question.topic is Topic.REVIEW
    shop.person.reject("Make it pink")
    assert "test_b" in shop.resume().question.summary


def test_a_doubt_at_the_merge_can_be_waived_after_the_run_is_done(shop):
    shop.set_up(FILES, checks=[FINAL]).run()
    shop.commit(HIDING["write"])
    with pytest.raises(CockpitError, match="old test first fails"):
        merge(shop)
    shop.person.waive(shop.state.waivable[0].id, "I meant it")
    assert merge(shop).merged_into == "main"


def test_the_merge_does_not_blame_the_run_for_tests_that_main_changed(shop):
    shop.set_up(FILES, checks=[FINAL]).run()
    commit_on_main(shop, HIDING["write"])
    assert merge(shop).merged_into == "main"


def test_an_agent_hears_that_it_broke_an_earlier_criterion_and_the_merge_runs_it_too(shop):
    cues = [{}, {"write": {"src/words": "red\n"}}, {"write": {"src/words": "red blue green\n"}}]
    shop.set_up(FILES | {PLAN: with_command(2)}, attempts=2).script(implementer=cues)
    state = shop.run()
    assert (state.stage, kinds(state.stories["US-002"].attempts[0])) == (Stage.DONE, ["criterion-failed"])
    assert "an earlier story" in shop.prompts("implementer")[2]
    assert "grep -q blue src/words" in [check.name for check in state.verification.judgement.checks]
    shop.commit({"src/words": "red\n"})
    with pytest.raises(CockpitError, match="criterion's command"):
        merge(shop)


def test_a_criterion_that_the_person_gave_up_stops_no_later_story(shop):
    shop.set_up(FILES | {PLAN: with_command(3)}).script(implementer=[{}, {"write": {"src/words": "red\n"}}])
    broken = shop.run().waivable[0]
    shop.person.waive(broken.id, "blue is gone")
    assert shop.resume().stage is Stage.DONE


@pytest.mark.parametrize(("check", "still"), [(WORDS, "third never\n"), (FINAL, "")], ids=["one left", "all fixed"])
@pytest.mark.slow
def test_the_merge_does_not_excuse_a_test_that_the_run_fixed(shop, check, still):
    reporter = REPORTER.replace("src/words", "src/words $(cat src/list)")
    files = FILES | {"report.sh": reporter, "e2e/cases": f"first red\nsecond new\n{still}", "src/list": "src/more"}
    shop.set_up(files, checks=[check]).script(implementer=[{"write": {"src/more": "new\n"}}])
    assert shop.run().stage is Stage.DONE
    commit_on_main(shop, {"src/list": "\n"})
    with pytest.raises(CockpitError, match="second fails") as refusal:
        merge(shop)
    assert "third" not in str(refusal.value)


@pytest.mark.slow
def test_the_merge_does_not_excuse_a_lint_message_that_the_run_fixed(shop):
    lint = {"name": "lint", "layer": "static", "run": "! grep -Hn FIXME src/*.cfg"}
    shop.set_up({"src/a.cfg": "FIXME a\n", "src/b.cfg": "FIXME b\n"}, checks=[lint])
    assert shop.script(implementer=[{"write": {"src/a.cfg": "a\n"}}]).run().stage is Stage.DONE
    shop.commit({"src/a.cfg": "FIXME a\n"})
    with pytest.raises(CockpitError, match=r"src/a\.cfg"):
        merge(shop)


def test_a_later_story_cannot_bring_back_a_failure_that_an_earlier_one_fixed(shop):
    cues = [{"write": {"src/words": "red blue\n"}}, {"write": {"src/words": "red green\n"}}]
    shop.set_up(FILES | {"src/words": "red\n", PLAN: plan(2)}, checks=[WORDS]).script(implementer=cues)
    assert kinds(shop.run().stories["US-002"].last) == ["test-failed"]


CHECKPOINT = "# PRD: Shop\n\n### US-001: Verify the suite is green\n**Acceptance Criteria:**\n- [ ] All tests pass\n"


def test_a_story_that_only_verifies_passes_by_every_check(shop):
    roles = ["reviewer", "verifier", "auditor"]
    shop.set_up(FILES | {PLAN: CHECKPOINT}, checks=[FINAL], roles=roles, require_proof=True, strict_commits=True)
    state = shop.script(implementer=[{"write": {"progress.txt": "Nothing to change.\n"}}]).run()
    assert (state.stage, verdicts(state)) == (Stage.DONE, [("a", "accepted")])
    assert [check.passed for check in state.accepted[0].last.judged.judgement.checks] == [2]


@pytest.mark.parametrize(
    ("files", "checks"),
    [({PLAN: CHECKPOINT, "src/words": "red\n"}, [WORDS]), ({}, [WORDS])],
    ids=["a test fails as before", "an ordinary story"],
)
def test_doing_nothing_is_otherwise_rejected(shop, files, checks):
    state = shop.set_up(FILES | files, checks=checks).script(implementer=[IDLE]).run()
    assert kinds(state.stories["US-001"].last) == ["no-change"]


def test_a_checkpoint_that_asks_for_more_than_the_checks_show_waits_for_the_person(shop):
    closing = "### Task 1: Final verification\n- [ ] Run the tests\n- [ ] Try it in a browser\n"
    shop.set_up(FILES | {PLAN: closing}, checks=[FINAL], roles=["reviewer"])
    state = shop.script(implementer=[IDLE]).run()
    assert verdicts(state, "Task 1") == [("a", "held")]
    [doubt] = state.stories["Task 1"].last.judged.judgement.findings
    assert doubt.evidence == "Try it in a browser"
    assert f"[{doubt.id}]" in shop.cockpit("status").stdout
    shop.person.waive(doubt.id, "I tried it")
    assert shop.run().stage is Stage.DONE
