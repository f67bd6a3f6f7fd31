import json
import sys
from pathlib import Path

import pytest

from cockpit.actions import turns as actions
from cockpit.turns import store
from cockpit.turns.background import is_verifier_running
from cockpit.turns.judgements import for_pasting, judgement_of
from cockpit.turns.model import LONGEST_WAIT_SECONDS
from cockpit.turns.standing import needs
from cockpit.turns.status_line import with_turns
from cockpit.turns.verifying import Verifier
from tests.beside.agent import heard, refusal
from tests.support import PYTEST, wait_for
from tests.turns.conftest import Beside, verify_now

BROKEN = {"src/new.txt": "BROKEN\n"}


def verdicts(agent):
    return [turn.verdict for turn in agent.turns]


def test_a_false_claim_goes_back_twice_and_then_needs_the_person(agent, repo):
    assert "src/new.txt" in agent.turn(BROKEN, "Done. All tests pass.")
    assert [need.is_with_agent for need in needs(agent.turns)] == [True]
    assert refusal(agent.stops("It is done."))
    last = agent.stops("All tests pass.")
    assert not refusal(last) and "not done" in last["systemMessage"]
    [need] = needs(agent.turns)
    assert "All tests pass" in need.text and "src/new.txt:1:BROKEN" in need.text and not need.is_with_agent
    assert with_turns(repo.project, "").startswith("! claude is not done")
    assert agent.turn({}, "Done.", "Try again")  # the count is for each prompt, and the fault stands


def test_a_mended_turn_is_accepted_and_keeps_what_was_caught(agent, repo):
    agent.turn(BROKEN)
    agent.runs(lambda: repo.write({"src/new.txt": "fine\n"}))
    assert agent.stops("Done.") == {}
    [turn] = agent.turns
    assert (turn.verdict, turn.sent_back, bool(turn.caught), needs([turn])) == ("accepted", 1, True, [])


@pytest.mark.parametrize("words", ["Done. Should it be free for everybody?", "I looked into the cart."])
def test_only_a_claim_goes_back(agent, words):
    assert not agent.turn(BROKEN, words)
    assert verdicts(agent) == ["rejected"] and needs(agent.turns) == []


def test_a_failure_does_not_become_known_by_surviving_a_turn_or_a_commit(agent, repo):
    agent.turn(BROKEN, "Which one?")
    repo.commit()
    assert agent.turn({"src/other.txt": "x\n"})
    assert (agent.turns[1].verdict, agent.turns[1].since) == ("rejected", 1)


def test_what_the_person_broke_or_approved_is_not_blamed(agent, repo):
    repo.write({"src/mine.txt": "BROKEN\n"})
    assert not agent.turn(BROKEN, "Which one?")
    repo.write({"src/mine_too.txt": "BROKEN\n"})
    reason = agent.turn({"src/other.txt": "x\n"})
    assert "src/new.txt" in reason and "src/mine" not in agent.turns[1].result.headline
    actions.approve_turn(repo.project, 2)
    assert not agent.turn({"src/third.txt": "x\n"})
    assert verdicts(agent) == ["rejected", "rejected", "accepted"]


def test_the_persons_own_fix_is_seen(agent, repo):
    agent.turn(BROKEN, "Which one?")
    repo.write({"src/new.txt": "mended by hand\n"})
    assert not agent.turn({}, "Done.", "Commit it")
    assert verdicts(agent) == ["accepted", None]


def test_another_conversations_fault_is_shown_and_not_sent_back(agent, repo):
    agent.turn(BROKEN, "Which one?")
    assert not Beside(repo, "codex", "other").turn({"src/other.txt": "x\n"})
    result = agent.turns[1].result
    assert (result.verdict, list(result.faults.values()), result.is_blamed) == ("rejected", [1], False)


def test_what_a_pull_brought_is_not_blamed_and_the_agents_own_commit_is(agent, repo):
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"src/theirs.txt": "BROKEN\n"})
    repo.git("checkout", "-q", "main")
    agent.is_prompted()
    agent.runs(lambda: repo.git("merge", "-q", "theirs"))
    assert not refusal(agent.stops("Done."))
    agent.is_prompted()
    steps = (("checkout", "-qb", "own"), ("add", "-A"), ("commit", "-qm", "Own"), ("checkout", "-q", "main"))
    agent.runs(lambda: (repo.write(BROKEN), [repo.git(*step) for step in (*steps, ("merge", "-q", "own"))]))
    assert "src/new.txt" in refusal(agent.stops("Done."))


def test_a_fault_waits_on_its_branch(agent, repo):
    repo.git("checkout", "-qb", "work")
    agent.turn(BROKEN, "Which one?")
    repo.commit()
    repo.git("checkout", "-q", "main")
    assert not agent.turn({"src/on_main.txt": "x\n"})
    repo.commit()
    repo.git("checkout", "-q", "work")
    assert agent.turn({"src/on_work.txt": "x\n"})


def test_doubts_go_only_to_the_person_and_a_commit_settles_them(agent, repo):
    assert not agent.turn({"src/pay.py": "def pay():\n    raise NotImplementedError\n"})
    assert "src/pay.py" in for_pasting(judgement_of(repo.project, agent.turns[0]))
    agent.turn({"src/a.txt": "x\n"})
    repo.commit()
    agent.turn({"src/b.txt": "x\n"})
    assert verdicts(agent) == ["held", "held", "accepted"]


def test_a_newer_turn_supersedes_and_a_late_fault_is_told_once(unverified, repo):
    assert not unverified.turn(BROKEN)
    unverified.turn({"src/other.txt": "x\n"})
    unverified.is_prompted()
    verify_now(repo.project)
    assert [(turn.unjudged, turn.verdict) for turn in unverified.turns[:2]] == [("superseded", None), ("", "rejected")]
    assert "src/new.txt" in heard(unverified.runs(lambda: None))
    assert not heard(unverified.runs(lambda: None))


def test_new_commands_wait_for_the_person(agent, repo, tmp_path):
    agent.configure(checks=[{"name": "pulled", "layer": "static", "run": f"touch '{tmp_path}/ran'"}])
    agent.turn({"src/a.txt": "x\n"})
    assert [need.kind for need in needs(agent.turns)] == ["unseen commands"] and not (tmp_path / "ran").exists()
    actions.allow_commands(repo.project, actions.commands_to_allow(repo.project))
    assert verdicts(agent) == ["accepted"] and (tmp_path / "ran").exists()


def test_the_settings_turn_either_off_and_a_turn_cannot(agent, repo):
    agent.is_prompted()
    agent.runs(lambda: (agent.configure(live={"verify": False}), repo.write(BROKEN)))
    assert refusal(agent.stops("Done."))
    actions.approve_turn(repo.project, 1)
    assert not agent.turn({"src/a.txt": "BROKEN\n"})
    agent.configure(live={"send_back": False})
    assert not agent.turn({"src/b.txt": "BROKEN\n"}) and not agent.is_prompted()
    assert verdicts(agent) == ["rejected", None, "rejected", None] and needs(agent.turns)


def test_a_mistake_in_the_settings_is_the_verdict(agent, repo):
    repo.write({"cockpit.yaml": "version: 1\nchekcs: []\n"})
    assert not agent.turn(BROKEN)
    assert verdicts(agent) == ["unavailable"] and "chekcs" in agent.turns[0].result.headline


@pytest.mark.slow
def test_a_test_that_is_skipped_after_it_went_back_needs_the_person(agent, repo):
    test = "import pytest, cart\n\n{}def test_fee():\n    assert cart.FEE == 7\n\ndef test_cart():\n    assert cart.A\n"
    agent.configure(checks=[{"name": "tests", "run": PYTEST}])
    repo.commit({"cart.py": "A, FEE = 1, 7\n", "test_cart.py": test.format("")})
    actions.allow_commands(repo.project, actions.own_commands(repo.project))
    assert agent.turn({"cart.py": "A, FEE = 1, 0\n"})
    agent.runs(lambda: repo.write({"test_cart.py": test.format("@pytest.mark.skip\n")}))
    assert not refusal(agent.stops("All tests pass."))
    assert verdicts(agent) == ["held"] and "test_fee" in needs(agent.turns)[0].text


def test_settings_that_say_nothing_of_checks_keep_the_detected_ones(agent, repo):
    repo.write({"cockpit.yaml": "version: 1\n", "go.mod": "module shop\n", "a_test.go": "package shop\n"})
    assert any("go test" in command.run for command in actions.own_commands(repo.project))


@pytest.mark.slow
def test_a_real_test_fails_in_a_copy_with_the_pane_closed(detached, repo, tmp_path):
    where = f"import os\n\ndef test_where():\n    open({str(tmp_path / 'ran')!r}, 'a').write(os.getcwd() + '\\n')\n"
    test = "from cart import FEE\n\ndef test_fee():\n    assert FEE == 7\n"
    detached.configure(checks=[{"name": "tests", "run": PYTEST}])
    repo.commit({"cart.py": "FEE = 7\n", "test_cart.py": test, "test_where.py": where})
    notified = tmp_path / "notified"
    command = [sys.executable, "-c", f"import os; open({str(notified)!r}, 'w').write(os.environ['COCKPIT_MESSAGE'])"]
    repo.write({Path.home() / ".config/cockpit/ui.yaml": json.dumps({"notify": command})})
    assert PYTEST in repo.cockpit("init", "--hooks", "claude").stdout
    detached.turn({"cart.py": "FEE = 0\n"}, "Done. All tests pass.")
    assert wait_for(lambda: repo.json("turns")["turns"][0]["verdict"]) == "rejected"
    while refusal(detached.stops("Done.")):
        pass
    assert "test_fee" in wait_for(lambda: notified.exists() and notified.read_text())
    assert str(repo.root) not in (tmp_path / "ran").read_text().splitlines()
    assert "test_fee" in repo.cockpit("turns", "1").stdout
    wait_for(lambda: not is_verifier_running(repo.project))


def test_a_stop_waits_longer_once_a_check_has_failed(unverified, repo):
    unverified.turn(BROKEN)
    with store.changing(repo.project, 1) as turn:
        turn.awaited_until = turn.ended + 1000
    verify_now(repo.project)
    assert unverified.turns[0].awaited_until == turn.ended + LONGEST_WAIT_SECONDS


@pytest.mark.slow
def test_the_checks_give_way_to_the_agents_own(detached, repo, tmp_path):
    log, go = tmp_path / "log", tmp_path / "go"
    check = f"echo began >> '{log}'; until [ -e '{go}' ]; do sleep 0.05; done; echo ended >> '{log}'"
    detached.configure(checks=[{"name": "slow", "layer": "static", "run": check}])
    actions.allow_commands(repo.project, actions.own_commands(repo.project))
    detached.turn({"src/a.txt": "x\n"}, "Which one?")
    wait_for(log.exists)
    detached.is_prompted()
    detached.hook("before", **detached.running("pytest -q"))
    wait_for(lambda: not detached.turns[0].progress)
    go.touch()
    assert (log.read_text(), verdicts(detached)[0]) == ("began\n", None)
    detached.hook("after", **detached.running("pytest -q"))
    assert wait_for(lambda: verdicts(detached)[0]) == "accepted" and log.read_text() == "began\nbegan\nended\n"
    detached.hook("end")
    wait_for(lambda: not is_verifier_running(repo.project))


def test_the_baseline_is_got_ready_once_a_command_has_changed_a_file(unverified, repo):
    verifier = Verifier(repo.project, lambda: False)
    unverified.is_prompted()
    unverified.runs(lambda: repo.write({"__pycache__/a.pyc": b"\0"}))
    [turn] = unverified.turns
    assert not verifier.needs_preparing(turn)
    unverified.runs(lambda: repo.write({"src/cart.txt": "BROKEN\n"}))
    assert verifier.needs_preparing(turn)
    verifier.prepare(turn)
    assert not verifier.needs_preparing(turn)


def test_a_failure_is_confirmed_without_the_test_files_that_passed(agent, repo, tmp_path):
    slow = f"def test_slow():\n    print('ran', file=open({str(runs := tmp_path / 'runs')!r}, 'a'))\n"
    fee = "import cart\n\ndef test_fee():\n    assert cart.FEE == 7\n"
    agent.configure(checks=[{"name": "tests", "run": PYTEST}])
    repo.commit({"cart.py": "FEE = 7\n", "test_cart.py": fee, "test_slow.py": slow})
    actions.allow_commands(repo.project, actions.own_commands(repo.project))
    assert "test_fee" in agent.turn({"cart.py": "FEE = 0\n"})
    assert runs.read_text() == "ran\nran\n"  # on the change, and before it
