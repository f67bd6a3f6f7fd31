"""Every speed target beside its baseline: `python benchmarks/targets.py [SIZE...] [ROW...]`. See docs/benchmarks.md."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from agent_cost import measure
from line_proof import compare_cases
from pane import Pane, longest_stall, served
from projects import COCKPIT, PLAN, Size, cockpit, commit, install_packages, write_plan
from real_changes import CASES
from rows import line
from rules import make_project as make_rules

from cockpit.project.paths import Project
from cockpit.turns.background import is_verifier_running

SIZES = {"usual": (1, 0), "tenfold": (10, 0), "large-repo": (1, 50_000)}
BARE = [sys.executable, str(Path(__file__).with_name("bare_app.py"))]
NOTHING = [sys.executable, "-c", "pass"]
MOVES = "j" * 40 + "\x04\x15" * 10 + "Gg" * 5
SCREENS = {
    "todo": ("incomplete", MOVES + "l" * 9 + "=" * 10 + "d" * 10 + " " * 10),
    "rules": ("flow", MOVES + "s" * 10 + "l" * 8),
    "run": ("prompt number", MOVES),
    "review": ("price_0", MOVES + "]" * 20 + "JK" * 5),
}
# The title of the agent's output after one Tab, in reverse, and after another: the flood draws frames of its own.
TITLES = [re.compile(rb"\x1b\[%b38;[\d;]+m script" % style) for style in (b"1;7;", b"1;")]
IDLE_SECONDS = 60
MOST_STOLEN = 0.1

Lines = Iterator[str]


def interleaved(rounds: int, *timers: Callable[[], float]) -> list[tuple[float, ...]]:
    """Each one's times, taken in turns so that a busy moment costs them all alike. A first round warms up."""
    os.sync()  # or the scratch projects would still be on their way to the disk
    times = [[timer() for timer in timers] for _ in range(rounds + 1)]
    return list(zip(*times[1:], strict=True))


def ratio(what: str, own: tuple[float, ...], base: tuple[float, ...], target: float | None) -> str:
    """Round by round, since a shared machine's speed drifts by more than the difference that is sought."""
    figure = statistics.median(each / bare for each, bare in zip(own, base, strict=True))
    own_ms, base_ms = (statistics.median(times) * 1000 for times in (own, base))
    return line(what, figure, "×", target, f"{own_ms:.0f} ms against {base_ms:.0f}")


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def until_drawn(command: list[str], folder: Path, text: str) -> float:
    with Pane(command, folder) as pane:
        return pane.sees(text) - pane.began


def until_exit(command: list[str], folder: Path, stdin: bytes = b"", says: bytes = b"") -> float:
    began = time.monotonic()
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True)
    assert says in done.stdout, done
    return time.monotonic() - began


def first_frame(size: Size) -> Lines:
    """The first frame has the tasks, or the run's stages, question and stories. The rest follows."""
    base, empty, tasks, all_tasks, run, all_of_run = interleaved(
        21,
        partial(until_drawn, BARE, size.folder, "ready"),
        partial(until_drawn, [COCKPIT], size.empty, "No run yet"),
        partial(until_drawn, [COCKPIT], size.board, "购物车"),
        partial(until_drawn, [COCKPIT], size.board, "incomplete"),
        partial(until_drawn, [COCKPIT], size.waiting, "awaits your approval"),
        partial(until_drawn, [COCKPIT], size.waiting, "To decide"),
    )
    yield ratio("first frame, empty project", empty, base, 1.5)
    yield ratio("first frame, the tasks", tasks, base, 1.5 if size.scale == 1 else None)
    yield ratio("  with their badges", all_tasks, base, None)
    yield ratio("first frame, a run", run, base, 2)
    yield ratio("  with its question in full", all_of_run, base, None)


def commands(size: Size) -> Lines:
    root = size.waiting
    call = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_name": "Bash", "tool_input": {"command": "ls"}}
    base, listing, hook, status = interleaved(
        15,
        partial(until_exit, NOTHING, root),
        partial(until_exit, [COCKPIT, "todo", "list"], root, says=b"00001"),
        partial(until_exit, [COCKPIT, "hook", "claude"], root, json.dumps(call).encode()),
        partial(until_exit, [COCKPIT, "status", "--line"], root, says=b"CONFIRM"),
    )
    yield ratio("todo list", listing, base, 8 if size.scale == 1 else None)
    yield ratio("hook before a tool call", hook, base, 3)
    yield ratio("status --line", status, base, None)


def turns(size: Size) -> Lines:
    """With 1,000 turns on record and 20 uncommitted files. The check fails, and takes a second."""
    root = size.repository("hooks")
    test = "import cart\n\ndef test_fee():\n    assert cart.FEE == 7\n"
    slow = "import time\n\ndef test_slow():\n    time.sleep(1)\n"
    # Without the plug-ins of cockpit's own tests, which are no part of this project.
    check = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
    files = {"cart.py": "FEE = 7\n", "test_cart.py": test, "test_slow.py": slow}
    write_files(root, files | {"cockpit.yaml": json.dumps({"version": 1, "checks": [{"name": "tests", "run": check}]})})
    commit(root)
    write_files(root, {f"note{number}.txt": "mine\n" for number in range(20)})

    def hook(event: str, says: bytes = b"", **fields: object) -> float:
        payload = {"hook_event_name": event, "session_id": "bench", "cwd": str(root), **fields}
        return until_exit([COCKPIT, "hook", "claude"], root, json.dumps(payload).encode(), says)

    hook("UserPromptSubmit", prompt="Why?")
    hook("Stop", last_assistant_message="Because.")
    first = json.loads((folder := root / ".git/cockpit/checkout/turns").joinpath("1.json").read_text())
    write_files(folder, {f"{number}.json": json.dumps(first | {"number": number}) for number in range(2, 1001)})
    cockpit(root, "init", "--hooks", "claude")
    times = []
    for number in range(8):
        prompt = hook("UserPromptSubmit", prompt="Make shipping free")
        edit = {"tool_name": "Write", "tool_input": {"file_path": "cart.py", "content": f"FEE = {number + 10}\n"}}
        hook("PreToolUse", b"", **edit)
        (root / "cart.py").write_text(f"FEE = {number + 10}\n")
        after = hook("PostToolUse", b"", **edit)
        time.sleep(30 if size.files and not number else 6)  # the model writes its answer
        fault = hook("Stop", b"test_fee", last_assistant_message="Done.")
        cockpit(root, "rewind", str(max(int(each.stem) for each in folder.glob("[0-9]*.json"))))
        began = time.monotonic()
        subprocess.run(check, shell=True, cwd=root, capture_output=True, check=True)
        times.append((prompt, after, fault, time.monotonic() - began))
    rules = make_rules(size.folder / "turn-rules", 5000 * size.scale, 0).root / ".agent/rules.jsonl"
    rules.replace(root / ".agent/rules.jsonl")
    among_rules = []
    for _ in range(8):
        hook("Stop", last_assistant_message="Because.")
        time.sleep(2)  # the person reads the answer
        among_rules.append(hook("UserPromptSubmit", b"Rules from", prompt="Why?"))
    hook("SessionEnd")
    while is_verifier_running(Project.find(root)):
        time.sleep(0.1)
    prompt, after, fault, own = (statistics.median(each) for each in zip(*times[1:], strict=True))
    yield line("hook at a prompt", prompt * 1000, "ms", 500 if size.files else 150, "")
    target = None if size.scale > 1 else 500 if size.files else 150
    yield line("  with the rules", statistics.median(among_rules[1:]) * 1000, "ms", target, "")
    yield line("hook after a tool call", after * 1000, "ms", None, "")
    yield line("first fault, beyond the checks' time", fault - own, "s", 1, f"the checks take {own:.1f} s")


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).write_text(text)


def bare_keys(size: Size) -> str:
    with Pane(BARE, size.folder) as pane:
        pane.sees("ready")
        return f"bare app {p95(pane.time_keys('j' * 40)):.0f} ms"


def keys(size: Size) -> Lines:
    stalls, baseline = size.folder / "stalls", bare_keys(size)
    for screen, (text, presses) in SCREENS.items():
        with Pane(served(screen, stalls), size.turns if screen == "run" else size.crowded) as pane:
            loaded = pane.sees(text) - pane.began
            pane.drain(3)
            began, (times, cost) = time.monotonic(), pane.cost_of_keys(presses)
            yield line(f"key to frame, p95: {screen}", p95(times), "ms", 30, f"{baseline}; CPU {cost:.0f} ms a key")
            yield line(f"longest stall: {screen}", longest_stall(stalls, began), "ms", 100, f"opened in {loaded:.1f} s")


def screens(size: Size) -> Lines:
    """The first visit to a screen or a dialog loads its code, so it is given by itself."""
    with Pane([COCKPIT], size.waiting) as pane:
        pane.sees("To decide")
        for name, key, text in (("Todo", "2", "购物车"), ("Review", "3", "US-001"), ("Rules", "4", "flow")):
            pane.drain(1)
            began = time.monotonic()
            pane.send(key)
            yield line(f"first visit to {name}", (pane.sees(text) - began) * 1000, "ms", None, "")
        pane.drain(3)
        yield line("key to frame, p95: other screen", p95(pane.time_keys("1234" * 10, pause=0.5)), "ms", 30, "")
        pane.send("1")
        first, *later = pane.time_keys("?q" * 15, pause=0.3)
        yield line("key to frame, p95: a dialog", p95(later), "ms", 60, f"the first {first:.0f} ms")
        first, *later = pane.time_keys("f\x1b" * 15, pause=0.3)[::2]  # a lone Escape waits for more
        yield line("key to frame, p95: a form", p95(later), "ms", 60, f"the first {first:.0f} ms")


def changes(size: Size) -> Lines:
    def shown_after(what: str, path: Path, template: str) -> str:
        times = []
        for number in range(20):
            pane.drain(0.4 + number / 200)  # at every moment between two of the watcher's looks
            began = time.monotonic()
            path.write_text(template.format(f"changed{number}"), encoding="utf-8")
            times.append((pane.sees(f"changed{number}") - began) * 1000)
        return line(f"a changed {what} on screen, p95", p95(times), "ms", 150, f"median {statistics.median(times):.0f}")

    baton, task = size.board / ".agent/harness/_baton.md", min(size.board.glob("todo/pending/*"))
    baton.parent.mkdir(parents=True, exist_ok=True)
    with Pane([COCKPIT], size.board) as pane:
        pane.sees("incomplete")
        pane.drain(2)
        yield shown_after("task", task, "# {}\n")
        pane.send("1")
        pane.sees("No run yet")
        pane.drain(1)
        yield shown_after("baton", baton, "# Baton\n\n| 当前状态 | DESIGN |\n| 项目 | {} |\n")
        baton.unlink()


def idle(size: Size) -> Lines:
    folders = size.board, size.waiting, size.turns, size.empty
    with ExitStack() as stack:
        bare = stack.enter_context(Pane(BARE, size.folder))
        own, run, turns, files = (stack.enter_context(Pane([COCKPIT], folder)) for folder in folders)
        turns.sees("prompt number")
        files.sees("No run yet")
        bare.sees("ready")
        run.sees("To decide")
        own.sees("incomplete")
        panes = (bare, own, run, turns, files)
        for pane in panes:
            pane.drain(1)
        before = [pane.processor_seconds for pane in panes]
        time.sleep(IDLE_SECONDS)
        cpu = [(each.processor_seconds - was) / IDLE_SECONDS * 100 for each, was in zip(panes, before, strict=True)]
        memory = [psutil.Process(pane.process.pid).memory_info().rss / 1e6 for pane in panes]
    for index, what in ((1, "on the tasks"), (2, "on a run"), (3, "on the turns"), (4, "on the files")):
        yield line(f"idle {what}: CPU", cpu[index], "%", 0.4, f"bare app {cpu[0]:.2f}")
        yield line(
            f"idle {what}: memory", memory[index], "MB", 70 if size.scale == 1 else None, f"bare app {memory[0]:.0f}"
        )


def flood(size: Size) -> Lines:
    """The agent prints 10 MB and waits, prints the rest and waits; keys are timed in the first wait and the flood."""
    root, signs = size.repository("flood"), size.folder
    prints = "yes 'the agent has a great deal to say about this story' | head -c"
    waits = "; touch {0}/{1}; until [ -e {0}/after-{1} ]; do sleep 0.1; done; "
    agent = f"{prints} 10000000{waits.format(signs, 'some')}{prints} {size.scale * 10**9}{waits.format(signs, 'all')}"
    write_plan(root, 30, agent)
    command = [COCKPIT, "run", PLAN, "--yes"]
    runner = subprocess.Popen(
        command, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        with Pane([COCKPIT], root) as pane:
            pane.sees("2 Todo")
            pane.send("1")
            pane.sees("great deal")

            def memory() -> float:
                return sum(psutil.Process(each.pid).memory_info().rss for each in (runner, pane.process)) / 1e6

            while not (signs / "some").exists():
                pane.drain(0.2, 1)
            (calm, cost), before = pane.cost_of_keys("\t" * 40), memory()
            busy: list[float] = []
            (signs / "after-some").touch()
            while not (signs / "all").exists() or len(busy) < 20:
                busy += [pane.time_keys("\t", shows=title)[0] for title in TITLES]
            yield line(
                "agent's flood: memory grows by", memory() - before, "MB", 10, f"pane and runner, from {before:.0f}"
            )
            yield line(
                "agent's flood: key to frame, p95",
                p95(busy),
                "ms",
                30,
                f"{p95(calm):.0f} ms before it, CPU {cost:.0f} ms a key",
            )
    finally:
        runner.terminate()
        runner.wait()


def stories(size: Size) -> Lines:
    """A long run less a run of one story, so that opening and closing do not count."""
    root, count, times = size.repository("stories"), 8 * size.scale, []
    for name, length in (("W", 1), ("A", 1), ("B", count + 1)):
        write_plan(root, length, name=f"US-{name}")
        began, spent = time.monotonic(), sum(os.times()[2:4])
        cockpit(root, "run", PLAN, "--yes")
        times.append((time.monotonic() - began, sum(os.times()[2:4]) - spent))
    took, cost = ((long - short) / count for short, long in zip(*times[1:], strict=True))
    began = time.monotonic()
    for number in range(count):
        (root / f"by_hand{number}.py").write_text("value = 1\n")
        commit(root)
    baseline = f"git add and commit {(time.monotonic() - began) / count:.2f} s"
    yield line("own time for a story", took, "s", 1 if size.files else 0.3, f"{baseline}; CPU {cost:.2f} s")


def copies(size: Size) -> Lines:
    """Between two uses the person edits a file, and the copy has to take that edit out again."""
    root = size.repository("copies")
    install_packages(root, 1000)

    def copy() -> float:
        (root / "edited.py").write_text(f"value = {time.time()}\n")
        program = [sys.executable, str(Path(__file__).with_name("copy_once.py"))]
        return float(subprocess.run(program, cwd=root, check=True, capture_output=True).stdout)

    def plain() -> float:
        began = time.monotonic()
        subprocess.run(["cp", "-a", root, size.folder / "plain"], check=True)
        return time.monotonic() - began

    yield line("a private copy, cold", copy(), "s", None, f"cp -a {plain():.1f} s")
    (warm,) = interleaved(9, copy)
    yield line("a private copy, warm", statistics.median(warm), "s", 1, f"the slowest of 9: {max(warm):.2f} s")


def line_proof(size: Size) -> Lines:
    if (size.scale, size.files) == SIZES["usual"]:
        yield from compare_cases(CASES, size.folder / "line-proof")
    else:
        yield "  real changes have one size: see usual"


def agent_cost(size: Size) -> Lines:
    if (size.scale, size.files) == SIZES["usual"]:
        yield from measure(size.folder)
    else:
        yield "  these runs have one size: see usual"


ROWS = {
    row.__name__: row
    for row in (
        first_frame,
        commands,
        turns,
        keys,
        screens,
        changes,
        idle,
        flood,
        stories,
        copies,
        line_proof,
        agent_cost,
    )
}


def stolen_since(before: Any) -> float:
    """A virtual machine's load average does not show its neighbours."""
    now = psutil.cpu_times()
    stolen, *used = (getattr(now, name, 0) - getattr(before, name, 0) for name in ("steal", "user", "system"))
    return float(stolen / (stolen + sum(used) or 1))


def main(words: list[str]) -> None:
    if unknown := set(words) - {*SIZES, *ROWS}:
        raise SystemExit(f"unknown: {', '.join(unknown)}; the sizes and rows are {', '.join([*SIZES, *ROWS])}")
    os.environ.pop("NO_COLOR", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    failures = []
    for name in [name for name in SIZES if name in words] or SIZES:
        with tempfile.TemporaryDirectory(prefix="cockpit-bench-") as folder:
            Path(folder, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@localhost\n[gc]\nauto = 0\n")
            os.environ.update(
                HOME=folder, XDG_CACHE_HOME=folder, XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder, LC_ALL="C.UTF-8"
            )
            os.environ.update(TERM="xterm-256color", COLORTERM="truecolor")
            size = Size(Path(folder), *SIZES[name])
            for row in [row for row in ROWS if row in words] or ROWS:
                print(f"{name}, {row} (load {os.getloadavg()[0]:.1f})", flush=True)
                before = psutil.cpu_times()
                try:
                    for found in ROWS[row](size):
                        print(found, flush=True)
                except TimeoutError as error:
                    print(f"  MISSED: {error}", flush=True)
                except SystemExit as error:  # the later rows are still worth having
                    print(f"  {error}", flush=True)
                    failures.append(f"{name} {row}")
                if (share := stolen_since(before)) > MOST_STOLEN:
                    print(f"  noisy: the host kept {share:.0%} of the processor time asked for", flush=True)
    if failures:
        raise SystemExit(f"FAILED: {', '.join(failures)}")


if __name__ == "__main__":
    main(sys.argv[1:])
