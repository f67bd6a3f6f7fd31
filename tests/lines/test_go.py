"""Marks and mutants of Go, with the real `go`."""

import re
import subprocess

import pytest

from tests.lines.compiled import changed_code, counts, first_mutant, with_every_mark, with_every_mutant
from tests.lines.marked import begin, line_at, verify
from tests.runners.conftest import TOOL_HOMES
from tests.runners.outcomes import needs

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.12\n"}
FEES = """\
package fees

func Quote(weight int) (int, int) {
	days := weight + 2  <<run
	if weight == 0 {  <<proven
		panic("no weight")  <<unrun
	}
	return weight * 3, days  <<proven
}
"""
TESTS = """\
package fees_test

import ("testing"; "example.com/shop/fees")

func TestIdle(t *testing.T) { t.Parallel() }
func TestQuote(t *testing.T) {
	t.Parallel()
	t.Run("a", func(t *testing.T) { if due, _ := fees.Quote(4); due != 12 { t.Fail() } })
}
"""
AWKWARD = """\
package main // import "example.com/shop"

import ("errors"; "fmt"; "strings")

const limit = 3
var names = map[string]int{
	"größe": 1,
}
type flag bool
type pair struct{ Left, Right int }

func parse(text string, strict flag) (n, m int, err error) {
rows:
	for i := 0; i < limit; i++ {
		switch {
		case i == 1:
			continue rows
		}
	}
	if size := len(text); size > 9 {
		return 0, 0, errors.New("too long")
	} else if strict {
		text = strings.TrimSpace(text)
	}
	var made = pair{
		Left: names[text],
		Right: n,
	}
	if made.Right != 0 {
		goto end
	}
	fmt.Println(made)
end:
	return len(text), m, nil
}

func main() { fmt.Println(parse(" größe", true)) }
"""


@pytest.fixture(autouse=True)
def _tools(monkeypatch):
    for name, value in TOOL_HOMES.items():
        monkeypatch.setenv(name, value)


@needs("go")
@pytest.mark.slow
@pytest.mark.line_proof
def test_each_line_gets_its_state_and_its_test(repo):
    begin(repo, MODULE | {"a_test.go": 'package shop\nimport "testing"\nfunc TestA(*testing.T) {}\n'}, "go test ./...")
    judgement = verify(repo, {"fees/fees.go": FEES, "fees/fees_test.go": TESTS})
    survived = line_at(judgement, 4)
    assert (survived.survivor, survived.test) == ("`+` could be `-`", "example.com/shop/fees > TestQuote")


@needs("go")
def test_marks_change_nothing_and_mutants_build(repo, tmp_path):
    def go(command, text):
        repo.write(MODULE | {"main.go": text.replace("\n", "\r\n")})
        return subprocess.run(["go", command, "."], cwd=repo.root, capture_output=True, text=True)

    log = tmp_path / 'a "log"'
    marked = go("run", with_every_mark("main.go", AWKWARD, log))
    assert marked.stdout == "{1 0}\n7 0 <nil>\n", marked.stderr
    assert counts("main.go", AWKWARD, log) == (17, [21, 30])
    assert go("test", with_every_mutant("main.go", AWKWARD, log)).stderr == ""


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('return 0, fmt.Errorf("no such fee")', '`fmt.Errorf("no such fee")` could be `nil`'),
        ("return 0, &Late{\n}", "`&Late{ }` could be `nil`"),
        ('_ = fmt.Errorf("no fee: %s", strings.Join(all, ", "))', None),
        ("return a + b, nil", "`a + b` could give another value"),
        ('return zero, errors.New("no fee")', '`errors.New("no fee")` could be `nil`'),
        ("for i := 0; i < n; i++ {}", "`for i := 0; i < n; i++` could be left out"),
        ("if len(all) > 0 {}", "`>` could be `<=`"),
        ("defer mu.Unlock()", None),
        ("c.names = sets.Sorted{}", None),
        ("all := make([]int, 0, n+1)", None),
    ],
)
def test_the_most_telling_mutant(code, words):
    assert first_mutant("a.go", f"package a\nfunc f() (int, error) {{\n{code}\n}}\n") == words


@pytest.mark.parametrize(("values", "changed"), [("zero, false", "r1"), ('"", true', "r1"), ("name, true", "r0 r1")])
def test_a_value_that_only_fills_its_place_beside_a_flag_is_left_as_it_is(values, changed):
    [line] = changed_code("a.go", f"package a\nfunc f() (string, bool) {{\nreturn {values}\n}}\n").lines
    assert re.findall(r"&cockpit\w{8}(r\d)", line.mutants[0].edit.text) == changed.split()
