"""`init --hooks` and `--skills`: they keep everything else, can be repeated, and are undone exactly."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cockpit.agents.adapters import all_hooks
from cockpit.agents.own_program import own_program
from cockpit.agents.scratch_folder import ScratchFolder
from cockpit.base.errors import CockpitError
from cockpit.project.templates import bundled
from cockpit.setup.doctor import examine_hooks
from cockpit.setup.hook_settings import hook_setup, installed_hooks, settings_file
from cockpit.setup.skills import skill_setup
from tests.beside.agent import Agent
from tests.support import Repo

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "审计.sh"}]}
FULL = json.dumps(
    {"model": "x", "hooks": {"PreToolUse": [THEIRS], "Stop": []}, "env": {}}, indent=4, ensure_ascii=False
)
COMMENTED = '// mine\n{\n\t"url": "http://a", // why\n\t"hooks": { /* none */ },\n}\n'
JSON_FILES = [
    None,
    "",
    "{}",
    "{\n}\n",
    "// only\n",
    '{"hooks":{}}',
    FULL,
    FULL.replace("\n", "\r\n"),
    f"\ufeff{FULL}",
    COMMENTED,
]
TOML_FILES = [
    None,
    "",
    'a = "x"',
    "hooks = []\r\n\r\n[b]\r\nc = 1 # why\r\n",
    '[[hooks]]\nevent = "Stop"\ncommand = "mine"\n',
    '[[hooks]]\nevent = "Stop"\ncommand = "mine"\n[b]\nc = 1\n[[hooks]]\nevent = "Stop"\ncommand = "too"\n',
]


def hooks(repo, agent, undo=False):
    setup = hook_setup(repo.project, agent, undo=undo)
    if setup.changes:
        setup.apply(undoes=undo)
    return setup.changes


def files(*roots):
    found = (path for root in roots for path in root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in found}


def holds(outer, inner):
    if isinstance(inner, dict):
        return all(holds(outer[key], value) for key, value in inner.items())
    return outer[: len(inner)] == inner if isinstance(inner, list) else outer == inner


def round_trip(repo, agent, text):
    path = settings_file(repo.project, agent)
    if text is not None:
        repo.write({path: text})
    read = (lambda: tomllib.loads(path.read_text())) if agent == "kimi" else lambda: ScratchFolder.read_json(path)
    before, theirs = files(repo.root, Path.home()), read() if text else {}
    assert hooks(repo, agent) and not hooks(repo, agent)
    assert {event for event, *_ in installed_hooks(repo.project, agent)} == set(all_hooks()[agent].events)
    assert holds(read(), theirs)
    assert hooks(repo, agent, undo=True) and not hooks(repo, agent, undo=True)
    assert files(repo.root, Path.home()) == before


@pytest.mark.parametrize(("agent", "texts"), [("claude", JSON_FILES), ("gemini", [COMMENTED]), ("kimi", TOML_FILES)])
def test_hooks_are_merged_repeated_and_undone_to_the_byte(repo, agent, texts):
    for text in texts:
        round_trip(repo, agent, text)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(st.sampled_from([*all_hooks()["codex"].events, "Other"]), st.lists(st.just(THEIRS), max_size=2)),
    st.text('"{}/*,\\ 中', max_size=6),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_whatever_the_layout(repo, events, noise, indent):
    round_trip(repo, "codex", json.dumps({"hooks": events, noise: noise}, indent=indent))


def test_undo_keeps_later_edits_and_needs_no_receipt(repo):
    hooks(repo, "claude")
    edited = json.loads(repo.read(".claude/settings.json"))
    edited["hooks"]["Stop"][0]["hooks"].append(THEIRS["hooks"][0])
    edited["hooks"]["PreToolUse"].append(THEIRS)
    repo.write({".claude/settings.json": json.dumps(edited | {"model": "x"})})
    shutil.rmtree(repo.project.state_dir)
    hooks(repo, "claude", undo=True)
    left = {"hooks": {"PreToolUse": [THEIRS], "Stop": [{"hooks": THEIRS["hooks"]}]}, "model": "x"}
    assert json.loads(repo.read(".claude/settings.json")) == left


def test_undo_keeps_a_comment_that_follows_cockpits_tables(repo):
    hooks(repo, "kimi")
    path, added = settings_file(repo.project, "kimi"), "\n# why\n[b]\nc = 1\n"
    path.write_text(path.read_text() + added)
    hooks(repo, "kimi", undo=True)
    assert path.read_text() == added


@pytest.mark.parametrize("text", ["hooks = 3 # cockpit", "[hooks]\ncockpit = 1", 'hooks = [{command = "x"}]', "a ="])
def test_toml_that_takes_no_more_hooks_is_left_alone(repo, text):
    path = settings_file(repo.project, "kimi")
    repo.write({path: text})
    with pytest.raises(CockpitError, match=r"config\.toml"):
        hooks(repo, "kimi")
    assert path.read_text() == text


@pytest.mark.parametrize("text", ['{\n"a": }', "[]", "null", '{"hooks": null}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_understood_are_left_alone(repo, text):
    repo.write({".claude/settings.json": text})
    with pytest.raises(CockpitError, match=r"settings\.json"):
        hooks(repo, "claude")
    assert repo.read(".claude/settings.json") == text


def test_codex_hooks_that_would_cut_a_brief_are_noticed_and_replaced(repo):
    hook_setup(repo.project, "codex", undo=False).apply(undoes=False)
    whole = repo.read(".codex/hooks.json")
    repo.write({".codex/hooks.json": re.sub(r',\s*"additionalContextLimit": 0', "", whole)})
    assert "cuts a long brief" in next(examine_hooks(repo.project)).detail
    hook_setup(repo.project, "codex", undo=False).apply(undoes=False)
    assert repo.read(".codex/hooks.json") == whole


def test_the_command_shows_what_it_adds_and_doctor_knows_whether_it_fires(repo):
    assert '"PreToolUse"' in repo.cockpit("init", "--hooks", "codex", "--dry-run").stdout
    assert not (repo.root / ".codex").exists()
    assert repo.json("init", "--hooks", "codex")["written"]
    silent = next(item for item in repo.json("doctor")["items"] if item["name"] == "hooks:codex")
    assert (silent["status"], "trust" in silent["fix"]) == ("warning", True)
    Agent(repo, "codex").begins()
    assert [item.status for item in examine_hooks(repo.project)] == ["ok"]


def test_skills_go_where_each_agent_looks_and_an_edited_one_is_kept(repo):
    (Path.home() / ".hermes").mkdir()
    before = files(repo.root, Path.home())
    skill_setup(repo.project, undo=False).apply(undoes=False)
    for folder in (repo.root / ".claude", repo.root / ".agents", Path.home() / ".hermes"):
        assert len(list(folder.glob("skills/*/SKILL.md"))) == 4
    assert skill_setup(repo.project, undo=False).changes == []
    skill_setup(repo.project, undo=True).apply(undoes=True)
    assert files(repo.root, Path.home()) == before

    repo.write({".claude/skills/cockpit-todo/SKILL.md": "mine"})
    for undo in (False, True):
        skill_setup(repo.project, undo=undo).apply(undoes=undo)
        assert repo.read(".claude/skills/cockpit-todo/SKILL.md") == "mine"


def test_each_skill_is_short_well_formed_and_links_to_its_detail():
    skills = list(bundled("templates").glob("*/skills/*/SKILL.md"))
    assert len(skills) == 8
    for path in skills:
        _, head, body = path.read_text().split("---\n", 2)
        assert yaml.safe_load(head)["name"] == path.parent.name and len(body) < 2000
        assert [f"(references/{each.name})" in body for each in path.parent.glob("references/*")] == [True]


def test_a_virtual_environments_cockpit_is_named_by_its_path(tmp_path, monkeypatch):
    script = tmp_path / "venv/bin/cockpit"
    Repo(tmp_path, git=False).write({"venv/pyvenv.cfg": "", script: "", "bin/other": ""})
    script.chmod(0o755)
    (tmp_path / "bin/cockpit").symlink_to(script)
    monkeypatch.setattr("sys.executable", str(script.with_name("python")))
    for folder, wanted in (("venv/bin", str(script)), ("bin", "cockpit")):
        monkeypatch.setenv("PATH", str(tmp_path / folder))
        assert own_program() == [wanted]


def test_settings_with_no_check_are_not_sent_back_to_init(repo):
    repo.write({"cockpit.yaml": "version: 1\nchecks:\n"})
    assert "Add your test command under `checks`" in repo.cockpit("init", "--hooks", "codex").stdout
