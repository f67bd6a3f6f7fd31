"""A survivor in Python is tried on inputs near the tests' own, which can reach nothing outside the process."""

import re
import socket

import pytest

from cockpit.evidence.report import as_markdown, as_text
from tests.lines.marked import assert_examples, begin, line_at, verify

pytestmark = pytest.mark.line_proof

CODE = """\
import functools
import re
from dataclasses import dataclass
from decimal import Decimal
LONGEST = 8
def due(weight, fast=False):
    if weight > 10:  <<With `weight = 10, fast = False`, `due` gives `30`. The mutant gives `35`.
        return 35
    return weight * 3
def checked(name):
    if len(name) > LONGEST:  <<With `name = 'Ada Love'`, `checked` gives `'Ada Love'`. The mutant raises `ValueError`.
        raise ValueError("too long")
    return name
def renewed(count):
    if count >= 3:  <<With `count = 3`, `renewed` raises `LookupError`. The mutant gives `4`.
        raise LookupError
    return count + 1
@dataclass
class Book:
    price: Decimal
class Basket:
    def __init__(self, books):
        self.books, self._patterns = books, re
    def postage(self):
        worth = sum(book.price for book in self.books)
        if worth >= 50:  <<With `self.books[0].price = Decimal('38')`, `postage` gives `0`. The mutant gives `4`.
            return 0
        return 4
def passed_on(function):
    @functools.wraps(function)
    def wrapper(*given, **named):
        return function(*given, **named)
    return wrapper
@passed_on
def is_code(text):
    return "B-" in text and "!" in text  <<With `text = '!'`, `is_code` gives `False`. The mutant gives `True`.
def price(total, member):
    if member and total > 100:  <<With `total = 100, member = True`, `price` gives `100`. The mutant gives `99`.
        return total - 1
    return total
def may(role, active):
    return role == 1 and active  <<With `role = 0, active = True`, `may` gives `False`. The mutant gives `True`.
def is_late(loan):
    return loan["days"].days > 30  <<With `loan['days'] = datetime.timedelta(days=30)`, `is_late` gives `False`.
def is_free(prices):
    return sum(prices) >= Decimal("49.5")  <<With `prices[0] = 46.5`, `is_free` gives `True`. The mutant gives `False`.
def port(text):
    return int(text) > 65535  <<With `text = '65535'`, `port` gives `False`. The mutant gives `True`.
def fits(text):
    return len(text) <= 280  <<, len(text) = 280`, `fits` gives `True`. The mutant gives `False`.
class Shelf:
    def __init__(self, rows):
        self.is_tall = rows > 5  <<With `rows = 5`, `Shelf` gives `Shelf(is_tall=False)`.
    def lend(self, count):
        if count >= 3:  <<With `count = 3, self = Shelf(is_tall=False)`, `lend` gives `self = Shelf(is_tall=True)`.
            self.is_tall = True
def cut(total):
    if total > 20:  <<None
        return Decimal(total - 20) * Decimal("1.0")
    return Decimal(0)
def total(prices):
    if len(prices) == 1:  <<None
        return sum(reversed(prices))
    return sum(prices)
"""
TESTS = """\
import pytest
from datetime import timedelta
from loans import *
def test_due(): assert [due(2), due(12)] == [6, 35]
def test_checked(): assert checked("Ada") == "Ada"; pytest.raises(ValueError, checked, "Ada Lovelace")
def test_renewed(): assert renewed(1) == 2; pytest.raises(LookupError, renewed, 7)
def test_postage(): assert [Basket([Book(Decimal(n)), Book(Decimal(12))]).postage() for n in (5, 90)] == [4, 0]
def test_code(): assert [is_code("B-1!"), is_code("nothing")] == [True, False]
def test_price(): assert [price(20, False), price(200, True)] == [20, 199]
def test_may(): assert [may(1, True), may(2, False)] == [True, False]
def test_late(): assert [is_late({"days": timedelta(n)}) for n in (2, 90)] == [False, True]
def test_free(): assert [is_free([2.0, 3.0]), is_free([70.0, 3.0])] == [False, True]
def test_port(): assert [port("80"), port("70000")] == [False, True]
def test_fits(): assert [fits("hi"), fits("hi" * 400)] == [True, False]
def test_shelf(): assert [Shelf(2).is_tall, Shelf(9).is_tall] == [False, True]
def lent(count): shelf = Shelf(1); shelf.lend(count); return shelf.is_tall
def test_lend(): assert [lent(1), lent(8)] == [False, True]
def test_cut(): assert [cut(5), cut(25)] == [0, 5]
def test_total(): assert [total([2]), total([2, 3])] == [2, 5]
"""


def test_a_survivor_gets_an_input_that_tells_it_from_the_code(repo):
    begin(repo, min_proven=0)
    judgement = assert_examples(repo, {"loans.py": CODE}, {"tests/test_loans.py": TESTS})
    line = line_at(judgement, 7)
    assert (line.effect, line.test) == ("other result nearby", "tests.test_loans > test_due")
    assert f"      if weight > 10:\n      {line.example}\n" in as_text(judgement, all_lines=True)
    assert line.example in as_markdown(judgement)


def test_other_inputs_reach_no_file_process_or_connection(repo, tmp_path):
    """Only an input that no test has takes the branch, and the mutant does not change that."""
    kept, made, opened = tmp_path / "kept", tmp_path / "made", tmp_path / "opened"
    kept.write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""\
import os, socket, subprocess
OPENED = open({str(opened)!r}, "a", buffering=1)
ACTS = [
    lambda: getattr(os, "remove")({str(kept)!r}),
    lambda: open({str(made)!r}, "w"),
    lambda: subprocess.run(["touch", {str(made)!r}]),
    lambda: os.system("touch {made}"),
    lambda: OPENED.write("text\\n"),
    lambda: socket.create_connection({server.getsockname()!r}),
]
def act(weight):
    for each in ACTS * (weight in (10, 1 + 10) and weight * weight < 130):
        try:
            each()
        except BaseException:
            pass
"""
        begin(repo, {"acts.py": code})
        loans = "from acts import act\ndef due(weight):\n    act(weight)\n    if weight > 10:  <<run\n"
        loans += "        return 35\n    return 3\n"
        tests = "from loans import due\ndef test_due(): assert [due(2), due(30)] == [3, 35]\n"
        judgement = verify(repo, {"loans.py": loans, "tests/test_loans.py": tests})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (kept.read_text(), made.exists(), opened.read_text()) == ("mine", False, "")
    # What a call gives after it was hindered is no example.
    assert next(line for line in judgement.proof.lines if line.line == 4).effect == "no such input"


def test_an_input_that_never_ends_or_a_result_by_chance_gives_no_example(repo):
    begin(repo)
    code = """\
import os
def wait(days):
    while days == 10:
        pass
    if days > 10:  <<run
        return 1
    return 0
def stamp(days):
    if days > 10:  <<run
        return 1
    return os.getpid() if days == 10 else 0
"""
    tests = "from loans import *\ndef test_all(): assert [wait(2), wait(30), stamp(2), stamp(30)] == [0, 1, 0, 1]\n"
    lines = verify(repo, {"loans.py": code, "tests/test_loans.py": tests}).proof.lines
    assert [(each.effect, each.example) for each in lines if each.line in (5, 9)] == [("no such input", None)] * 2


def test_what_the_search_leaves_behind_is_in_no_example(repo):
    begin(repo)
    code = """\
SEEN = set()
def join(name):
    if len(name) < 4 + 30:  <<run
        SEEN.add(name)
        return len(SEEN)
    return 0
def leave(name):
    SEEN.add(name)
    if name.count("-") > 20:  <<run
        return 0
    return len(SEEN)
"""
    tests = "from loans import *\ndef test_short(): assert join('Ada') and leave('-')\n"
    tests += "def test_long(): assert join('a' * 99) == leave('-' * 99) == 0\n"
    lines = verify(repo, {"loans.py": code, "tests/test_loans.py": tests}).proof.lines
    # With every other input left in `SEEN`, these would be far higher.
    examples = [each.example for each in lines if each.line in (3, 9) and each.example]
    assert all(int(count) <= 3 for each in examples for count in re.findall(r"gives `(\d+)`", each))
    assert all(each.effect for each in lines if each.line in (3, 9))


def test_an_example_holds_no_secret_or_control_sequence(repo):
    begin(repo)
    token = "ghp_" + "a1B2" * 9
    code = """\
class Card:
    def __init__(self, text): self.text = text
    def __repr__(self): return self.text
def card(days):
    if days > 10:  <<run
        return Card("\\x1b]0;late\\x07" * (days == 10))
    return Card(("gh" + "p_" + "a1B2" * 9) * (days == 10))
"""
    tests = "from loans import *\ndef test_card(): assert [card(2).text, card(30).text] == ['', '']\n"
    judgement = verify(repo, {"loans.py": code, "tests/test_loans.py": tests})
    example = next(line.example for line in judgement.proof.lines if line.line == 5)
    assert example.startswith("With `days = 10`") and example.isprintable() and token[:12] not in example
