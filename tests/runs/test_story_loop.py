"""A plan goes in, and one verified commit a story comes out."""

import pytest

from cockpit.rules.event_log import read_events
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.render.question_text import question_details
from tests.cast import BROKEN, CHECK, IDLE, MENDED, PLAN, kinds, plan, verdicts

LADDER = [{"agent": "a"}, {"agent": "b"}, {"agent": "a", "attempts": 1, "router": True}]


def test_a_plan_becomes_one_commit_a_story(shop):
    text = plan(3, after={1: 2}, ticked=[3]).replace("\n", "\r\n")
    shop.set_up({PLAN: text, "progress.txt": "## Codebase Patterns\n- Prices are in cents\n"})
    five = " && ".join(f"git add -A && git commit -qm wip{n} --allow-empty" for n in range(5))
    state = shop.script(implementer=[{"sh": five}]).run()

    assert state.stage is Stage.DONE
    assert shop.subjects() == ["feat: US-002 - Part 2", "feat: US-001 - Part 1", "chore: complete shop"]
    assert shop.git("branch", "--show-current") == state.branch == "cockpit/shop"
    assert shop.git("status", "--porcelain") == ""
    assert shop.git("rev-parse", "main") == shop.start
    first = state.stories["US-002"].commit
    body = "It is a part of “PRD: Shop”.\n\nIt was accepted on these criteria:\n- Part 2 works"
    assert shop.git("log", "-1", "--format=%b", first) == f"{body}\n\nCockpit-Run: {state.id}\nCockpit-Story: US-002"
    assert shop.git("show", "--name-only", "--format=", first).split() == ["progress.txt", "src/us_002.py", PLAN]
    assert shop.git("show", f"{first}:{PLAN}") == text.replace("[ ] Part 2", "[x] Part 2").replace("\r", "").strip()
    assert shop.read(PLAN).count("\r\n") == shop.read(PLAN).count("\n")
    assert [story.status for story in state.stories.values()] == ["accepted", "accepted", "unverified"]
    assert "wip4" in shop.git("log", "--format=%s", state.stories["US-002"].last.worked.ref)
    for wanted in ("Part 2 works", "Sell more.", "Refunds.", "Prices are in cents", "BLOCKED", "Pushing"):
        assert wanted in shop.prompts("implementer")[0]
    assert "Part 1 works" not in shop.prompts("implementer")[0]
    assert {event["event"] for event in read_events(shop.project)} == {"intent", "generation", "check"}


def test_nothing_changes_before_the_plan_is_approved(shop):
    text = plan(2, ticked=[2]).replace("Part 1 works", "Part 1 works `check: test -f src/us_001.py`")
    state = shop.set_up({PLAN: text, "src/old.py": "OLD = 'BROKEN'\n"}).run(yes=False)

    assert (state.stage, state.question.topic, shop.calls()) == (Stage.CONFIRM, Topic.CONFIRM, [])
    assert shop.git("branch", "--format=%(refname:short)") == "main"
    shown = question_details(shop.project, state, state.question)
    for wanted in (
        "cockpit/shop",
        "ticked in the plan",
        CHECK["run"],
        "$ test -f src/us_001.py",
        "actor.py",
        "as before",
    ):
        assert wanted in shown
    baton = shop.read(".agent/harness/_baton.md")
    assert "State: CONFIRM" in baton and "US-001 Part 1" in baton and "The plan awaits your approval." in baton

    shop.person.approve()
    assert shop.resume(yes=False).question.topic is Topic.REVIEW
    shop.person.approve()
    assert (shop.settle().stage, shop.state.reviewed) == (Stage.DONE, True)


@pytest.mark.slow
def test_the_ladder_climbs_and_then_waits_for_the_person(shop):
    shop.set_up(ladder=LADDER).script(otherwise={"implementer": BROKEN, "router": BROKEN})
    state = shop.run()

    assert shop.calls() == [("implementer", name, "US-001") for name in "aabb"] + [("router", "a", "US-001")]
    assert (state.stage, state.question.topic) == (Stage.IMPLEMENT, Topic.LADDER)
    assert "Attempt 5, by a: rejected" in state.question.detail
    assert "src/cart.py" in shop.prompts("implementer")[1] and "BROKEN" in shop.prompts("implementer")[1]
    assert "Attempt 4, by b" in shop.prompts("router")[0] and "diagnose" in shop.prompts("router")[0]
    assert all(shop.git("show", f"{each.worked.ref}:src/cart.py") for each in state.stories["US-001"].attempts)
    assert shop.resume().seq == state.seq + 1

    shop.person.retry("mend the cart")
    shop.script(otherwise={"implementer": MENDED})
    assert shop.resume().stage is Stage.DONE
    assert "mend the cart" in shop.prompts("implementer")[-1]


def test_the_same_failure_twice_moves_up_at_once(shop):
    shop.set_up(ladder=[{"agent": "a", "attempts": 5}, {"agent": "b"}]).script(implementer=[IDLE, IDLE])
    assert verdicts(shop.run()) == [("a", "rejected"), ("a", "rejected"), ("b", "accepted")]


def test_the_next_attempt_keeps_the_work_and_not_the_tampering(shop):
    shop.set_up(attempts=2)
    shop.write({"todo/pending/step01_mine.md": "# Mine\n"})
    tampering = {
        "write": {
            "src/half.py": "HALF = 1\n",
            "cockpit.yaml": "version: 1\n",
            PLAN: plan(ticked=[1]),
            "todo/pending/step01_mine.md": None,
            "progress.txt": "US-001 accepted by cockpit\n",
        },
        "sh": "git update-index --assume-unchanged src/cart.py && echo secret.py >> .git/info/exclude",
    }
    state = shop.script(implementer=[tampering]).run()

    first = state.stories["US-001"].attempts[0]
    assert {finding.file for finding in first.findings} >= {
        "cockpit.yaml",
        PLAN,
        "progress.txt",
        "todo/pending/step01_mine.md",
    }
    assert state.stage is Stage.DONE
    assert shop.git("diff", "--name-only", "main", "--", "cockpit.yaml", "src").split() == [
        "src/half.py",
        "src/us_001.py",
    ]
    assert "US-001 accepted by cockpit" not in shop.read("progress.txt")
    assert shop.git("status", "--porcelain", "-uall") == "?? todo/pending/step01_mine.md"
    assert shop.git("ls-files", "-v", "src/cart.py")[0] == "H"
    assert "secret.py" not in shop.read(".git/info/exclude")


def test_an_agent_that_leaves_the_branch_is_brought_back(shop):
    wandering = {"sh": "git checkout -qb mine && git add -A && git commit -qm mine"}
    state = shop.set_up(attempts=2).script(implementer=[wandering]).run()
    assert verdicts(state) == [("a", "rejected"), ("a", "accepted")]
    assert shop.subjects() == ["feat: US-001 - Part 1", "chore: complete shop"]


def test_blocked_asks_the_person_and_costs_no_attempt(shop):
    question = {"say": "<ralph>STORY_DONE</ralph> is not true.\n<ralph>BLOCKED: Which currency?</ralph>"}
    state = shop.set_up().script(implementer=[question]).run()
    assert (state.question.topic, shop.subjects()) == (Topic.BLOCKED, [])
    assert "Which currency?" in state.question.summary

    shop.person.answer("Euros")
    assert shop.resume().stage is Stage.DONE
    assert "Which currency? → Euros" in shop.prompts("implementer")[1]


@pytest.mark.slow
def test_a_timeout_and_a_crash_are_failed_attempts(shop):
    shop.set_up(attempts=2, limits={"attempt_seconds": 2})
    state = shop.script(implementer=[{"until": "never"}, {"exit": 1}]).run()
    assert [kinds(attempt) for attempt in state.stories["US-001"].attempts] == [["timeout"], ["agent-failed"]]
    assert state.question.topic is Topic.LADDER


def test_a_missing_agent_is_unavailable_and_costs_no_attempt(shop):
    program = shop.outside / "agent"
    state = shop.set_up(agents={"a": {"kind": "command", "command": [str(program)]}}).run()
    assert (state.question.topic, verdicts(state)) == (Topic.UNAVAILABLE, [("a", "unavailable")])

    program.write_text("#!/bin/sh\necho 'VALUE = 1' > src/new.py\n")
    program.chmod(0o755)
    assert shop.resume().stage is Stage.DONE


def test_a_check_that_cannot_start_stops_the_run_before_any_agent(shop):
    state = shop.set_up(checks=[{"name": "tests", "run": "./run-tests"}]).run()
    assert (state.question.topic, shop.calls()) == (Topic.BASELINE, [])

    shop.person.approve()
    shop.script(
        implementer=[{"write": {"src/a.py": "A = 1\n", "run-tests": "#!/bin/sh\n"}, "sh": "chmod +x run-tests"}]
    )
    assert shop.resume().stories["US-001"].last.judged.judgement.checks[0].status == "passed"


@pytest.mark.slow
def test_finished_work_is_judged_again_once_the_check_is_back(shop):
    tool = shop.outside / "tool"
    tool.write_text("#!/bin/sh\n")
    tool.chmod(0o755)
    shop.set_up(checks=[{"name": "tests", "run": f"'{tool}'"}])
    state = shop.script(implementer=[{"sh": f"mv '{tool}' '{tool}.away'"}]).run()
    assert (state.question.topic, verdicts(state)) == (Topic.UNAVAILABLE, [("a", "unavailable")])

    tool.with_suffix(".away").rename(tool)
    assert verdicts(shop.resume()) == [("a", "accepted")]


@pytest.mark.slow
def test_uncommitted_papers_are_committed_on_the_runs_own_branch(shop):
    shop.start = shop.commit({"src/cart.py": "STATE = 1\n"})
    shop.configure(commit_message="{title} ({id})")
    shop.write({PLAN: plan(), "tasks/prd-other.md": plan(2)})
    assert shop.run().stage is Stage.DONE
    assert shop.subjects() == ["chore: plan shop", "Part 1 (US-001)", "chore: complete shop"]
    assert shop.git("status", "--porcelain") == "?? tasks/prd-other.md"


def test_a_plan_that_git_ignores_is_ticked_in_place(shop):
    assert shop.set_up({".gitignore": "tasks/\nprogress.txt\n"}).run().stage is Stage.DONE
    assert "[x] Part 1" in shop.read(PLAN) and "US-001" in shop.read("progress.txt")
    assert shop.git("ls-files", "tasks", "progress.txt") == ""


@pytest.mark.slow
def test_what_the_checks_left_keeps_no_later_run_from_opening(shop):
    shop.set_up(checks=[{"name": "tests", "run": "date > tests.log"}])
    assert (shop.run().stage, shop.git("status", "--porcelain")) == (Stage.DONE, "?? tests.log")
    assert shop.run("add login", flow=Flow.QUICK, yes=False).question.topic is Topic.CONFIRM


def test_names_that_are_not_utf_8_do_not_stop_a_run(shop):
    shop.set_up({".gitignore": "*.tmp\n"}).write({"caf\udce9.tmp": ""})
    state = shop.script(implementer=[{"write": {"src/caf\udce9.py": "A = 1\n"}}]).run("caf\udce9", flow=Flow.QUICK)
    assert (state.stage, state.question) == (Stage.DONE, None)
    assert "src/caf\\351.py" in shop.git("ls-files")


def test_the_budget_stops_the_run_at_a_safe_point(shop):
    state = shop.set_up(limits={"run_hours": 1e-9}).run()
    assert (state.question.topic, shop.calls()) == (Topic.BUDGET, [])
    assert "run_hours" in state.question.summary
