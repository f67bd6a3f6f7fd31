"""What the run on the new code says of the old tests, where tests were only added and files are kept apart."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.needless_files import is_test_module
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.cross_check.trivial_tests import SAYS_NOTHING, without_imports
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.tree_text import files_with_words
from cockpit.project.settings import Check


def by_file(sides: Sides, outcome: Outcome) -> dict[str, list[ReportedTest]]:
    """In the order of the report. Tests whose file is not known are under the empty name."""
    files = defaultdict(list)
    for case in outcome.cases:
        files[next(iter(sides.new.files_of(case)), "")].append(case)
    return dict(files)


def grown_modules(sides: Sides, check: Check, now: Outcome) -> Collection[str]:
    """The modules of tests that are new, or lost no lines but imports, if nothing else of the tests has changed."""
    if not (now.keeps_files_apart and now.passed) or sides.renames:
        return ()
    reported, changed = by_file(sides, now), sides.git.compare(sides.old_tests_tree, sides.change.tree).keys()
    if not all(is_test_module(sides, path) and path in reported for path in changed):
        return ()
    is_cut = any(_lost_more_than_imports(sides, path) for path in changed)
    return () if is_cut or _may_be_loaded_elsewhere(sides, check, changed) else changed


def ran_old_tests_first(sides: Sides, grown: Collection[str], before: Outcome, now: Outcome) -> bool:
    """Then those have just run as they would in their files' old form."""
    old, new = by_file(sides, before), by_file(sides, now)
    for path in (path for path in grown if sides.files[path].old):
        ids = [case.id for case in old.get(path, ())]
        is_in_order = [case.id for case in new[path][: len(ids)]] == ids
        if not (is_in_order and sides.new.source(path).only_gained_tests(sides.old.source(path))):
            return False
    return True


def _lost_more_than_imports(sides: Sides, path: str) -> bool:
    removed = sides.files[path].removed_lines
    lines = without_imports(sides.old.source(path)).split("\n") if removed else []
    return any(not SAYS_NOTHING.fullmatch(line) for number, line in enumerate(lines, 1) if number in removed)


def _may_be_loaded_elsewhere(sides: Sides, check: Check, modules: Collection[str]) -> bool:
    """A helper or the runner's set-up may load a module of tests for every file."""
    stems = {PurePosixPath(path).stem for path in modules}
    naming = files_with_words(sides.git, sides.change.tree, stems).difference(modules)
    is_in_command = any(stem in check.run for stem in stems)
    return is_in_command or any(sides.kinds.of(path) not in (FileKind.DOCS, FileKind.BOOKKEEPING) for path in naming)
