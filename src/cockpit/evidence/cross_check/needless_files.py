"""Test files that a run can do without. They are left out of the copy, which works for any command."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from cockpit.base.path_patterns import matches
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.tree_text import files_with_words, words_found
from cockpit.languages import all_languages, any_suffix, language_of
from cockpit.project.settings import Check


def is_test_module(sides: Sides, path: str) -> bool:
    return sides.kinds.of(path) is FileKind.TEST and matches(language_of(path).test_modules, path)


def needless_files(sides: Sides, check: Check, tree: str, changed: Collection[str]) -> list[str]:
    """The unchanged modules of tests in `tree` that nothing else uses, and that use none of those in `changed`."""
    manifests = (str(PurePosixPath(check.cwd, each.script_file)) for each in all_languages() if each.script_file)
    commands = "\n".join([check.run, *(sides.new.source(path).text for path in manifests)])
    files = sides.git.files(tree)
    likely = (path for path in files if "test" in path or "spec" in path)
    unchanged = [path for path in likely if path not in sides.files and is_test_module(sides, path)]
    busy = {PurePosixPath(path).parent for path in set(changed).intersection(files)}
    has_pattern = re.search(rf"\*[^\s\"]*{any_suffix()}", commands)
    by_folder = {path for path in unchanged if language_of(path).compiles_tests_by_folder}

    def can_go(path: PurePosixPath) -> bool:
        if str(path) in by_folder:
            return path.parent not in busy
        return not has_pattern or path.parent in busy  # a shell's pattern must still match something

    needless = [path for path in unchanged if PurePosixPath(path).name not in commands and can_go(PurePosixPath(path))]
    stems = {PurePosixPath(path).stem for path in needless if path not in by_folder}
    used = words_found(sides.git, tree, stems, ":!*.md", ":!*.rst", ":!progress.txt")
    # A changed module of tests may hold the cases of others.
    lenders = {PurePosixPath(path).stem for path in changed if not language_of(path).compiles_tests_by_folder}
    importing = files_with_words(sides.git, tree, lenders) if needless else set()
    return [path for path in needless if PurePosixPath(path).stem not in used and path not in importing]
