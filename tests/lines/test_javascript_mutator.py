"""Which lines of JavaScript and TypeScript count, and how each is made wrong."""

import json
import shutil
import subprocess

import pytest

from cockpit.languages import mutator_for
from cockpit.languages.common.mutants import edited, numbered

EVERYTHING = [(range(1, 10_000), range(0))]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


def lines_of(text, path="a.tsx"):
    return mutator_for(path, text).changed_code(EVERYTHING).lines


def marked(path, text, log):
    mutator = mutator_for(path, text)
    lines = mutator.changed_code(EVERYTHING).lines
    marks = [edit for line in lines for edit in numbered(line.mark, line.number)]
    return edited(text, [*mutator.support_edits(log), *marks])


def node(*words):
    return subprocess.run(["node", *words], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("if (a >= 10 && c) go()", "`>=` could be `>`"),
        ("if (a > top) a = top", "`>` could be `<=`"),
        ("for (let i = 0; i < n; i++) go()", "`<` could be `>=`"),
        ("if (i + 2 < text.length) go()", "`<` could be `>=`"),
        ("if (i < end) go()\nconst end = text.length", "`<` could be `>=`"),
        ("if (i < end) go()\nconst end = 7", "`<` could be `<=`"),
        ("if (all.length > 0) go()", "`>` could be `<=`"),
        ("all.length = 0", "`all.length = 0` could be left out"),
        ("const a = `{ type: ${b} }`", "`'{ type: ${b} }'` could give another value"),
        ("if (a && b) go()", "`&&` could be `||`"),
        ("while (ready()) go()", "the condition `ready()` could be reversed"),
        ("await save(a)", "`await save(a)` could be left out"),
        ("const x = a + b", "`a + b` could give another value"),
        ("const x = a || 'b'", "`a || 'b'` could give another value"),
        ("const adults = all.filter((one) => one.age >= 18)", "`>=` could be `>`"),
        ("export const twice = (a: number) => a * 2", "`2` could be `3`"),
        ("for (const one of all) go(one)", "the loop over `all` could skip an item"),
        ("const row = <Row open={true} />", "`true` could be `false`"),
        ("const row = [new Net('fe80'), 10]", "`'fe80'` could give another value"),
        ("class A { limit = 5 }", "`5` could be `6`"),
    ],
)
def test_the_most_telling_mutant(code, words):
    assert lines_of(code)[0].mutants[0].words == words


@pytest.mark.parametrize(
    "code",
    [
        "import a from 'a'; export * from 'b'; export { a }",
        "const { a } = require('a'); module.exports = { a }",
        "'use strict'; type A = 1; interface B { c: 2 }; declare const d: 3; let e: string",
        "console.warn(a); if (verbose) logger.debug(a)",
        "export const VERSION = '1.2'; const message = `no ${a}`",
        "const nothing = () => {}",
    ],
)
def test_what_is_no_line(code):
    assert lines_of(code) == []


@pytest.mark.parametrize("code", ["let a = null", "const timeout = 5", "const a = new A()", "a = Symbol('a')"])
def test_a_line_with_no_fair_mutant_still_counts(code):
    assert [line.mutants for line in lines_of(code)] == [()]


def test_typescript_that_is_newer_than_the_grammar():
    text = "export type * from 'a'\ninterface A {\n  <T>(a: T): T\n  // or\n  <T>(): T\n}\ngo()\n"
    assert not mutator_for("a.ts", text).source.root.is_broken


AWKWARD = """\
#!/usr/bin/env node
'use strict'

const out = [typeof missing, (function () { return this })(), 'é']
class A { constructor(a = 2) { this.a = a } }
class B extends A {
  constructor() {
    super()
  }
}
outer: for (const a of [1, 2])
  for (let b = 0; b < 2; b++)
    if (a > 1)
      if (b) continue outer
      else out.push(a ||
        b)
    else
      out.push(b)
switch (out.length) {
  case 0:
    out.push('never')
}
const holder = {
  named: () =>
    new B().a,
}
out.push(holder.named.name, holder?.no
  ?.deeper, new Error().stack.match(/:(\\d+):/)[1])
out
  .concat(holder.named())
  .forEach((each) => process.stdout.write(`${each} `))"""


@needs_node
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_marks_change_nothing(tmp_path, end):
    text, file, log = AWKWARD.replace("\n", end), tmp_path / "a.js", tmp_path / "log"
    file.write_bytes(text.encode())
    plain = node(file)
    file.write_bytes(marked("a.js", text, log).encode())
    assert node(file) == plain
    ran = {int(line.split()[0]) for line in log.read_text().splitlines()}
    assert {line.number for line in lines_of(text, "a.js")} - ran == {16, 21}


@needs_node
def test_marks_serve_in_a_circular_import_and_in_a_worker(tmp_path):
    log = tmp_path / "log"
    first = "import './b.mjs'\nexport function early() {\n  return 1\n}\n"
    (tmp_path / "a.mjs").write_text(marked("a.mjs", first, log))
    (tmp_path / "b.mjs").write_text("import { early } from './a.mjs'\nearly()\n")
    node("-e", "new (require('worker_threads').Worker)(process.argv[1])", tmp_path / "a.mjs")
    assert log.read_text() == "3\n"


@needs_node
def test_a_wrong_value_keeps_its_type(tmp_path):
    values = "[true, 2, 'az9', [{ a: 1 }], [null], Promise.resolve(5), null, new (class A { a = 1 })()]"
    shown = f"Promise.all({values}.map((value, n) => __cockpit_wrong__(n, value)))"
    support = mutator_for("a.js", "").support_edits(log := tmp_path / "log")
    printed = node("-e", f"{edited('', support)}{shown}.then((all) => console.log(JSON.stringify(all)))")
    assert json.loads(printed) == [False, 3, "ba0", [{"a": 2}], [], 6, None, {"a": 1}]
    assert log.read_text().split() == list("012345")
