"""A survivor in JavaScript is tried on inputs near the tests' own, which can reach nothing outside the process."""

import json
import socket

import pytest

from tests.lines.marked import assert_examples, begin, line_at, verify

pytestmark = [pytest.mark.line_proof, pytest.mark.slow]

HEAD = "import assert from 'node:assert';\nimport test from 'node:test';\nimport * as loans from './loans.mjs';\n"
CODE = """\
import { isHeavy } from './weights.mjs';
const LONGEST = 8;
export function due(weight, fast = false) {
  if (weight > 10) {  <<With `weight = 10, fast = false`, `due` gives `30`. The mutant gives `35`.
    return 35;
  }
  return weight * 3;
}
export function checked(name) {
  if (name.length > LONGEST) {  <<With `name = 'Ada Love'`, `checked` gives `'Ada Love'`. The mutant raises `Range
    throw new RangeError('too long');
  }
  return name;
}
export class Basket {
  constructor(books) { Object.assign(this, { books }); }
  postage() {
    const worth = this.books.reduce((sum, book) => sum + book.price, 0);
    return worth >= 50 ? 0 : 4;  <<With `this.books[0].price = 38`, `postage` gives `0`. The mutant gives `4`.
  }
}
export const isFree = ({ total }) => total >= 49.5;  <<With `total = 49.5`, `isFree` gives `true`.
export const isLate = (taken, today) => (today - taken) / 864e5 > 30;  <<`isLate` gives `false`.
export function lend(shelf, count) {
  console.log('lent');
  if (count < 5) {  <<With `count = 5, shelf = {}`, `lend` gives `undefined`. The mutant gives `shelf = { out: 5 }`.
    shelf.out = count;
  }
}
export async function later(days) {
  return days > 50;  <<With `days = 50`, `later` gives `false`.
}
export function has(stock, count) {
  return stock.get('a') > count;  <<With `count = 7, stock = Map(1) { 'a' => 7 }`, `has` gives `false`.
}
export function fee(parcel) {
  return isHeavy(parcel.grams) ? 9 : 2;
}
export class Card {
  #limit = 3;
  owner = 'Ada';
  may(count) {
    return count > 4 ? false : this.#limit > 0;  <<With `count = 4, this = Card { owner: 'Ada' … }`, `may` gives `true`.
  }
}
export function stamp(days) {
  if (days > 10) {  <<None
    return 1;
  }
  return days === 10 ? Math.random() : 0;
}
export function wait(days) {
  while (days === 10);
  return days > 10;  <<None
}
"""
WEIGHTS = """\
export function isHeavy(grams) {
  return grams > 500;  <<With `parcel.grams = 500`, `fee` gives `2`. The mutant gives `9`.
}
"""
TESTS = """\
const day = (number) => new Date(Date.UTC(2020, 0, number));
const lent = (count, shelf = {}) => (loans.lend(shelf, count), shelf.out);
const basket = (price) => new loans.Basket([{ price }, { price: 12 }]);
const gives = (name, given, wanted) => test(name, () => assert.deepEqual(given(), wanted));
gives('due', () => [loans.due(2), loans.due(12)], [6, 35]);
test('checked', () => (assert.equal(loans.checked('Ada'), 'Ada'), assert.throws(() => loans.checked('Ada Lovelace'))));
gives('postage', () => [basket(5).postage(), basket(90).postage()], [4, 0]);
gives('free', () => [loans.isFree({ total: 2 }), loans.isFree({ total: 70 })], [false, true]);
gives('late', () => [loans.isLate(day(1), day(3)), loans.isLate(day(1), day(90))], [false, true]);
gives('lend', () => [lent(1), lent(9)], [1, undefined]);
gives('fee', () => [loans.fee({ grams: 20 }), loans.fee({ grams: 900 })], [2, 9]);
gives('card', () => [new loans.Card().may(1), new loans.Card().may(9)], [true, false]);
test('later', async () => assert.deepEqual([await loans.later(2), await loans.later(90)], [false, true]));
gives('has', () => [2, 9].map((count) => loans.has(new Map([['a', 7]]), count)), [true, false]);
gives('stamp', () => [loans.stamp(2), loans.stamp(30)], [0, 1]);
gives('wait', () => [loans.wait(2), loans.wait(30)], [false, true]);
"""


def begin_with_node(repo, files=None):
    old = {"old.test.mjs": "import test from 'node:test';\ntest('old', () => {});\n"}
    begin(repo, old | (files or {}), "node --test", min_proven=0, limits={"proof_seconds": 300})


def test_a_survivor_gets_an_input_that_tells_it_from_the_code(repo):
    begin_with_node(repo)
    assert_examples(repo, {"loans.mjs": CODE, "weights.mjs": WEIGHTS}, {"loans.test.mjs": HEAD + TESTS})


def test_the_function_that_the_test_calls_may_be_in_a_file_that_did_not_change(repo):
    code = "import { isHeavy } from './weights.mjs';\nexport const fee = (parcel) => (isHeavy(parcel.grams) ? 9 : 2);\n"
    begin_with_node(repo, {"loans.mjs": code, "weights.mjs": "export const isHeavy = () => false;\n"})
    tests = "test('fee', () => assert.deepEqual([loans.fee({ grams: 20 }), loans.fee({ grams: 900 })], [2, 9]));\n"
    assert_examples(repo, {"weights.mjs": WEIGHTS}, {"loans.test.mjs": HEAD + tests})


ACTS = {
    "remove": "fs.unlinkSync(KEPT)",
    "write": "fs.writeFileSync(MADE, '')",
    "open_file": "fs.writeSync(OPENED, 'text')",
    "program": "child.spawnSync('touch', [MADE])",
    "later_program": "child.spawn('touch', [MADE])",
    "open_pipe": "TEE.stdin.write('text')",
    "promise": "Promise.resolve().then(() => fs.unlinkSync(KEPT))",
    "timer": "setImmediate(() => fs.unlinkSync(KEPT))",
    "connection": "net.connect(PORT, '127.0.0.1').unref()",
}


def test_other_inputs_reach_no_file_process_or_connection(repo, tmp_path):
    """Only an input that no test has takes the branch, and the mutant does not change that."""
    kept, made, opened = tmp_path / "kept", tmp_path / "made", tmp_path / "opened"
    kept.write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        acts = f"""\
import child from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
const [KEPT, MADE, PORT] = {json.dumps([str(kept), str(made), server.getsockname()[1]])};
const OPENED = fs.openSync({json.dumps(str(opened))}, 'a');
const TEE = child.spawn('cat', {{ stdio: ['pipe', OPENED, 'ignore'] }});
[TEE, TEE.stdin].forEach((each) => each.unref());
"""
        code, tests = "import * as acts from './acts.mjs';\n", HEAD
        for name, act in ACTS.items():
            acts += f"export function {name}(weight) {{ try {{ if (weight === 10) {act}; }} catch {{}} }}\n"
            code += f"export function {name}(weight) {{ acts.{name}(weight);\n  return weight > 10;  <<run\n}}\n"
            tests += f"test('{name}', () => assert.deepEqual([loans.{name}(2), loans.{name}(30)], [false, true]));\n"
        begin_with_node(repo, {"acts.mjs": acts})
        judgement = verify(repo, {"loans.mjs": code, "loans.test.mjs": tests})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (kept.read_text(), made.exists(), opened.read_text()) == ("mine", False, "")
    assert {line.effect for line in judgement.proof.lines if "weight > 10" in line.text} == {"no such input"}


def test_a_call_that_reaches_out_with_the_tests_own_input_is_not_made_again(repo, tmp_path):
    begin_with_node(repo)
    code = f"""\
import fs from 'node:fs';
export function due(weight) {{ fs.appendFileSync({json.dumps(str(tmp_path / "weights"))}, ` ${{weight}}`);
  return weight > 10;  <<run
}}
"""
    tests = "test('due', () => assert.deepEqual([loans.due(2), loans.due(30)], [false, true]));\n"
    assert line_at(verify(repo, {"loans.mjs": code, "loans.test.mjs": HEAD + tests}), 3).effect == "no such input"
    assert set((tmp_path / "weights").read_text().split()) == {"2", "30"}
