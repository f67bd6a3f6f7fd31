"""What a survivor does is measured, and decides whether its line is named at first."""

import pytest

from cockpit.base.errors import Stopped
from cockpit.evidence.lines import proving
from cockpit.evidence.report import as_markdown, as_text
from tests.lines.marked import begin, line_at, verify
from tests.runners.conftest import TOOL_HOMES
from tests.runners.outcomes import needs

pytestmark = pytest.mark.line_proof

PYTHON = """\
import time
class Full(Exception): pass
def quote(weight):
    days = weight + 2  <<run other result
    return {"due": _due(weight), "days": days}
def _due(weight):
    if weight > 10:  <<run none nearby
        return 30
    return weight * 3
def tag(book):
    print(book, len(book) + 2)  <<run other output
    return book
def keep(book, path):
    path.write_text(book * 2)  <<run partly seen
    return book
def sign(amount):
    doubled = amount * 2  <<run same results
    return doubled and "some"
def lend(book, tell):
    tell(book)  <<run other result
    return book
def shelve(shelf, book):
    shelf.append(book)  <<run other state
    return 1
def refuse(count):
    raise Full(
        count,  <<run other state
    )
def stamp(amount):
    doubled = amount * 2  <<run None
    return doubled and time.time_ns()  <<run None
SEEN = []
def remember(book):
    SEEN.append(book)  <<run other state
    return 1
def look(books):
    for book in books:  <<run same results
        book.strip()  <<run same results
def is_short(name):
    if name.isalpha() and len(name) == 2:  <<run same results
        return len(name) == 2
    return False
def each_due(days):
    yield days + 2  <<run other result
async def later(days):
    return days + 2  <<run other result
def sum_to(count, not_to_be_copied):
    if count < 4:  <<run one side
        return [0, 1, 3, 6, 10][count]
    return sum(range(count), count)
def is_long(days):
    return days**3 > 4913  <<run no such input
def is_coded(text):
    return sum(map(ord, text)) ** 2 > 10001  <<run none nearby
def heading(title):
    indent = 2  <<run other spacing
    return f"{'':{indent}}{title}"
"""
PYTHON_TESTS = """\
import pytest
from loans import *
def test_quote(): assert [quote(each)["due"] for each in (2, 12)] == [6, 30]
def test_tag(): assert tag("a") == "a"
def test_keep(tmp_path): assert keep("a", tmp_path / "a") == "a"
def test_sign(): assert sign(4) == "some"
def test_lend(): assert lend("a", lambda book: print(book)) == "a"
def test_shelve(): assert shelve([], "a") == 1
def test_refuse(): pytest.raises(Full, refuse, 3)
def test_stamp(): assert stamp(1) > 0
def test_remember(): assert remember('a') == 1
def test_look(): assert look(['a', 'b']) is None
def test_short(): assert [is_short(each) for each in ("ab", "abc")] == [True, False]
def test_each(): assert len(list(each_due(1))) == 1
def test_sum(): assert [sum_to(each, (n for n in ())) for each in (2, 9)] == [3, 45]
def test_long(): assert is_long(40) and not is_long(2)
def test_coded(): assert is_coded("zz") and not is_coded("a")
def test_heading(): assert heading("Loans").strip() == "Loans"
def test_later(): assert __import__("asyncio").run(later(1))
"""
NODE = """\
export function quote(weight) {
  const days = weight + 2;  <<run other result
  return { due: due(weight), days }}
function due(weight) {
  if (weight > 10) {  <<run none nearby
    return 30;
  }
  return weight * 3;
}
export const sign = (amount) => {
  const doubled = amount * 2;  <<run same results
  return doubled && 'some';
};
export function lend(book, tell) {
  tell(book);  <<run partly seen
  return book;
}
export class Shelf {
  books = [];
  put(book) {
    this.books.push(book);  <<run other state
    return 1;
  }
}
export async function later(amount) {
  const doubled = (await amount) * 2;  <<run partly seen
  return doubled && 'some';
}
export async function fetched(days) {
  return (await days) + 2;  <<run other result
}
export function triple(count) {
  if (arguments[0] > 90) {  <<run one side
    return count * 3;
  }
  return count === 2 ? 6 : 0;
}
export function fee(weight) {
  if (weight > 10) {  <<run other result nearby
    return 30;
  }
  return 5 }
export function cut(total, member) {
  if (total > 100 && member) {  <<run other result nearby
    return 1;
  }
  return 0;
}
export function heading(title) {
  const indent = 2;  <<run other spacing
  return `${' '.repeat(indent)}${title}`;
}
export function logged(amount) {
  console.debug(amount);
  const doubled = amount * 2;  <<run same results
  return doubled && 'some';
}
"""
NODE_TESTS = """\
import assert from 'node:assert';
import test from 'node:test';
import { quote, sign, lend, Shelf, later, fetched, logged, heading, triple, fee, cut } from './loans.mjs';
test('quote', () => assert.deepEqual([quote(2).due, quote(12).due], [6, 30]));
test('sign', () => assert.equal(sign(4), 'some'));
test('lend', () => assert.equal(lend('a', () => {}), 'a'));
test('shelf', () => assert.equal(new Shelf().put('a'), 1));
test('later', async () => assert.equal(await later(4), 'some'));
test('fetched', async () => assert.ok(await fetched(4)));
test('triple', () => assert.deepEqual([triple(2), triple(99)], [6, 297]));
test('fee', () => assert.equal(fee(20), 30));
test('cut', () => assert.deepEqual([cut(20, false), cut(200, true)], [0, 1]));
test('heading', () => assert.equal(heading('Loans').trim(), 'Loans'));
test('logged', () => assert.equal(logged(4), 'some'));
"""
GO = """\
package loans

import "os"

type Shelf struct{ books map[string]int }

func Quote(days int) (int, int) {
	due := days * 3
	if days > 10 {  <<run none nearby
		due = 30
	}
	late := days + 2  <<run other result
	return due, late
}

func Sign(amount int) string {
	doubled := amount * 2  <<run same results
	return func() string {
		if doubled == 0 {
			return ""
		}
		return "some"
	}()
}

func (s *Shelf) Put(name string, _ ...int) (count int) {
	s.books = map[string]int{}
	s.books["b"] = 7  <<run other state
	s.books[name]++
	return s.books[name]
}

func Triple(count int, _ ...int) int {
	if count < 5 {  <<run one side
		return 6
	}
	return count * 3
}

func Fee(weight int) int {
	if weight > 10 {  <<run other result nearby
		return 30
	}
	return 5
}

func Heading(title string) string {
	indent := 2  <<run other spacing
	return "    "[:indent] + title
}

func Mark(name string) {
	os.Setenv("LAST_LOAN", name)  <<run partly seen
}
"""
GO_TESTS = """\
package loans

import (
	"strings"
	"testing"
)

func TestLoans(t *testing.T) {
	short, _ := Quote(2)
	long, _ := Quote(12)
	Mark("a")
	if strings.TrimSpace(Heading("Loans")) != "Loans" || Triple(2) != 6 || Triple(9) != 27 || Fee(20) != 30 {
		t.Fail()
	}
	if short != 6 || long != 30 || Sign(4) != "some" || Sign(0) != "" || new(Shelf).Put("a") != 1 {
		t.Fail()
	}
}
"""


@needs("go")
@pytest.mark.slow
def test_the_effect_of_each_survivor_is_measured_in_go(repo, monkeypatch):
    for name, value in TOOL_HOMES.items():
        monkeypatch.setenv(name, value)
    old = {"go.mod": "module a.b/loans\n", "a_test.go": 'package loans\nimport "testing"\nfunc TestA(*testing.T) {}\n'}
    begin(repo, old, "go test ./...", limits={"proof_seconds": 300})
    assert_effects(repo, "loans.go", GO, {"loans_test.go": GO_TESTS})


@pytest.mark.parametrize(
    ("path", "code", "tests", "check"),
    [
        ("loans.py", PYTHON, {"tests/test_loans.py": PYTHON_TESTS}, {}),
        pytest.param("loans.mjs", NODE, {"loans.test.mjs": NODE_TESTS}, {"run": "node --test"}, marks=pytest.mark.slow),
    ],
    ids=["python", "node"],
)
def test_the_effect_of_each_survivor_is_measured(repo, path, code, tests, check):
    begin(repo, {"old.test.mjs": "import test from 'node:test';\ntest('old', () => {});\n"}, **check)
    assert_effects(repo, path, code, tests)


def assert_effects(repo, path, code, tests):
    rows = [row.partition("  <<run ") for row in code.splitlines()]
    judgement = verify(repo, {path: "".join(f"{text}\n" for text, _, _ in rows), **tests})
    effects = {line.line: str(line.effect) for line in judgement.proof.lines if line.state == "run"}
    assert effects == {number: effect for number, (_, _, effect) in enumerate(rows, 1) if effect}


WEAK = """\
async def due(days):
    return days + 2  <<run
async def quote(weight):
    days = weight + 2  <<run
    return {"due": weight * 3, "days": days}  <<proven
def offer(weight):
    days = weight + 2  <<run
    return {"due": weight * 3, "days": days}  <<proven
"""


def test_another_value_is_named_only_with_an_example(repo):
    begin(repo, min_proven=0)
    tests = """\
from asyncio import run
from loans import *
def test_all(): assert run(due(5)) and run(quote(5))["due"] == offer(5)["due"] == 15
"""
    lines = verify(repo, {"loans.py": WEAK, "tests/test_loans.py": tests}).proof.lines
    example = "With `weight = 5`, `offer` gives `{'days': 7, 'due': 15}`. The mutant gives `{'days': 3, 'due': 15}`."
    given = [(line.effect, line.minor, line.example) for line in lines if line.state == "run"]
    assert given == [("other result", True, None), ("other result", True, None), ("other result", False, example)]


def test_a_second_verify_measures_the_effects_that_the_first_had_no_time_for(repo, monkeypatch):
    def out_of_time(runs):
        raise Stopped

    begin(repo, min_proven=0)
    change = {"loans.py": "def is_late(days):\n    return days > 10\n"}
    change["tests/test_loans.py"] = "from loans import *\ndef test_late(): assert is_late(20) and not is_late(2)\n"
    with monkeypatch.context() as patch:
        patch.setattr(proving, "effect_of", out_of_time)
        first = verify(repo, change)
    assert line_at(first, 2).effect == "out of time"
    assert "no time to see what 1 surviving mutant does" in as_text(first)
    assert line_at(verify(repo, change), 2).effect == "other result nearby"


def test_a_survivor_that_changes_no_result_is_counted_and_named_on_request(repo):
    begin(repo)
    code = "def sign(amount):\n    doubled = amount * 2  <<run\n    return doubled and 'some'  <<proven\n"
    tests = "from loans import sign\ndef test_sign(): assert sign(4) == 'some'\n"
    judgement = verify(repo, {"loans.py": code, "tests/test_loans.py": tests})
    assert "1 of 2 lines proven" in as_text(judgement)
    assert "1 unproven line, whose mutant may not matter (`cockpit verify --all-lines`" in as_text(judgement)
    assert "loans.py:2" not in as_text(judgement)
    assert "loans.py:2" in as_text(judgement, all_lines=True)
    assert "loans.py:2" in as_markdown(judgement).partition("<details>")[2]
