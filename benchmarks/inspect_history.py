"""Read the findings from the diff of real commits that change both source and tests. Nothing is run or checked out.

python benchmarks/inspect_history.py --commits 150 REPOSITORY...
"""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

import click

from cockpit.base.printable import one_line
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import Terms, Verdict, verdict_of
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.settings import Settings

SETTINGS = Settings(version=1)
AS_A_COMMIT = Terms(subjects=("A commit",))


def changes_with_tests(git: Git) -> Iterator[Change]:
    """Newest first, without merges."""
    kinds = FileKinds(SETTINGS)
    for line in git.run("rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD").splitlines():
        commit, parent = line.split()
        change = Change(git, parent, commit)
        if {FileKind.SOURCE, FileKind.TEST} <= set(map(kinds.of, change.paths)):
            yield change


@click.command(help=__doc__)
@click.argument("repositories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--commits", default=150, help="How many commits of each repository.")
@click.option("--skip", default=0, help="How many of the newest to leave out.")
def main(repositories: tuple[Path, ...], commits: int, skip: int) -> None:
    for repository in repositories:
        verdicts: Counter[Verdict] = Counter()
        kinds: Counter[str] = Counter()
        seconds = []
        for change in islice(changes_with_tests(Git(repository)), skip, skip + commits):
            started = time.perf_counter()
            findings = inspect_change(change, SETTINGS, AS_A_COMMIT).findings
            seconds.append(time.perf_counter() - started)
            verdicts[verdict_of(findings)] += 1
            kinds.update({str(finding.kind) for finding in findings})
            for finding in findings:
                print(change.tree[:8], finding.kind, finding.place, one_line(finding.evidence, 130))
        print(
            f"{repository}: {len(seconds)} commits, {verdicts[Verdict.REJECTED]} rejected,"
            f" {verdicts[Verdict.HELD]} held {dict(kinds)}, median {median(seconds or [0]):.2f} s"
        )


if __name__ == "__main__":
    main()
