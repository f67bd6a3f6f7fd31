"""New tests on old code: some test must pass with the change and not without it."""

import re
from dataclasses import dataclass, field
from math import inf
from textwrap import dedent

from cockpit.base.messages import tr
from cockpit.evidence.checks.comparing import is_worse
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.needless_files import is_test_module, needless_files
from cockpit.evidence.cross_check.old_tests import inconclusive
from cockpit.evidence.cross_check.sides import Sides, added_text
from cockpit.evidence.cross_check.trivial_tests import (
    SAYS_NOTHING,
    goes_around,
    only_checks_existence,
    uses_what_it_imports,
    without_imports,
)
from cockpit.evidence.judgement import Finding
from cockpit.languages import any_of, is_understood, language_of, read_source
from cockpit.project.paths import HARNESS_DIR
from cockpit.project.settings import Check

_SLOWER, _GRACE_SECONDS = 10, 30
# Signs that a test fails for where it runs, and not for the code that it runs.
_CIRCUMSTANCE = re.compile(
    r"\bgit\b|cwd|environ|getenv|\brandom\b|\bparents\b|ENOENT|EACCES|FileNotFound|No such file"
    r"|PermissionError|Connection|Could not find|[Tt]ime(?:d )?out|/cockpit/copies/"
    f"|{any_of(lambda each: each.reader.idioms.reads_environment)}"
)
# Places that the checkout has and no commit holds.
_UNCOMMITTED_PLACES = re.compile(r"__pycache__|[._]cache/|\.git/|\.agent/")


@dataclass
class Proof:
    sides: Sides
    check: Check
    before: Outcome | None
    now: Outcome
    copy_works: bool
    proving: list[str] = field(default_factory=list)
    """Tests, or the check's own name where it gives no report."""
    findings: list[Finding] = field(default_factory=list)
    _tried: dict[str, bool] = field(default_factory=dict)

    def run(self) -> None:
        check_runner, change, tree = self.sides.check_runner, self.sides.change, self.sides.proof_tree
        omit = self._needless_files() if self.sides.holders else []
        # Where the tests are as they were, the baseline has the answer.
        outcome = self.before if self.before and not self.sides.holders else self._on_old_code(omit)
        proving = self._proving(outcome)
        if omit and not proving and self.sides.product_manifests:  # an unchanged test may read one
            omit, outcome = [], self._on_old_code([])
            proving = self._proving(outcome)
        if not proving:
            whole = self.now if omit else None
            if self.sides.holders and not check_runner.ran_own_code(self.check, tree, outcome, whole):
                why = tr("it ran code from outside the copy that it was given")
                self.findings.append(inconclusive(self.check, why))
            return
        is_sound = self.copy_works and not all(self._may_be_circumstance(name, outcome) for name in proving)
        is_sound &= not (check_runner.left_out or self.check.name in check_runner.unfaithful)
        if any(_UNCOMMITTED_PLACES.search(added_text(self.sides.files[path])) for path in self.sides.code):
            is_sound, omit = False, [*omit, *check_runner.ignored.caches, HARNESS_DIR]
        if is_sound or outcome.code_from == "checkout":
            self.proving = proving
            return
        control = check_runner.in_copy(self.check, change.tree, tr("new tests on new code, as a control"), omit=omit)
        passing = {case.id for case in control.having("passed")}
        if self.now.report == "not promised" and not is_worse(check_runner, change, self.check, control, than=self.now):
            passing.add(self.check.name)
        self.proving = [name for name in proving if name in passing]
        if not self.proving:
            why = tr("the new tests fail in a copy of the project, with the change as without it")
            self.findings.append(inconclusive(self.check, why, control.tail))

    @property
    def skipped_here(self) -> list[ReportedTest]:
        """Tests that the change wrote, as for another platform."""
        places = ((case, self.sides.new.find(case)) for case in self.now.having("skipped") if self.sides.holders)
        return [case for case, place in places if place and place.lines and self.sides.was_written(place)]

    def _on_old_code(self, omit: list[str]) -> Outcome:
        """The test for an endless loop's fix never ends there. Only a compiler could rightly take so much longer."""
        sides = self.sides
        mutators = (language_of(path).mutator for path in sides.code if is_understood(path))
        is_interpreted = {bool(each and not each.compiles) for each in mutators} == {True}
        seconds = _SLOWER * self.now.seconds + _GRACE_SECONDS if is_interpreted else inf
        purpose = tr("new tests on old code")
        return sides.check_runner.in_copy(self.check, sides.proof_tree, purpose, omit=omit, seconds=seconds)

    def _needless_files(self) -> list[str]:
        sides = self.sides
        changed = [path for path in sides.tests if path not in sides.product_manifests]
        # Without a report, a run of no tests may exit with 1.
        # Changed data or a changed helper may be what makes an unchanged test prove the change.
        if self.now.report != "read" or not all(is_test_module(sides, path) for path in changed):
            return []
        is_only_manifests = sides.product_manifests and len(sides.product_manifests) == len(sides.holders)
        return [] if is_only_manifests else needless_files(sides, self.check, sides.proof_tree, changed)

    def _proving(self, without: Outcome) -> list[str]:
        if self.now.report == "not promised":
            fails = is_worse(self.sides.check_runner, self.sides.change, self.check, without, than=self.now)
            return [self.check.name] if fails and self._any_file_tries_it() else []
        failed = without.having("failed")
        # Runners report a file that did not load under various names, but never that of a test that runs now.
        unloaded = any(case.is_whole_file or not self.now.status_of(case) for case in failed)
        passing = self.now.having("passed")
        absent = [case for case in passing if not without.status_of(case) and not case.is_whole_file]
        failing = [case for case in passing if without.status_of(case) == "failed"]
        if unloaded or not (failed or without.passed):
            missing = list(filter(self._is_new_or_changed, absent)) or self._changed_unseen(absent, without)
        else:
            missing = list(filter(self._lives_in_new_source, absent))
        proving = [case for case in failing if self._exercises_the_change(case, loaded=not case.is_whole_file)]
        proving += [case for case in missing if self._exercises_the_change(case, loaded=False)]
        return [case.id for case in proving]

    def _exercises_the_change(self, case: ReportedTest, *, loaded: bool) -> bool:
        place = self.sides.new.find(case)
        if place is None:
            return not case.is_whole_file
        if case.is_whole_file:  # how some runners report a plain script, or a file whose tests never ran
            script = self.sides.new.source(place.path)
            is_plain = "assert" in without_imports(script) and not any(script.declarations())
            return is_plain and self._tries_it(place.path)
        if (not loaded or self.sides.was_written(place)) and self.sides.only_follows(place):
            return False
        test = read_source(place.path, dedent(place.text))
        names, modules = self.sides.introduced
        files = (path.rpartition("/")[2] for path in self.sides.code if is_understood(path))
        return (
            (loaded or self._tries_it(place.path))
            and uses_what_it_imports(test, names, modules)
            and not only_checks_existence(test, is_new_code=not loaded)
            and not goes_around(test, names, files)
        )

    def _tries_it(self, path: str) -> bool:
        if path not in self._tried:
            self._tried[path] = uses_what_it_imports(self.sides.new.source(path), *self.sides.introduced)
        return path not in self.sides.test_side or self._tried[path]

    def _any_file_tries_it(self) -> bool:
        files = [path for path in self.sides.tests if is_understood(path) and self.sides.new.source(path).text]
        return not files or any(map(self._tries_it, files))

    def _is_new_or_changed(self, case: ReportedTest) -> bool:
        place = self.sides.new.find(case)
        if place and place.lines:
            return self.sides.was_written(place) or self._did_not_load_before(case)
        return self.before is not None and self.before.status_of(case) != "passed"

    def _did_not_load_before(self, case: ReportedTest) -> bool:
        """As where the change mends the build, or brings what a test that was written first imports."""
        return not self.sides.holders and self.before is not None and not self.before.status_of(case)

    def _changed_unseen(self, absent: list[ReportedTest], without: Outcome) -> list[ReportedTest]:
        """One test to stand as proof where none was itself edited, as when a shared table grew by more than imports."""
        wrote_code = any(map(self._wrote_more_than_imports, self.sides.holders))
        unloaded = tuple(case.name for case in without.unloaded) or ("",)
        return [case for case in absent if wrote_code and (not case.group or case.group.startswith(unloaded))][:1]

    def _wrote_more_than_imports(self, path: str) -> bool:
        lines = without_imports(self.sides.new.source(path)).split("\n")
        written = (line for number, line in enumerate(lines, 1) if number in self.sides.files[path].added_lines)
        return any(not SAYS_NOTHING.fullmatch(line) for line in written)

    def _lives_in_new_source(self, case: ReportedTest) -> bool:
        """A doctest, or a test inside a new product file, is not there at all without the change."""
        if not self.before or self.before.status_of(case):
            return False
        place = self.sides.new.find(case)
        return place is not None and place.path in self.sides.code

    def _may_be_circumstance(self, name: str, outcome: Outcome) -> bool:
        case = self.now.by_id.get(name)
        place = self.sides.new.find(case) if case else None
        failures = [outcome.by_id[name]] if name in outcome.by_id else outcome.unloaded
        said = "\n".join(failure.cause for failure in failures) or outcome.tail
        written = (added_text(self.sides.files[path]) for path in self.sides.holders)
        source = place.text if place and place.text and name in outcome.by_id else "\n".join(written)
        return outcome.ending != "exited" or bool(_CIRCUMSTANCE.search(f"{said}\n{source}"))
