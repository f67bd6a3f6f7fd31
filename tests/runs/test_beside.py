"""The agent in the next pane gets the same gates, and cockpit leaves git alone."""

import re

import pytest

from cockpit.actions import beside
from cockpit.base.errors import CockpitError
from cockpit.evidence.verification import verify_checkout
from cockpit.runs import runner
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.opening import opening_for
from cockpit.runs.overview import live_runs
from cockpit.runs.render.status import question_text
from tests.cast import BROKEN, DOUBTFUL, MENDED, PLAN, analysis, design, plan, verdicts

ANALYSIS, DESIGN = ".agent/harness/_analysis.md", ".agent/harness/_design.md"


def start(shop, target=None):
    return runner.run(shop.project, opening_for(shop.project, target or str(shop.root / PLAN), beside=True)).state


def advance(shop, files=None, message=""):
    shop.write(files or {})
    beside.submit(shop.project, message)
    return beside.verdict(shop.project, runner.run(shop.project))


def building(shop, count=1):
    shop.set_up({PLAN: plan(count)}).write({"src/mine.py": "MINE = 1  # type: ignore\n"})
    start(shop)
    shop.person.approve()
    assert shop.resume(yes=False).awaiting


def git_state(shop):
    return (
        shop.git("for-each-ref", "refs/heads", "refs/stash"),
        shop.git("symbolic-ref", "HEAD"),
        shop.git("ls-files", "-s"),
    )


@pytest.mark.slow
def test_stories_pass_the_same_gate_and_nothing_is_committed(shop):
    shop.write({"docs/harness/history.jsonl": '{"run": "earlier"}\n'})
    building(shop, 2)
    before = git_state(shop)
    assert "Part 1 works" in beside.context_text(shop.project, shop.state)

    answer = advance(shop, message="Done!")
    assert (answer.outcome, "ask the person" in answer.text, "BLOCKED" in answer.text) == ("rejected", True, False)
    answer = advance(shop, BROKEN["write"])
    assert answer.outcome == "rejected" and "BROKEN" in answer.text
    assert advance(shop, MENDED["write"], "I created src/new.py.").outcome == "rejected"
    answer = advance(shop)
    assert answer.outcome == "passed" and "Part 2 works" in answer.text
    assert shop.read(PLAN) == plan(2, ticked=[1])
    assert advance(shop).outcome == "rejected"

    answer = advance(shop, {"src/two.py": "TWO = 2\n"})
    assert (answer.outcome, answer.state.question.topic) == ("waiting", Topic.REVIEW)
    asked = question_text(shop.project, answer.state)
    assert "+TWO = 2" in shop.git(*re.search("Read it: git (.*)", asked)[1].split()) and "--merge" not in asked
    with pytest.raises(CockpitError, match="nothing to merge"):
        shop.person.approve(merge=True)
    shop.person.approve()
    assert (shop.settle().stage, git_state(shop), shop.calls()) == (Stage.DONE, before, [])
    assert shop.git("diff", "--name-only", shop.state.base, shop.state.head, "--", "src").split() == [
        "src/cart.py",
        "src/two.py",
    ]
    assert beside.advance(shop.project).text.split("\n")[1:] == [
        "The run is done.",
        "The work is in your files, uncommitted.",
        "`cockpit start TARGET` opens the next run.",
    ]
    assert [finding.file for finding in verify_checkout(shop.project).judgement.findings] == ["src/mine.py"]
    assert [run.doing for run in live_runs(shop.project)] == ["The run is done."]


@pytest.mark.slow
def test_documents_are_files_and_an_early_write_is_caught(shop):
    shop.set_up().write({ANALYSIS: analysis()})
    assert ANALYSIS in beside.context_text(shop.project, start(shop, "add login"))
    assert "Install nothing." in beside.context_text(shop.project, shop.state)
    assert "has not been written" in advance(shop).text
    assert "before the plan was approved: src/cart.py" in advance(shop, {ANALYSIS: analysis(), **MENDED["write"]}).text
    shop.git("checkout", "src/cart.py")
    assert advance(shop).state.question.topic is Topic.CONFIRM
    assert advance(shop).outcome == "waiting"

    shop.person.approve()
    assert "tasks/prd-add-login.md" in beside.context_text(shop.project, shop.resume(yes=False))
    body, _, written_plan = design().partition("<!-- plan -->\n")
    assert "prd-add-login.md has not been written" in advance(shop, {DESIGN: body}).text
    assert advance(shop, {"tasks/prd-add-login.md": written_plan}).state.question.topic is Topic.PLAN
    shop.person.approve()
    shop.resume(yes=False)
    assert advance(shop, MENDED["write"]).state.question.topic is Topic.REVIEW


def test_a_doubt_waits_in_the_files_and_the_agent_can_mend_it(shop):
    building(shop, 2)
    answer = advance(shop, DOUBTFUL["write"])
    assert answer.outcome == "waiting" and "type: ignore" in answer.text
    assert advance(shop, {"src/us_001.py": "VALUE = 1\n"}).outcome == "passed"


def test_an_edit_after_the_last_story_voids_the_review(shop):
    building(shop)
    advance(shop, MENDED["write"])
    shop.write(BROKEN["write"])
    with pytest.raises(CockpitError, match=r"look again\nChanged: src/cart.py$"):
        shop.person.approve()
    assert shop.resume(yes=False).question.topic is Topic.EDITED
    shop.person.retry()
    assert shop.resume(yes=False).next_story().id == "FIX-1"


def test_an_edited_baton_is_a_claim(shop):
    building(shop)
    baton = ".agent/harness/_baton.md"
    shop.write({baton: shop.read(baton).replace("State: IMPLEMENT", "State: VERIFY")})
    status = shop.json("status")
    assert (status["state"], status["baton_claim"]) == (
        "IMPLEMENT",
        "The baton claims VERIFY, evidence says IMPLEMENT.",
    )


@pytest.mark.slow
def test_a_run_is_handed_over_and_back(shop):
    building(shop, 2)
    shop.write({"src/begun.py": "BEGUN = 1\n"})
    shop.person.hand_over()
    state = shop.script(implementer=[{}, BROKEN]).resume(yes=False)
    assert (verdicts(state), state.question.topic) == ([("a", "accepted")], Topic.LADDER)
    with pytest.raises(CockpitError, match="cockpit drives"):
        advance(shop)

    shop.person.hand_over()
    shop.resume(yes=False)
    assert advance(shop, MENDED["write"]).state.question.topic is Topic.REVIEW
    assert shop.subjects() == []


@pytest.mark.slow
def test_parking_in_place_frees_the_files_for_a_hotfix(shop):
    building(shop, 2)
    advance(shop, MENDED["write"])
    shop.write({"src/half.py": "HALF = 1\n"})
    shop.person.halt("park")
    assert (shop.settle(), shop.git("status", "--porcelain")) == (None, "?? src/mine.py")

    shop.commit({"src/hotfix.py": "FIX = 1  # type: ignore\n"}, "hotfix")
    runner.unpark(shop.project)
    assert shop.resume(yes=False).awaiting
    assert [shop.read(f"src/{name}.py")[:4] for name in ("cart", "half", "hotfix")] == ["STAT", "HALF", "FIX "]
    assert advance(shop).state.question.topic is Topic.REVIEW
    assert shop.git("diff", "--name-only", shop.state.base, shop.state.head, "--", "src").split() == [
        "src/cart.py",
        "src/half.py",
    ]


@pytest.mark.slow
def test_parking_a_driven_run_goes_back_to_the_starting_branch(shop):
    shop.set_up().script(implementer=[BROKEN]).run()
    assert "Parked" in shop.cockpit("park").stdout
    assert (shop.git("branch", "--show-current"), shop.git("status", "--porcelain")) == ("main", "")
    shop.commit({"src/hotfix.py": "FIX = 1\n"}, "hotfix")

    assert shop.json("unpark")["question"]["topic"] == "ladder"
    assert shop.git("status", "--porcelain") == "M src/cart.py"
    shop.person.retry()
    assert shop.script(otherwise={"implementer": MENDED}).resume().stage is Stage.DONE


@pytest.mark.slow
def test_a_slow_gate_answers_running_and_delivers_later(shop):
    go = shop.outside / "go"
    slow = f"test ! -e src/new.py || until test -e '{go}'; do sleep 0.05; done"
    shop.set_up({PLAN: plan(2)}, checks=[{"name": "tests", "run": slow}])
    assert shop.cockpit("start", PLAN).returncode == 0
    shop.cockpit("approve")
    assert "Part 1 works" in shop.cockpit("context").stdout
    shop.write({"src/new.py": "NEW = 1\n"})

    answer = beside.advance(shop.project, wait=0)
    assert (answer.outcome, answer.state.stories["US-001"].status) == ("running", "open")
    go.touch()
    assert beside.advance(shop.project).outcome == "passed"
