"""Agent calls and prompt characters by role, in whole runs: `python benchmarks/agent_cost.py`."""

import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from projects import cockpit, commit, git, source
from rows import line
from scripted_agent import MODULES, WRONG

FUNCTIONS_IN_A_MODULE = 100
WAITS = 3


def make_shop(root: Path) -> Path:
    """Three modules of 700 lines, with every role on and the default settings. Gives the file of the calls."""
    calls = root.with_suffix(".calls")
    agent = [sys.executable, str(Path(__file__).with_name("scripted_agent.py")), str(calls)]
    settings = {
        "version": 1,
        "agents": {"script": {"kind": "command", "command": agent}},
        "checks": [{"name": "tests", "run": f"{shlex.quote(sys.executable)} -m pytest -q"}],
    }
    files = {f"shop/{module}.py": source(FUNCTIONS_IN_A_MODULE, changed=False) for module in MODULES.values()}
    files = {name: f"{text}def kilos(weight):\n{WRONG}" for name, text in files.items()}
    files["tests/test_kilos.py"] = "from shop.orders import kilos\n\n\ndef test_kilos():\n    assert kilos(2000) == 2\n"
    files |= {"shop/__init__.py": "", ".gitignore": "__pycache__/\n", "cockpit.yaml": json.dumps(settings)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    git(root, "init", "--quiet")
    git(root, "config", "user.name", "Bench")
    git(root, "config", "user.email", "bench@localhost")
    commit(root)
    return calls


def approve_and_go_on(root: Path) -> None:
    cockpit(root, "approve")
    cockpit(root, "run", exits=WAITS)


def develop(root: Path) -> None:
    """The auditor sends the design back once, and the person the change."""
    cockpit(root, "run", "Charge fees on orders, invoices and refunds; members pay half", exits=WAITS)
    approve_and_go_on(root)
    approve_and_go_on(root)
    cockpit(root, "reject", "-m", "Orders also need tariff 9.")
    cockpit(root, "run", exits=WAITS)


def fix(root: Path) -> None:
    cockpit(root, "run", "A parcel of 1001 g is charged as one kilo", "--flow", "fix", exits=WAITS)
    approve_and_go_on(root)


def measure(folder: Path) -> Iterator[str]:
    for play, most_calls, most_chars in ((develop, 20, 250_000), (fix, 5, None)):
        root = folder / f"cost-{play.__name__}"
        log = make_shop(root)
        play(root)
        cockpit(root, "approve")
        if not (root / "docs/harness/history.jsonl").exists():
            raise SystemExit(f"{play.__name__} did not reach DONE")
        calls = [(role, int(size)) for role, size in map(str.split, log.read_text().splitlines())]
        yield line(f"{play.__name__}: agent calls", len(calls), "", most_calls, "")
        thousands = sum(size for _, size in calls) / 1000
        yield line(f"{play.__name__}: prompt characters", thousands, "k", most_chars and most_chars / 1000, "")
        for role in dict(calls):
            sizes = [size for each, size in calls if each == role]
            yield line(f"  {role}", sum(sizes) / 1000, "k", None, f"{len(sizes)} × up to {max(sizes):,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cockpit-bench-") as scratch:
        for row in measure(Path(scratch)):
            print(row, flush=True)
