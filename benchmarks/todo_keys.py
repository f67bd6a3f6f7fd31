"""Key to frame on the Todo screen, through a pseudo-terminal: `python benchmarks/todo_keys.py [TASKS] [COLUMNS]`.

A key's time ends when the first frame after it has been read; for a swap or an undo, which show nothing until the
files have moved, with the last frame. The baseline is the same keys with 500 tasks. A stall is the longest
that a 5 ms timer inside the app was kept waiting.
"""

import asyncio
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

KEYS = {
    "move": "j" * 60 + "\x04\x15" * 10,
    "finish": "d" * 30,
    "mark": " " * 20 + "*" * 2,
    "pane": "l" * 21,
    "fold": "=" * 20,
}
WRITES = {"swap": "J" * 10, "undo": "z" * 10}
SECTIONS = ("背景与动机", "最终目标", "基本假设", "实施边界以及实施细节", "可接受的风险", "验收标准", "更多细节")
_TICK = 0.005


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


def serve(screen: str = "todo", stalls: str = "stalls") -> None:
    from cockpit.app import CockpitApp
    from cockpit.workspace.project import Project

    async def watch(pilot: object) -> None:
        with Path(stalls).open("w", buffering=1) as log:
            while True:
                before = time.monotonic()
                await asyncio.sleep(_TICK)
                print(before, time.monotonic() - before - _TICK, file=log)

    CockpitApp(Project.find(), screen).run(auto_pilot=watch)


def drain(terminal: int, quiet: float) -> float:
    """For how long output went on."""
    began = last = time.monotonic()
    while select.select([terminal], [], [], quiet)[0]:
        os.read(terminal, 1 << 16)
        last = time.monotonic()
    return last - began


def time_key(terminal: int, key: str) -> float:
    began = time.monotonic()
    os.write(terminal, key.encode())
    if not select.select([terminal], [], [], 10)[0]:
        raise SystemExit(f"no frame followed {key!r}")
    os.read(terminal, 1 << 16)
    return time.monotonic() - began


def measure(count: int, columns: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_tasks(Path(folder), count)
        terminal, inner = pty.openpty()
        termios.tcsetwinsize(inner, (40, columns))
        app = subprocess.Popen(
            [sys.executable, Path(__file__).resolve(), "serve"], cwd=folder, stdin=inner, stdout=inner, stderr=inner
        )
        try:
            select.select([terminal], [], [], 30)
            drain(terminal, 3)
            for name, keys in (KEYS | WRITES).items():
                if name == "swap":
                    os.write(terminal, b"\x1b")
                    drain(terminal, 1)
                began, times = time.monotonic(), []
                for key in keys:
                    first, rest = time_key(terminal, key), drain(terminal, 0.6 if name in WRITES else 0.08)
                    times.append((first + rest if name in WRITES else first) * 1000)
                drain(terminal, 1)
                lines = [line.split() for line in Path(folder, "stalls").read_text().split("\n")[:-1]]
                stall = max(float(late) for when, late in lines if float(when) >= began) * 1000
                median = statistics.median(times)
                p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
                print(f"{count:>6} {name:<7} median {median:4.0f}  p95 {p95:4.0f}  stall {stall:4.0f} ms")
        finally:
            app.kill()
            app.wait()


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    else:
        tasks, width = map(int, [*sys.argv[1:], *("10000", "60")[len(sys.argv) - 1 :]])
        for size in (500, tasks):
            measure(size, width)
