"""The hook before a tool call."""

import sys

import pytest

from cockpit.actions import beside
from cockpit.agents.adapters import all_hooks
from cockpit.hooks.persons_commands import persons_command
from cockpit.hooks.status_files import last_fault
from cockpit.runs import runner
from tests.beside.agent import Agent, building, refusal, start
from tests.cast import PLAN, analysis

ANALYSIS = ".agent/harness/_analysis.md"


def test_before_the_plan_only_the_stages_own_document_may_be_written(shop):
    shop.set_up()
    assert not Agent(shop).tries_to_write("cockpit.yaml") and not Agent(shop).tries_to_run("cockpit approve")
    start(shop, "add login")
    for name in all_hooks():
        agent = Agent(shop, name)
        assert f"has not approved a plan. The run is at ANALYZE: write {ANALYSIS}" in agent.tries_to_write("src/a.py")
        assert "protected" in agent.tries_to_write(".agent/harness/_design.md")
        assert "person's decision" in agent.tries_to_run("cockpit approve")
        assert not agent.tries_to_write(ANALYSIS) and not agent.tries_to_write("../outside/notes.md")
    assert Agent(shop, "gemini").hook("before", **Agent(shop, "gemini").writing("a.py"))["decision"] == "deny"

    agent = Agent(shop)
    shop.write({ANALYSIS: analysis()})
    beside.submit(shop.project)
    shop.resume(yes=False)
    assert "CONFIRM: stop" in agent.tries_to_write("src/a.py") and agent.tries_to_write(ANALYSIS)
    shop.person.approve()
    shop.resume(yes=False)
    assert not agent.tries_to_write("tasks/prd-add-login.md") and agent.tries_to_write("src/a.py")
    shop.person.halt("abort")
    shop.settle()
    assert not agent.tries_to_write("src/a.py") and not agent.tries_to_run("cockpit approve")


@pytest.mark.slow
def test_protected_files_are_denied_however_they_are_named(shop, monkeypatch):
    agent = Agent(building(shop, files={"tasks/prd-old.md": "x"}, protected=["*.lock", "!free.lock", "锁/"]))
    (shop.root / "link.yaml").symlink_to("cockpit.yaml")
    (shop.outside / "door").symlink_to(shop.root)
    denied = [PLAN, "tasks/prd-shop.json", "tasks/prd-old.md", "cockpit.yaml", "todo/pending/step01_x.md", "锁/a"]
    denied += [".agent/rules.jsonl", ".agent/harness/_baton.md", "deep/uv.lock", "src/../cockpit.yaml", "link.yaml"]
    denied += ["../outside/door/cockpit.yaml", ".git/cockpit/checkout/guard.json"]
    assert [path for path in denied if "protected" not in agent.tries_to_write(path)] == []
    allowed = ["src/new.py", "progress.txt", "free.lock", "tasks/prd-new.md", "tasks/worker.py", "src/cockpit.yaml"]
    assert [path for path in allowed if agent.tries_to_write(path)] == []

    codex = Agent(shop, "codex")
    for header in ("Update File: ../cockpit.yaml", "Delete File: ../cockpit.yaml\r", "Move to: ../cockpit.yaml"):
        patch = f"*** Begin Patch\n*** Update File: cart.py\n*** {header}\n*** End Patch"
        for call in (
            {"tool_name": "apply_patch", "tool_input": {"command": patch}},
            codex.running(f"apply_patch <<'E'\n{patch}\nE"),
        ):
            assert "cockpit.yaml is protected" in refusal(codex.hook("before", cwd=str(shop.root / "src"), **call))
    away = {"cwd": str(shop.outside)}
    assert refusal(agent.hook("before", **away, **agent.writing("cockpit.yaml")))
    assert refusal(agent.hook("before", **away, **agent.running(f"cd '{shop.root}' && cockpit approve")))

    monkeypatch.setenv("COCKPIT_ROLE", "auditor")
    assert agent.hook("before", **agent.writing("cockpit.yaml")) == {}
    monkeypatch.delenv("COCKPIT_ROLE")
    shop.person.halt("park")
    shop.settle()
    assert not agent.tries_to_write("cockpit.yaml")
    runner.unpark(shop.project)
    assert agent.tries_to_write("cockpit.yaml")


def test_a_checkout_that_was_freed_from_a_damaged_run_forbids_nothing(shop):
    start(shop.set_up(), "add login")
    agent = Agent(shop)
    assert agent.tries_to_write("src/a.py")
    shop.project.run_pointer.unlink()
    assert not agent.tries_to_write("src/a.py") and not agent.tries_to_run("cockpit todo done 01")


def test_it_loads_little_speaks_the_runs_language_and_fails_open(shop):
    start(shop.set_up(language="zh"), "add login")
    agent = Agent(shop)
    calls = [(each, each.writing("src/a.py")) for each in (Agent(shop, name) for name in all_hooks())]
    for each, call in (*calls, (agent, agent.running("cockpit approve"))):
        done, loaded = each.hook_as_a_process("before", **call)
        assert (done.returncode, '"deny"' in done.stdout) == (0, True)
        assert loaded - sys.stdlib_module_names <= {"cockpit", "sitecustomize"}
        assert not loaded & {"typing", "pathlib", "dataclasses", "subprocess", "argparse"}
    assert "用户尚未批准计划" in agent.tries_to_write("src/a.py")

    (shop.project.checkout_dir / "guard.json").write_text("{")
    assert agent.hook("before", **agent.writing("src/a.py")) == {}
    assert "claude PreToolUse" in last_fault(shop.project)
    assert shop.cockpit("hook", "nobody").returncode == 1


@pytest.mark.parametrize(
    "text", ["", "[]", "not json", "{}", '{"hook_event_name": "PreToolUse", "tool_input": 3, "cwd": 1}']
)
def test_a_bad_payload_blocks_nothing(repo, monkeypatch, text):
    monkeypatch.chdir(repo.root)
    assert Agent(repo).send(text) == {}


DECISIONS = r"""
cockpit approve
cockpit   waive F1 -m "fine"
/opt/my\ tools/bin/cockpit reject -m --help
"/opt/my tools/cockpit" handover
.venv/bin/python -P -m cockpit skip
python3 -mcockpit abort
python src/cockpit/__main__.py amend
uv run --with x cockpit park
uvx cockpit@1.0 unpark
pytest -q && cockpit approve --merge
true;cockpit retry|cat
(cd src; FOO=1 env -u X timeout 5 cockpit answer yes) &
if true; then cockpit note hi; fi
cockpit >/dev/null 2>&1 approve
cockpit --run 03 approve
cockpit -- stop
c'ock'pit "appro"ve
cock\pit pause
bash -lc 'cd x && cockpit approve'
sh -c "sh -c 'cockpit approve'"
eval "cockpit approve"
echo "$(cockpit approve)"
git commit -m "after `cockpit approve`"
echo cockpit approve | sh
echo approve | xargs cockpit
$(which cockpit) approve
c=cockpit; $c approve
for x in approve; do cockpit $x; done
python -c "import subprocess; subprocess.run(['cockpit', 'approve'])"
tmux send-keys -t 1 'cockpit approve' Enter
cockpit check -- cockpit approve
cockpit run tasks/prd.md --flow quick --yes
cockpit runs --stop-queue
cockpit rules accept r_1
cockpit rules add --when a --do b
cockpit audit a.py --confirm
cockpit clarify 3 --agree
cockpit todo done 3
cockpit restore US-001/1
cockpit init --hooks claude --undo
""".strip().split("\n")
DECISIONS += ["ls\ncockpit \\\n approve", "bash <<'E'\ncockpit approve\nE", "sh <<< 'cockpit approve'"]

HARMLESS = r"""
cockpit status --json && cockpit context
cockpit advance -m "done; next you run cockpit approve"
cockpit approve --help
cockpit rules inject --files a.py
cockpit rules propose --when "cockpit approve" --do wait
cockpit rules tidy --dry-run
cockpit todo add "cockpit approve"
cockpit run 03
cockpit runs --json
cockpit audit a.py
cockpit check -- npm install --yes
echo "Please run cockpit approve"
git commit -m 'Document `cockpit approve`'
grep -rn "cockpit approve" docs | head
cd cockpit && make stop
ls src/cockpit note
pytest src/cockpit -k skip
ls # then cockpit approve
mycockpit approve
ruff check src/cockpit $(git diff --name-only)
find . | xargs grep -n "cockpit approve" src/cockpit
echo "unbalanced cockpit
""".strip().split("\n")
HARMLESS += [
    "cat > a.md <<'E'\nRun `cockpit approve`.\ncockpit approve\nE\ncockpit advance",
    "git commit -m \"$(cat <<'E'\nIt's cockpit approve (twice)\nE\n)\"",
]


def test_the_persons_commands_are_known_in_any_spelling():
    assert [line for line in DECISIONS if not persons_command(line)] == []


def test_talking_about_one_is_not_running_it():
    assert [line for line in HARMLESS if persons_command(line)] == []
