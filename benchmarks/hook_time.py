"""The hook before a tool call beside `python -c pass`, with a run open: `python benchmarks/hook_time.py [RULES]`.

The cases take turns, so that a busy machine slows all alike. Each figure is the median of 60 processes.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COCKPIT = str(Path(sys.executable).with_name("cockpit"))
ROUNDS = 60
SETTINGS = 'version: 1\nagents: {a: {kind: command, command: [cat]}}\nchecks: [{name: tests, run: "true"}]\n'
CASES = {
    "write, allowed": ("Write", {"file_path": ".agent/harness/_analysis.md", "content": "x\n" * 500}, False),
    "write, denied": ("Write", {"file_path": "tests/test_cart.py", "content": "x\n" * 500}, True),
    "shell": ("Bash", {"command": "pytest -q | tail"}, False),
    "shell, naming cockpit": ("Bash", {"command": "cd . && python -m cockpit approve"}, True),
}


def open_run(root: Path, rules: int) -> None:
    rule = {"version": 1, "status": "active", "condition": "listing orders", "action": "pass a page size"}
    lines = (json.dumps({"rule_id": f"r_{n}", "scope": [f"src/part{n}"], **rule}) + "\n" for n in range(rules))
    (root / ".agent").mkdir()
    (root / ".agent/rules.jsonl").write_text("".join(lines))
    (root / "cockpit.yaml").write_text(SETTINGS)
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm Start"
    subprocess.run(f"git init -q && git add -A && {commit}", shell=True, cwd=root, check=True)
    subprocess.run([COCKPIT, "start", "add a login page"], cwd=root, check=True, capture_output=True)


def timed(command: list[str], stdin: str, denies: bool) -> tuple[float, float]:
    """Milliseconds on the clock, and of CPU."""
    began = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert child.stdin and child.stdout
    child.stdin.write(stdin)
    child.stdin.close()
    answer, usage = child.stdout.read(), os.wait4(child.pid, 0)[2]
    assert ('"deny"' in answer) == denies, answer
    return (time.perf_counter() - began) * 1000, (usage.ru_utime + usage.ru_stime) * 1000


def main(rules: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        open_run(Path(folder), rules)
        jobs = {"python -c pass": ([sys.executable, "-c", "pass"], "", False)}
        for name, (tool, arguments, denies) in CASES.items():
            payload = {"hook_event_name": "PreToolUse", "cwd": folder, "tool_name": tool, "tool_input": arguments}
            jobs[name] = ([COCKPIT, "hook", "claude"], json.dumps(payload), denies)
        rounds = [{name: timed(*job) for name, job in jobs.items()} for _ in range(ROUNDS)]
    medians = {name: [statistics.median(each[name][kind] for each in rounds) for kind in (0, 1)] for name in jobs}
    base_clock, base_cpu = medians["python -c pass"]
    for name, (clock, cpu) in medians.items():
        print(f"{name:24}{clock:6.1f} ms {clock / base_clock:5.2f}x    CPU {cpu:5.1f} ms {cpu / base_cpu:5.2f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
