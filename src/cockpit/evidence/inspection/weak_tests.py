"""Tests that do not run, and tests that cannot fail."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from cockpit.evidence.inspection import problems
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import Sign
from cockpit.languages.common.source_file import SourceFile
from cockpit.languages.common.written_tests import Flaw, WrittenTest

_PROBLEMS = {
    Flaw.NO_ASSERTION: problems.NO_ASSERTION,
    Flaw.ALWAYS_TRUE: problems.ALWAYS_TRUE,
    Flaw.CAUGHT: problems.ASSERTION_CAUGHT,
    Flaw.UNREACHABLE: problems.UNREACHABLE,
}


def weak_tests(edits: FileEdits) -> list[Sign]:
    others = {side: other for edit in edits.code for side, other in ((edit.old, edit.new), (edit.new, edit.old))}

    @cache
    def tests_of(source: SourceFile) -> list[WrittenTest]:
        with suppress(RecursionError):
            if source.text and edits.kinds.may_hold_tests(source.path):
                return list(source.written_tests(edits, others[source]))
        return []

    before = {test.name for edit in edits.code for test in tests_of(edit.old)}
    kept = before & {test.name for edit in edits.code for test in tests_of(edit.new)}

    def detect(source: SourceFile) -> Iterator[Sign]:
        for test in tests_of(source):
            # A test that was renamed is known by its flaw alone.
            name = test.name if test.name in kept else ""
            for skip in test.skips:
                if not skip.is_conditional or (name and not skip.is_for_windows):
                    skipped = problems.SOMETIMES_SKIPPED if skip.is_conditional else problems.SKIPPED
                    problem = problems.FOCUSED if skip.is_focus else skipped
                    yield sign_at(source, skip.line, problem, test.name, f"{name} {skip.text}")
            if all(skip.is_conditional or skip.is_focus for skip in test.skips):
                for flaw, line in test.flaws:
                    problem = _PROBLEMS[flaw]
                    yield sign_at(source, line, problem, test.name, f"{name} {problem.message}")

    return edits.new_signs(detect)
