"""Time a whole `cockpit verify` beside mutmut or Stryker on the changed files of the same real change.

    python benchmarks/line_proof.py schema --cache /tmp/line-proof --only cockpit

Both start with no cached result. Installation is not timed. With --cache it is kept, and so are the other tool's last
figures, which `--only cockpit` compares with. To profile by hand, `--only set-up` clears CACHE/CASE/project of earlier
runs and prints the command.
"""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import click
from projects import COCKPIT
from real_changes import CASES, JEST_FILE, USER_ENVIRONMENT, Case, changed_source, install, lay_out, remove, run
from rows import line

MUTMUT = "mutmut==3.10.0"
STRYKER = "9.6.1"
TARGET = 1 / 3
CORES = os.cpu_count() or 1
VERIFY = [COCKPIT, "verify", "--base", "HEAD^", "--json"]


@dataclass
class Timing:
    seconds: float
    counts: dict[str, int]
    """Lines by their state, or tested mutants by their result."""

    def describe(self, who: str, what: str) -> str:
        parts = ", ".join(f"{number} {name}" for name, number in self.counts.items() if number)
        return f"    {who}: {self.seconds:.1f} s for {sum(self.counts.values())} {what} ({parts})"


def empty_caches(folder: Path) -> dict[str, str]:
    """Variables that send every cache to a new folder. jest keeps its own among the temporary files."""
    remove(caches := folder / "caches")
    caches.mkdir()
    return dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMPDIR"), str(caches))


def cold_environment(folder: Path) -> dict[str, str]:
    environment = USER_ENVIRONMENT | empty_caches(folder)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    return environment


def prepare(case: Case, root: Path, extras: tuple[str, ...] = ()) -> Path:
    install(case, root, extras)
    lay_out(case, root, root.with_name("releases"))
    os.sync()
    return root


def time_cockpit(case: Case, folder: Path) -> Timing:
    root, environment = prepare(case, folder / "project"), cold_environment(folder)
    began = time.monotonic()
    done = subprocess.run(VERIFY, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.monotonic() - began
    (folder / "verify.json").write_text(done.stdout)
    result = json.loads(done.stdout or "{}")
    proof = result.get("proof") or {"complete": False, "lines": []}
    states = Counter(each["state"] for each in proof["lines"])
    if not proof["complete"] or not states["proven"]:
        kinds = [finding["kind"] for finding in result.get("findings", [])]
        raise SystemExit(
            f"FAILED: {case.package}: cockpit's proof is incomplete or proves no line, after {seconds:.1f} s. "
            f"Lines: {dict(states)}; verdict: {result.get('verdict')}; findings: {kinds}\n{done.stderr}"
        )
    return Timing(seconds, dict(states.most_common()))


def time_mutmut(case: Case, folder: Path) -> Timing:
    root, environment = prepare(case, folder / "baseline", (MUTMUT,)), cold_environment(folder)
    settings = {
        "source_paths": [case.source],
        "only_mutate": list(changed_source(case, root)),
        "also_copy": [path.name for path in root.glob("LICENSE*")],  # a test of schema reads it
    }
    with (root / "pyproject.toml").open("a") as file:
        file.write("\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    began = time.monotonic()
    run([".venv/bin/mutmut", "run", "--max-children", str(CORES)], root, environment)
    seconds = time.monotonic() - began
    run([".venv/bin/mutmut", "export-cicd-stats"], root, environment)
    results = json.loads((root / "mutants/mutmut-cicd-stats.json").read_text())
    return Timing(seconds, {name: results[name] for name in ("killed", "survived", "timeout")})


def time_stryker(case: Case, folder: Path) -> Timing:
    packages = tuple(f"@stryker-mutator/{name}@{STRYKER}" for name in ("core", f"{case.runner}-runner"))
    root, environment = prepare(case, folder / "baseline", packages), cold_environment(folder)
    settings = {
        "testRunner": case.runner,
        "coverageAnalysis": "perTest",
        "concurrency": CORES,
        "mutate": list(changed_source(case, root)),
        "reporters": ["json"],
        **({"jest": {"configFile": JEST_FILE}} if case.jest_settings else {}),
    }
    (root / "stryker.conf.json").write_text(json.dumps(settings))
    began = time.monotonic()
    run(["node_modules/.bin/stryker", "run"], root, environment)
    seconds = time.monotonic() - began
    files = json.loads((root / "reports/mutation/mutation.json").read_text())["files"].values()
    results = Counter(mutant["status"].lower() for file in files for mutant in file["mutants"])
    return Timing(seconds, {name: results[name] for name in ("killed", "survived", "timeout")})


def compare(case: Case, folder: Path, only: str | None) -> Iterator[str]:
    tool, time_tool = ("mutmut", time_mutmut) if case.is_python else ("Stryker", time_stryker)
    changed = changed_source(case, prepare(case, folder / "project"))
    yield f"  {case.package} {' to '.join(case.releases)}: {sum(changed.values())} lines added or removed"
    if only == "set-up":
        variables = [f"{name}={value}" for name, value in empty_caches(folder).items()]
        yield f"    cd {shlex.quote(str(folder / 'project'))} && {shlex.join(['env', *variables, *VERIFY])}"
        return
    kept = folder / "baseline.json"
    if only != "cockpit":
        timing = time_tool(case, folder)
        if not timing.counts["killed"]:
            raise SystemExit(f"FAILED: {case.package}: {tool} tested no mutant, or killed none: {timing.counts}")
        kept.write_text(json.dumps(asdict(timing)))
    base = Timing(**json.loads(kept.read_text())) if kept.exists() else None
    if base:
        yield base.describe(f"{tool}, in an earlier run" if only == "cockpit" else tool, "mutants")
    if only != "baseline":
        own = time_cockpit(case, folder)
        yield own.describe("cockpit", "lines")
        if base:
            times = f"{own.seconds:.1f} s against {base.seconds:.1f} for {tool}"
            yield line(f"verify: {case.package}", own.seconds / base.seconds, "×", round(TARGET, 3), times)


def compare_cases(names: Iterable[str], cache: Path, only: str | None = None) -> Iterator[str]:
    for name in names:
        yield from compare(CASES[name], cache / name, only)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--cache", type=click.Path(file_okay=False, resolve_path=True, path_type=Path), help="Keep the set-up.")
@click.option("--only", type=click.Choice(["cockpit", "baseline", "set-up"]), help="Time one side, or neither.")
def main(names: tuple[str, ...], cache: Path | None, only: str | None) -> None:
    if only == "set-up" and not cache:
        raise click.UsageError("--only set-up needs --cache")
    with tempfile.TemporaryDirectory(prefix="cockpit-bench-") as scratch:
        for row in compare_cases(names or CASES, cache or Path(scratch), only):
            print(row, flush=True)


if __name__ == "__main__":
    main()
