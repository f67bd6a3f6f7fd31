import subprocess
import sys

import pytest

from cockpit.base.errors import CockpitError
from cockpit.rules.event_log import read_events, record_generation
from cockpit.rules.write_recorder import Recorder, watch
from tests.support import wait_for

CODE = "def due():\n    start = now()\n    return start + DAY\n"


def recorded(repo, kind):
    return [event["payload"] for event in read_events(repo.project) if event["event"] == kind]


def writer(repo, run_is_working=lambda: False):
    recorder = Recorder(repo.project, lambda text: None, run_is_working)

    def write(files):
        repo.write(files)
        recorder.notice(repo.root / name for name in files)

    write.recorder = recorder
    return write


def test_ignored_folders_get_no_watch_and_ignored_files_no_event(repo):
    repo.write(
        {".gitignore": "node_modules/\n*.log\n", "src/.gitignore": "!keep.log\n/made\n", ".git/info/exclude": "mine"}
    )
    repo.write({"node_modules/a/b.js": "", "src/made/x": "", "src/old.py": "a\nb\n", "src/gone.py": "a\n"})
    write = writer(repo)
    assert write.recorder.folders == {"", "src"}
    write({"a.log": "x", "mine": "x", "src/keep.log": "x", "src/old.py": "a\nc\nd\n", "src/gone.py": None})
    assert [(each["path"], each["operation"], each["summary"]) for each in recorded(repo, "generation")] == [
        ("src/gone.py", "delete", "+0 -1"),
        ("src/keep.log", "create", "+1 -0"),
        ("src/old.py", "edit", "+2 -1"),
    ]
    write({".gitignore": "node_modules/\n*.log\nsrc/\n"})
    assert (write.recorder.folders, recorded(repo, "generation")[3:][0]["path"]) == ({""}, ".gitignore")
    write({".gitignore": "*.log\n", "lib/deep/new.py": "a\n"})
    assert [each["path"] for each in recorded(repo, "generation")[4:]] == [".gitignore", "lib/deep/new.py"]


def test_a_persons_rewrite_of_an_agents_lines_is_a_correction(repo):
    repo.write({"a.py": "old = 1\n"})
    write = writer(repo)
    for agents in (CODE, CODE.replace("DAY", "WEEK")):  # the agent mending its own line corrects nothing
        new = [line for line in agents.splitlines() if line not in repo.read("a.py")]
        record_generation(repo.project, "s", "a.py", "edit", new, 0, agent="codex")
        write({"a.py": f"old = 1\n{agents}"})
    write({"a.py": repo.read("a.py").replace("old = 1", "old = 2")})
    write({"a.py": repo.read("a.py").replace("    ", "\t")})
    assert recorded(repo, "feedback") == []
    write({"a.py": repo.read("a.py").replace("now()", "now(UTC)")})
    write({"a.py": repo.read("a.py").replace("now(UTC)", "now(tz=UTC)")})
    assert recorded(repo, "feedback") == [
        {"tag": "correction", "path": "a.py", "line": 3, "agent": "codex"}
        | {"code": "\tstart = now()", "rewritten": "\tstart = now(UTC)"}
    ]


def test_a_run_and_git_itself_correct_nothing(repo):
    repo.commit({"a.py": CODE.replace("now()", "then()").replace("due", "end").replace("DAY", "HOUR")})
    working = [False]
    write = writer(repo, lambda: working[0])
    write({"a.py": CODE})
    repo.commit()
    repo.git("reset", "-q", "--hard", "HEAD^")
    write.recorder.notice(())
    working[0] = True
    write({"a.py": CODE})
    assert (len(recorded(repo, "generation")), recorded(repo, "feedback")) == (2, [])


def test_watch_follows_new_folders_with_no_particular_agent(repo):
    command = [sys.executable, "-m", "cockpit", "watch"]
    with subprocess.Popen(command, cwd=repo.root, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert "Watching" in watcher.stderr.readline()
            with pytest.raises(CockpitError, match="watched already"):
                watch(repo.project, lambda: True, print, lambda: False)
            repo.write({"new/deep/a.py": CODE})
            wait_for(lambda: recorded(repo, "generation"))
            repo.write({"new/deep/a.py": CODE.replace("now()", "now(UTC)")})
            [correction] = wait_for(lambda: recorded(repo, "feedback"))
        finally:
            watcher.terminate()
            watcher.communicate()
    assert (watcher.returncode, correction["rewritten"], correction["presumed"]) == (0, "    start = now(UTC)", True)
