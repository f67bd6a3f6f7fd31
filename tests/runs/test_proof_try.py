"""Work that lacks proof goes back to its agent once, at no cost, and a worse try is put back."""

import sys

import pytest

from cockpit.actions import beside
from cockpit.evidence.judgement import Finding, JudgedLine, Judgement, LineProof
from cockpit.project.finding_kinds import FindingKind
from cockpit.runs import runner
from cockpit.runs.budget import share_limit
from cockpit.runs.model import entries as e
from cockpit.runs.model.proof import why_worse
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.opening import opening_for
from cockpit.runs.store import current_run
from tests.beside.agent import Agent, refusal
from tests.cast import BROKEN, IDLE, PLAN, PROVING, TESTED, kinds, proving_test, verdicts

UNTESTED = {"write": {"src/us_001.py": "VALUE = 1\n"}}
TEST = proving_test(1)["write"]


def roles(shop):
    return [call[0] for call in shop.calls()]


def test_the_same_agent_is_asked_before_the_reviewer_and_it_costs_no_attempt(shop):
    ladder = [{"agent": "b", "attempts": 1}, {"agent": "a", "attempts": 1}]
    shop.set_up(TESTED, roles=["reviewer"], ladder=ladder, limits={"run_attempts": 1}, strict_commits=True, **PROVING)
    committed = UNTESTED | {"sh": "git add src && git commit -qm 'feat: US-001 - Part 1'"}
    state = shop.script(implementer=[committed, proving_test(1)]).run()

    assert (state.stage, verdicts(state), state.usage.attempts) == (Stage.DONE, [("b", "accepted")], 1)
    assert [call[:2] for call in shop.calls()] == [("implementer", "b"), ("implementer", "b"), ("reviewer", "a")]
    assert "No test proves the change to src/us_001.py" in shop.prompts("implementer")[1]
    assert "tests/test_part_1.sh" in shop.git("show", "--stat", state.stories["US-001"].commit)


@pytest.mark.parametrize(
    "cue",
    [
        {"write": TEST | BROKEN["write"] | {PLAN: None}, "sh": "git commit -qam wip"},
        {"write": TEST | {"src/us_001.py": "VALUE = 1  # type: ignore\n"}},
        {"write": TEST, "say": "<ralph>BLOCKED: no idea</ralph>"},
    ],
    ids=["a fault", "a new doubt", "blocked"],
)
def test_after_a_worse_try_the_earlier_work_stands(shop, cue):
    note = {"write": cue["write"] | {"notes.md": "Mine\n"}}
    state = shop.set_up(TESTED, **PROVING).script(implementer=[UNTESTED, cue | note]).run()

    assert (state.topic, verdicts(state), kinds(state.last_attempt)) == (Topic.HELD, [("a", "held")], ["no-proof"])
    assert shop.git("status", "--porcelain").split("\n") == ["?? notes.md", "?? src/us_001.py"]
    assert (shop.read("src/us_001.py"), shop.subjects()) == ("VALUE = 1\n", [])
    assert shop.git("show", f"{state.replaced[-1].saved}:tests/test_part_1.sh")


def test_an_agent_that_changes_nothing_costs_no_second_round_of_checks(shop):
    progress = []
    shop.set_up(TESTED, roles=["reviewer"], attempts=2, **PROVING)
    shop.script(implementer=[UNTESTED, IDLE, {"write": {"src/more.py": "MORE = 1\n"}}], reviewer=[{"justified": False}])
    options = runner.RunOptions(unattended=True, on_entry=progress.append, on_progress=progress.append)
    state = runner.run(shop.project, opening_for(shop.project, str(shop.root / PLAN)), options).state

    rounds = [each if isinstance(each, str) else type(each) for each in progress]
    assert not [each for each in rounds[rounds.index(e.ProofAsked) : rounds.index(e.Judged)] if isinstance(each, str)]
    assert verdicts(state) == [("a", "rejected"), ("a", "accepted")]
    assert roles(shop) == ["implementer", "implementer", "reviewer", "implementer", "reviewer"]


def test_a_file_that_the_agents_tools_did_not_write_stays_on_disk(shop):
    worse = {"write": BROKEN["write"] | {"src/mine.py": "MINE = 1\n"}, "say": "Edit src/cart.py +1 -1"}
    state = shop.set_up(TESTED, **PROVING).script(implementer=[UNTESTED, worse]).run()
    assert (state.topic, "src/mine.py" in state.question.summary) == (Topic.EDITED, True)
    assert shop.git("status", "--porcelain").split("\n") == ["?? src/mine.py", "?? src/us_001.py"]


def test_a_rate_limit_is_not_waited_for(shop):
    def limit(entry):
        if isinstance(entry, e.ProofAsked):
            share_limit(shop.project, "a", entry.ts + 3600)

    shop.set_up(TESTED, **PROVING)
    options = runner.RunOptions(unattended=True, on_entry=limit)
    state = runner.run(shop.project, opening_for(shop.project, str(shop.root / PLAN)), options).state
    assert (state.topic, roles(shop)) == (Topic.HELD, ["implementer"])


def test_the_persons_own_work_goes_to_no_agent(shop):
    shop.set_up(TESTED, **PROVING).script(implementer=[BROKEN]).run()
    shop.write({"src/cart.py": "STATE = 'by hand'\n"})
    shop.person.retry(by_hand=True)
    assert (shop.resume().topic, roles(shop)) == (Topic.HELD, ["implementer"])


@pytest.mark.line_proof
@pytest.mark.slow
def test_a_line_that_no_test_runs_is_quoted_and_the_reviewer_gets_what_is_left(shop):
    code = "def fee(VALUE):\n    if VALUE < 0:\n        return VALUE * 3\n    return VALUE + 7\n"
    test = "from src.us_001 import fee\n\n\ndef test_fee():\n    assert fee(1) == 8\n"
    check = {"name": "tests", "run": f"{sys.executable} -m pytest -q --junitxml={{junit}}"}
    shop.set_up(
        {"tests/test_cart.py": "def test_cart():\n    import src.cart\n"},
        roles=["reviewer"],
        checks=[check],
        require_proof=True,
    )
    state = shop.script(implementer=[{"write": {"src/us_001.py": code, "tests/test_fee.py": test}}, IDLE]).run()

    assert (state.stage, roles(shop)) == (Stage.DONE, ["implementer", "implementer", "reviewer"])
    for prompt in (shop.prompts("implementer")[1], *shop.prompts("reviewer")):
        assert "src/us_001.py:3  no test runs it\n    return VALUE * 3" in prompt


@pytest.fixture
def asked_beside(shop, monkeypatch):
    monkeypatch.delenv("COCKPIT_ROLE", raising=False)
    monkeypatch.setattr(beside, "start_runner", lambda project: runner.run(project) and None)
    shop.set_up(TESTED, **PROVING)
    runner.run(shop.project, opening_for(shop.project, str(shop.root / PLAN), beside=True))
    shop.person.approve()
    shop.resume(yes=False)
    shop.write(UNTESTED["write"])
    agent = Agent(shop)
    assert "No test proves the change to src/us_001.py" in refusal(agent.stops("Done."))
    return agent


@pytest.mark.slow
def test_beside_a_worse_try_stays_on_disk_and_is_mended(shop, asked_beside):
    shop.write(TEST | BROKEN["write"])
    answer = beside.advance(shop.project)
    assert (answer.outcome, shop.read("src/cart.py")) == ("rejected", BROKEN["write"]["src/cart.py"])
    assert shop.git("show", f"{answer.text.split()[-1].rstrip('.')}:src/cart.py") == "STATE = 'fine'"
    shop.git("restore", "src/cart.py")
    assert verdicts(beside.advance(shop.project).state) == [("beside", "rejected"), ("beside", "accepted")]


def test_beside_the_agent_may_leave_the_work_as_it_is(shop, asked_beside):
    assert not refusal(asked_beside.stops("No test is worth writing here."))
    assert (shop.state.topic, verdicts(shop.state)) == (Topic.HELD, [("beside", "held")])


def test_a_handover_ends_the_try_and_the_work_is_judged(shop, asked_beside):
    current_run(shop.project).append(e.HandedOver(beside=False))
    assert (shop.resume().topic, verdicts(shop.state), shop.calls()) == (Topic.HELD, [("beside", "held")], [])


def judged(states, *doubts):
    names = {"p": "proven", "r": "run", "u": "unrun", "?": "unknown"}
    lines = [JudgedLine(file="a.py", line=number, state=names[each]) for number, each in enumerate(states)]
    findings = [Finding(kind=FindingKind(kind), message=states) for kind in doubts]
    return Judgement(findings=findings, proof=LineProof(complete=True, lines=lines))


@pytest.mark.parametrize(
    ("earlier", "now", "is_worse"),
    [
        (judged("ppu"), judged("ppr"), False),
        (judged("ppu"), judged("p"), False),
        (judged("u???"), judged("pprr"), False),
        (judged("uuu", "no-proof"), judged("prrrr", "unproven-code"), False),
        (judged("puuu", "unproven-code"), judged("prrr", "unproven-code"), False),
        (judged("ppu"), judged("pru"), True),
        (judged("pru"), judged("puu"), True),
        (judged("ppu"), judged("pppuuu"), True),
        (judged("ppu"), judged("ppp", "no-proof"), True),
    ],
)
def test_less_proof_is_worse(earlier, now, is_worse):
    assert bool(why_worse(earlier, now)) == is_worse
