"""The scratch projects that are measured."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from review_keys import source
from rules import make_project as make_rules
from todo_keys import make_tasks

COCKPIT = str(Path(sys.executable).with_name("cockpit"))
PLAN = "tasks/prd-bench.md"
BUILDS = 'cat > /dev/null; echo "value = 1" > "$COCKPIT_STORY.py"; echo "<ralph>STORY_DONE</ralph>"'


def git(root: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def commit(root: Path) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message", "Next")


def cockpit(root: Path, *arguments: str, exits: int = 0) -> None:
    done = subprocess.run([COCKPIT, *arguments], cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != exits:
        raise SystemExit(f"cockpit {' '.join(arguments)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")


def write_plan(root: Path, stories: int, agent: str = BUILDS, name: str = "US") -> None:
    """The agent is a shell line, and the one check is `true`, so that the time is cockpit's own."""
    settings = {
        "version": 1,
        "agents": {"script": {"kind": "command", "command": ["sh", "-c", agent]}},
        "roles": dict.fromkeys(("reviewer", "verifier", "auditor"), "none"),
        "checks": [{"name": "tests", "run": "true"}],
        "require_proof": False,
    }
    (root / "cockpit.yaml").write_text(json.dumps(settings))
    (root / PLAN).parent.mkdir(exist_ok=True)
    body = "".join(f"### {name}-{n:03}: Part {n}\n- [ ] Part {n} works\n\n" for n in range(1, stories + 1))
    (root / PLAN).write_text(f"# Bench\n\n## User Stories\n\n{body}")
    commit(root)


@dataclass
class Size:
    """One column of the table: `scale` times the usual data, among `files` other committed files."""

    folder: Path
    scale: int
    files: int

    def repository(self, name: str, *, rules: int = 0) -> Path:
        root = self.folder / name
        make_rules(root, rules, 0)
        for number in range(self.files):
            path = root / f"src/part{number // 100}/file{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"value = {number}\n")
        commit(root)
        return root

    @cached_property
    def board(self) -> Path:
        """1,000 tasks, and no run."""
        make_tasks(root := self.repository("board"), 1000 * self.scale)
        write_plan(root, 1)
        return root

    @cached_property
    def waiting(self) -> Path:
        """1,000 tasks, 5,000 rules, and a run of eight stories that waits for approval."""
        make_tasks(root := self.repository("waiting", rules=5000 * self.scale), 1000 * self.scale)
        write_plan(root, 8 * self.scale)
        cockpit(root, "run", PLAN, exits=3)
        return root

    @cached_property
    def crowded(self) -> Path:
        """10,000 tasks, 5,000 rules and a change of 50,000 lines, half of it in one file."""
        make_tasks(root := self.repository("crowded", rules=5000 * self.scale), 10_000 * self.scale)
        lines = 50_000 * self.scale
        sizes = {"a.py": lines // 20} | {f"part{n:04}.py": 25 for n in range(lines // 500)}
        for changed in (False, True):
            for name, functions in sizes.items():
                (root / name).write_text(source(functions, changed), encoding="utf-8")
            if not changed:
                commit(root)
        return root
