"""Results of earlier line proofs, which hold while the line and its tests are the same."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from cockpit import __version__
from cockpit.base.messages import language
from cockpit.base.path_patterns import matches
from cockpit.base.records import Record, digest
from cockpit.base.side_files import read_cache, write_record
from cockpit.evidence.checks.surroundings import environment
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.reach import Reach
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, case_of
from cockpit.languages import language_of
from cockpit.project.settings import Check

_MOST_LINES = 5000


class _Known(Record):
    line: JudgedLine
    killer: Test | None
    tests: str
    """A hash of that test, or of all that run the line, and of the changed code that they run."""


class _Stored(Record):
    lines: dict[str, _Known] = {}


class RememberedLines:
    """For one check. What the change does not touch is covered by its base, which is part of every key."""

    def __init__(self, sides: Sides, check: Check, reach: Reach, targets: Iterable[Target]) -> None:
        self._sides, self._reach = sides, reach
        self._file = sides.check_runner.project.work_dir / "evidence" / "lines.json"
        self._known = dict((read_cache(self._file, _Stored) or _Stored()).lines)
        self._code_run: dict[Test, list[str]] = defaultdict(list)
        for target, tests in reach.tests.items():
            for test in tests:
                self._code_run[test].append(target.identity)
        measured = {target.path for target in targets} - set(sides.holders)
        blobs = {path: file.new and file.new.blob for path, file in sides.files.items() if path not in measured}
        self._modules = {path: blob for path, blob in blobs.items() if matches(language_of(path).test_modules, path)}
        shared = {path: blob for path, blob in blobs.items() if path not in self._modules}
        machine = environment(sides.check_runner.settings)
        self._context = digest(__version__, language(), check.run, check.cwd, sides.change.base, shared, machine)
        self._hashes: dict[Test, str] = {}

    def recall(self, target: Target) -> JudgedLine | None:
        known = self._known.get(self._key(target))
        if known and target in self._reach.tests and known.tests == self._tests(target, known.killer):
            return known.line.model_copy(update={"line": target.line.number})
        return None

    def keep(self, target: Target, line: JudgedLine, killer: Test | None) -> None:
        is_settled = line.state in ("proven", "run") and line.effect != "out of time"
        if target in self._reach.tests and (is_settled or line.cause == "no fair mutant"):
            self._known.pop(self._key(target), None)
            self._known[self._key(target)] = _Known(line=line, killer=killer, tests=self._tests(target, killer))

    def save(self) -> None:
        latest = dict(islice(self._known.items(), max(len(self._known) - _MOST_LINES, 0), None))
        write_record(self._file, _Stored(lines=latest), durable=False)

    def _key(self, target: Target) -> str:
        return digest(self._context, target.identity)[:24]

    def _tests(self, target: Target, killer: Test | None) -> str:
        """Any new test may notice a survivor."""
        tests = self._reach.tests[target]
        if killer and killer != NO_TEST and killer in tests:
            return digest(self._hash(killer), self._hash_of_code(NO_TEST))
        return digest(self._modules, [self._hash(test) for test in sorted({*tests, NO_TEST})], self._reach.total)

    def _hash(self, test: Test) -> str:
        if test not in self._hashes:
            files = self._sides.new.files_of(case_of(test)) if test != NO_TEST else []
            own = {path: self._modules.get(path) for path in files} or self._modules
            self._hashes[test] = digest(test, own, self._hash_of_code(test))
        return self._hashes[test]

    def _hash_of_code(self, test: Test) -> list[str]:
        return sorted(self._code_run[test])
