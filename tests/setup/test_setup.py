"""`init` and `doctor`."""

import json
import re
import shutil
from pathlib import Path

import pytest

from cockpit.setup.doctor import examine
from cockpit.setup.settings_file import init_project
from tests.support import Repo

READY = "version: 1\nagents: {mine: {kind: command, command: git}}\n"


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """The PATH holds git and what a test installs, each of which leaves a mark if it is run."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))

    def install(*names):
        for name in names:
            (folder / name).write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
            (folder / name).chmod(0o755)

    yield install
    assert not (tmp_path / "ran").exists()


def troubles(repo):
    items = [item for item in examine(repo.project) if item.status != "ok"]
    assert all(item.fix for item in items)
    return {item.name: item for item in items}


def test_init_then_doctor(repo, install):
    install("kimi", "codex", "make", "tmux")
    repo.commit({"Makefile": "test:\n\ttrue\n"})
    result = repo.json("init")
    assert (result["written"], result["agents"]) == (True, ["codex", "kimi"])
    assert [check["run"] for check in result["checks"]] == ["make test"]
    assert repo.git("status", "--porcelain") == "?? cockpit.yaml"
    done = repo.cockpit("doctor", "--json")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (0, True)


def test_init_overwrites_nothing_and_names_what_is_new(repo):
    repo.write({"cockpit.yaml": READY, "Makefile": "test:\n"})
    done = repo.cockpit("init")
    assert repo.read("cockpit.yaml") == READY
    assert "Kept cockpit.yaml" in done.stdout
    assert "    run: make test\n" in done.stdout


def test_init_can_be_repeated(repo):
    repo.write({"Makefile": "test:\n"})
    first, second = init_project(repo.project), init_project(repo.project)
    assert (first.written, second.written, second.unlisted) == (True, False, ())
    assert first.settings == second.settings


def test_init_keeps_a_broken_file_and_names_the_line(repo):
    repo.write({"cockpit.yaml": "version: 1\nagnets: {}\n"})
    done = repo.cockpit("init")
    assert (done.returncode, "cockpit.yaml:2" in done.stderr) == (2, True)
    assert "agnets" in repo.read("cockpit.yaml")


def test_init_in_chinese_and_without_git(tmp_path):
    folder = Repo(tmp_path / "plain", git=False)
    assert "已写入" in folder.cockpit("init", "--language", "zh").stdout
    assert "language: zh" in folder.read("cockpit.yaml")
    done = folder.cockpit("doctor")
    assert (done.returncode, "→ 运行 `git init`" in done.stdout, "✗ 仓库: " in done.stdout) == (1, True, True)
    assert "write `language: en` there" in folder.cockpit("init", "--language", "en").stdout


def test_a_bare_machine(repo):
    (Path.home() / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    found = troubles(repo)
    assert {name: item.status for name, item in found.items()} == {
        "commit": "problem",
        "identity": "problem",
        "settings": "warning",
        "agent:claude": "problem",
        "checks": "warning",
        "tmux": "warning",
    }
    assert "npm install -g @anthropic-ai/claude-code" in found["agent:claude"].fix


def test_uncommitted_work_is_named_and_nothing_is_run_to_find_it(repo, install, tmp_path):
    install("clean")
    repo.commit({"a.py": "a\n", ".gitattributes": "*.py filter=x\n"})
    repo.git("config", "filter.x.clean", str(tmp_path / "bin/clean"))
    repo.write({"cockpit.yaml": READY, "todo/pending/step01_a.md": "# A\n", "__pycache__/a.pyc": ""})
    assert "uncommitted" not in troubles(repo)
    repo.write({"a.py": "changed\n", ".claude/settings.json": "{}"})
    done = repo.cockpit("doctor")
    assert "! uncommitted: `cockpit run` needs a clean tree: .claude/settings.json, a.py\n" in done.stdout
    assert (done.returncode, "Nothing stands in the way" in done.stdout) == (0, False)


def test_no_git(repo, tmp_path):
    (tmp_path / "bin/git").unlink()
    assert troubles(repo)["git"].status == "problem"


@pytest.mark.parametrize(
    ("version", "status"),
    [("2.33.8", "problem"), ("2.9.5", "problem"), ("2.34.1", "ok"), ("3.0.0 (Apple Git-1)", "ok")],
)
def test_the_oldest_git_that_works_is_stated_and_checked(repo, tmp_path, version, status):
    real = (git := tmp_path / "bin/git").resolve()
    git.unlink()
    git.write_text(f'#!/bin/sh\ncase "$*" in *--version) echo "git version {version}";; *) exec "{real}" "$@";; esac\n')
    git.chmod(0o755)
    item = next(each for each in repo.json("doctor")["items"] if each["name"] == "git")
    assert (item["status"], item["detail"]) == (status, f"git version {version} (cockpit needs 2.34 or later)")


def test_broken_settings_do_not_end_the_examination(repo):
    repo.write({"cockpit.yaml": "version: 1\nagnets: {}\n"})
    found = troubles(repo)
    assert "cockpit.yaml:2" in found["settings"].detail
    assert "tmux" in found


def test_an_unused_agent_and_a_billed_key_are_only_warnings(repo, install, monkeypatch):
    install("claude")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-value")
    repo.write({"cockpit.yaml": "version: 1\nagents: {a: {kind: claude}, b: {kind: kimi}}\nladder: [{agent: a}]"})
    found = troubles(repo)
    assert (found["agent:a"].status, found["agent:b"].status) == ("warning", "warning")
    assert "ANTHROPIC_API_KEY" in found["agent:a"].detail
    assert "dummy-value" not in str(found)


def test_nothing_that_could_fail_is_a_problem(repo):
    repo.write({"cockpit.yaml": READY + "roles: {reviewer: none}"})
    assert troubles(repo)["checks"].status == "problem"


@pytest.mark.parametrize(
    ("check", "fix"),
    [
        ({"run": "CI=true pnpm test"}, "npm install -g pnpm"),
        ({"run": "npm test"}, "npm install"),
        ({"run": ".venv/bin/python -m pytest"}, "virtual environment"),
        ({"run": "python -m pytest"}, "pip install pytest"),
        ({"run": "git status", "cwd": "gone"}, "correct the check"),
        ({"run": "cd web && anything"}, None),
        ({"run": "$RUNNER it's"}, None),
        ({"run": "git status"}, None),
    ],
)
def test_a_checks_program(repo, install, check, fix):
    install("npm", "python")
    checks = json.dumps([{"name": "it", **check}])
    repo.write({"cockpit.yaml": f"{READY}checks: {checks}", "package.json": '{"devDependencies": {"jest": "29"}}'})
    found = troubles(repo).get("check:it")
    assert fix in found.fix if fix else found is None


def test_with_no_agent_init_names_none(repo, monkeypatch):
    monkeypatch.setattr("cockpit.setup.settings_file.installed_kinds", tuple)
    for said in (repo.cockpit("init").stdout, repo.cockpit("init").stdout):
        assert "No agent was found" in said and "claude" not in said
    assert not re.search(r"(?m)^agents:|reviewer: claude", repo.read("cockpit.yaml"))
