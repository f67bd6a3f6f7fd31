"""A survivor in Python is tried on inputs near the tests' own, which can reach nothing outside the process."""

import socket

import pytest

from cockpit.evidence.report import as_markdown, as_text
from tests.lines.marked import begin, verify

pytestmark = pytest.mark.line_proof

CODE = """\
import functools
import re
from dataclasses import dataclass
from decimal import Decimal
LONGEST = 8
def due(weight, express=False):
    if weight > 10:  <<With `weight = 10`, `due` gives `30`. The mutant gives `35`.
        return 35
    return weight * 3
def checked(name):
    if len(name) > LONGEST:  <<With `name = 'AdaAdaAd'`, `checked` gives `'AdaAdaAd'`. The mutant raises `ValueError`.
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
    return "B-" in text and "!" in text  <<With `given[0] = '!'`, `is_code` gives `False`. The mutant gives `True`.
def total(prices):
    if len(prices) == 1:  <<None
        return sum(reversed(prices))
    return sum(prices)
"""
TESTS = """\
import pytest
from loans import *
def test_due(): assert [due(2), due(12)] == [6, 35]
def test_checked(): assert checked("Ada") == "Ada"; pytest.raises(ValueError, checked, "Ada Lovelace")
def test_renewed(): assert renewed(1) == 2; pytest.raises(LookupError, renewed, 7)
def test_postage(): assert [Basket([Book(Decimal(n)), Book(Decimal(12))]).postage() for n in (5, 90)] == [4, 0]
def test_code(): assert [is_code("B-1!"), is_code("nothing")] == [True, False]
def test_total(): assert [total([2]), total([2, 3])] == [2, 5]
"""


def test_a_survivor_gets_an_input_that_tells_it_from_the_code(repo):
    begin(repo)
    rows = [row.partition("  <<") for row in CODE.splitlines()]
    judgement = verify(repo, {"loans.py": "".join(f"{row[0]}\n" for row in rows), "tests/test_loans.py": TESTS})
    wanted = {number: example for number, (_, _, example) in enumerate(rows, 1) if example}
    lines = {line.line: line for line in judgement.proof.lines if line.line in wanted and line.state == "run"}
    assert {number: str(line.example) for number, line in lines.items()} == wanted
    assert all(line.minor == (line.example is None) for line in lines.values())
    assert (lines[7].effect, lines[7].test) == ("other result nearby", "tests.test_loans > test_due")
    assert f"      if weight > 10:\n      {wanted[7]}\n" in as_text(judgement)
    assert wanted[7] in as_markdown(judgement)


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
