"""A snapshot that a check writes agrees with the code whatever the code does, so it is no evidence."""

import re
from collections.abc import Iterator

from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.checks.snapshot_files import expectations, expected_values, is_snapshot_file
from cockpit.evidence.checks.test_locations import Locator, function_of
from cockpit.evidence.examination import CostlySource, Examination
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import CrossCheck, Finding, Judgement, first_lines
from cockpit.git.changes import FileChange
from cockpit.languages.common.source_file import whole_word
from cockpit.project.finding_kinds import FindingKind

_USES_A_SNAPSHOT = re.compile(r"(?i)snapshot|golden")
_MOST_EDIT_LINES = 60


def without_snapshot_tests(examination: Examination, locator: Locator, proving: list[str]) -> list[str]:
    """Those of `proving` that do not rest on a snapshot which the checks wrote."""
    files = [file for file in examination.change.files if file.path in examination.regenerated.snapshots]
    if not files:
        return proving
    data = [file for file in files if examination.check_runner.kinds.of(file.path) is not FileKind.TEST]
    written = "\n".join(text for file in data for text in (file.path, *(line for _, line in file.added_text)))
    cases = {case.id: case for each in examination.checks.results if each.outcome for case in each.outcome.cases}

    def is_its_own(name: str) -> bool:
        if name not in cases:  # a check's exit code, which does not tell one test from another
            return not any(is_snapshot_file(examination.check_runner.kinds, file.path) for file in files)
        place = locator.find(cases[name])
        is_named = re.search(whole_word(function_of(cases[name])), written)
        return not (is_named or (place and _USES_A_SNAPSHOT.search(place.text)))

    return list(filter(is_its_own, proving))


class SnapshotsSource(CostlySource):
    """A check that updates snapshots passes with the old ones too, so the cross-check sees no old test fail."""

    def gather(self) -> Judgement:
        check_runner, change, kinds = self.check_runner, self.change, self.check_runner.kinds
        checks = [each.check for each in self.examination.checks.results if each.outcome and runs_tests(each.check)]
        files = {file.path: file for file in self._changed_snapshots()}
        if not (checks and files):
            return Judgement()
        tests = [path for path in change.paths if kinds.of(path) in (FileKind.TEST, FileKind.TEST_DATA)]
        old_tests = check_runner.trees.overlay(change.tree, change.base, (*tests, *files))
        written = check_runner.writing(checks, old_tests, files).files
        rewritten = (
            files[path]
            for path, text in written.items()
            if set(expectations(kinds, files[path])[0]) - set(expected_values(kinds, path, text))
        )
        doubts, counts = list(map(self._doubt, rewritten)), self.examination.judgement.cross_check
        if not (doubts and counts):
            return Judgement(findings=doubts)
        return Judgement(findings=doubts, cross_check=CrossCheck(proving=counts.proving))  # its count says nothing

    def _changed_snapshots(self) -> Iterator[FileChange]:
        kinds, by_checks = self.check_runner.kinds, self.examination.regenerated.snapshots
        shown = [each for each in self.examination.findings() if each.kind is FindingKind.OLD_TEST_FAILS]
        for file in (file for file in self.change.files if file.old and file.new and len(file.paths) == 1):
            is_test = kinds.of(file.path) is FileKind.TEST
            if is_test or file.path in by_checks or is_snapshot_file(kinds, file.path):
                old, new = expectations(kinds, file)
                if set(old) - set(new) and not any(file.path in each.evidence for each in shown):
                    yield file

    def _doubt(self, file: FileChange) -> Finding:
        lines = mask(self.change.patch(file.path)).split("\n")
        return Finding(
            kind=FindingKind.OLD_TEST_FAILS,
            message=tr("The old tests pass on the new code only because the check rewrites what they expect."),
            file=file.path,
            line=min(file.added_lines or file.removed_lines, default=None),
            evidence=first_lines(_MOST_EDIT_LINES, lines[4:] or lines),
            content="\n".join(line for line in lines if line.startswith(("+", "-", "index"))),
            expected=tr("What passed before still passes, unless the story asks for that behaviour to change."),
            suggestion=tr("Mend the code and put the test back, or say which criterion asks for the new behaviour."),
        )
