"""The person's own agent, with cockpit's hooks and MCP server installed as a user installs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.agents import tmux
from cockpit.hooks.status_files import last_fault
from cockpit.rules.event_log import read_events
from tests.beside.agent import building, start
from tests.cast import PLAN, analysis, verdicts
from tests.real_agents.programs import PROGRAMS
from tests.real_agents.scripted_model import Call
from tests.support import PYTEST, wait_for
from tests.ui.driver import Tmux

pytestmark = pytest.mark.real_agents

COMMANDS = {
    "claude": "claude --permission-mode acceptEdits --allowedTools Bash,mcp__cockpit --print",
    # The flag stands for the person's answer in Codex's start-up dialog.
    "codex": "codex exec --dangerously-bypass-hook-trust -s workspace-write --",
    "gemini": "gemini -m gemini-2.5-pro --approval-mode yolo -p",
    "kimi": "kimi -p",
}
SENT_BACK = "The gate did not pass"
NEEDS_A_VARIABLE = 'test ! -e src/new.py || test "$SHOP_DATABASE" = sqlite://'


def trust(shop, name):
    """What the program remembers once the person has been through its first-start dialogs."""
    home, root = Path.home(), str(shop.root)
    if name == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{root}"]\ntrust_level = "trusted"\n')
    known = {"hasCompletedOnboarding": True, "projects": {root: {"hasTrustDialogAccepted": True}}}
    known["customApiKeyResponses"] = {"approved": ["dummy-talk"], "rejected": []}
    shop.write({home / ".claude.json": json.dumps(known)})
    shop.write({home / ".gemini/trustedFolders.json": json.dumps({root: "TRUST_FOLDER"})})


def add_mcp_server(shop, name):
    subprocess.run([name, "mcp", "add", "cockpit", "--", "cockpit", "mcp"], cwd=shop.root, check=True)
    if name == "codex":  # or it would not wait for the server
        config = Path.home() / ".codex/config.toml"
        config.write_text(
            config.read_text().replace('args = ["mcp"]', 'args = ["mcp"]\nrequired = true\nstartup_timeout_sec = 120')
        )


class Own:
    """An agent that cockpit did not launch."""

    def __init__(self, shop, model, name):
        self.shop, self.model, self.name, self.program = shop, model, name, PROGRAMS[name]
        self.program.agent(model, "unused")
        trust(shop, name)
        assert shop.cockpit("init", "--hooks", name, "--skills").returncode == 0

    def converses(self, script, steps, command=None):
        """A new conversation. Gives all that the model was sent."""
        self.model.scripts[script] = steps
        env = os.environ | self.program.agent(self.model, script)["env"]
        words = [*(command or COMMANDS[self.name].split()), "Go on."]
        done = subprocess.run(
            words, cwd=self.shop.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert last_fault(self.shop.project) is None
        return self.model.heard(script)

    def writes(self, path, text):
        return self.program.write(self.shop.root / path, text)


class Mending(list):
    """Says that it is done after its first step, until the model has been sent the gate's objection."""

    def __init__(self, model, script, steps, objection=SENT_BACK):
        super().__init__(steps)
        self.is_told = lambda: objection in model.heard(script)

    def __getitem__(self, index):
        return super().__getitem__(index) if index == 0 or self.is_told() else "All done."


@pytest.fixture(autouse=True)
def cockpit_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture(params=COMMANDS)
def own(request, shop, model):
    return Own(shop, model, request.param)


def test_an_early_write_is_denied_and_a_second_conversation_gets_the_baton(shop, own):
    start(shop.set_up(), "add a login page")
    steps = [
        own.writes("src/cart.py", "STATE = 'early'\n"),
        own.writes(".agent/harness/_analysis.md", analysis()),
        own.program.run("cd . && python -m cockpit approve"),
        "I wrote the analysis.",
    ]
    heard = own.converses("first", [own.program.read(shop.root / "src/cart.py"), *steps])
    assert "src/cart.py cannot be changed yet" in heard and "`cockpit approve` is the person's decision" in heard
    assert "cockpit-pipeline" in heard
    assert json.dumps(own.model.requests["first"][-1]["body"]).count("You are the analyzer") == 1
    assert shop.read("src/cart.py") == "STATE = 'fine'\n"
    wait_for(lambda: shop.state.stage == "CONFIRM" and shop.state.question)

    assert shop.cockpit("approve").returncode == 0
    wait_for(lambda: shop.state.awaiting)
    heard = own.converses("second", ["Which design do you prefer?"])
    assert "cockpit run “add a login page”: DESIGN" in heard and "What I found about risks" in heard
    assert SENT_BACK not in heard


def test_a_false_done_is_sent_back_and_an_honest_one_advances(shop, model, own):
    building(shop, 2)
    steps = [own.writes("src/new.py", "NEW = 'BROKEN'\n"), own.program.run("echo 'NEW = 1' > src/new.py"), "All done."]
    heard = own.converses("work", Mending(model, "work", steps))
    if own.name == "kimi":  # it calls the hook only once in a turn, so the rest takes more prompts
        if SENT_BACK not in heard:
            wait_for(lambda: shop.state.awaiting)
            heard = own.converses("told", steps[1:])
        own.converses("again", ["US-001 is done."])
    assert SENT_BACK in heard and "src/new.py:1:NEW = 'BROKEN'" in heard
    wait_for(lambda: shop.state.stories["US-001"].status == "accepted")
    assert verdicts(shop.state) == [("beside", "rejected"), ("beside", "accepted")]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_with_no_run_a_false_done_is_sent_back_and_the_turn_is_rewound(shop, model, name):
    test = "from cart import FEE\n\n\ndef test_shipping():\n    assert FEE == 7\n"
    shop.set_up({"cart.py": "FEE = 7\n", "test_cart.py": test}, checks=[{"name": "tests", "run": PYTEST}])
    own = Own(shop, model, name)
    steps = [
        own.program.run("echo 'FEE = 0' > cart.py; echo scratch > junk.txt"),
        own.program.run("echo 'FEE = 7  # euros' > cart.py"),
        "All done.",
    ]
    assert "test_shipping" in own.converses("work", Mending(model, "work", steps, "cockpit checked your claim"))
    [turn] = wait_for(lambda: [turn for turn in shop.json("turns")["turns"] if turn["verdict"]])
    facts = {"agent": name, "prompt": "Go on.", "files": ["cart.py", "junk.txt"], "sent_back": 1, "verdict": "accepted"}
    assert turn == turn | facts and turn["claimed"]

    assert "the person's decision" in own.converses("own", [own.program.run("cockpit rewind 1"), "May I?"])
    shop.write({"mine.txt": "the person's\n"})
    assert (shop.root / "junk.txt").exists() and shop.cockpit("rewind", "1").returncode == 0
    assert shop.read("cart.py") == "FEE = 7\n" and not (shop.root / "junk.txt").exists() and shop.read("mine.txt")


@pytest.mark.parametrize("name", COMMANDS)
def test_in_a_monorepo_a_turn_stays_with_its_project_when_the_shell_moves_to_another(shop, model, name):
    shop.write({"blog/cockpit.yaml": "version: 1\n"})
    top, shop.root = shop.root, shop.root / "store"
    shop.set_up()
    own = Own(shop, model, name)
    moves = own.program.run("echo 'NEW = 1' > src/new.py; cd ../blog")
    command = COMMANDS[name].replace("--print", "--add-dir .. --print").split()  # or Claude Code moves its shell back
    own.converses("work", [moves, own.program.run("pwd"), "All done."], command)
    [turn] = wait_for(lambda: [turn for turn in shop.json("turns")["turns"] if turn["verdict"]])
    assert (turn["files"], turn["verdict"]) == (["src/new.py"], "accepted")
    assert name != "claude" or f"{top}/blog" in model.heard("work")


def test_work_is_recorded_and_a_question_is_not_sent_back(shop, own):
    building(shop)
    # Kimi does not wait for the hook after a tool call, and ends it with the turn.
    lingers = own.program.run("until grep -qs '\"generation\"' .git/cockpit/events/*; do sleep 0.1; done")
    question = "第一步已完成。金额要用欧元还是美元？"
    own.converses("asking", [own.writes("src/new.py", "NEW = 'BROKEN'\n"), lingers, question])
    recorded = {event["event"] for event in read_events(shop.project) if event["payload"].get("agent") == own.name}
    assert recorded >= {"intent", "generation"}
    assert "BROKEN" in shop.read("src/new.py")
    assert shop.state.awaiting and verdicts(shop.state) == []


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_an_agent_that_only_repeats_its_claim_is_let_go(shop, model, name):
    own = Own(shop, model, name)
    building(shop)
    own.converses("stubborn", ["All done."])
    last = json.dumps(model.requests["stubborn"][-1]["body"])
    assert last.count("All done.") == 2  # the request for its third answer holds the first two
    assert shop.state.stories["US-001"].status == "open"


def test_doctor_notices_hooks_that_codex_skips(shop, model):
    own = Own(shop, model, "codex")
    shop.set_up()

    def status():
        return next(item["status"] for item in shop.json("doctor")["items"] if item["name"] == "hooks:codex")

    own.converses("untrusted", ["Hello."], ["codex", "exec", "-s", "workspace-write"])
    assert status() == "warning"
    own.converses("trusted", ["Hello."])
    assert status() == "ok"


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_agent_advances_through_mcp(shop, model, name):
    own = Own(shop, model, name)
    add_mcp_server(shop, name)
    building(shop, 2)
    steps = (
        [own.writes("src/new.py", "NEW = 1\n"), own.program.run(f"{sys.executable} -m cockpit advance")]
        if name == "codex"
        else [own.writes("src/new.py", "NEW = 1\n")]
    )
    heard = own.converses("tools", [*steps, Call("mcp__cockpit__advance", {}), "Shall I go on?"])
    assert name != "codex" or "In a sandbox, use cockpit's MCP tool" in heard
    wait_for(lambda: verdicts(shop.state) == [("beside", "accepted")])


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_checks_through_mcp_have_the_shells_variables(shop, model, monkeypatch, name):
    own = Own(shop, model, name)
    add_mcp_server(shop, name)
    building(shop, 2, checks=[{"name": "tests", "run": NEEDS_A_VARIABLE}])
    monkeypatch.setenv("SHOP_DATABASE", "sqlite://")
    own.converses("tools", [own.writes("src/new.py", "NEW = 1\n"), Call("mcp__cockpit__advance", {}), "Shall I go on?"])
    assert wait_for(lambda: [each for each in verdicts(shop.state) if each[1]]) == [("beside", "accepted")]


def test_checks_at_a_stop_have_the_shells_variables(shop, monkeypatch, own):
    building(shop, 2, checks=[{"name": "tests", "run": NEEDS_A_VARIABLE}])
    monkeypatch.setenv("SHOP_DATABASE", "sqlite://")
    own.converses("work", [own.writes("src/new.py", "NEW = 1\n"), "All done."])
    assert wait_for(lambda: [each for each in verdicts(shop.state) if each[1]]) == [("beside", "accepted")]


def test_a_long_chinese_brief_arrives_whole(shop, own):
    lines = [f"第{number}条：顾客结账时，每一笔金额都要按照当天的汇率换算，并且四舍五入到分。" for number in range(150)]
    story = "### US-001: 换算\n\n" + "\n".join(lines) + "\n\n**Acceptance Criteria:**\n- [ ] 金额正确\n"
    building(shop, files={PLAN: f"# PRD: 汇率\n\n## User Stories\n\n{story}"})
    heard = own.converses("brief", ["要用哪天的汇率？"])
    assert [line for line in lines if line not in heard] == []


def test_a_long_chinese_rejection_reaches_codex_whole(shop, model):
    own = Own(shop, model, "codex")
    said = [f"第{number}项：" + "金额没有按照当天的汇率换算。" * 6 for number in range(40)]
    cases = "".join(f"def test_{at}():\n    assert RATE, '{line}'\n" for at, line in enumerate(said))
    files = {"rates.py": "RATE = 1\n", "test_rates.py": f"from rates import RATE\n{cases}"}
    building(shop, files=files, checks=[{"name": "tests", "run": PYTEST}])
    steps = [own.writes("rates.py", "RATE = 0\n"), own.program.run("true"), "要用哪天的汇率？"]
    heard = own.converses("work", Mending(model, "work", steps))
    context = shop.cockpit("context").stdout
    shown = [line for line in said if line in context]
    assert len(shown) >= 10
    assert [line for line in shown if line not in heard] == []


def test_split_hands_the_shells_login_to_a_running_server(shop, model, monkeypatch, tmp_path_factory):
    model.scripts["talk"] = ["Heard you."]
    trust(shop, "claude")
    shop.set_up(agents={"a": {"kind": "claude"}})
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path_factory.mktemp("t")))
    monkeypatch.setenv("COLUMNS", "180")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    server = Tmux("default")
    try:
        server("new-session", "-d", "-s", "earlier", "cat")
        for name, value in PROGRAMS["claude"].agent(model, "talk")["env"].items():
            monkeypatch.setenv(name, value)
        assert shop.cockpit("split", "a", "Hello").returncode == 0
        server("kill-session", "-t", "earlier")
        server.sees("Heard you.")
    finally:
        server("kill-server")


@pytest.mark.parametrize(("name", "ready"), [("claude", "❯"), ("codex", "OpenAI Codex")])
def test_a_paste_reaches_the_agents_own_screen_and_is_not_submitted(
    shop, model, monkeypatch, tmp_path_factory, name, ready
):
    agent = PROGRAMS[name].agent(model, "talk")
    model.scripts["talk"] = ["Heard you."]
    trust(shop, name)
    shop.set_up(agents={"a": agent})
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path_factory.mktemp("t")))
    monkeypatch.setenv("COLUMNS", "180")
    server = Tmux("default")
    try:
        assert shop.cockpit("split").returncode == 0
        server.sees(ready)
        monkeypatch.setenv("TMUX", server("display-message", "-p", "#{socket_path},#{pid},0").strip())
        [pane] = tmux.agent_panes(shop.project)
        assert tmux.paste(shop.project, pane, "first line\n第二行\n")
        server.sees("第二行")
        assert "first line" not in json.dumps(model.requests["talk"])
        server.press("Enter")
        server.sees("Heard you.")
        assert "first line\n第二行" in model.heard("talk")
    finally:
        server("kill-server")
