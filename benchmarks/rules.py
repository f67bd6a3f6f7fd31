"""`rules inject` with 5,000 rules and 500,000 events: `python benchmarks/rules.py`.

The baseline is one rule and no events. Runs are interleaved, and timed as whole processes in processor time.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cockpit.project.paths import RULES_FILE, Project
from cockpit.rules.event_log import record_event
from cockpit.rules.rule import DAY, stamp_of

RULES, EVENTS, DAYS, RUNS = 5000, 500_000, 100, 15
VERBS = ("validate", "log", "cache", "retry", "round", "escape", "close", "page", "lock", "sort")
NOUNS = ("order", "coupon", "invoice", "session", "token", "price", "address", "upload", "订单", "优惠券")


def make_project(root: Path, rules: int, events: int) -> Project:
    """A fifth of the events are mistakes, and a tenth are prompts that hold eight rules."""
    chance, now = random.Random(1), time.time()
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / RULES_FILE).parent.mkdir()
    with (root / RULES_FILE).open("w", encoding="utf-8") as file:
        for number in range(rules):
            verb, noun = chance.choice(VERBS), chance.choice(NOUNS)
            rule = {
                "rule_id": f"r_{number}",
                "version": 1,
                "status": "active",
                "scope": [f"src/part{number % 200}"] * (number % 10 != 0),
                "tag": f"tag{number % 997}",
                "symbols": [f"{verb}_{number}"] * (number % 5 == 0),
                "trigger_count": chance.randrange(20),
                "last_hit": stamp_of(now - chance.random() * 25 * DAY),
                "condition": f"changing the {noun} flow {number}",
                "action": f"{'never ' * (number % 4 == 0)}{verb} the {chance.choice(NOUNS)} first",
                "reason": f"the {noun} is otherwise left half done, and the next call fails",
            }
            print(json.dumps(rule, ensure_ascii=False), file=file)
    project = Project.find(root)
    for day in range(DAYS if events else 0):
        (project.state_dir / "events").mkdir(parents=True, exist_ok=True)
        stamp = stamp_of(now - (DAYS - day) * DAY) or ""
        with (project.state_dir / "events" / f"{stamp[:10]}.jsonl").open("w") as file:
            for number in range(events // DAYS):
                print(json.dumps({"ts": stamp, "session_id": f"s{day}", **make_event(number, chance)}), file=file)
    return project


def make_event(number: int, chance: random.Random) -> dict[str, object]:
    path, tag = f"src/part{chance.randrange(200)}/file{chance.randrange(20)}.py", f"tag{chance.randrange(997)}"
    if number % 5 == 0:
        return {"event": "feedback", "payload": {"tag": tag, "note": "the call was not paged", "path": path}}
    if number % 10 == 1:
        given = [f"r_{chance.randrange(RULES)}" for _ in range(8)]
        return {"event": "intent", "payload": {"prompt": "Build it. " * 30, "rules": given}}
    if number % 10 == 2:
        return {"event": "check", "payload": {"kind": "tests", "result": "passed"}}
    return {"event": "generation", "payload": {"path": path, "operation": "edit", "summary": "+3 -1"}}


def time_inject(project: Project) -> float:
    command = [sys.executable, "-m", "cockpit", "rules", "inject", "--files", "src/part7/a.py"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000


def measure_inject(small: Project, large: Project) -> None:
    time_inject(small)
    print(f"the first call, which builds the index: {time_inject(large):.0f} ms")
    times: dict[str, list[float]] = {
        "one rule": [],
        "large": [],
        "large, after a new hit": [],
        "large, after an edit": [],
    }
    for _ in range(RUNS):
        times["one rule"].append(time_inject(small))
        times["large"].append(time_inject(large))
        record_event(large, "s", "feedback", {"tag": "tag7", "path": "src/part7/a.py"})
        times["large, after a new hit"].append(time_inject(large))
        with (large.root / RULES_FILE).open("a") as file:
            print(file=file)
        times["large, after an edit"].append(time_inject(large))
    for name, each in times.items():
        median = statistics.median(each)
        print(f"{name:<24} {median:4.0f} ms  {median / statistics.median(times['one rule']):.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        large = make_project(Path(folder, "large"), RULES, EVENTS)
        measure_inject(make_project(Path(folder, "small"), 1, 0), large)
