"""cockpit commits through the user's hooks, and commits only what it judged."""

import pytest

from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from tests.cast import MENDED, PLAN, kinds, verdicts


def test_a_hook_that_fails_is_feedback(shop):
    shop.set_up(attempts=2).hook("pre-commit", "grep -q mended src/cart.py || { echo 'mend the cart'; exit 1; }")
    state = shop.script(implementer=[{}, MENDED]).run()
    assert kinds(state.stories["US-001"].attempts[0]) == ["commit-hook"]
    assert "mend the cart" in shop.prompts("implementer")[1]
    assert state.stage is Stage.DONE
    assert shop.read("progress.txt").count("US-001") == 1


def test_a_refused_commit_leaves_no_tick(shop):
    shop.set_up().hook("pre-commit", "exit 1")
    assert shop.run().question.topic is Topic.LADDER
    assert shop.git("status", "--porcelain") == "?? src/us_001.py"


def test_a_tree_that_a_hook_rewrote_is_judged_again(shop):
    shop.set_up().hook("pre-commit", "echo \"STATE = 'BROKEN'\" > src/cart.py; git add src/cart.py")
    state = shop.run()
    assert (verdicts(state), shop.subjects()) == ([("a", "rejected")], [])
    assert "[x]" not in shop.read(PLAN)


def test_a_formatter_that_fails_once_costs_no_attempt(shop):
    formatter = "grep -q tidy src/us_001.py || { echo '# tidy' >> src/us_001.py; exit 1; }"
    shop.set_up().hook("pre-commit", formatter)
    assert verdicts(shop.run()) == [("a", "accepted")]
    assert "# tidy" in shop.git("show", "HEAD:src/us_001.py")


def test_a_hook_that_stamps_every_commit_does_not_loop(shop):
    shop.set_up().hook("pre-commit", 'echo "STAMP = $$" > src/stamp.py; git add src/stamp.py')
    assert shop.run().stage is Stage.DONE
    assert shop.subjects() == ["feat: US-001 - Part 1", "chore: complete shop"]


def test_a_signing_failure_is_no_fault_of_the_agent(shop):
    shop.set_up()
    shop.git("config", "commit.gpgSign", "true")
    shop.git("config", "gpg.program", "false")
    assert shop.run().question.topic is Topic.UNAVAILABLE

    shop.git("config", "commit.gpgSign", "false")
    state = shop.resume()
    assert (state.stage, verdicts(state)) == (Stage.DONE, [("a", "accepted")])


@pytest.mark.slow
def test_strict_commits_reject_a_wrong_count_or_message(shop):
    commit = "git add -A && git commit -qm"
    cues = [{}, {"sh": f"{commit} wip"}, {"sh": f"{commit} 'feat: US-001 - Part 1'"}]
    state = shop.set_up(attempts=3, strict_commits=True).script(implementer=cues).run()
    assert [kinds(attempt) for attempt in state.stories["US-001"].attempts] == [["commits"], ["commits"], []]
    assert shop.subjects()[0] == "feat: US-001 - Part 1"


def test_signatures_that_git_shows_are_not_taken_for_commits(shop):
    signer = shop.outside / "gpg"
    signer.write_text(
        "#!/bin/sh\ncat > /dev/null; printf 'gpg: Good signature\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    shop.set_up(strict_commits=True)
    for name, value in {"commit.gpgSign": "true", "gpg.program": str(signer), "log.showSignature": "true"}.items():
        shop.git("config", name, value)
    state = shop.script(implementer=[{"sh": "git add -A && git commit -qm 'feat: US-001 - Part 1'"}]).run()
    assert verdicts(state) == [("a", "accepted")]
    assert "no story's gate judged" not in shop.read(".agent/harness/_verification.md")


def test_a_title_is_never_part_of_a_command(shop):
    title = "$(touch pwned) `touch pwned` {id} --amend"
    shop.set_up({PLAN: f"# PRD\n\n### US-001: {title}\n\n**Acceptance Criteria:**\n- [ ] It works\n"}).run()
    assert "$(touch pwned)" in shop.subjects()[0] and shop.subjects()[0].endswith("{id} --amend")
    assert not (shop.root / "pwned").exists()
