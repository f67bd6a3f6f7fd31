"""A real scratch repository, and the few verbs that tests drive it with."""

import json
import subprocess
import sys
import time
from pathlib import Path

from cockpit.workspace.project import Project

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml={{junit}}"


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
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None, message="Start"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def cockpit(self, *args, stdin=""):
        command = [sys.executable, "-m", "cockpit", *args]
        done = subprocess.run(command, cwd=self.root, input=stdin, capture_output=True, encoding="utf-8", timeout=180)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args):
        done = self.cockpit(*args, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
