"""The suite's git settings are hostile. What cockpit reads from git is as it would be with none."""

import os
import subprocess

import pytest

from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from tests.cast import MENDED
from tests.support import HOSTILE_GIT, Repo, plain_git_environment

LINES = "".join(f"line {number}\n\n" for number in range(20))


@pytest.fixture(scope="module")
def _folder(tmp_path_factory):
    return tmp_path_factory.mktemp("history")


@pytest.fixture
def history(_folder):
    if (_folder / ".git").exists():
        return Repo(_folder, git=False)
    repo = Repo(_folder)
    module = Repo(_folder / "module")
    module.commit({"inner": "line 1\n"})
    modules = '[submodule "module"]\npath = module\nurl = ./module\nignore = all\n'
    repo.commit({"a.py": LINES, "b": "b\n" * 9, "c": "c\n" * 9, ".gitmodules": modules})
    module.commit({"inner": "line 2\n"})
    edited = LINES.replace("line 2\n", "two\n").replace("line 15\n", "fifteen\n")
    repo.write({"a.py": edited, "b": None, "c": None, "折扣": "b\n" * 10, "d": "c\n" * 10, ".gitmodules": ""})
    repo.commit(message="Café")
    repo.write({"untracked": "", "d": "edited\n"})
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD^ HEAD",
        "diff -U0 HEAD^:a.py HEAD:a.py",
        "diff --name-status HEAD^ HEAD",
        "diff-tree -r -p --find-renames HEAD^ HEAD",
        "grep -I -w line.1 HEAD",
        "grep -c line HEAD -- :!b",
        "log --format=%h%s -- 折扣",
        "show --no-patch --format=%ct%B HEAD",
        "rev-list --abbrev-commit --grep=^Caf HEAD",
        "status --porcelain",
    ],
)
def test_a_command_prints_what_it_would_with_no_settings(history, command):
    def bare(env):
        words = ["git", "-c", "core.quotePath=false", *command.split()]
        return subprocess.run(words, cwd=history.root, env=env, capture_output=True).stdout

    assert Git(history.root).raw(*command.split()) == bare(plain_git_environment()) != bare(os.environ)


def test_a_submodule_that_git_is_told_to_ignore_is_part_of_a_change(history, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'submodule.module.ignore=all'")
    history.write({".gitmodules": history.git("show", "HEAD^:.gitmodules")})
    changed = Git(history.root).changed_paths("HEAD^", "HEAD")
    history.write({".gitmodules": ""})
    assert "module" in changed


def test_edits_that_clash_in_white_space_alone_still_clash(repo):
    base, spaced, edited = (repo.commit({"a": text}) for text in ("a b\n", "a  b\n", "a c\n"))
    assert Trees(repo.project).replay(base, edited, spaced) is None


@pytest.mark.slow
def test_checks_agents_and_hooks_see_the_users_settings_and_the_commit_reads_right(shop):
    tell = f'"$(git config color.ui) $(git config diff.context)" >> "{shop.outside}/seen"'
    shop.set_up(checks=[{"name": "tests", "run": f"echo check $GIT_DIFF_OPTS {tell}"}], commit_message="Café {id}")
    shop.hook("pre-commit", f"echo hook {tell}")
    assert shop.script(implementer=[MENDED | {"sh": f"echo agent $GIT_DIFF_OPTS {tell}"}]).run().accepted
    seen, options = set((shop.outside / "seen").read_text().splitlines()), HOSTILE_GIT["GIT_DIFF_OPTS"]
    assert seen == {f"check {options} always 0", f"agent {options} always 0", "hook always 0"}
    assert "Dev Café US-001" in shop.git("log", "--all", "--format=%an %s")
