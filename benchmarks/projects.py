"""The scratch projects that are measured."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rules import make_project as make_rules

from cockpit.project.paths import Project
from cockpit.turns import store
from cockpit.turns.model import ChangedFile, Turn, TurnVerdict

COCKPIT = str(Path(sys.executable).with_name("cockpit"))
PLAN = "tasks/prd-bench.md"
BUILDS = 'cat > /dev/null; echo "value = 1" > "$COCKPIT_STORY.py"; echo "<ralph>STORY_DONE</ralph>"'
SECTIONS = ("背景与动机", "最终目标", "基本假设", "实施边界以及实施细节", "可接受的风险", "验收标准", "更多细节")


def make_tasks(root: Path, count: int) -> None:
    """The first half are single tasks, and the rest come in families of five."""
    for index in range(count):
        top, child = (index, 0) if index < count // 2 else (index - index % 5, index % 5)
        number = f"{top + 1:05}" + (f".{child:02}" if child else "")
        status = "pending" if index < count // 2 or index % 3 else "done" if index % 2 else "abandon"
        body = "".join(
            f"\n## {title}\n第 {index} 项：在不改变接口的前提下完成。\n" for title in SECTIONS[: 3 + index % 5]
        )
        path = root / "todo" / status / f"step{number}_折扣_{index}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# 修复购物车折扣计算 {index}\n{body}", encoding="utf-8")


def source(functions: int, changed: bool) -> str:
    """Of every function's ten lines of diff, three are removed and three added."""
    rate, word = (90, "discounted") if changed else (100, "listed")
    return "".join(
        f'def price_{n}(order, coupon=None):\n    """第 {n} 项: the {word} price of an order, in cents."""\n'
        f"    items = [item for item in order.items if item.quantity > {n}]\n"
        f"    {word} = sum(item.price * item.quantity * {rate} // 100 for item in items)\n"
        f"    return {word} + shipping(order, coupon)\n\n\n"
        for n in range(functions)
    )


def install_packages(root: Path, megabytes: int) -> None:
    """20 files for each megabyte, as in a real `node_modules`: most are small, and a few hold the bulk."""
    (root / ".gitignore").write_text("node_modules/\n")
    for number in range(megabytes):
        package = root / f"node_modules/package{number}"
        for index in range(20):
            (package / f"lib{index % 3}").mkdir(parents=True, exist_ok=True)
            (package / f"lib{index % 3}/file{index}.js").write_bytes(os.urandom(2000 if index else 962_000))
    commit(root)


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
    def empty(self) -> Path:
        return self.repository("empty")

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
    def turns(self) -> Path:
        """1,000 judged turns, which is as many as are kept."""
        project = Project.find(self.repository("turns"))
        files = [ChangedFile(f"src/购物车/part{number}.py", "edited", 12, 3) for number in range(8)]
        marks = [("good", "tests 41/41"), ("partial", "9 of 12 lines proven")]
        for number in range(1, store.MOST_TURNS + 1):
            turn = Turn(number, "claude", "one", f"prompt number {number}\n" + "加上折扣 " * 100, time.time(), "")
            turn.ended, turn.files, turn.file_count, turn.added = turn.began, files, len(files), 96
            turn.result = TurnVerdict("accepted", marks=marks, proven=9, judged=12)
            store.save(project, turn)
        return project.root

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
