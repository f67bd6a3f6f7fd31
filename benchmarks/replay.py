"""Replay a repository's last commits through `cockpit verify`, to see how often real work is stopped.

    python benchmarks/replay.py ~/src/click -n 35 --both \\
        --setup 'python3 -m venv .venv && .venv/bin/pip install -e . pytest' \\
        --check '.venv/bin/python -m pytest -q --junitxml={junit}' --out click.jsonl

Each commit is judged against its parent, in a scratch clone. This runs the repository's own tests.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any, get_args

import click

from cockpit.base.printable import one_line
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.judgement import LineState
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.paths import SETTINGS_FILE
from cockpit.project.settings import Settings

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("repository", type=FOLDER)
@click.option("-n", "count", type=click.IntRange(min=1), default=30, show_default=True, help="How many commits.")
@click.option("--until", default="HEAD", metavar="REV", help="The newest commit to consider.")
@click.option("--both", is_flag=True, help="Only commits that change both source and tests.")
@click.option("--setup", metavar="COMMAND", help="Installs the dependencies, once, in the clone.")
@click.option("--check", metavar="COMMAND", help="The tests. Default: the project's settings, else detection.")
@click.option("--out", type=click.File("w", encoding="utf-8"), help="Write each commit's full result, a line each.")
def replay(
    repository: Path, count: int, until: str, both: bool, setup: str | None, check: str | None, out: IO[str] | None
) -> None:
    newest = Git(repository).resolve(until)
    if newest is None:
        raise click.UsageError(f"{repository} has no commit {until}")
    results = []
    with tempfile.TemporaryDirectory(prefix="cockpit-replay-") as scratch:
        git = prepare(repository, Path(scratch, "clone"), newest, setup, check)
        for commit in reversed(list(islice(commits(git, newest, both), count))):
            results.append(result := judge(git, commit))
            kinds = ", ".join(dict.fromkeys(finding["kind"] for finding in result["findings"]))
            row = f"{commit[:8]} {result['verdict']:11} {result['seconds']:5.1f} s  {result['subject']:50}"
            print(row, "; ".join(filter(None, (line_states([result]), kinds))), flush=True)
            if out:
                print(json.dumps(result, ensure_ascii=False), file=out, flush=True)
    verdicts = Counter(result["verdict"] for result in results)
    print(f"{len(results)} commits: " + ", ".join(f"{number} {name}" for name, number in verdicts.most_common()))
    if states := line_states(results):
        print(f"{sum(bool(result.get('proof')) for result in results)} with line proof: {states}")


def line_states(results: list[dict[str, Any]]) -> str:
    """Empty where the lines were not tried, as after a fault."""
    proofs = [result["proof"] for result in results if result.get("proof")]
    if not proofs:
        return ""
    states = Counter(line["state"] for proof in proofs for line in proof["lines"])
    counts = ", ".join(f"{states[state]} {state}" for state in get_args(LineState) if states[state]) or "no lines"
    incomplete = sum(not proof["complete"] for proof in proofs)
    return f"{counts} ({incomplete} of {len(proofs)} proofs incomplete)" if incomplete else counts


def prepare(repository: Path, clone: Path, commit: str, setup: str | None, check: str | None) -> Git:
    Git(repository).run("clone", "--quiet", "--shared", "--no-checkout", str(repository), str(clone))
    git = Git(clone)
    git.run("checkout", "--quiet", "--detach", commit)
    (clone / ".git/info").mkdir(exist_ok=True)
    (clone / ".git/info/exclude").write_text(f"/{SETTINGS_FILE}\n.venv\nnode_modules\n")
    if setup and subprocess.run(setup, shell=True, cwd=clone, stdout=sys.stderr).returncode:
        raise click.ClickException("the set-up command failed")
    if check:
        (clone / SETTINGS_FILE).write_text(json.dumps({"version": 1, "checks": [{"name": "tests", "run": check}]}))
    return git


def commits(git: Git, newest: str, both: bool) -> Iterator[str]:
    kinds = FileKinds(Settings(version=1))
    for commit in git.run("rev-list", "--min-parents=1", "--max-parents=1", newest).split():
        if not both or {FileKind.SOURCE, FileKind.TEST} <= set(map(kinds.of, Change(git, f"{commit}^", commit).paths)):
            yield commit


def judge(git: Git, commit: str) -> dict[str, Any]:
    git.run("checkout", "--quiet", "--force", "--detach", commit)
    git.run("clean", "--quiet", "-d", "--force")
    started = time.monotonic()
    command = [sys.executable, "-P", "-m", "cockpit", "verify", "--base", f"{commit}^", "--json"]
    done = subprocess.run(command, cwd=git.root, capture_output=True, encoding="utf-8")
    result = json.loads(done.stdout) if done.stdout else {"verdict": "error", "findings": [], "error": done.stderr}
    subject = one_line(git.run("show", "--no-patch", "--format=%s", commit), 50)
    return {"commit": commit, "subject": subject, "seconds": round(time.monotonic() - started, 1), **result}


if __name__ == "__main__":
    replay()
