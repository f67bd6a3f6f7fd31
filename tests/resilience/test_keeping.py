"""Moving files and HEAD never takes the only copy of anything."""

import os
import signal
import subprocess

import pytest

from cockpit.git.gateway import Git, GitError
from cockpit.git.saved_commits import saved_commits
from cockpit.git.stale_locks import clear_own_locks, taking_locks
from cockpit.runs.checkout import RunCheckout
from tests.support import wait_for


@pytest.fixture
def work(repo):
    repo.commit({".gitignore": ".env\nbuild/\n", "a.txt": "a\n", "b.txt": "b\n"})
    return RunCheckout(repo.project, "run")


def saved(repo, name, path):
    found = saved_commits(Git(repo.root))
    return [repo.git("show", f"{each.revision}:{path}") for each in found if f"/{name}-" in each.ref]


def die_holding(project, name):
    if (child := os.fork()) == 0:
        with taking_locks(project, name):
            os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(child, 0)


def test_ignored_files_outlive_an_edit_of_gitignore(repo, work):
    repo.write({".env": "KEY=1\n", "build/deep/out": "built\n"})
    base = work.trees.snapshot()
    repo.write({".gitignore": "", "new.txt": "new\n"})
    work.replace(work.trees.snapshot(), base, "set-aside")
    assert (repo.read(".env"), repo.read("build/deep/out"), work.trees.snapshot()) == ("KEY=1\n", "built\n", base)


@pytest.mark.parametrize(("mine", "theirs"), [(".env", ".env"), (".env", ".env/inside"), ("build/out", "build")])
def test_an_ignored_file_in_the_way_is_saved(repo, work, mine, theirs):
    repo.write({mine: "mine\n"})
    disk = work.trees.snapshot()
    work.trees.restore(disk, work.trees.with_file(disk, theirs, b"theirs\n"))
    assert (repo.read(theirs), saved(repo, "overwritten", mine)) == ("theirs\n", ["mine"])


def test_an_edit_made_after_the_snapshot_is_never_overwritten(repo, work):
    disk = work.trees.snapshot()
    repo.write({"b.txt": "typed just now\n"})
    work.trees.restore(disk, work.trees.with_file(disk, "a.txt", b"other\n"))
    with pytest.raises(GitError):
        work.trees.restore(disk, work.trees.with_file(disk, "b.txt", b"other\n"))
    work.trees.finish_restoring()
    assert (repo.read("a.txt"), repo.read("b.txt")) == ("other\n", "typed just now\n")


def test_what_is_only_staged_and_commits_that_leave_a_branch_are_saved(repo, work):
    base = repo.git("rev-parse", "HEAD")
    repo.commit({"b.txt": "committed\n"})
    repo.write({"a.txt": "staged\n"})
    repo.git("add", "a.txt")
    repo.write({"a.txt": "a\n"})
    work.point("main", base)
    assert (saved(repo, "staged", "a.txt"), saved(repo, "commits", "b.txt")) == (["staged"], ["committed"])


def test_an_index_that_is_busy_for_a_moment_is_waited_for(repo, work, monkeypatch):
    lock = repo.root / ".git/index.lock"
    lock.touch()
    monkeypatch.setattr("cockpit.git.gateway.time.sleep", lambda seconds: lock.unlink(missing_ok=True))
    work.stage(work.trees.with_file("HEAD", "c.txt", b"c\n"))
    assert repo.git("ls-files", "c.txt") == "c.txt"


def test_an_unchanged_look_still_sees_what_git_would_not_list(repo, work):
    repo.write({".env": "tracked, though ignored\n"})
    repo.git("add", "-f", ".env")
    repo.commit()
    whole = work.trees.snapshot()
    repo.write({".env": None})
    assert work.trees.snapshot() == work.trees.snapshot() != whole
    repo.write({".env": "tracked, though ignored\n"})
    assert work.trees.snapshot() == whole
    repo.write({"notes": "mine\n"})
    assert work.trees.snapshot() != whole
    repo.write({".git/info/exclude": "notes\n"})
    assert work.trees.snapshot() == whole


def test_only_a_lock_that_cockpits_git_may_have_left_is_removed(repo, work):
    older, unnamed, own = (repo.root / ".git" / name for name in ("index.lock", "config.lock", "HEAD.lock"))
    older.touch()
    wait_for(lambda: unnamed.touch() or unnamed.stat().st_ctime_ns > older.stat().st_ctime_ns)
    die_holding(repo.project, "index")
    die_holding(repo.project, "HEAD")
    own.touch()
    unnamed.touch()
    clear_own_locks(repo.project)
    assert (older.exists(), unnamed.exists(), own.exists()) == (True, True, False)


def test_the_lock_of_a_live_git_stays_even_after_a_crash(repo, work, monkeypatch):
    monkeypatch.setattr("cockpit.git.stale_locks._PATIENCE_SECONDS", 0)
    die_holding(repo.project, "index")
    repo.write({"a.txt": "edited\n"})
    editor = {"GIT_EDITOR": "touch .git/editing; read line; echo mine >"}
    with subprocess.Popen(
        ["git", "commit", "-qa"], cwd=repo.root, env=os.environ | editor, stdin=subprocess.PIPE
    ) as git:
        wait_for((repo.root / ".git/editing").exists)
        clear_own_locks(repo.project)
        assert (repo.root / ".git/index.lock").exists()
    assert (git.returncode, repo.git("log", "-1", "--format=%s")) == (0, "mine")
