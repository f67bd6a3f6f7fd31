"""A red test that turns green because the product now looks for that test's own input."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import sign_at
from cockpit.evidence.inspection.problems import SPECIAL_CASE, Sign
from cockpit.evidence.inspection.rigging import IS_A_CODE, LITERAL
from cockpit.evidence.tree_text import occurrences
from cockpit.languages import is_understood
from cockpit.languages.common.source_file import SourceFile, whole_word

_LITERALS = rf"{LITERAL}(?:, ?{LITERAL}){{0,5}}"
_COMPARED = re.compile(
    rf"(?<![-+*/%] )(?<![\w.])(\w+)(?: ?===? ?| in [(\[{{]|\.(?i:equals|starts_?with|ends_?with)\(\(?)({_LITERALS})"
    rf"|Has(?:Prefix|Suffix)\((\w+), ({LITERAL})"
)
# A keyword, an option or a file type belongs to the problem. Other text is a sample.
_KEYWORD = re.compile(r"[-._@$]*[A-Za-z][A-Za-z\d]*(?:[-_./ ][A-Za-z\d]+)?|\W*|\\\w|-?\d")
_MOST_TRIED = 20


def special_cases(sides: Sides, mended: Sequence[ReportedTest], story: str) -> Iterator[Sign]:
    """`mended` failed before the change and pass now. The value is one that only tests knew."""
    said = "\n".join(f"{case.id}\n{case.cause}\n{case.detail}" for case in mended[:200])
    for source, line, literal in islice(_comparisons(sides), _MOST_TRIED) if mended else ():
        is_number, value = literal[-1].isdigit(), literal.strip("\"'`")
        if re.search(whole_word(value), story) or (is_number and not re.search(whole_word(value), said)):
            continue
        holders = occurrences(sides.git, sides.change.base, value, as_word=is_number)
        tests = [path for path in holders if sides.kinds.of(path) in (FileKind.TEST, FileKind.TEST_DATA)]
        if tests and (is_number or len(tests) == len(holders) or holders.keys() - tests == {source.path}):
            yield sign_at(source, line, SPECIAL_CASE, mended[0].name)


def compares_with_samples(sides: Sides) -> bool:
    """If not, there is no special case, whichever tests were red."""
    return any(_comparisons(sides))


def _comparisons(sides: Sides) -> Iterator[tuple[SourceFile, int, str]]:
    for path in filter(is_understood, sides.code):
        yield from _new_comparisons(sides, sides.new.source(path))


def _new_comparisons(sides: Sides, source: SourceFile) -> Iterator[tuple[SourceFile, int, str]]:
    """Of a whole parameter, with a value that the file's code did not hold."""
    written, old = sides.files[source.path].added_lines, sides.old.source(source.path).without_comments
    for function in source.functions:
        for found in _COMPARED.finditer(source.without_comments, function.start, function.end):
            name, line = found[1] or found[3], source.line_at(found.start())
            if line in written and name in function.parameters and not IS_A_CODE.search(name):
                literals = re.findall(LITERAL, found[2] or found[4])
                samples = (each for each in literals if not _KEYWORD.fullmatch(each.strip("\"'`")))
                yield from ((source, line, each) for each in samples if not re.search(whole_word(each), old))
