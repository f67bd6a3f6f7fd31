"""`cockpit verify` as a CI job calls it: exit codes, annotations and shallow clones."""

import json
import re
from urllib.parse import unquote

import pytest

from tests.support import Repo

GITHUB = ("verify", "--format", "github")
COMMANDS = "::add-mask::a\n  ::error::b\n:\x1b[m:error::c\nd\r::error::e\n\u00a0:::f ##[error]g #\ufe0f#[error]h 5%0A"


def settings(run, name="tests"):
    return {"cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": name, "run": run}], "require_proof": False})}


def commands_in(done):
    """Each as GitHub's runner reads it: its name, its properties and its message."""
    assert "##[" not in done.stdout + done.stderr
    lines = [line.strip() for line in re.split("[\r\n]", f"{done.stdout}\n{done.stderr}")]
    found = []
    for head, _, message in (line[2:].partition("::") for line in lines if line.startswith("::")):
        name, _, listed = head.partition(" ")
        properties = (each.partition("=") for each in listed.split(","))
        found.append((name, {key: unquote(value) for key, _, value in properties}, unquote(message)))
    return found


@pytest.mark.parametrize(
    ("run", "text", "codes", "levels"),
    [
        ("true", "x = 2\n", [0, 0], []),
        ("true", "x = 2  # noqa\n", [3, 0], ["warning"]),
        ("grep 1 a.py", "x = 2  # noqa\n", [1, 1], ["error", "warning"]),
        ("no-such-tool", "x = 2  # noqa\n", [3, 3], ["error", "warning"]),
    ],
    ids=["accepted", "held", "rejected", "unavailable"],
)
def test_a_team_can_let_doubts_pass_and_nothing_else(repo, run, text, codes, levels):
    repo.commit({"a.py": "x = 1\n"} | settings(run))
    repo.write({"a.py": text})
    strict, lenient = repo.cockpit(*GITHUB), repo.cockpit(*GITHUB, "--fail-on", "fault")
    assert [strict.returncode, lenient.returncode] == codes
    assert [name for name, _, _ in commands_in(lenient)] == levels


def test_a_finding_is_on_its_line_and_no_other_text_is_a_command(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    path = "a,line=9::100%25\n::error::b.py"
    repo.commit({"said": ""} | settings("! grep . said", name="##[error]x"))
    repo.write({path: "x = 1\ny = 2  # noqa\n", "said": COMMANDS})
    fault, doubt = commands_in(repo.cockpit(*GITHUB))
    assert (fault[0], fault[1]["title"]) == ("error", "cockpit: check-failed")
    assert "::add-mask::a\n" in fault[2] and "5%0A" in fault[2]
    assert doubt[:2] == ("warning", {"title": "cockpit: suppression", "file": path, "line": "2"})
    assert (tmp_path / "summary").read_text().startswith("### cockpit · Rejected")


def test_bad_input_is_one_annotation(repo):
    repo.commit()
    done = repo.cockpit(*GITHUB, "--fail-on", "fault", "--base", f"x\n{COMMANDS}")
    ((name, _, message),) = commands_in(done)
    assert (done.returncode, name, "is no commit here" in message) == (2, "error", True)


@pytest.fixture
def forked(repo):
    """`topic` left `main` at `fork`. `main` also reaches `start` by a short way, through a merge."""
    repo.commit(settings("true"), "start")
    repo.git("branch", "side")
    repo.fork = repo.commit({"a": "1"}, "fork")
    repo.git("branch", "topic")
    for number in range(4):
        repo.commit({"b": str(number)})
    for branch in ("side", "topic"):
        repo.git("switch", "-q", branch)
        repo.commit({branch: "1"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    return repo


@pytest.mark.parametrize(("depth", "git_finds"), [(1, None), (3, "start")])
def test_a_shallow_clone_that_hides_the_fork_is_refused_and_the_advice_works(forked, tmp_path, depth, git_finds):
    clone = Repo(tmp_path / "clone", git=False)
    clone.git("clone", "-q", f"--depth={depth}", "--no-single-branch", "-b", "topic", forked.root.as_uri(), ".")
    if git_finds:
        assert clone.git("log", "-1", "--format=%s", clone.git("merge-base", "origin/main", "HEAD")) == git_finds
    done = clone.cockpit("verify", "--base", "origin/main")
    assert (done.returncode, "`git fetch --unshallow`" in done.stderr) == (2, True)
    clone.git("fetch", "-q", "--unshallow")
    assert clone.json("verify", "--base", "origin/main")["base"] == forked.fork


def test_a_shallow_clone_that_holds_the_base_is_judged(forked, tmp_path):
    clone = Repo(tmp_path / "clone", git=False)
    clone.git("clone", "-q", "--depth=2", forked.root.as_uri(), ".")
    assert clone.json("verify", "--base", "HEAD^")["base"] == forked.git("rev-parse", "main^")


def test_unrelated_histories_are_refused(repo):
    repo.commit()
    repo.git("switch", "-q", "--orphan", "pages")
    repo.commit({"a": "1"})
    done = repo.cockpit("verify", "--base", "main")
    assert (done.returncode, "share no history" in done.stderr) == (2, True)
