"""The commands as a user or a script meets them: exit codes, JSON, signals and bad input."""

import json
import signal
import subprocess
import sys

import pytest

from cockpit.base.errors import CockpitError
from cockpit.project.run_lock import lock_holder
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.briefs import brief_for
from tests.cast import PLAN, plan, verdicts
from tests.support import Repo, wait_for
from tests.ui.driver import needs_tmux, tmux


@pytest.mark.slow
def test_a_run_without_a_terminal_exits_3_until_it_is_done(shop):
    shop.set_up()
    assert shop.json("status") == {"state": "START", "run": None, "branch": None, "waiting": None, "stories": []}
    waiting = shop.cockpit("run", PLAN)
    assert waiting.returncode == 3 and "cockpit approve" in waiting.stdout
    assert shop.cockpit("approve").returncode == 0
    done = shop.cockpit("run", PLAN, "--yes", "--json")
    status = json.loads(done.stdout)
    assert (done.returncode, status["state"], status["waiting"], status["branch"]) == (0, "DONE", None, "cockpit/shop")
    story = status["stories"][0]
    assert (story["id"], story["passes"], story["attempts"][0]["agent"], story["attempts"][0]["verdict"]) == (
        "US-001",
        True,
        "a",
        "accepted",
    )
    assert status["roles"]["reviewer"] == "off"
    assert shop.run().id == status["run"]


@pytest.mark.parametrize(
    ("files", "target", "message"),
    [
        ({"src/cart.py": "edited", "new.py": ""}, PLAN, "first:\n  new.py\n  src/cart.py"),
        ({"cockpit.yaml": "version: 1\nladdr: []\n"}, PLAN, r"cockpit.yaml:2: .*ladder"),
        ({"cockpit.yaml": None}, PLAN, "cockpit init"),
        ({"cockpit.yaml": "version: 1\nroles: {reviewer: none}\n"}, PLAN, "nothing could fail"),
        ({PLAN: "# Thoughts\n"}, PLAN, "prd-shop.md"),
        ({PLAN: plan(2, after={1: 2, 2: 1})}, PLAN, r"prd-shop.md:\d+: "),
        ({PLAN: plan(ticked=[1])}, PLAN, "ticked already"),
        ({}, "tasks/prd-typo.md", "prd-typo.md: no such file"),
        ({}, "7", "no task has the number 7"),
        ({}, None, "no run is open"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(shop, files, target, message):
    shop.set_up().write(files)
    before = shop.git("status", "--porcelain", "--ignored"), shop.git("for-each-ref")
    with pytest.raises(CockpitError, match=message):
        shop.run(target)
    assert (shop.git("status", "--porcelain", "--ignored"), shop.git("for-each-ref"), shop.state) == (*before, None)


@pytest.mark.parametrize(("git", "message"), [(False, "not a git repository"), (True, "no commit yet")])
def test_a_run_needs_a_repository_with_a_commit(tmp_path, git, message):
    done = Repo(tmp_path, git=git).cockpit("run", "add login")
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.slow
def test_an_agent_cannot_take_the_persons_decisions_or_start_a_second_runner(shop):
    calls = ["skip", "waive x -m y", "run --yes", "run"]
    command = "; ".join(
        f"'{sys.executable}' -m cockpit {call} 2>> '{shop.outside}/said'; echo $? >> '{shop.outside}/codes'"
        for call in calls
    )
    assert shop.set_up().script(implementer=[{"sh": command}]).run().stage is Stage.DONE
    assert (shop.outside / "codes").read_text().split() == ["2"] * 4
    said = (shop.outside / "said").read_text()
    assert said.count("the person's decision") == 3 and "already working" in said


def working(shop):
    """A runner whose agent has written its file and now waits for `go`."""
    shop.script(implementer=[{"until": str(shop.outside / "go")}])
    process = subprocess.Popen(
        [sys.executable, "-m", "cockpit", "run", PLAN, "--yes"], cwd=shop.root, stdin=subprocess.DEVNULL
    )
    wait_for((shop.root / "src/us_001.py").exists)
    return process


@pytest.mark.parametrize(("how", "code"), [("stop", 3), ("interrupt", 130)])
@pytest.mark.slow
def test_stopping_saves_the_work_and_costs_no_attempt(shop, how, code):
    process = working(shop.set_up())
    shop.cockpit("stop") if how == "stop" else process.send_signal(signal.SIGINT)
    assert process.wait(60) == code
    assert shop.git("show", f"{shop.state.stories['US-001'].last.worked.ref}:src/us_001.py")
    assert verdicts(shop.resume()) == [("a", "unavailable"), ("a", "accepted")]


@pytest.mark.slow
def test_a_detached_run_pauses_after_the_attempt_and_triage_is_not_the_agents_work(shop):
    shop.set_up({PLAN: plan(2)}).script(implementer=[{"until": str(shop.outside / "go")}])
    assert shop.cockpit("run", PLAN, "--yes", "--detach").returncode == 0
    wait_for((shop.root / "src/us_001.py").exists)
    shop.cockpit("todo", "add", "An idea")
    shop.cockpit("pause")
    (shop.outside / "go").touch()
    wait_for(lambda: lock_holder(shop.project) is None)
    assert (shop.state.question.topic, shop.subjects()) == (Topic.PAUSED, ["feat: US-001 - Part 1"])
    assert shop.git("status", "--porcelain") == "?? todo/"


@pytest.mark.slow
def test_aborting_reaches_a_live_runner(shop):
    process = working(shop.set_up())
    shop.cockpit("abort")
    assert process.wait(60) == 1
    assert (shop.git("branch", "--show-current"), shop.git("status", "--porcelain")) == ("main", "")


@needs_tmux
@pytest.mark.slow
def test_at_a_terminal_the_run_asks_there(shop):
    with tmux(shop.set_up().root, "run", PLAN, size=(100, 60)) as terminal:
        terminal.sees("The plan awaits your approval.")
        terminal.type("approve")
        terminal.sees("The change awaits your review.")
        shop.person.approve()
        wait_for(lambda: shop.state.stage is Stage.DONE)


def test_context_previews_a_brief_with_the_projects_override(shop):
    shop.set_up({".agent/templates/prompts/chunks/flows.md": "Our own way.\n"})
    preview = shop.json("context", "--stage", "design")
    assert "Our own way." in preview["text"] and preview["size"] == len(preview["text"])


@pytest.mark.parametrize("text", ["{% if %}", "{{ nothing }}", "{{ 1 / 0 }}", "{% include 'prompts/designer.md' %}"])
def test_a_template_that_fails_is_named_and_its_repair_is_seen(shop, text):
    name = ".agent/templates/prompts/designer.md"
    shop.write({name: text})
    with pytest.raises(CockpitError, match=r"designer.md.*bad template"):
        brief_for(shop.project, None, Stage.DESIGN)
    shop.write({name: "Mended."})
    assert brief_for(shop.project, None, Stage.DESIGN).text == "Mended."
