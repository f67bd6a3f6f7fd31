"""What the person can decide, and what their decisions are bound to."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cockpit.base.errors import CockpitError
from cockpit.rules.event_log import read_events
from cockpit.runs.journal import Stale
from cockpit.runs.model.questions import Comment, Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.status import question_text
from tests.cast import BROKEN, CHECK, MENDED, PLAN, plan, verdicts
from tests.support import wait_for


def stuck(shop, files=None):
    state = shop.set_up(files).script(implementer=[BROKEN]).run()
    assert state.question.topic is Topic.LADDER
    return state


def at_review(shop, files=None):
    shop.set_up(files).run(yes=False)
    shop.person.approve()
    assert shop.resume(yes=False).question.topic is Topic.REVIEW


def offered_diff(shop):
    return shop.git(*re.search("Read it: git (.*)", question_text(shop.project, shop.state))[1].split())


@pytest.mark.slow
def test_deciding_loads_neither_the_runner_nor_what_judges():
    code = "import sys, cockpit.actions.decisions, cockpit.cli.decisions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    heavy = r"runs\.(runner|step_context|steps|targets)|evidence\.(examiner|inspection|checks)|audit\.(drift|auditor)"
    assert [name for name in loaded if re.match(rf"cockpit\.({heavy})", name)] == []


def test_an_approval_is_of_what_was_shown_and_a_change_after_it_asks_again(shop):
    shop.set_up().run(yes=False)
    for change, told in (
        (lambda: shop.write({PLAN: plan(3)}), rf"(?s)Changed: {PLAN}\n.*\+### US-003"),
        (lambda: shop.configure(attempts=2), r'(?s)Changed: cockpit.yaml\n.*\+ *"attempts": 2'),
    ):
        change()
        with pytest.raises(Stale, match=told):
            shop.person.approve()
        assert shop.state.plan_approval is None
    shop.person.approve()
    assert shop.state.plan_approval is not None

    shop.write({PLAN: plan(2)})
    assert (shop.resume(yes=False).question.topic, shop.calls()) == (Topic.PLAN, [])


@pytest.mark.slow
def test_the_approved_settings_stay_in_force_until_amended(shop):
    stuck(shop)
    shop.configure(checks=[{"name": "tests", "run": "true"}])
    shop.person.retry(by_hand=True)
    assert verdicts(shop.resume())[-1] == ("person", "rejected")

    shop.person.amend()
    assert shop.resume().stage is Stage.DONE
    assert shop.subjects()[:2] == ["chore: amend the plan of shop", "feat: US-001 - Part 1"]


@pytest.mark.slow
def test_amending_keeps_accepted_work(shop):
    shop.set_up({PLAN: plan(2)}).script(implementer=[{}, BROKEN]).run()
    shop.write({PLAN: shop.read(PLAN).replace("US-002", "US-007")})
    shop.person.amend()
    state = shop.resume()
    assert {story.id: story.status for story in state.stories.values()} == {
        "US-001": "accepted",
        "US-007": "accepted",
        "US-002": "dropped",
    }
    assert (state.stage, shop.read("src/cart.py")) == (Stage.DONE, "STATE = 'fine'\n")


@pytest.mark.slow
def test_a_fix_by_hand_is_judged_and_its_commit_stays(shop):
    stuck(shop)
    shop.commit(MENDED["write"], "my fix")
    shop.person.retry()
    assert verdicts(shop.resume()) == [("a", "rejected"), ("person", "accepted")]
    assert shop.subjects() == ["my fix", "feat: US-001 - Part 1", "chore: complete shop"]


@pytest.mark.slow
def test_a_fault_can_be_waived_and_then_shows_as_waived(shop):
    state = stuck(shop)
    assert "+STATE = 'BROKEN'" in offered_diff(shop)
    with pytest.raises(CockpitError, match="\nUse: retry, skip, waive"):
        shop.person.approve()
    shop.person.waive(state.stories["US-001"].last.findings[0].id, "it is only a word")
    state = shop.resume()
    assert state.stories["US-001"].status == "accepted"
    assert "it is only a word" in shop.read(".agent/harness/_implementation.md")


def test_a_waived_fault_does_not_spare_the_work_the_checks_after_it(shop):
    later = {"name": "later", "layer": "process", "run": "! grep -r 'STATE = .B' src"}
    state = shop.set_up(checks=[CHECK, later]).script(implementer=[BROKEN]).run()
    shop.person.waive(state.stories["US-001"].last.findings[0].id, "it is only a word")
    state = shop.resume()
    assert (state.question.topic, shop.subjects()) == (Topic.LADDER, [])
    assert [check.status for check in state.last_attempt.judged.judgement.checks] == ["failed", "failed"]


@pytest.mark.slow
def test_waiving_that_one_story_changed_nothing_lets_no_later_one_through(shop):
    state = shop.set_up({PLAN: plan(2)}).script(otherwise={"implementer": {"write": {}}}).run()
    for story, statuses in (("US-001", ["accepted", "open"]), ("US-002", ["accepted", "accepted"])):
        assert (state.question.story, [finding.kind for finding in state.waivable]) == (story, ["no-change"])
        shop.person.waive(state.waivable[0].id, "it was there already")
        state = shop.resume()
        assert [each.status for each in state.stories.values()] == statuses


def test_a_skip_while_the_hooks_run_is_not_overtaken_by_the_commit(shop):
    go = shop.outside / "go"
    shop.set_up().hook("pre-commit", f"touch '{go}.asked'; until test -e '{go}'; do sleep 0.02; done")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shop.run)
        try:
            wait_for(go.with_suffix(".asked").exists)
            shop.person.skip()
        finally:
            go.touch()
    assert (running.result().stories["US-001"].status, shop.subjects()) == ("skipped", [])


@pytest.mark.slow
def test_skipping_goes_back_to_the_base_and_dependents_wait(shop):
    stuck(shop, {PLAN: plan(3, after={2: 1})})
    shop.write({"src/by_hand.py": "MINE = 1\n"})
    shop.person.skip()
    shop.settle()
    assert shop.git("status", "--porcelain") == "?? src/by_hand.py"
    saved = shop.git("for-each-ref", "--format=%(refname)", "refs/cockpit/*/set-aside-*")
    assert shop.git("show", f"{saved}:src/cart.py") == "STATE = 'BROKEN'"
    shop.write({"src/by_hand.py": None})

    state = shop.resume()
    assert [story.status for story in state.stories.values()] == ["skipped", "open", "accepted"]
    assert state.question.topic is Topic.INCOMPLETE
    shop.person.approve()
    assert shop.resume().stage is Stage.DONE
    assert shop.read(PLAN) == plan(3, after={2: 1}, ticked=[3])


@pytest.mark.slow
def test_aborting_saves_the_work_and_gives_the_papers_back(shop):
    shop.start = shop.commit({"src/cart.py": "STATE = 'fine'\n"})
    shop.configure()
    shop.write({PLAN: plan(2)})
    shop.script(implementer=[{}, BROKEN]).run()
    shop.cockpit("abort")

    assert shop.state.stage is Stage.ABORT
    assert shop.git("branch", "--show-current") == "main"
    assert shop.git("status", "--porcelain", "-uall").split("\n") == ["?? cockpit.yaml", f"?? {PLAN}"]
    assert shop.read(PLAN) == plan(2)
    assert shop.subjects("cockpit/shop")[-1] == "feat: US-001 - Part 1"
    assert "BROKEN" in shop.git("show", f"{shop.state.stories['US-002'].last.worked.ref}:src/cart.py")
    assert shop.cockpit("run").returncode == 1
    assert shop.run().branch == "cockpit/shop-2"


@pytest.mark.slow
def test_the_persons_edits_between_attempts_pause_the_run_and_are_kept(shop):
    shop.set_up().script(implementer=[{"say": "<ralph>BLOCKED: why?</ralph>"}]).run()
    shop.person.answer("because")
    shop.write({"src/mine.py": "MINE = 1\n", "todo/pending/step01_idea.md": "# Idea\n"})
    state = shop.resume()
    assert (state.question.topic, len(shop.calls())) == (Topic.EDITED, 1)
    assert "src/mine.py" in state.question.summary and "idea" not in state.question.summary

    shop.git("switch", "-q", "main")
    assert "Switch back" in shop.resume().question.summary
    shop.git("switch", "-q", "cockpit/shop")
    shop.person.retry()
    assert shop.resume().stage is Stage.DONE
    assert shop.git("show", "HEAD:src/mine.py") == "MINE = 1"


def test_a_comment_on_a_whole_file_names_no_line():
    assert [Comment(text="", file="a.py", line=line).place for line in (0, 3)] == ["a.py", "a.py:3"]


@pytest.mark.slow
def test_comments_become_a_repair_story_and_feedback_events(shop):
    at_review(shop)
    shop.person.reject(
        "Nearly", [Comment(text="Explain it", file="src/us_001.py", line=1, tag="docs", quote="VALUE = 0")]
    )
    shop.script(otherwise={"implementer": {"write": {"src/us_001.py": "VALUE = 0  # in cents\n"}}})
    state = shop.resume(yes=False)

    assert (state.question.topic, state.stories["FIX-1"].status) == (Topic.REVIEW, "accepted")
    assert "src/us_001.py:1 [docs]: Explain it" in shop.prompts("implementer")[1]
    assert [event["payload"]["tag"] for event in read_events(shop.project) if event["event"] == "feedback"] == [
        "review",
        "docs",
    ]


@pytest.mark.slow
def test_the_final_approval_is_of_the_change_that_was_shown(shop):
    at_review(shop)
    assert "b/src/us_001.py" in offered_diff(shop)
    commit = shop.commit(BROKEN["write"], "one more thing")
    with pytest.raises(Stale, match=rf"went from .* to cockpit/shop \({commit[:10]}\)"):
        shop.person.approve()
    assert shop.resume().question.topic is Topic.EDITED

    shop.person.retry()
    shop.script(otherwise={"implementer": MENDED})
    state = shop.resume()
    assert (state.stage, state.stories["FIX-1"].status) == (Stage.DONE, "accepted")
    assert "Commits that no story's gate judged" in shop.read(".agent/harness/_verification.md")


def move_main(shop, files):
    shop.git("switch", "-q", "main")
    shop.commit(files, "meanwhile")
    shop.git("switch", "-q", "cockpit/shop")


@pytest.mark.slow
def test_merging_joins_the_logs_and_verifies_the_result(shop):
    at_review(shop, {"progress.txt": "Start\n"})
    move_main(shop, {"progress.txt": "Start\nFrom main\n"})
    shop.person.approve(merge=True)
    assert (shop.settle().stage, shop.git("branch", "--show-current")) == (Stage.DONE, "main")
    assert "From main" in shop.read("progress.txt") and "US-001" in shop.read("progress.txt")
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_merge_that_breaks_or_conflicts_is_not_done_and_loses_nothing(shop):
    at_review(shop)
    for theirs, cause in ((BROKEN["write"], "checks fail"), ({"src/us_001.py": "VALUE = 'theirs'\n"}, "conflicts")):
        move_main(shop, theirs)
        before = shop.git("rev-parse", "HEAD", "main")
        shop.person.approve(merge=True)
        state = shop.settle()
        assert (state.stage, state.question.topic) == (Stage.JUDGE, Topic.REVIEW) and cause in state.question.summary
        assert (shop.git("rev-parse", "HEAD", "main"), shop.git("status", "--porcelain")) == (before, "")


def test_yes_leaves_the_run_unreviewed_and_unmerged_until_a_person_comes(shop):
    state = shop.set_up().run()
    assert (state.reviewed, shop.git("rev-parse", "main")) == (False, shop.start)
    shop.person.approve(merge=True)
    assert (shop.settle().reviewed, shop.subjects("main")[0]) == (True, "feat: US-001 - Part 1")
