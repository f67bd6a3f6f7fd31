"""A private copy in which lines are marked and mutated, and one check's tests are run on them."""

import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event

from cockpit.agents.process_tree import launch_environment
from cockpit.copies.private_copy import PrivateCopy
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.injected_report import read_injected
from cockpit.evidence.checks.one_check import Outcome, run_check
from cockpit.evidence.checks.reporters.results import TRIAL_VARIABLE
from cockpit.evidence.checks.reporters.trial import CAN_SERVE, ORDER
from cockpit.evidence.lines.scratch_home import scratch_home
from cockpit.evidence.lines.server import Server
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.tree_code import TreeCode
from cockpit.evidence.lines.trial import Tests, Trial
from cockpit.languages.common.mutants import Edit, Mutant, edited, numbered, overlaps
from cockpit.languages.common.mutator import Mutator
from cockpit.project.settings import Check

Mutants = Mapping[Target, Mutant | None]
"""None stands for the line's trap."""

_FIRST_TRIAL_MARK = 1_000_000
_POLL_SECONDS = 0.05


@dataclass
class TrialPlan:
    """What all the copies for one check share. A target's mark is its index."""

    check_runner: CheckRunner
    tree: str
    check: Check
    targets: Sequence[Target]
    is_marked: bool = True
    can_serve: bool = False
    needs_build: dict[str, bool] = field(default_factory=dict)
    """By path, once it is known: whether the tests see an edit only after the `build` checks."""
    numbers: Iterator[int] = field(default_factory=lambda: count(_FIRST_TRIAL_MARK, 2))
    """A mutated line gets a mark that no earlier build has, and the next number if its value was changed."""

    def __post_init__(self) -> None:
        self.builds = self.check_runner.builds_before(self.check)
        self.by_path: dict[str, list[tuple[int, Target]]] = defaultdict(list)
        for number, target in enumerate(self.targets):
            self.by_path[target.path].append((number, target))
        self.code = TreeCode(self.check_runner.git, self.tree)

    def mutator_of(self, path: str) -> Mutator | None:
        return self.by_path[path][0][1].mutator if path in self.by_path else self.code.mutators([path]).get(path)


class TrialCopy:
    """Every method that runs something may raise `Stopped`."""

    def __init__(self, plan: TrialPlan, copy: PrivateCopy, scratch: Path, should_stop: Callable[[], bool]) -> None:
        self.plan, self._copy, self._scratch, self._should_stop = plan, copy, scratch, should_stop
        self.top, self.root, self._log = copy.top, copy.root, scratch / "marks"
        self._server: Server | None = None
        self._on_disk: dict[str, str] = {}
        self._is_marked: bool | None = None
        self._mutated: set[str] = set()
        self._written: tuple[Mutants, dict[Target, int]] = {}, {}
        self._build_is_stale = bool(plan.builds)
        for name in ("fresh", "served", "t"):
            (scratch / name).mkdir()
        inherited = launch_environment(plan.check_runner.project)
        home = scratch_home(scratch / "home", inherited)
        plain = inherited | copy.variables
        self._plain_temporary = os.path.realpath(next(filter(None, map(plain.get, ("TMPDIR", "TMP", "TEMP"))), "/tmp"))
        self._variables = {**copy.variables, **home, "TMPDIR": str(scratch / "t")}

    def run(
        self,
        mutants: Mutants,
        tests: Tests,
        seconds: float,
        *,
        bail: bool = False,
        fresh: bool = False,
        at_load: bool = False,
    ) -> Trial:
        """`fresh` starts the check anew. `at_load` says that the line runs only outside the tests."""
        plan, paths = self.plan, {target.path for target in mutants}
        order = {"only": tests, "bail": bail}
        builds = bool(plan.builds) and any(plan.needs_build.get(path, fresh or not plan.is_marked) for path in paths)
        served = None
        if plan.can_serve and not (fresh or builds):
            served = self._served(mutants, order | {"at_load": at_load}, seconds)
            if served and (not mutants or served.ran or served.unloaded):
                return served
        trial = self._fresh(mutants, order, seconds, builds=builds)
        if served and trial.ran:  # as where the command builds first
            plan.can_serve = False
        if plan.builds and paths and not builds and not paths <= plan.needs_build.keys():
            needs_build = not trial.ran and trial.passed
            trial = self._fresh(mutants, order, seconds, builds=True) if needs_build else trial
            plan.needs_build |= dict.fromkeys(paths if trial.ran else (), needs_build)
        return trial

    def run_all_and_stay_loaded(self, seconds: float) -> Trial | None:
        """In place of a fresh run with no mutant, for a runner that is known to serve."""
        started, self.plan.can_serve = time.monotonic(), True
        # What a global set-up loads stays loaded, and would leave no marks again.
        is_fit = self._started_server() and not self._log.stat().st_size
        trial = self._served({}, {"only": None, "bail": False, "with_workers": True}, seconds) if is_fit else None
        return trial and replace(trial, seconds=time.monotonic() - started)

    def choose_inputs(self, lines: Iterable[str]) -> None:
        """The nearby inputs that probes try from now on. docs/runners.md gives their form."""
        self._log.with_suffix(".inputs").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def offers_to_serve(self) -> bool:
        """By the last fresh run. Of a command that starts two runners, only the first would serve."""
        offers = self._scratch / "fresh" / CAN_SERVE
        return offers.exists() and offers.read_text() == "yes\n"

    def serve_beside(self, first: "TrialCopy", is_measured: Event) -> None:
        """Load the runner while `first` runs the tests, if it can serve. No test runs here, so the two cannot clash."""
        while not (self.plan.can_serve or first.offers_to_serve() or is_measured.wait(_POLL_SECONDS)):
            pass
        if (self.plan.can_serve or first.offers_to_serve()) and self.plan.is_marked and not self.plan.builds:
            self._started_server()

    def stop(self) -> None:
        if self._server:
            self._server.stop()

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = None

    def _fresh(self, mutants: Mutants, order: Mapping[str, object], seconds: float, *, builds: bool) -> Trial:
        numbers = self._write(mutants)
        if (builds or self._build_is_stale) and not self._build(is_mutated=bool(mutants)):
            return Trial("not built")
        self._log.write_bytes(b"")
        outcome = self._start("fresh", order, seconds, self._should_stop)
        ending = "timeout" if outcome.ending == "timeout" else "exited"
        trial = Trial(ending, outcome.cases, outcome.exit_code, outcome.stopped_early, outcome.seconds)  # type: ignore[arg-type]
        return self._with_marks(trial, mutants, numbers)

    def _served(self, mutants: Mutants, order: Mapping[str, object], seconds: float) -> Trial | None:
        if not (server := self._started_server()):
            return None
        numbers, results = self._write(mutants), self._scratch / "results"
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir()
        self._log.write_bytes(b"")
        changed, started = [str(self.root / path) for path in self._mutated], time.monotonic()
        reply = server.ask({**order, "changed": changed, "results": str(results)}, seconds)
        taken = time.monotonic() - started
        if reply in ("silent", "ended"):
            self.close()
        if reply in ("cannot", "ended"):
            return None
        report = read_injected(results, self.root, succeeded=False)
        trial = Trial("exited" if reply == "done" else "timeout", report.cases, 0, report.stopped_early, taken, True)
        trial.seconds_loading = server.seconds_loading
        self._with_marks(trial, mutants, numbers)
        # An earlier mutant may live on in a build.
        earlier = (mark for mark in trial.marks if mark >= _FIRST_TRIAL_MARK)
        return trial if all(mark - mark % 2 in numbers.values() for mark in earlier) else None

    def _started_server(self) -> Server | None:
        if self._server is None or self._build_is_stale:
            self.close()
            self._write({})
            if self._build_is_stale:
                self._build(is_mutated=False)
            self._log.touch()
            limit = self.plan.check_runner.settings.limits.check_seconds
            start = partial(self._start, "served", {"only": None, "bail": False}, 10 * limit)
            self._server = Server(self._scratch / "served", start, self._should_stop)
            if not self._server.is_ready(limit):
                self.plan.can_serve = False
                self.close()
        return self._server

    def _build(self, *, is_mutated: bool) -> bool:
        self._build_is_stale = True
        limit = self.plan.check_runner.settings.limits.check_seconds
        is_built = all(self._run(build, limit, self._should_stop, {}).passed for build in self.plan.builds)
        self._build_is_stale = is_mutated
        return is_built

    def _start(self, how: str, order: Mapping[str, object], seconds: float, should_stop: Callable[[], bool]) -> Outcome:
        folder, files = self._scratch / how, [str(self.root / path) for path in self.plan.by_path]
        (folder / CAN_SERVE).unlink(missing_ok=True)
        whole = {**order, "serve": how == "served", "log": str(self._log), "files": files}
        (folder / ORDER).write_text(json.dumps(whole | {"temporary": self._plain_temporary}))
        # Only a check of that layer is given reporters.
        check = self.plan.check.model_copy(update={"layer": "unit"})
        return self._run(check, seconds, should_stop, {TRIAL_VARIABLE: str(folder)})

    def _run(self, check: Check, seconds: float, should_stop: Callable[[], bool], more: Mapping[str, str]) -> Outcome:
        """It leaves no event, log or temporary file: a mutant's failure is nobody's mistake."""
        moved = check.model_copy(update={"run": self._copy.command(check.run)})
        variables = {**self._variables, **more}
        project = self.plan.check_runner.project
        return run_check(moved, self.root, project, self._scratch / "log", seconds, should_stop, variables)

    def _with_marks(self, trial: Trial, mutants: Mutants, numbers: Mapping[Target, int]) -> Trial:
        trial.read_marks(self._log)
        trial.ran = {target for target, number in numbers.items() if number in trial.marks}
        for target in trial.ran:
            if not ((mutant := mutants[target]) and mutant.depends_on_value) or numbers[target] + 1 in trial.marks:
                trial.wrong.add(target)
            if mutant and mutant.edge:
                trial.at_edge[target] = tuple(trial.marks.get(numbers[target] + 1, ()))
        return trial

    def _write(self, mutants: Mutants) -> dict[Target, int]:
        plan, paths = self.plan, {target.path for target in mutants}
        paths |= {path for mutant in mutants.values() if mutant for path in mutant.probes}
        if mutants != self._written[0]:  # else the files stay as they are, and need no new build
            self._written = dict(mutants), {target: next(plan.numbers) for target in mutants}
        numbers = self._written[1]
        for path in paths.union(self._mutated, () if self._is_marked == plan.is_marked else plan.by_path):
            if not (mutator := plan.mutator_of(path)):
                continue
            is_marked = plan.is_marked and (path in plan.by_path or path in paths)
            here = {target: mutant for target, mutant in mutants.items() if target.path == path}
            edits = [*mutator.support_edits(self._log), *self._marks(path, here, numbers)] if is_marked else []
            for target, mutant in mutants.items():  # a probe opens before a mark that it encloses
                edits[:0] = numbered(mutant.probes.get(path, ()) if mutant else (), numbers[target])
            for target, mutant in here.items():
                edit = mutant and (mutant.edge.watched if mutant.edge and plan.is_marked else mutant.edit)
                edits += numbered([edit], numbers[target] + 1) if edit else target.line.trap
            if self._put(path, edited(mutator.source.text, edits)):
                for file in mutator.compiled_files(self.root / path):
                    file.unlink(missing_ok=True)
        self._mutated, self._is_marked = paths, plan.is_marked
        return numbers

    def _marks(self, path: str, mutants: Mutants, numbers: Mapping[Target, int]) -> Iterator[Edit]:
        for number, target in self.plan.by_path.get(path, ()):
            if not any(mutant and overlaps(target.line.mark, mutant) for mutant in mutants.values()):
                yield from numbered(target.line.mark, numbers.get(target, number))

    def _put(self, path: str, text: str) -> bool:
        if self._on_disk.get(path) == text:
            return False
        file, self._on_disk[path] = self.root / path, text
        mode = file.stat().st_mode if file.is_file() else None
        self._copy.write(path, self._copy.relocation.content(text.encode(errors="surrogateescape")))
        if mode is not None:
            file.chmod(mode)
        return True
