"""Tests that do not run, and tests that cannot fail."""

from collections.abc import Iterator
from functools import cache

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.brace_cases import brace_cases
from cockpit.evidence.inspection.cases import WrittenTest
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.problems import FOCUSED, SKIPPED, Sign
from cockpit.evidence.inspection.python_cases import python_cases
from cockpit.evidence.inspection.source_file import SourceFile


def weak_tests(edits: FileEdits) -> list[Sign]:
    others = {side: other for edit in edits.code for side, other in ((edit.old, edit.new), (edit.new, edit.old))}

    @cache
    def cases_of(listing: SourceFile) -> list[WrittenTest]:
        is_test = listing.kind is FileKind.TEST or listing.language == "rust" or listing.path.endswith("conftest.py")
        if not (is_test and listing.text):
            return []
        try:
            is_python = listing.language == "python"
            return list(python_cases(listing, edits, others[listing]) if is_python else brace_cases(listing, edits))
        except RecursionError:
            return []

    before = {case.name for edit in edits.code for case in cases_of(edit.old)}
    kept = before & {case.name for edit in edits.code for case in cases_of(edit.new)}

    def detect(listing: SourceFile) -> Iterator[Sign]:
        for case in cases_of(listing):
            # A test that was renamed is known by its flaw alone.
            name = case.name if case.name in kept else ""
            for skip in case.skips:
                if not skip.is_conditional or (name and not skip.is_for_windows):
                    problem = FOCUSED if skip.is_focus else SKIPPED
                    yield sign_at(listing, skip.line, problem, case.name, f"{name} {skip.text}")
            if all(skip.is_conditional or skip.is_focus for skip in case.skips):
                for problem, line in case.flaws:
                    yield sign_at(listing, line, problem, case.name, f"{name} {problem.message}")

    return edits.new_signs(detect)
