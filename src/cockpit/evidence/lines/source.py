"""The source of evidence that judges each changed line, and what follows from that for the verdict."""

import time
from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from itertools import islice

from cockpit.base.messages import tr, trn
from cockpit.base.path_patterns import matches
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.rounds import criterion_check
from cockpit.evidence.examination import CostlySource
from cockpit.evidence.file_kinds import NOT_WRITTEN_HERE
from cockpit.evidence.judgement import Finding, Judgement, LineProof
from cockpit.evidence.line_report import MOST_NAMED, quoted_lines
from cockpit.evidence.lines.build_output import is_only_rebuilt
from cockpit.evidence.lines.carried_over import carried_over
from cockpit.evidence.lines.idle_survivors import (
    NO_EFFECT,
    with_minor_survivors,
    with_one_named_in_each_file,
    without_idle_survivors,
)
from cockpit.evidence.lines.measuring import TestRun, judge_lines
from cockpit.evidence.lines.other_machines import for_other_machines
from cockpit.evidence.lines.product_files import product_files
from cockpit.evidence.lines.refactoring import Refactoring
from cockpit.evidence.lines.rewritten_tests import RewrittenTests, is_rewrite, rewritten_files
from cockpit.evidence.lines.stated_purpose import is_committed_as_refactoring, is_feature_or_fix
from cockpit.evidence.lines.targets import ChangedLines, changed_lines
from cockpit.git.changes import FileChange
from cockpit.languages import is_understood
from cockpit.project.finding_kinds import FindingKind, Severity

MOST_LINES = 5000
_FEWEST_UNPROVEN = 3
_SHARE_FOR_OLD_CODE = 0.2
_UNTRIED = ("out of time", "mutants off")
_SPOIL_OLD_TESTS = (FindingKind.OLD_TEST_FAILS, FindingKind.INCONCLUSIVE)


class LinesSource(CostlySource):
    _alike: Set[tuple[str, int]] = frozenset()
    """Unproven lines of a refactoring that were seen to give what the old code gave."""

    def gather(self) -> Judgement:
        limits, sides = self.check_runner.settings.limits, self.examination.sides
        self._deadline = time.monotonic() + (limits.proof_seconds or limits.check_seconds)
        read = (file for file in self._files if is_understood(file.path))
        if sum(len(file.added_lines) + len(file.removed_lines) for file in read) > 4 * MOST_LINES:
            return _too_large()
        added = self._added
        if len(added.targets) > MOST_LINES:
            return _too_large()
        kept = self._carried_over
        targets = [replace(each, is_carried_over=each.place in kept) for each in added.targets]
        lines = with_minor_survivors(targets, judge_lines(sides, self._runs(), targets, self._deadline_for_lines()))
        proof = LineProof(complete=all(line.cause not in _UNTRIED for line in lines), lines=lines)
        shown = LineProof(complete=proof.complete, lines=without_idle_survivors(added.targets, lines))
        if shown != proof:  # a line that a refactoring brings must not survive even a doubtful mutant
            old = {(target.path, target.text) for target in self._removed.targets}
            each_line = zip(added.targets, lines, shown.lines, strict=True)
            lines = [short if (target.path, target.text) in old else full for target, full, short in each_line]
            proof = LineProof(complete=proof.complete, lines=lines)
        as_refactoring = self._as_refactoring(proof)
        proof = proof if as_refactoring.findings else shown
        notes = _what_is_not_known(proof, added, bool(self._runs()))
        doubts = self._doubts(proof)
        if doubts and all(line.minor for line in proof.unproven):  # a doubt must show what it rests on
            proof = LineProof(complete=proof.complete, lines=with_one_named_in_each_file(added.targets, proof.lines))
        own = Judgement(proof=proof, findings=doubts + self._changed_behaviour(proof), notes=notes)
        return as_refactoring.joined_with(own).joined_with(self._compare_tests())

    def _deadline_for_lines(self) -> float:
        """What may be a refactoring keeps some time, to run the old code."""
        is_unproved = any(each.kind is FindingKind.NO_PROOF for each in self.examination.unwaived())
        is_compared = self._must_keep_behaviour or (is_unproved and not is_feature_or_fix(self.terms))
        share = _SHARE_FOR_OLD_CODE if is_compared else 0
        return self._deadline - share * (self._deadline - time.monotonic())

    @property
    def _must_keep_behaviour(self) -> bool:
        """An old test that fails has already said that it does not."""
        is_said = any(each.kind is FindingKind.OLD_TEST_FAILS for each in self.examination.findings())
        return self.terms.keeps_behaviour and bool(self._before()) and not is_said

    @cached_property
    def _added(self) -> ChangedLines:
        return changed_lines(self._files)

    @cached_property
    def _removed(self) -> ChangedLines:
        return changed_lines(self._files, removed=True)

    @cached_property
    def _carried_over(self) -> set[tuple[str, int]]:
        return carried_over(self._added, self._removed)

    @cached_property
    def _files(self) -> list[FileChange]:
        return product_files(self.examination.sides, self.terms)

    def _runs(self) -> list[TestRun]:
        results = {result.check.name: result for result in self.examination.checks.results}
        runs = [TestRun(check, now, results[check.name].flaky) for check, now in self.examination.test_runs]
        commands = (results.get(command) for command in self.terms.commands)
        passed = [each.outcome for each in commands if each and each.status == "passed" and each.outcome]
        return runs + [
            TestRun(criterion_check(command), Outcome(ending="exited", seconds=outcome.seconds))
            for command, outcome in zip(self.terms.commands, passed, strict=False)
            if len(passed) == len(self.terms.commands)
        ]

    def _before(self) -> list[TestRun]:
        return [TestRun(check, self.examination.checks.baseline_of(check)) for check, _ in self.examination.test_runs]

    def _compare_tests(self) -> Judgement:
        sides, found = self.examination.sides, self.examination.findings()
        doubts = [each for each in found if each.kind in (FindingKind.TESTS_LOST, FindingKind.ASSERTION_WEAKENED)]
        are_old_tests_sound = not any(each.kind in _SPOIL_OLD_TESTS for each in found)
        is_waived = any(each.id in self.terms.waived for each in doubts)
        if is_waived or not (are_old_tests_sound and self.check_runner.settings.limits.proof_seconds):
            return Judgement()
        files = rewritten_files(sides)
        pairs = zip(self._before(), self._runs(), strict=False) if doubts or files else ()
        compared = [
            RewrittenTests(sides, *pair, files, self._deadline, is_doubted=bool(doubts)).compare() for pair in pairs
        ]
        if lost := "\n".join(line for each in compared for line in each.lost):
            return Judgement(findings=[_with_evidence(doubts[0], lost) if doubts else self._catch_less(files, lost)])
        if not (any(each.mutants for each in compared) and all(each.is_complete for each in compared)):
            is_unsaid = not doubts and not all(each.is_complete for each in compared)
            return Judgement(
                notes=[tr("Rewritten tests could not be fully compared with the old ones.")] if is_unsaid else []
            )
        if doubts and not is_rewrite(sides):
            return Judgement()
        self.examination.supersede(doubts)
        return Judgement(notes=[tr("Tests were rewritten, and catch every mutant that the old ones caught.")])

    def _catch_less(self, paths: list[str], lost: str) -> Finding:
        files = [self.examination.sides.files[path] for path in paths]
        return Finding(
            kind=FindingKind.ASSERTION_WEAKENED,
            message=tr("The rewritten tests catch less than the old ones did."),
            file=files[0].path,
            line=min(files[0].added_lines, default=None),
            evidence=lost,
            content=_contents(files),
            expected=tr("What the old tests would have noticed, the new ones notice too."),
            suggestion=tr("Bring back the assertion or the case that was lost."),
        )

    def _refactoring(self, proof: LineProof) -> Refactoring:
        sides, excused = self.examination.sides, self._excused(proof)
        return Refactoring(
            sides, proof, self._added, self._removed, excused, self._before(), self._deadline, self.terms
        )

    def _changed_behaviour(self, proof: LineProof) -> list[Finding]:
        return [
            Finding(
                kind=FindingKind.BEHAVIOUR_CHANGED,
                message=tr("The refactoring changes a result. {example}", example=each.reason),
                file=each.file,
                line=each.line,
                content=each.reason,
                expected=tr("For every input, the code gives what it gave before."),
                suggestion=tr("Bring the old result back, and add a test with this input."),
            )
            for each in (self._refactoring(proof).other_results() if self._must_keep_behaviour else ())
        ]

    def _as_refactoring(self, proof: LineProof) -> Judgement:
        """Where no test proves the change, see whether it needs none."""
        sides, terms = self.examination.sides, self.terms
        doubts = [each for each in self.examination.unwaived() if each.kind is FindingKind.NO_PROOF]
        is_vendored = not self._files and any(matches(NOT_WRITTEN_HERE, path) for path in sides.code)
        if not doubts or doubts[0].severity is Severity.FAULT or not sides.code:
            return Judgement()
        if is_vendored and not is_only_rebuilt(self.examination):
            return Judgement()
        is_announced = is_feature_or_fix(terms)
        change = self._refactoring(proof)
        if is_vendored:
            note = tr("It needs no test: only build output changed, and no test loads it.")
        elif not self._files:
            note = tr("It needs no test: only development scripts and files that no code uses changed.")
        elif change.has_nothing_to_run and not (terms.about and is_announced):
            note = tr(
                "It needs no test: only types, imports, logging, wording, layout, branch order or local names changed."
            )
        elif (
            is_announced
            or not change.before
            or any(each.kind is FindingKind.OLD_TEST_FAILS for each in self.examination.unwaived())
        ):
            return Judgement()
        elif obstacle := next(change.obstacles(), None):
            message = f"{doubts[0].message} {tr('Nor does it pass as a refactoring.')}"
            placed = doubts[0].model_copy(update={"message": message})
            if obstacle.file == placed.file:  # the file is part of its id
                placed = placed.model_copy(update={"line": obstacle.line or placed.line})
            is_said_anyway = obstacle.quotes_lines and self._doubts(proof)
            return Judgement(findings=[_with_evidence(placed, "" if is_said_anyway else obstacle.words)])
        elif change.old_results.told_apart:
            self._alike = {target.place for target in change.old_results.told_apart}
            note = tr(
                "Accepted as a refactoring: the tests run it all, and the old code gave the same for the inputs tried."
            )
        elif self._as_written(proof).unproven:
            note = tr("Accepted as a refactoring: the tests run all of it, and no mutant that matters survives.")
        elif proof.unproven or not proof.complete:
            note = tr("Accepted as a refactoring: what is not proven was only moved, or has other local names.")
        else:
            note = tr("Accepted as a refactoring: the tests run all of it, and no mutant survives.")
        self.examination.supersede(doubts)
        edits = islice(change.unchecked_edits(), MOST_NAMED) if is_committed_as_refactoring(terms) else ()
        return Judgement(notes=[note, *(f"{each.file}:{each.line}: {each.reason}" for each in edits)])

    def _as_written(self, proof: LineProof) -> LineProof:
        """Without the unproven lines that the change only carried over, or that are for another machine."""
        excused = self._excused(proof)
        lines = [each for each in proof.lines if not (each.is_unproven and (each.file, each.line) in excused)]
        return LineProof(complete=proof.complete, lines=lines)

    def _excused(self, proof: LineProof) -> set[tuple[str, int]]:
        return self._carried_over | self._alike | for_other_machines(self._added, proof.lines)

    def _doubts(self, whole: LineProof) -> list[Finding]:
        proof = self._as_written(whole)
        if self.terms.is_committed:  # such a line is mostly redundant, and no agent is at work that could take it out
            lines = [each for each in proof.lines if each.effect not in NO_EFFECT]
            proof = LineProof(complete=proof.complete, lines=lines)
        settings, unproven = self.check_runner.settings, proof.unproven
        is_asked = settings.require_proof and not self.terms.refactoring
        if not is_asked or len(unproven) < _FEWEST_UNPROVEN or len(proof.proven) >= settings.min_proven * proof.judged:
            return []
        # While the rest is unknown, the lines that no test runs are no fair sample of it.
        untried = sum(line.cause in (*_UNTRIED, "not measured") for line in proof.lines)
        if len(proof.proven) + untried >= settings.min_proven * (proof.judged + untried):
            return []
        message = tr(
            "Only {proven} of {judged} changed lines are proven.", proven=len(proof.proven), judged=proof.judged
        )
        finding = Finding(
            kind=FindingKind.UNPROVEN_CODE,
            message=message,
            file=unproven[0].file,
            line=unproven[0].line,
            evidence=quoted_lines(proof.lines, MOST_NAMED, with_minor=True),
            content=_contents(self._files),
            expected=tr(
                "A test fails when a line is made wrong, for at least {share:.0%} of them.", share=settings.min_proven
            ),
            suggestion=tr("Add tests that run these lines and assert what they give, or take out what is not needed."),
        )
        return [finding]


def _with_evidence(doubt: Finding, more: str) -> Finding:
    """It keeps its id, and so takes the doubt's place."""
    return doubt.with_evidence(f"{more}\n\n{doubt.evidence}".strip())


def _contents(files: list[FileChange]) -> str:
    return "\n".join(f"{file.path} {file.new and file.new.blob}" for file in files)


def _too_large() -> Judgement:
    note = tr("No line was judged: line proof takes at most {count} changed lines.", count=MOST_LINES)
    return Judgement(proof=LineProof(complete=False), notes=[note])


def _what_is_not_known(proof: LineProof, added: ChangedLines, has_tests: bool) -> list[str]:
    notes = []
    if added.generated:
        notes.append(tr("The lines of {files} were not judged: it is generated.", files=name_list(added.generated)))
    if unread := [path for path in added.unread if is_understood(path) and path not in added.generated]:
        notes.append(tr("The lines of {files} were not judged: it could not be parsed.", files=name_list(unread)))
    if others := [path for path in added.unread if not is_understood(path)]:
        notes.append(tr("The lines of {files} were not judged: its language has no mutants.", files=name_list(others)))
    if has_tests and (count := sum(line.cause == "not measured" for line in proof.lines)):
        notes.append(
            trn(
                "{count} line could not be judged: the tests do not pass steadily with marks and a scratch home.",
                "{count} lines could not be judged: the tests do not pass steadily with marks and a scratch home.",
                count,
            )
        )
    if count := sum(line.effect == "out of time" for line in proof.lines):
        notes.append(
            trn(
                "There was no time to see what {count} surviving mutant does. Another `verify` goes on there.",
                "There was no time to see what {count} surviving mutants do. Another `verify` goes on there.",
                count,
            )
        )
    return notes
