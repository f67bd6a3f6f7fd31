"""Old tests that do not build, load or get to their assertions, where a commit's edits to them hide nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.sides import Sides, declared_tests
from cockpit.evidence.file_kinds import FileKind
from cockpit.languages import language_of, read_source
from cockpit.languages.common.source_file import words_in

_EXPECTATION = re.compile(r"\b\d[\w.]*|[=!<>]=|(?<![-=])[<>](?!-)|!|\b(?i:not|true|false|nil|null|none)\b")
_ERROR = re.compile(r"(?:Type|Name|Reference|Import|ModuleNotFound)Error\b")


def only_follow_private_names(sides: Sides, broken: Sequence[ReportedTest], old_form: Outcome, now: Outcome) -> bool:
    """They did not build for want of a private name, and pass in their new form."""
    if not broken or any(old_form.status_of(case) or now.status_of(case) != "passed" for case in broken):
        return False
    languages = {language_of(path) for path in _test_code(sides)}
    missing = [
        [(each, name) for each in languages for name in re.findall(each.missing_name, failure.detail or failure.cause)]
        for failure in old_form.unloaded
    ]
    are_private = all(language.is_private(name) for names in missing for language, name in names)
    return bool(missing) and all(missing) and are_private and _expect_the_same(sides)


def were_only_repaired(sides: Sides, red: Sequence[ReportedTest], before: Outcome, now: Outcome) -> bool:
    """They failed before the change, and not by an assertion. Now they pass, and none is gone."""
    if not (now.passed and all(before.status_of(case) == "failed" for case in red)):
        return False
    if ran := [case for case in red if not case.is_whole_file]:
        are_mended = all(now.status_of(case) == "passed" and _ERROR.match(case.cause) for case in ran)
        return are_mended and ran == list(red) and not sides.code and _expect_the_same(sides)
    groups = {case.group for case in now.having("passed")}
    if not all(any(group.startswith(case.name) for group in groups) for case in red):
        return False
    passing = {word for case in now.having("passed") for word in words_in(case.name)}
    old = (test for path in _test_code(sides) for test in declared_tests(sides.old.source(path)))
    are_kept = all(words_in(test.name) <= passing for test in old)
    return are_kept and (not sides.code or _expect_the_same(sides))


def _test_code(sides: Sides) -> list[str]:
    return sides.tests_of_kind(FileKind.TEST)


def _expect_the_same(sides: Sides) -> bool:
    """Each value and comparison on the lines that a file of tests lost is on those that it gained."""
    if any(sides.files[path].removed_lines for path in sides.tests_of_kind(FileKind.TEST_DATA)):
        return False
    return all(_expectations(sides, path, "old") <= _expectations(sides, path, "new") for path in _test_code(sides))


def _expectations(sides: Sides, path: str, side: Literal["old", "new"]) -> Counter[str]:
    file = sides.files[path]
    version, numbers = (file.old, file.removed_lines) if side == "old" else (file.new, file.added_lines)
    source = read_source(path, (version and version.text) or "")
    code = "\n".join(line for number, line in enumerate(source.code.split("\n"), 1) if number in numbers)
    strings = (each for each in source.spans if not each.is_comment and source.line_at(each.start) in numbers)
    found = Counter(source.text[each.start : each.end] for each in strings)
    return found + Counter(_EXPECTATION.findall(code))
