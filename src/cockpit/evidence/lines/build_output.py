"""A change of nothing but committed build output, as when a release rebuilds its bundle."""

import re

from cockpit.base.messages import tr
from cockpit.base.path_patterns import matches
from cockpit.evidence.examination import Examination
from cockpit.evidence.file_kinds import BUILD_OUTPUT
from cockpit.evidence.lines.stated_purpose import is_feature_or_fix

_ABOUT_A_BUILD = re.compile(r"(?i)\b(?:release|publish|bump|re-?build|regenerat)|发布|发版|重新构建|重新生成")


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
