"""Which test files the proof can do without. They are left out of its copy, which works for any command."""

import re
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.project.settings import Check

_TEST_MODULES = "test_*.py *_test.py *_test.go *.test.* *.spec.* **/tests/*.rs"


def needless_files(sides: Sides, check: Check, now: Outcome) -> list[str]:
    """Unchanged test files that nothing else uses. None without a report: a run of no tests may exit with 1."""
    check_runner, tree = sides.check_runner, sides.proof_tree

    def is_module(path: str) -> bool:
        return check_runner.kinds.of(path) is FileKind.TEST and matches(_TEST_MODULES, path)

    # Changed data or a changed helper may be what makes an unchanged test prove the change.
    if now.report != "read" or not all(map(is_module, sides.tests)):
        return []
    commands = check.run + (check_runner.git.read(tree, str(PurePosixPath(check.cwd, "package.json"))) or b"").decode(
        errors="replace"
    )
    files = check_runner.git.files(tree)
    unchanged = [
        path for path in files if "test" in path or "spec" in path if path not in sides.files and is_module(path)
    ]
    busy = {PurePosixPath(path).parent for path in sides.tests if path in files}
    # Go compiles a package's tests together, and a shell's pattern must still match something.
    has_pattern = re.search(r"\*[^\s\"]*\.(?:py|[cm]?[jt]s)", commands)
    needless = [
        path
        for path in unchanged
        if PurePosixPath(path).name not in commands
        and (
            PurePosixPath(path).parent not in busy
            if path.endswith(".go")
            else not has_pattern or PurePosixPath(path).parent in busy
        )
    ]
    used = _named_elsewhere(sides, {PurePosixPath(path).stem for path in needless if not path.endswith(".go")})
    return [path for path in needless if PurePosixPath(path).stem not in used]


def _named_elsewhere(sides: Sides, stems: set[str]) -> set[str]:
    if not stems:
        return set()
    prose = (":(exclude)*.md", ":(exclude)*.rst", ":(exclude)progress.txt")
    command = ("grep", "-IFwoh", "-f", "-", sides.proof_tree, "--", *prose)
    return set(
        sides.check_runner.git.attempt(*command, stdin="\n".join(stems).encode(errors="replace"))
        .stdout.decode(errors="replace")
        .split("\n")
    )
