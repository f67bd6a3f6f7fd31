"""A survivor in Go is tried on inputs near the tests' own, where its function can reach nothing outside."""

import json

import pytest

from cockpit.languages import read_source
from cockpit.languages.go.contained import contained_functions
from tests.lines.marked import assert_examples, begin
from tests.runners.conftest import TOOL_HOMES
from tests.runners.outcomes import needs

pytestmark = pytest.mark.line_proof

CODE = """\
package loans

import ("errors"; "io"; "time")

const longest = 8

type Book struct{ Price float64; shelf *int }
type Basket struct{ Books []Book; Notes map[string]int }
type Days int

func Checked(name []byte) (string, error) {
	if len(name) > longest {  <<With `name = "Ada Love"`, `Checked` gives `"Ada Love"`. The mutant gives `error`.
		return "", errors.New("too long")
	}
	return string(name), nil
}

func (b *Basket) Postage() int {
	worth := 0.0
	for _, book := range b.Books { worth += book.Price }
	if worth >= 50 {  <<With `b.Books[0].Price = 38`, `Postage` gives `0`. The mutant gives `4`.
		return 0
	}
	return 4
}

func (b Basket) Lend(counts ...uint16) {
	if counts[0] < 5 {  <<With `counts[0] = 5, b = Basket{Books: {}, Notes: {}}`, `Lend` gives `nil`.
		b.Notes["out"]++
	}
}

func IsLate(taken, today time.Time) bool {
	days := Days(today.Sub(taken).Hours() / 24)
	return days > 30  <<`IsLate` gives `false`. The mutant gives `true`.
}

type Wallet struct{ balance int }

func (w *Wallet) Pay(cents int) int {
	if cents > 100 {  <<With `cents = 100, w = Wallet{balance: 500}`, `Pay` gives `400`.
		return -1
	}
	return w.balance - cents
}

func isHeavy(grams int) bool {
	return grams > 500  <<With `kilos = 5`, `Fee` gives `2`. The mutant gives `9`.
}

func Kept(days int) bool { keep(days)
	return days > 10  <<None
}

func Told(out io.Writer, days int) bool { out.Write(make([]byte, map[int]int{10: 1}[days]))
	return days > 10  <<None
}

func Wait(days int) bool { for days*days == 100 {}
	return days > 10  <<None
}
"""
OLD = {
    "go.mod": "module a.b/loans\n",
    "fee.go": "package loans\nfunc Fee(kilos int) int { if isHeavy(kilos * 100) { return 9 }; return 2 }\n",
    "loans.go": "package loans\nfunc isHeavy(int) bool { return false }\n",
    "a_test.go": 'package loans\nimport "testing"\nfunc TestA(*testing.T) {}\n',
}
TESTS = """\
package loans

import ("os"; "testing"; "time")

func day(number int) time.Time { return time.Date(2020, 1, number, 0, 0, 0, 0, time.UTC) }
func basket(price float64) *Basket { return &Basket{Books: []Book{{price, new(int)}, {Price: 12}}} }
func lent(count uint16) int { b := Basket{Notes: map[string]int{}}; b.Lend(count); return b.Notes["out"] }
func check(t *testing.T, holds bool) { if !holds { t.Fail() } }

func TestChecked(t *testing.T) {
	short, _ := Checked([]byte("Ada"))
	_, err := Checked([]byte("Ada Lovelace"))
	check(t, short == "Ada" && err != nil)
}
func TestPostage(t *testing.T) { check(t, basket(5).Postage() == 4 && basket(90).Postage() == 0) }
func TestLend(t *testing.T) { check(t, lent(1) == 1 && lent(9) == 0) }
func TestLate(t *testing.T) { check(t, !IsLate(day(1), day(3)) && IsLate(day(1), day(90))) }
func TestFee(t *testing.T) { check(t, Fee(1) == 2 && Fee(9) == 9) }
func TestPay(t *testing.T) { t.Parallel(); check(t, (&Wallet{500}).Pay(30) == 470 && (&Wallet{500}).Pay(300) < 0) }
func TestKept(t *testing.T) { check(t, !Kept(2) && Kept(30)) }
func TestWait(t *testing.T) { check(t, !Wait(2) && Wait(30)) }
func TestTold(t *testing.T) {
	file, _ := os.OpenFile(KEPT, os.O_WRONLY|os.O_APPEND, 0)
	check(t, !Told(file, 2) && Told(file, 30))
}
"""


@needs("go")
@pytest.mark.slow
def test_a_survivor_gets_an_input_unless_its_call_could_reach_outside(repo, tmp_path, monkeypatch):
    for name, value in TOOL_HOMES.items():
        monkeypatch.setenv(name, value)
    (kept := tmp_path / "kept").write_text("mine")
    keep = "func keep(days int) { if days*days == 100 { os.Remove(KEPT) } }\n"
    old = OLD | {"kept.go": f'package loans\nimport "os"\nconst KEPT = {json.dumps(str(kept))}\n{keep}'}
    begin(repo, old, "go test ./...", min_proven=0, limits={"proof_seconds": 300})
    assert_examples(repo, {"loans.go": CODE}, {"loans_test.go": TESTS})
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(
    ("other", "is_contained"),
    [
        ('import "strings"\nfunc help() { strings.ToUpper("") }', True),
        ('import "os"\nfunc help() {}\nfunc unused() { os.Exit(1) }', True),
        ('import "os"\nfunc help() { deep() }\nfunc deep() { os.Remove("a") }', False),
        ('import system "os"\nvar help = system.Remove', False),
        ('import . "os"\nfunc help() { Remove("a") }', False),
        ('import "io/ioutil"\nfunc help() { ioutil.TempDir("", "") }', False),
        ('import "a.b/go-mail"\nfunc help() { mail.Send() }', False),
        ('import "a.b/mail/v2"\nfunc (t T) help() { mail.Send() }', False),
        ('import "os"\nvar help Writer\nfunc init() { help, _ = os.Create("a") }', False),
        ("func help() { go other() }", False),
        ("func help()", False),
        ('import "os"\nfunc help() {}\nfunc (t T) String() string { os.Remove("a") }', False),
    ],
)
def test_a_function_is_contained_if_all_that_it_names_is(other, is_contained):
    files = {"a.go": "func Due(days int) { help() }", "b.go": other}
    package = [read_source(path, f"package loans\n{code}\n") for path, code in files.items()]
    assert ("Due" in contained_functions(tuple(package))) == is_contained
