"""Which test files the proof can do without. They are left out of its copy, which works for any command."""

import re
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.languages import all_languages, any_suffix, language_of
from cockpit.project.settings import Check


def needless_files(sides: Sides, check: Check, now: Outcome) -> list[str]:
    """Unchanged test files that nothing else uses. None without a report: a run of no tests may exit with 1."""

    def is_module(path: str) -> bool:
        return sides.kinds.of(path) is FileKind.TEST and matches(language_of(path).test_modules, path)

    # Changed data or a changed helper may be what makes an unchanged test prove the change.
    if now.report != "read" or not all(map(is_module, sides.tests)):
        return []
    manifests = (str(PurePosixPath(check.cwd, each.script_file)) for each in all_languages() if each.script_file)
    commands = "\n".join([check.run, *(sides.new.source(path).text for path in manifests)])
    files = sides.git.files(sides.proof_tree)
    likely = (path for path in files if "test" in path or "spec" in path)
    unchanged = [path for path in likely if path not in sides.files and is_module(path)]
    busy = {PurePosixPath(path).parent for path in sides.tests if path in files}
    has_pattern = re.search(rf"\*[^\s\"]*{any_suffix()}", commands)
    by_folder = {path for path in unchanged if language_of(path).compiles_tests_by_folder}

    def can_go(path: PurePosixPath) -> bool:
        if str(path) in by_folder:
            return path.parent not in busy
        return not has_pattern or path.parent in busy  # a shell's pattern must still match something

    needless = [path for path in unchanged if PurePosixPath(path).name not in commands and can_go(PurePosixPath(path))]
    used = _named_elsewhere(sides, {PurePosixPath(path).stem for path in needless if path not in by_folder})
    return [path for path in needless if PurePosixPath(path).stem not in used]


def _named_elsewhere(sides: Sides, stems: set[str]) -> set[str]:
    if not stems:
        return set()
    prose = (":(exclude)*.md", ":(exclude)*.rst", ":(exclude)progress.txt")
    command = ("grep", "-IFwoh", "-f", "-", sides.proof_tree, "--", *prose)
    found = sides.git.attempt(*command, stdin="\n".join(stems).encode(errors="replace"))
    return set(found.stdout.decode(errors="replace").split("\n"))
