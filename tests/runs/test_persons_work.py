"""cockpit undoes only what it knows that the run did, and says what it replaced."""

import os
import subprocess
from pathlib import Path

import pytest

from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.status import status_text
from tests.cast import BROKEN, MENDED, PLAN, analysis, design, kinds, plan, verdicts
from tests.support import plain_git_environment

TASK = "todo/pending/step01_gift_cards.md"
LONG = "".join(f"LINE_{number} = {number}\n" for number in range(20))


def meanwhile(shop, command):
    """A cue's `sh` that the person types in the checkout, without the mark that the agent's commands inherit."""
    return f"(cd '{shop.root}' && unset GIT_REFLOG_ACTION && {command})"


def abort(shop):
    shop.person.halt("abort")
    return shop.settle()


def bring_back(shop, text):
    (command,) = (line.partition(": ")[2] for line in text.split("\n") if line.startswith("To bring that back"))
    subprocess.run(command, shell=True, cwd=shop.root, env=plain_git_environment(), check=True)


@pytest.mark.parametrize("role", ["analyzer", "designer", "reviewer", "verifier"])
@pytest.mark.slow
def test_a_read_only_role_harms_only_its_copy_and_the_persons_note_stays(shop, role):
    shop.set_up(roles=["reviewer", "verifier"]).script()
    harm = f"echo RUINED > src/cart.py && git commit -qam RUINED && {meanwhile(shop, 'echo mine > NOTES.md')}"
    usual = {"analyzer": {"say": analysis()}, "designer": {"say": design()}}.get(role, {})
    state = shop.script(**{role: [usual | {"sh": harm}]}).run("add login")
    assert (state.stage, shop.git("status", "--porcelain"), len(shop.calls())) == (Stage.DONE, "?? NOTES.md", 5)
    assert "RUINED" not in shop.git("log", "--all", "-p")


def test_a_task_and_a_note_saved_during_an_attempt_cost_nothing_and_stay_out(shop):
    shop.set_up({"todo/pending/step02_old.md": "# Old\n"})
    mine = f"echo '# Gift cards' > {TASK}; echo more >> todo/pending/step02_old.md; echo mine > NOTES.md"
    written = {"src/a.py": "A = 1  # see GUIDE.md\n", "GUIDE.md": "How\n", "docs/a.md": "A\n", "version.txt": "1\n"}
    state = shop.script(implementer=[{"write": written, "sh": meanwhile(shop, mine)}]).run()
    assert verdicts(state) == [("a", "accepted")]
    assert shop.git("status", "--porcelain").split("\n") == [
        "M todo/pending/step02_old.md",
        "?? NOTES.md",
        f"?? {TASK}",
    ]


def test_a_task_or_a_note_that_the_agent_says_it_wrote_is_its_own(shop):
    cue = {"write": MENDED["write"] | {TASK: "# Later\n", "PLAN.md": "Steps\n"}, "say": f"Wrote {TASK}, PLAN.md"}
    state = shop.set_up().script(implementer=[cue]).run()
    assert "protected-file" in kinds(state.stories["US-001"].last)
    assert (state.stories["US-001"].last.worked.left_alone, (shop.root / TASK).exists()) == ((), False)


def test_an_edit_while_the_reviewer_reads_waits_for_the_persons_word(shop):
    shop.set_up(roles=["reviewer"]).script(reviewer=[{"sh": meanwhile(shop, "echo 'MINE = 1' >> src/cart.py")}])
    assert shop.run().question.summary == "Changed outside the run: src/cart.py."
    assert shop.subjects() == [] and "MINE" in shop.read("src/cart.py")
    shop.person.retry()
    assert (verdicts(shop.resume()), "MINE" in shop.git("show", "HEAD:src/cart.py")) == ([("a", "accepted")], True)


def test_a_half_typed_edit_during_the_checks_costs_no_attempt(shop):
    once = "test ! -e src/us_001.py || test -e ../typed || { touch ../typed; echo BROKEN > src/x.py; }"
    check = {"name": "tests", "run": f"test ! -d ../outside || {{ {once}; }}; ! grep -rn BROKEN src"}
    assert shop.set_up(checks=[check]).run().question.topic is Topic.EDITED
    shop.write({"src/x.py": None})
    assert verdicts(shop.resume()) == [("a", "accepted")]


def test_the_persons_commit_during_an_attempt_stays_and_hides_none_of_the_agents(shop):
    mine = meanwhile(shop, "echo 'MINE = 1' > src/mine.py && git add src/mine.py && git commit -qm mine")
    shop.set_up(attempts=2).script(implementer=[BROKEN | {"sh": f"git commit -qam wip && {mine}"}, MENDED])
    assert shop.run().question.summary == "The branch cockpit/shop has moved."
    shop.person.retry()
    assert verdicts(shop.resume()) == [("a", "rejected"), ("a", "accepted")]
    assert shop.subjects() == ["wip", "mine", "feat: US-001 - Part 1", "chore: complete shop"]


def test_the_persons_switch_during_an_attempt_is_not_taken_back(shop):
    mine = meanwhile(shop, "git switch -q main && echo mine > mine.py && git add mine.py && git commit -qm mine")
    state = shop.set_up().script(implementer=[{"sh": mine}]).run()
    assert (state.question.topic, shop.git("branch", "--show-current"), shop.subjects()) == ("edited", "main", ["mine"])
    shop.git("switch", "-q", "cockpit/shop")
    assert verdicts(shop.resume()) == [("a", "accepted")]
    assert "mine.py" not in shop.git("ls-files")


def test_an_abort_takes_the_agents_lines_and_leaves_the_persons(shop):
    work = {"src/long.py": LONG.replace("= 0", "= 'BROKEN'"), "src/new.py": "NEW = 1\n", "src/cart.py": "STATE = 1\n"}
    shop.set_up({"src/long.py": LONG}).script(implementer=[{"write": work}]).run()
    shop.write({"src/long.py": work["src/long.py"] + "MINE = 1\n", "src/cart.py": "STATE = 2\n", "src/mine.py": "1\n"})
    text = status_text(shop.project, abort(shop))
    assert [shop.read(f"src/{name}.py") for name in ("long", "cart", "mine")] == [
        f"{LONG}MINE = 1\n",
        "STATE = 2\n",
        "1\n",
    ]
    assert "src/long.py, src/new.py" in text and not (shop.root / "src/new.py").exists()
    bring_back(shop, text)
    assert shop.read("src/new.py") == "NEW = 1\n"


def test_what_is_put_back_is_told_and_outlives_gc(shop):
    edit = meanwhile(shop, f"echo 'An hour of thinking' >> {PLAN}")
    shop.set_up(attempts=2).script(implementer=[{"sh": edit}])
    done = shop.cockpit("run", PLAN, "--yes")
    assert f"cockpit put back or removed {PLAN}." in done.stderr and "thinking" not in shop.read(PLAN)
    shop.cockpit("approve", "--merge")
    assert any(PLAN in each["files"] for each in shop.json("gc", "--days", "0", "--yes")["kept"])
    shop.git("gc", "-q", "--prune=now")
    bring_back(shop, shop.cockpit("status").stdout)
    assert "An hour of thinking" in shop.read(PLAN)


def test_an_ignored_file_that_the_agent_deletes_is_saved(shop):
    files = {".gitignore": "*.db\nuploads/\ndist/\n", "shop.db": "rows\n", "uploads/a b*.jpg": "1", "dist/out.js": ""}
    state = shop.set_up(files).script(implementer=[{"sh": "git clean -qfdX"}]).run()
    assert [each.files for each in state.replaced] == [("shop.db", "uploads/a b*.jpg")]
    bring_back(shop, status_text(shop.project, state))
    assert (shop.read("shop.db"), shop.read("uploads/a b*.jpg")) == ("rows\n", "1")


@pytest.mark.skipif(os.geteuid() != 0, reason="the same folder is made immutable, which takes root")
def test_a_file_that_cannot_be_removed_is_named(shop):
    shop.set_up().script(implementer=[{"write": {"src/new.py": "BROKEN = 1\n"}}]).run()
    if subprocess.run(["chattr", "+i", shop.root / "src"]).returncode:
        pytest.skip("this file system has no immutable folders")
    try:
        assert "cockpit could not remove src/new.py." in status_text(shop.project, abort(shop))
    finally:
        subprocess.run(["chattr", "-i", shop.root / "src"], check=True)


@pytest.mark.parametrize("home", ["records", "../records"])
def test_links_stay_links(shop, home):
    shop.write({f"{home}/log.md": "# Log\n", f"{home}/site/index.md": ""})
    (shop.root / "progress.txt").symlink_to(f"{home}/log.md")
    (shop.root / "docs").symlink_to(f"{home}/site")
    assert shop.set_up().run().stage is Stage.DONE
    assert all(Path(shop.root, name).is_symlink() for name in ("progress.txt", "docs"))
    assert (
        shop.read("progress.txt").count("US-001 - Part 1") == shop.read("docs/harness/history.jsonl").count("\n") == 1
    )
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize("done_first", [True, False])
@pytest.mark.parametrize("since", ["reset", "amend"])
@pytest.mark.slow
def test_a_merge_leaves_a_dropped_commit_dropped(shop, done_first, since):
    shop.set_up({PLAN: plan(2)})
    dropped = shop.commit({"dump.sql": "customers\n"}, "Oops")
    shop.run(yes=done_first)
    if not done_first:
        shop.person.approve()
        shop.resume(yes=False)
    tip = shop.git("commit-tree", "-p", shop.start, "-m", "Redone", "main^^{tree}") if since == "amend" else shop.start
    shop.git("branch", "-f", "main", tip)
    shop.person.approve(merge=True)
    state = shop.resume()
    assert (state.merged_into, shop.git("status", "--porcelain", "-b")) == ("main", "## main")
    assert dropped not in shop.git("rev-list", "--branches") and not (shop.root / "dump.sql").exists()
    own = ["feat: US-001 - Part 1", "feat: US-002 - Part 2", "chore: complete shop"]
    assert shop.subjects() == (["Redone", *own] if since == "amend" else own)
    assert [story.commit for story in state.stories.values()] == shop.git("rev-parse", "main~2", "main~1").split()


def test_a_run_that_needs_the_dropped_commit_is_not_merged(shop):
    shop.set_up(checks=[{"name": "tests", "run": "test ! -e src/us_001.py -o -e dump.sql"}])
    shop.commit({"dump.sql": "customers\n"}, "Oops")
    head = shop.run().head
    shop.git("branch", "-f", "main", shop.start)
    assert "the checks fail" in shop.cockpit("approve", "--merge").stderr
    assert shop.git("rev-parse", "main", "HEAD").split() == [shop.start, head] and shop.read("dump.sql")
