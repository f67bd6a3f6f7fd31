"""Which lines of Python count, and how each is made wrong."""

import ast
import inspect
import json.decoder
import textwrap
from pathlib import Path

import pytest

from cockpit.languages import mutator_for
from cockpit.languages.common.mutants import edited, numbered, overlaps

EVERYTHING = [(range(1, 10_000), range(1, 10_000))]


def lines_of(text, old=None):
    return mutator_for("a.py", text).changed_code(EVERYTHING, mutator_for("a.py", old) if old else None).lines


@pytest.mark.parametrize(
    ("body", "has_mutant"),
    [
        ("for a in b:\n  if a: go()\n  elif b:\n   continue\n  else: go()", False),
        ("for a in b:\n  if a:\n   continue\n  go()", True),
        ("try: go()\n except E: return None", False),
        ("for a in b:\n  if a:\n   return", True),
        ("try: return\n except E: go()\n else: go()", True),
    ],
)
def test_a_jump_to_where_the_code_goes_anyway_is_not_dropped(body, has_mutant):
    mutants = (each for line in lines_of(f"def f():\n {body}\n") for each in line.mutants)
    assert any(each.old.startswith(("return", "continue")) for each in mutants) is has_mutant


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("if a >= 10 and c: go()", "`>=` could be `>`"),
        ("if a >= b and c: go()", "`and` could be `or`"),
        ("if a > top: a = top", "`>` could be `<=`"),
        ("if a and b: go()", "`and` could be `or`"),
        ("while ready(): go()", "the condition `ready()` could be reversed"),
        ("save(a)", "`save(a)` could be left out"),
        ("x = f(a + b)", "`+` could be `-`"),
        ("x = a + [b]", "`a + [b]` could give another value"),
        ("x = a * 1_000", "`1_000` could be `1001`"),
        ("for a in b: x = None", "the loop over `b` could skip an item"),
        ("x = 'Please try again'", None),
        ("time.sleep(a + 1)", None),
        ("if sys.version_info >= (3, 9): x = None", None),
    ],
)
def test_the_most_telling_mutant(code, words):
    [line] = lines_of(f"{code}\n")
    assert (line.mutants[0].words if line.mutants else None) == words


def test_what_nobody_should_test_is_no_line():
    code = """
        '''About.'''
        import os
        __version__ = "1.2"
        log = logging.getLogger(__name__)
        TYPE_CHECKING = False
        if TYPE_CHECKING:
            Alias = int
        class Shape(Base):
            size: int
            def area(self, unit: str = None) -> int:
                if self.verbose:
                    self.log.debug("area of %s", self)
                message = f"no {unit}"
                raise NotImplementedError
    """
    assert lines_of(textwrap.dedent(code)) == []


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("x = f(a, 'b')\n", 'x: int = f(\n    a,\n    "b",\n)\n', True),
        ("raise E('old words')\n", "raise E('new words')\n", True),
        ("x = a[1:]\n", "x = a[:1]\n", False),
        ("x = (a + b) * c\n", "x = a + b * c\n", False),
        ("x = ' '\n", "x = ''\n", False),
        ("if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", False),
    ],
)
def test_a_line_that_only_reads_differently_has_not_changed(old, new, is_same):
    assert (lines_of(new, old) == []) is is_same


@pytest.mark.parametrize("module", [json.decoder, textwrap])
@pytest.mark.slow
def test_every_mark_and_mutant_of_a_real_module_compiles_and_keeps_its_lines(module):
    text = inspect.getsource(module)
    lines, support = lines_of(text), mutator_for("a.py", text).support_edits(Path("/log"))
    assert len(lines) > 100
    for mutant in (mutant for line in lines for mutant in line.mutants[:1]):
        marks = [edit for line in lines if not overlaps(line.mark, mutant) for edit in numbered(line.mark, 1)]
        mutated = edited(text, [*support, *marks, *numbered([mutant.edit], 2)])
        assert mutated.count("\n") == text.count("\n")
        ast.parse(mutated)


def test_only_the_fallback_for_a_missing_import_is_for_another_version():
    mutator = mutator_for("a.py", "try:\n    import b\n    c()\nexcept ImportError:\n    d()\n")
    statements = mutator.changed_code([(range(1, 6), range(0))]).statements
    lines = [line for each in statements if mutator.is_for_some_versions(each.node) for line in each.own_lines]
    assert lines == [5]


@pytest.mark.parametrize(("row", "mutated"), [("a > b and", 11), ("a + 1,", 6)], ids=["condition", "table"])
def test_each_line_of_a_long_condition_gets_a_mutant_but_not_each_row_of_a_table(row, mutated):
    lines = lines_of("def f():\n return (\n" + f"  {row}\n" * 10 + "  c)\n")
    assert sum(bool(line.mutants) for line in lines) == mutated


@pytest.mark.parametrize(
    ("head", "value", "words"),
    [
        ("f() -> bool", "fits(a) and open(b)", "`and` could be `or`"),
        ("f()", "a.startswith(b) or is_open(b)", "`or` could be `and`"),
        ("f()", "fits(a) and open(b)", "`fits(a) and open(b)` could give another value"),
        ("f() -> str", "is_open(a) and b or c", "`is_open(a) and b or c` could give another value"),
    ],
)
def test_a_returned_and_is_changed_only_where_it_gives_a_truth(head, value, words):
    [line] = lines_of(f"def {head}:\n return {value}\n")
    assert line.mutants[0].words == words


def test_long_operands_are_quoted_with_a_sign_that_they_are_cut():
    code = "def f(a):\n    if a.is_overdue_and_unpaid and a.reminders_that_were_sent and b: go()\n"
    [line] = mutator_for("a.py", code).changed_code([(range(1, 3), range(0))]).lines
    assert "…overdue_and_unpaid or a.reminders_that_w…" in [each.new for each in line.mutants]
