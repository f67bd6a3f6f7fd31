"""Committed output of a build or a generator, and a change of nothing else, as when a release rebuilds its bundle."""

import re

from cockpit.base.messages import tr
from cockpit.base.path_patterns import matches
from cockpit.evidence.examination import Examination
from cockpit.evidence.file_kinds import BUILD_OUTPUT, NOT_WRITTEN_HERE
from cockpit.evidence.lines.refactoring import is_feature_or_fix
from cockpit.git.changes import FileChange

_ABOUT_A_BUILD = re.compile(r"(?i)\b(?:release|publish|bump|re-?build|regenerat)|发布|发版|重新构建|重新生成")
_SAYS_GENERATED = re.compile(
    r"(?m)^[ \t]*(?:#|//|/?\*)[^\n]*(?:@generated|DO NOT EDIT|(?i:file (?:is|was) auto(?:matically |-)?generated))"
)
_HEADER_CHARS = 600


def is_written_elsewhere(file: FileChange) -> bool:
    """By its path, or by a header that it had before the change too, and so did not get to escape proof."""
    headers = ((side.text or "")[:_HEADER_CHARS] if side else "" for side in (file.old, file.new or file.old))
    return matches(NOT_WRITTEN_HERE, file.path) or all(map(_SAYS_GENERATED.search, headers))


def is_only_rebuilt(examination: Examination) -> bool:
    """Output that the tests load is product code like any other, so they must pass as well without it."""
    sides, terms = examination.sides, examination.terms
    if not all(matches(BUILD_OUTPUT, path) for path in sides.code):
        return False
    titles = [terms.about.partition("\n")[0]] if terms.about else terms.subjects
    if is_feature_or_fix(terms) and not all(map(_ABOUT_A_BUILD.search, titles)):
        return False
    check_runner, tree = sides.check_runner, sides.change.tree
    for check, now in examination.test_runs:
        without = check_runner.in_copy(check, tree, tr("without the build output"), omit=sides.code)
        passing = {case.id for case in without.having("passed")}
        if not (without.passed or (passing and not now.passed)) or without.code_from == "elsewhere":
            return False
        if any(case.id not in passing for case in now.having("passed")):
            return False
    return bool(examination.test_runs)
