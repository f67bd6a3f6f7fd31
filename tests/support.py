"""A real scratch repository, and the few verbs that tests drive it with."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from cockpit.__main__ import main
from cockpit.cli.main import cockpit as commands
from cockpit.project.paths import Project

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit}}"
HOSTILE_GIT = {
    "GIT_CONFIG_SYSTEM": str(Path(__file__).with_name("hostile.gitconfig")),
    "GIT_DIFF_OPTS": "--unified=9",
    "GIT_EXTERNAL_DIFF": "false",
    "GIT_LITERAL_PATHSPECS": "1",
}

_PATIENCE_SECONDS = 180


def plain_git_environment():
    """For the git commands of a test itself."""
    return {name: value for name, value in os.environ.items() if name not in HOSTILE_GIT} | {"GIT_CONFIG_NOSYSTEM": "1"}


class Repo:
    def __init__(self, root, *, git=True):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q", "-b", "main")

    @property
    def project(self):
        return Project.find(self.root)

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def git(self, *args):
        env = plain_git_environment()
        done = subprocess.run(["git", *args], cwd=self.root, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None, message="Start"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def cockpit(self, *args, stdin="", fresh=False):
        """The command in a process of its own: a fork, which has nothing to import, or a `fresh` interpreter."""
        alone = threading.active_count() == 1  # a fork would inherit the locks of other threads
        done = (_forked if alone and not fresh else _started)(self.root, list(map(str, args)), stdin)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args):
        done = self.cockpit(*args, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


def _started(folder, args, stdin):
    command = [sys.executable, "-m", "cockpit", *args]
    return subprocess.run(
        command, cwd=folder, input=stdin, capture_output=True, encoding="utf-8", timeout=_PATIENCE_SECONDS
    )


def _forked(folder, args, stdin):
    for word in args[:1]:
        commands.get_command(None, word)  # imported here, it is there for every later fork
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile("a+", encoding="utf-8")) for _ in range(3)]
        streams[0].write(stdin)
        streams[0].seek(0)
        if (child := os.fork()) == 0:
            _become_cockpit(folder, args, streams)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code != -signal.SIGALRM, f"{args} never ended"
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(args, code, streams[1].read(), streams[2].read())


def _become_cockpit(folder, args, streams):
    code = 1
    try:
        signal.alarm(_PATIENCE_SECONDS)
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            os.dup2(streams[number].fileno(), number)
            errors = "backslashreplace" if name == "stderr" else "surrogateescape"
            setattr(sys, name, os.fdopen(number, "w" if number else "r", 1, "utf-8", errors))
        os.chdir(folder)
        sys.argv, tempfile.tempdir = ["cockpit", *args], None
        try:
            main()
        except SystemExit as ending:
            sys.stdout.flush()
            code = int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
