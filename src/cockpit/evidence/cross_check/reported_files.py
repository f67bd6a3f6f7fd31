"""A file that the runner reports as a test is a test, whatever its name."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import function_of, possible_titles
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.tree_text import occurrences, text_of
from cockpit.git.changes import Change, FileVersion
from cockpit.languages import is_understood, language_of, read_source
from cockpit.project.settings import Settings


class ReportedKinds(FileKinds):
    def __init__(self, settings: Settings, reported: Collection[str]) -> None:
        super().__init__(settings)
        self._reported = reported

    def of(self, path: str) -> FileKind:
        return FileKind.TEST if path in self._reported else super().of(path)


def reported_kinds(check_runner: CheckRunner, change: Change, cases: Sequence[ReportedTest]) -> FileKinds:
    """Product code does not become a test by having one put into it: it must have been one, and be imported by none."""
    kinds, titles = check_runner.kinds, {title for case in cases for title in possible_titles(function_of(case))}

    def holds_tests(version: FileVersion) -> bool:
        if kinds.of(version.path) is not FileKind.SOURCE or language_of(version.path).has_inline_tests:
            return False
        if not is_understood(version.path):  # CTest reports a program, which has the name of its source
            file = PurePosixPath(version.path)
            return (
                file.stem in titles and "test" in file.stem.lower() and file.suffix in language_of(file.name).suffixes
            )
        source = read_source(version.path, version.text or "")
        is_named = titles.intersection(each.name for each in source.declarations())
        return bool(is_named and any(source.search(source.assertions.assertion)))

    def is_imported(version: FileVersion, tree: str) -> bool:
        name = PurePosixPath(version.path).stem
        users = (path for path in occurrences(change.git, tree, name, as_word=True) if path != version.path)
        sources = (read_source(path, text_of(change.git, tree, path)) for path in users if is_understood(path))
        return any(name in source.text[start:end] for source in sources for start, end, _ in source.imports)

    reported = set()
    for file in change.files if titles else ():
        sides = [(side, tree) for side, tree in ((file.old, change.base), (file.new, change.tree)) if side]
        if holds_tests(sides[0][0]) and not any(is_imported(*side) for side in sides):
            reported.update(file.paths)
    return ReportedKinds(check_runner.settings, reported) if reported else kinds
