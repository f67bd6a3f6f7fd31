"""Key to frame on the Review screen, through a pseudo-terminal: `python benchmarks/review_keys.py [LINES] [COLUMNS]`.

Half of the diff is one file, and the rest is in files of 250 lines. The baseline is the same keys on 2,000 lines.
A stall is the longest that a 5 ms timer inside the app was kept waiting; `load` is the time until the diff shows.
"""

import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from todo_keys import drain, serve, time_key

from cockpit.workspace.git import Git

KEYS = {
    "line": "j" * 80,
    "page": "\x04" * 40,
    "hunk": "]" * 40,
    "ends": "Gg" * 10,
    "file": "JK" * 5 + "JJJKKK" * 3,
    "fold": "o" * 20,
    "mark": " " * 4,
    "pane": "\t" * 21,
}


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


def make_change(root: Path, lines: int) -> None:
    git, sizes = Git(root), {"a.py": lines // 20} | {f"part{n:03}.py": 25 for n in range(lines // 500)}
    git.run("init", "--quiet")
    for changed in (False, True):
        for name, functions in sizes.items():
            (root / name).write_text(source(functions, changed), encoding="utf-8")
        if not changed:
            git.run("add", ".")
            git.run("-c", "user.name=b", "-c", "user.email=b@localhost", "commit", "--no-gpg-sign", "-qm", "Start")


def measure(lines: int, columns: int, folder: Path) -> None:
    def stall(since: float) -> float:
        rows = [line.split() for line in (folder / "stalls").read_text().split("\n")[:-1]]
        return max(float(late) for when, late in rows if float(when) >= since) * 1000

    (root := folder / "project").mkdir()
    make_change(root, lines)
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (40, columns))
    command = [sys.executable, str(Path(__file__).resolve()), "serve"]
    app = subprocess.Popen(command, cwd=root, stdin=inner, stdout=inner, stderr=inner)
    try:
        seen, began = b"", 0.0
        while b"price_0" not in seen and select.select([terminal], [], [], 60)[0]:
            seen += os.read(terminal, 1 << 16)
            began = began or time.monotonic() * (b"Review" in seen)
        took = time.monotonic() - began
        drain(terminal, 2)
        print(f"{lines:>6} load  {took * 1000:5.0f}                 stall {stall(began):4.0f} ms")
        for name, keys in KEYS.items():
            began, times = time.monotonic(), []
            for key in keys:
                times.append(time_key(terminal, key) * 1000)
                drain(terminal, 0.08)
            drain(terminal, 1)
            p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
            median = statistics.median(times)
            print(f"{lines:>6} {name:<5} median {median:4.0f}  p95 {p95:4.0f}  stall {stall(began):4.0f} ms")
    finally:
        os.write(terminal, b"q")
        drain(terminal, 1)
        app.kill()
        app.wait()


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve("review", "../stalls")
    else:
        size, width = map(int, [*sys.argv[1:], *("50000", "60")[len(sys.argv) - 1 :]])
        for count in (2000, size):
            with tempfile.TemporaryDirectory() as scratch:
                measure(count, width, Path(scratch))
