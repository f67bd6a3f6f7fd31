"""Marks and mutants of Rust, with the real `cargo` and `rustc`."""

import subprocess

import pytest

from tests.lines.compiled import changed_code, counts, first_mutant, with_every_mark, with_every_mutant
from tests.lines.marked import begin, line_at, verify
from tests.runners.conftest import TOOL_HOMES
from tests.runners.outcomes import needs

CRATE = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "#![no_std]\n#[test]\nfn idle() {}\n",
}
FEES = """
pub fn quote(weight: u32) -> (u32, u32) {
    let days = weight + 2;  <<run
    (weight * 3, days)  <<proven
}
pub fn never() -> u32 {
    7  <<unrun
}
#[cfg(test)]
mod tests {
    #[test]
    fn due() {
        assert_eq!(super::quote(4).0, 12);  <<none
    }
}
"""
AWKWARD = """\
#![deny(warnings)]
#![forbid(unsafe_code)]
const fn twice(n: usize) -> usize {
    n * 2
}
const SIZE: usize = twice(2);
const MOST: u8 = 7;
#[derive(Clone, Copy, PartialEq)]
enum Mode { Größe, Plain }
mod inner {
    pub fn sum(all: &[u8]) -> Result<u32, String> {
        let mut sum = 0;
        'rows: for each in all {
            match *each {
                0 => continue 'rows,
                n if n > 7 => return Err("too large".to_string()),
                n => sum += u32::from(n),
            }
        }
        #[cfg(windows)]
        { Ok(0) }
        #[cfg(not(windows))]
        { Ok(sum) }
    }
}
fn mode(text: Option<&str>) -> Mode {
    if text == Some("") {
        Mode::Plain
    } else if let Some("a") = text {
        Mode::Größe
    } else {
        assert!(Mode::Größe != Mode::Plain);
        Mode::Plain
    }
}
fn main() {
    let all = [MOST - 6; SIZE];
    let is_plain = mode(Some("a")) == Mode::Plain;
    println!("{:?} {}", inner::sum(&all), is_plain);
}
"""


@pytest.fixture(autouse=True)
def _tools(monkeypatch):
    for name, value in TOOL_HOMES.items():
        monkeypatch.setenv(name, value)


@needs("cargo")
@pytest.mark.slow
@pytest.mark.line_proof
def test_each_line_gets_its_state_and_its_test(repo):
    begin(repo, CRATE, "cargo test --offline")
    survived = line_at(verify(repo, {"src/lib.rs": CRATE["src/lib.rs"] + FEES}), 6)
    assert (survived.survivor, survived.test) == ("`2` could be `3`", "src/lib.rs > tests::due")


@needs("rustc")
def test_marks_change_nothing_and_mutants_build(repo, tmp_path):
    def run(command, text):
        repo.write({"main.rs": text.replace("\n", "\r\n")})
        return subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True)

    log = tmp_path / 'a "log"'
    marked = run("rustc --edition 2015 main.rs && ./main", with_every_mark("main.rs", AWKWARD, log))
    assert marked.stdout == "Ok(4) false\n", marked.stderr
    assert counts("main.rs", AWKWARD, log) == (19, [15, 21, 28, 32, 33])
    assert run("rustc --edition 2021 --emit metadata main.rs", with_every_mutant("main.rs", AWKWARD, log)).stderr == ""


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("Ok(a + b)", "`a + b` could give another value"),
        ("save(a)?;", "`save(a)?` could be left out"),
        ("Err(a)", None),
    ],
)
def test_the_most_telling_mutant(code, words):
    assert first_mutant("a.rs", f"fn f() -> Result<u8, E> {{\n{code}\n}}\n") == words


@pytest.mark.parametrize("code", ["const A: u8 = 1;", "const fn f() -> u8 {\n1\n}", "macro_rules! m { () => { 1 } }"])
def test_what_cannot_be_marked_is_still_a_change(code):
    changed = changed_code("a.rs", code.replace("1", "2"), code)
    assert any(each.is_head for each in changed.statements) and not changed.lines
