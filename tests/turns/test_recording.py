import json
import os
import re
import shutil
import time

from cockpit.base.files import file_clock
from cockpit.git import bulk, private_index
from cockpit.project.paths import RULES_FILE
from cockpit.turns import store
from cockpit.turns.presence import presences
from cockpit.turns.snapshots import take_snapshot
from tests.beside.agent import refusal
from tests.support import wait_for
from tests.turns.conftest import Beside

TOKEN = "ghp_" + "q8Zr2LmX0vB7nT4kW9sYd3FhJ6cA1eU5oP0i"


def paths(turn):
    return [file.path for file in turn.files]


def a_moment_later(repo):
    now = file_clock(repo.root.parent)
    wait_for(lambda: file_clock(repo.root.parent) > now)


def test_a_turn_lists_its_files_and_leaves_git_as_it_was(unverified, repo):
    repo.write({"staged.txt": "mine\n"})
    repo.git("add", "staged.txt")
    index, refs = (repo.root / ".git/index").read_bytes(), repo.git("log", "--all", "--format=%H")
    files = {"src/cart.txt": None, "src/新 file.txt": "a\nb\n", "logo.png": b"\0\1", "__pycache__/a.pyc": b"\0"}
    unverified.turn(files, prompt=f"Use {TOKEN}，数据库密码是 Zhmima5566x")
    [turn] = unverified.turns
    assert [(file.path, file.change, file.added, file.removed) for file in turn.files] == [
        ("logo.png", "added", None, None),
        ("src/cart.txt", "deleted", 0, 20),
        ("src/新 file.txt", "added", 2, 0),
    ]
    assert turn.prompt.startswith("Use ") and TOKEN not in turn.prompt and "Zhmima" not in turn.prompt
    assert (repo.root / ".git/index").read_bytes() == index and repo.git("log", "--all", "--format=%H") == refs


def test_snapshots_outlive_a_gc_and_no_push_sends_them(unverified, repo, tmp_path):
    unverified.turn({"key.txt": TOKEN})
    blob = repo.git("hash-object", "key.txt")
    repo.git("gc", "-q", "--prune=now")
    assert repo.git("show", f"{unverified.turns[0].after}:key.txt") == TOKEN
    repo.git("init", "-q", "--bare", str(tmp_path / "remote"))
    repo.git("push", "-q", "--mirror", str(tmp_path / "remote"))
    assert blob not in repo.git("-C", str(tmp_path / "remote"), "cat-file", "--batch-all-objects", "--batch-check")


def test_what_the_person_saves_between_the_agents_commands_is_not_the_turns(unverified, repo):
    unverified.is_prompted()
    unverified.runs(lambda: repo.write({"by_command.txt": "x\n"}))
    a_moment_later(repo)
    repo.write({"mine.txt": "x\n"})
    unverified.wrote("by_tool.txt")
    unverified.stops("Done.")
    unverified.is_prompted("Why?")
    repo.write({"mine.txt": "y\n"})
    unverified.stops("Because.")
    assert [(paths(turn), turn.others_files) for turn in unverified.turns] == [
        (["by_command.txt", "by_tool.txt"], ["mine.txt"]),
        ([], ["mine.txt"]),
    ]


def test_an_interrupted_turn_ends_at_the_next_prompt_without_the_persons_edits(unverified, repo):
    unverified.is_prompted()
    unverified.runs(lambda: repo.write({"a.txt": "x\n"}))
    a_moment_later(repo)
    unverified.hook("before", **unverified.running("rm -r src"))  # the person refuses it
    repo.write({"mine.txt": "x\n"})
    unverified.is_prompted("No, like this")
    first, second = unverified.turns
    assert (paths(first), first.interrupted, second.ended) == (["a.txt"], True, None)


def test_a_command_whose_end_is_reported_after_the_next_began_keeps_its_files(unverified, repo):
    unverified.is_prompted()
    unverified.hook("before", **unverified.running("./first.sh"))
    repo.write({"a.txt": "x\n"})
    a_moment_later(repo)
    unverified.hook("before", **unverified.running("./second.sh"))
    unverified.hook("after", **unverified.running("./first.sh"))
    unverified.stops("Done.")
    assert paths(unverified.turns[0]) == ["a.txt"]


def test_a_refused_call_and_a_rename_leave_the_persons_work_theirs(unverified, repo):
    unverified.is_prompted()
    unverified.hook("before", **unverified.running("rm -r src"))
    unverified.hook("before", **unverified.writing("mine.txt"))
    repo.write({"mine.txt": "x\n"})
    (repo.root / "src").rename(repo.root / "lib")
    a_moment_later(repo)
    unverified.runs(lambda: repo.write({"a.txt": "x\n"}))
    unverified.hook("before", **unverified.running("./last.sh"))  # the stop comes before its report
    repo.write({"b.txt": "x\n"})
    unverified.stops("Done.")
    assert paths(unverified.turns[0]) == ["a.txt", "b.txt"]


def test_two_agents_get_their_own_files_and_share_what_cannot_be_told_apart(unverified, repo):
    other = Beside(repo, "codex", "other")
    unverified.is_prompted()
    other.is_prompted()
    unverified.runs(lambda: repo.write({"claudes.txt": "x\n"}))
    a_moment_later(repo)
    other.runs(lambda: repo.write({"codexs.txt": "x\n"}))
    a_moment_later(repo)
    unverified.stops("Done.")
    assert [(paths(turn), turn.shared_with) for turn in unverified.turns[:1]] == [(["claudes.txt"], [])]
    assert "codexs.txt" not in repo.git("ls-tree", unverified.turns[0].after)
    unverified.is_prompted()
    unverified.runs(lambda: other.runs(lambda: repo.write({"whose.txt": "x\n"})))
    other.stops("Done.")
    assert (paths(other.turns[1]), other.turns[1].shared_with) == (["codexs.txt", "whose.txt"], [3])


def test_a_file_that_only_comes_into_view_or_leaves_it_is_not_changed(unverified, repo):
    repo.write({".env": "SECRET=1\n", "notes.txt": "mine\n"})
    a_moment_later(repo)
    unverified.is_prompted()
    unverified.runs(lambda: (repo.write({".gitignore": "notes.txt\n"}), repo.git("commit", "-qam", "Ignore")))
    unverified.stops("Done.")
    assert paths(unverified.turns[0]) == [".gitignore"]


def test_a_moved_folder_is_the_turns(unverified, repo):
    a_moment_later(repo)
    unverified.is_prompted()
    unverified.runs(lambda: (repo.root / "src").rename(repo.root / "lib"))
    unverified.stops("Done.")
    assert paths(unverified.turns[0]) == ["lib/cart.txt", "src/cart.txt"]


def test_bulk_is_named_and_not_stored(unverified, repo, monkeypatch):
    monkeypatch.setattr(bulk, "MOST_IN_A_FOLDER", 3)
    packages = {f"web/node_modules/{number}/index.js": str(number) for number in range(4)}
    unverified.turn({"dump.bin": b"x" * (bulk.LARGEST_BYTES + 1), "web/app.js": "1\n", **packages})
    [turn] = unverified.turns
    assert (paths(turn), turn.too_large) == (["web/app.js"], ["dump.bin", "web/node_modules/"])
    assert repo.git("hash-object", "dump.bin") not in repo.git("cat-file", "--batch-all-objects", "--batch-check")


def test_the_agent_is_working_then_waiting_then_idle(unverified, repo):
    def state():
        return presences(repo.project, unverified.turns)[0].state

    unverified.is_prompted()
    unverified.wrote("src/new.txt", "a\nb\n")
    unverified.runs(lambda: None, f"curl -H 'Authorization: {TOKEN}'")
    activity = [text for _, text in presences(repo.project, unverified.turns)[0].activity]
    assert state() == "working" and activity[0] == "Edit src/new.txt +2" and TOKEN not in activity[1]
    unverified.hook("notice", notification_type="permission_prompt")
    assert state() == "waiting"
    unverified.hook("notice", notification_type="idle_prompt")
    assert state() == "idle" and paths(unverified.turns[0]) == ["src/new.txt"]
    unverified.turn({}, "Euros or dollars?")
    assert state() == "waiting"


def test_old_and_damaged_turns_go_and_numbers_are_not_reused(unverified, repo, monkeypatch):
    monkeypatch.setattr(store, "MOST_TURNS", 3)
    for _ in range(4):
        unverified.is_prompted()
    assert [turn.number for turn in unverified.turns] == [2, 3, 4]
    (repo.project.turns_dir / "4.json").write_text("{")
    long_ago = time.time() - 31 * 86400
    for number in (2, 3):
        os.utime(repo.project.turns_dir / f"{number}.json", (long_ago, long_ago))
    unverified.is_prompted()
    assert [turn.number for turn in unverified.turns] == [5]


def test_the_hooks_of_a_turn_load_nothing_slow(unverified, repo):
    repo.project.seen_commands_file.unlink()  # or a verifier would be left waiting
    repo.write({RULES_FILE: json.dumps({"rule_id": "r_1", "action": "Keep prices in cents", "status": "active"})})
    assert "in cents" in unverified.hook_as_a_process("prompt", prompt="Hi")[0].stdout  # it reads the rules
    repo.write({"a.py": "x = 1\n"})
    slow = {"pydantic", "psutil", "git", "rich", "click", "yaml", "logging", "dataclasses", "tempfile", "pathspec"}
    for moment, fields in (("stop", {}), ("prompt", {"prompt": "Hi"}), ("after", unverified.writing("a.py"))):
        _, loaded = unverified.hook_as_a_process(moment, **fields)
        assert "cockpit" in loaded and not loaded & slow, moment
    assert len(unverified.turns) == 2


def test_the_hook_at_a_prompt_starts_few_git_processes(unverified, repo, monkeypatch, tmp_path):
    repo.project.seen_commands_file.unlink()
    repo.write({"notes.txt": "mine\n"})
    unverified.hook("prompt", prompt="Hi")
    unverified.hook("stop")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    unverified.hook_as_a_process("prompt", prompt="Hi")
    commands = sorted(re.findall(r"built-in: git (\S+)", trace.read_text()))
    assert commands == ["add", "diff-tree", "ls-files", "ls-files", "update-index", "update-index", "write-tree"]


def test_the_persons_decisions_are_denied_with_no_run_open(unverified):
    for command in ("cockpit rewind 1", "cockpit turns 1 --approve", "cockpit turns --allow"):
        assert "the person's decision" in unverified.tries_to_run(command)
    assert not refusal(unverified.hook("before", **unverified.running("cockpit turns 1")))


def test_a_snapshot_from_the_last_hooks_index_equals_one_from_nothing(repo, monkeypatch, tmp_path):
    repo.commit({"a": "1\n", "dir/b": "2\n", "kept.log": "3\n"})
    repo.git("config", "core.excludesFile", str(ignored := tmp_path / "ignored"))
    work = repo.project.for_turns().work_dir
    steps = [
        lambda: repo.write({"new.log": "4\n", "a": None, "kept.log": None, "dir/b": "5\n"}),
        lambda: ignored.write_text("*.log\n"),
        lambda: repo.write({"kept.log": "6\n", "a/c": "7\n", "dir/b": "2\n"}),
        lambda: repo.git("gc", "--quiet", "--prune=now"),
        lambda: repo.commit({"d": "8\n"}),
    ]
    trees = []
    for step in steps:
        step()
        monkeypatch.setattr(private_index, "_left", {})
        trees.append(take_snapshot(repo.project).tree)
        work.rename(aside := work.with_name("aside"))
        assert take_snapshot(repo.project).tree == trees[-1]
        shutil.rmtree(work)
        aside.rename(work)
    assert len(set(trees)) == 4
