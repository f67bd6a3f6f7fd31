"""Where checks run, in the checkout or in a replica, and which results need not be got twice."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import Stopped
from cockpit.evidence.checks.ignored import Ignored, is_by_product
from cockpit.evidence.checks.memory import Memory, Result
from cockpit.evidence.checks.replica import Replica, replica_of
from cockpit.evidence.checks.running import Outcome, run_check
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.rules.events import record_event
from cockpit.text.messages import tr
from cockpit.workspace.project import Project
from cockpit.workspace.records import digest
from cockpit.workspace.settings import Check, Settings
from cockpit.workspace.trees import Trees

_TOOL_VARIABLES = re.compile(
    r"PATH$|VIRTUAL_ENV$|PYTHON|PYTEST_(?!CURRENT)|NODE_(?:PATH|OPTIONS|ENV)$|GOFLAGS|RUSTFLAGS"
)
_BOOKKEEPING_ROOTS = ("cockpit.yaml", "progress.txt", "prd.json", ".agent/", "docs/", "todo/", "tasks/")
_WRECKAGE = b"\0 not code ) ] }\n"


@dataclass
class Bench:
    project: Project
    settings: Settings
    folder: Path
    session: str
    plan_path: str | None
    on_progress: Callable[[str], None]
    should_stop: Callable[[], bool]
    on_disk: str = ""
    """The tree of the checkout."""
    left_behind: frozenset[str] = frozenset()
    """Ignored files that came with the change, and so belong in no replica."""
    _contents: dict[str, str] = field(default_factory=dict)
    _ignored: Ignored | None = None

    def __post_init__(self) -> None:
        self.trees = Trees(self.project)
        self.git = self.trees.git
        self.kinds = FileKinds(self.settings)
        self.memory = Memory(self.project)

    def begin_round(self, on_disk: str) -> None:
        self.on_disk, self.left_behind, self._ignored = on_disk, frozenset(), None

    @property
    def ignored(self) -> Ignored:
        """A look walks the whole checkout, so one serves until the next check has run."""
        self._ignored = self._ignored or Ignored(self.project.root)
        return self._ignored

    def is_bookkeeping(self, path: str) -> bool:
        # The first test only spares a large tree the patterns.
        return path == self.plan_path or (
            path.startswith(_BOOKKEEPING_ROOTS) and self.kinds.of(path) is FileKind.BOOKKEEPING
        )

    def in_checkout(self, check: Check) -> Outcome:
        self.on_progress(tr("running {name}", name=check.name))
        outcome = self._run(check, self.project.root)
        if outcome.ending == "exited" and check in self.settings.checks:
            self.memory.learn(seconds=self.memory.habits.seconds | {check.name: outcome.seconds})
        return outcome

    def in_replica(
        self,
        check: Check,
        tree: str,
        purpose: str,
        *,
        omit: Collection[str] = (),
        wreck: Collection[str] = (),
        reuse: bool = True,
    ) -> Outcome:
        """Run on `tree`, without the files in `omit` and with those in `wreck` made unusable."""
        key = self._key(check, tree, "replica", sorted(omit), sorted(wreck), sorted(self.left_behind))
        surroundings, kept = self.surroundings(), self.memory.result(key)
        if reuse and kept and kept.surroundings == surroundings and self._still_tells(kept):
            return kept.outcome
        self.on_progress(f"{check.name}: {purpose}")
        with replica_of(self.trees, tree, self.on_disk, self.left_behind) as replica:
            for path in (*omit, *wreck):
                (replica.root / path).unlink(missing_ok=True)
            for path in wreck:
                (replica.root / path).write_bytes(_WRECKAGE)
            for build in self._builds_before(check):
                self.run_inside(replica, build)
            outcome = self.run_inside(replica, check)
        self.memory.keep(key, Result(outcome=outcome, surroundings=surroundings, session=self.session))
        return outcome

    def run_inside(self, replica: Replica, check: Check) -> Outcome:
        moved = check.model_copy(update={"run": replica.redirect(check.run)})
        outcome = self._run(moved, replica.root, replica.environment())
        return outcome.model_copy(update={"code_from": replica.code_from()})

    def remembered_pass(self, check: Check, tree: str) -> Outcome | None:
        """Only a pass can stand for a run, and only while the ignored files and the tools are what they were."""
        kept = self.memory.result(self._key(check, tree))
        return kept.outcome if kept and kept.outcome.passed and kept.surroundings == self.surroundings() else None

    def remembered_baseline(self, check: Check, tree: str) -> Outcome | None:
        """What the checkout gave when it was at `tree`, to compare with."""
        kept = self.memory.result(self._key(check, tree))
        return kept.outcome if kept and self._still_tells(kept) else None

    def remember(self, check: Check, tree: str, outcome: Outcome, surroundings: str | None) -> None:
        """With no `surroundings`, the outcome serves as a baseline and never stands for a run."""
        self.memory.keep(
            self._key(check, tree), Result(outcome=outcome, surroundings=surroundings, session=self.session)
        )

    def carry_over(self, check: Check, base: str, tree: str) -> None:
        """A check that was not due keeps its baseline, which never counts as a pass of the new tree."""
        kept = self.memory.result(self._key(check, base))
        if kept and not self.remembered_baseline(check, tree):
            self.memory.keep(self._key(check, tree), kept.model_copy(update={"surroundings": None}))

    def ran_own_code(self, check: Check, tree: str, outcome: Outcome, whole: Outcome | None = None) -> bool:
        """Where the probe cannot tell, wreck the replica's source: a run that used it cannot end as before.

        `whole` is a run of all the tests, where `outcome` is one of only some.
        """
        if outcome.code_from != "unknown":
            return outcome.code_from != "elsewhere"
        source = self._source_files(tree)
        if not source:
            return True
        wrecked = self.in_replica(check, tree, tr("finding out which code runs"), wreck=source)
        return _gist(wrecked) != _gist(whole or outcome)

    def _source_files(self, tree: str) -> list[str]:
        entries = (entry.partition("\t") for entry in self.git.fields("ls-tree", "-r", "-z", tree))
        commands = " ".join(check.run for check in self.settings.checks)
        return [
            path
            for head, _, path in entries
            if head.startswith("100") and self.kinds.of(path) is FileKind.SOURCE and path not in commands
        ]

    def same_content(self, one: str, other: str) -> bool:
        return self._content(one) == self._content(other)

    def surroundings(self) -> str:
        ignored, generated = self.ignored, self.memory.habits.generated_ignored
        files = {
            path: (status.st_size, status.st_mtime_ns)
            for path, status in ignored.files.items()
            if path not in generated and not is_by_product(path)
        }
        variables = {name: value for name, value in os.environ.items() if _TOOL_VARIABLES.match(name)}
        return digest(files, ignored.installed(), variables)

    def _still_tells(self, kept: Result) -> bool:
        """A failure may have been the machine's at the time, so it is believed only in the session that saw it."""
        return kept.outcome.passed or (kept.session == self.session and kept.outcome.ending == "exited")

    def _builds_before(self, check: Check) -> list[Check]:
        checks = self.settings.checks
        earlier = checks[: checks.index(check)] if check in checks else checks
        return [other for other in earlier if other.layer == "build" and check.layer != "static"]

    def _key(self, check: Check, tree: str, *more: object) -> str:
        return digest(check.run, check.cwd, check.report, self._content(tree), *more)

    def _content(self, tree: str) -> str:
        """A folder's id stands for all in it, so only those that may hold bookkeeping are opened."""
        if tree not in self._contents:
            mixed = sorted({path.partition("/")[0] for path in (*_BOOKKEEPING_ROOTS, self.plan_path) if path})
            entries = [each for each in self._listed(tree) if each[1] not in mixed]
            entries += [each for each in self._listed(tree, "-r", "--", *mixed) if not self.is_bookkeeping(each[1])]
            self._contents[tree] = digest(entries)
        return self._contents[tree]

    def _listed(self, tree: str, *options: str) -> list[tuple[str, str]]:
        listed = os.fsdecode(self.git.about([tree], "--literal-pathspecs", "ls-tree", "-z", tree, *options))
        return [entry.partition("\t")[::2] for entry in listed.split("\0") if entry]

    def _run(self, check: Check, root: Path, env: dict[str, str] | None = None) -> Outcome:
        if self.should_stop():
            raise Stopped
        self._ignored = None
        self.folder.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"\W+", "-", check.name)[:40]
        outcome = run_check(
            check,
            root,
            project=self.project,
            log=self.folder / f"{len(list(self.folder.glob('*.log'))) + 1:03}-{name}.log",
            timeout=self.settings.limits.check_seconds,
            should_stop=self.should_stop,
            env=env,
        )
        payload = {
            "name": check.name,
            "command": check.run,
            "where": "checkout" if root == self.project.root else "replica",
            "passed": outcome.passed,
            "exit_code": outcome.exit_code,
            "seconds": round(outcome.seconds, 3),
            "failed_tests": [case.id for case in outcome.having("failed")][:20],
            "output": "" if outcome.passed else outcome.tail,
        }
        record_event(self.project, self.session, "check", payload)
        return outcome


def _gist(outcome: Outcome) -> object:
    tests = [(case.id, case.status, re.sub(r"\d+", "", case.cause)) for case in outcome.cases]
    return outcome.exit_code, sorted(tests) or re.sub(r"[\d.]+", "", outcome.tail)
