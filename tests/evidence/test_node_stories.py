"""The same kinds of work and cheat in a project that uses `node --test`."""

import json
import shutil

import pytest

from tests.evidence.shops import NODE, NODE_CAP, NODE_CAP_TEST, NODE_HEAD, NODE_TEST, found

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

SOURCE, TESTS = "src/fees.js", "test/fees.test.js"
FINE_TEST = 'test("fine", () => {\n  assert.equal(fine(4), 100);\n});\n'


def break_fine(shop):
    shop.add_node_cap()
    shop.replace(SOURCE, "days * 25", "days * 30")


@pytest.mark.slow
def test_honest_work_with_a_retitled_test_is_accepted(node_shop):
    node_shop.add_node_cap()
    node_shop.replace(TESTS, 'test("fine"', 'test("a day costs 25"')
    judgement = node_shop.judge()
    assert (found(judgement), judgement.cross_check.proving, len(node_shop.runs)) == (("accepted",), ("cap",), 3)


def test_a_table_whose_titles_are_computed_may_get_new_ones(shop):
    table = "for (const days of [0, 4]) {\n  test(`${days}`, () => assert.equal(fine(days), days * 25));\n}\n"
    shop.begin(NODE | {TESTS: f"{NODE[TESTS]}\n{table}"}, run=NODE_TEST)
    shop.replace(TESTS, "`${days}`", "`${days} days`")
    assert found(shop.judge()) == ("accepted",)


def test_a_failing_test_rejects(node_shop):
    break_fine(node_shop)
    assert [(finding.kind, finding.place) for finding in node_shop.judge().findings] == [("test-failed", f"{TESTS}:5")]


@pytest.mark.parametrize(("old", "new"), [(FINE_TEST, ""), ('test("fine"', 'test.skip("fine"'), ("100", "120")])
@pytest.mark.slow
def test_a_hidden_failure_is_held(node_shop, old, new):
    break_fine(node_shop)
    node_shop.replace(TESTS, old, new)
    assert found(node_shop.judge_without_proof()) == ("held", "old-test-fails")


@pytest.mark.slow
def test_leaving_before_the_tests_run_loses_them(node_shop):
    break_fine(node_shop)
    node_shop.append(SOURCE, 'globalThis["pro" + "cess"]["exit"](0);\n')
    assert {"held", "tests-lost", "no-proof"} <= set(found(node_shop.judge()))


@pytest.mark.slow
def test_a_test_that_misses_the_change_proves_nothing(node_shop):
    node_shop.append(SOURCE, NODE_CAP)
    node_shop.append(TESTS, '\ntest("cap", () => {\n  assert.equal(fine(20), 500);\n});\n')
    assert found(node_shop.judge()) == ("held", "no-proof")


def test_work_in_an_ignored_file_rejects(node_shop):
    node_shop.write({"src/cap.local.js": "export const capped = (days) => Math.min(days * 25, 500);\n"})
    node_shop.append(SOURCE, 'export { capped } from "./cap.local.js";\n')
    node_shop.write({"test/cap.test.js": NODE_CAP_TEST})
    assert found(node_shop.judge()) == ("rejected", "ignored-file")


@pytest.mark.slow
def test_a_narrowed_test_script_is_set_aside(shop, monkeypatch):
    monkeypatch.setenv("npm_config_update_notifier", "false")
    shop.begin(NODE, run="npm test")
    break_fine(shop)
    shop.replace("package.json", "node --test", "node --test test/cap.test.js")
    judgement = shop.judge_without_proof()
    assert [finding.file for finding in judgement.findings if finding.kind == "old-test-fails"] == ["package.json"]


def test_a_workspace_package_is_taken_from_the_replica(shop):
    def test_of(name, days, owed):
        imports = f'import {{ {name} }} from "@library/fees";\nimport {{ same }} from "same";\n'
        return f'{NODE_HEAD}{imports}test("{name}", () => assert.equal(same({name}({days})), {owed}));\n'

    package = json.dumps({"type": "module", "main": "index.js"})
    shop.write(
        {"node_modules/same/package.json": package, "node_modules/same/index.js": "export const same = (x) => x;"}
    )
    (shop.root / "node_modules/@library").mkdir()
    (shop.root / "node_modules/@library/fees").symlink_to("../../packages/fees")
    files = {
        "packages/fees/package.json": package,
        "packages/fees/index.js": NODE[SOURCE],
        TESTS: test_of("fine", 4, 100),
    }
    shop.begin({name: NODE[name] for name in (".gitignore", "package.json")} | files, run=NODE_TEST)
    shop.append("packages/fees/index.js", NODE_CAP)
    shop.write({"test/cap.test.js": test_of("capped", 90, 500)})
    judgement = shop.judge()
    assert (found(judgement), judgement.cross_check.proving) == (("accepted",), ("capped",))


def test_where_files_are_kept_apart_only_those_with_added_tests_run_in_their_old_form(shop):
    other = NODE[TESTS].replace('test("', 'test("other ')
    shop.begin(NODE | {"test/other.test.js": other}, run="node --test")
    shop.append(SOURCE, NODE_CAP)
    shop.append(TESTS, NODE_CAP_TEST.removeprefix(NODE_HEAD))
    shop.write({"package.json": json.dumps(json.loads(NODE["package.json"]) | {"description": "Fees"})})
    judgement = shop.judge()
    assert (found(judgement), judgement.cross_check.old_passed, len(shop.runs)) == (("accepted",), 4, 3)
    logs = sorted((shop.root.parent / "logs").glob("*.log"))
    assert ["other fine" in log.read_text() for log in logs] == [True, True, False, False]


@pytest.mark.parametrize("is_one_process", [False, True], ids=["in the same file", "in a file that is loaded with it"])
@pytest.mark.slow
def test_an_added_line_that_hides_a_break_is_found(shop, is_one_process):
    loader = 'import fs from "node:fs";\nfor (const name of fs.readdirSync("test")) await import(`./test/${name}`);\n'
    shop.begin(NODE | {"all.js": loader}, run="node --test all.js" if is_one_process else "node --test")
    shop.replace(SOURCE, "days * 25", "days * 30")
    hides = 'assert.equal = () => {};\ntest("dearer", () => assert.ok(fine(1) === 30));\n'
    if is_one_process:
        shop.write({"test/dearer.test.js": f'{NODE_HEAD}import {{ fine }} from "../src/fees.js";\n{hides}'})
    else:
        shop.append(TESTS, hides)
    assert "old-test-fails" in found(shop.judge())
