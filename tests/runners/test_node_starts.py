"""What makes jest start sooner, or less often."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cockpit.evidence.checks import reporters
from cockpit.languages.javascript import LANGUAGE

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
PADDING = f"// {'long enough to be worth keeping ' * 200}\n"


@pytest.fixture
def start(tmp_path):
    """Load a package of this text, and give what its function returns."""
    keeper = json.dumps(str(Path(reporters.__file__).with_name("node_compiled.cjs")))
    main = f"require({keeper}).keepCompiled('kept'); Promise.resolve(require('tool')()).then(console.log)"
    (tmp_path / "main.js").write_text(main)
    (tmp_path / "node_modules/tool").mkdir(parents=True)

    def start(body):
        (tmp_path / "node_modules/tool/index.js").write_text(f"{PADDING}module.exports = () => {body}\n")
        return subprocess.check_output(["node", "main.js"], cwd=tmp_path, text=True).strip()

    return start


@needs_node
def test_compiled_code_is_kept_while_it_is_whole_and_its_text_is_the_same(start, tmp_path):
    def kept():
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "kept").rglob("*") if file.is_file()}

    assert start("11") == "11"
    first = kept()
    assert first
    assert (start("11"), kept()) == ("11", first)
    for file in first:
        file.write_bytes(file.read_bytes()[:-40] + bytes(40))
    assert (start("11"), start("22")) == ("11", "22")


@needs_node
@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("import('node:path').then((path) => path.sep)", "/"),
        ("require.resolve('./index') === __filename && require.main !== module", "true"),
        (r"new Error().stack.match(/index.js:(\d+)/)[1]", "2"),
    ],
)
def test_kept_code_runs_as_any_module_does(start, body, result):
    assert [start(body), start(body)] == [result, result]


@pytest.mark.parametrize(
    ("command", "scripts", "is_only_jest"),
    [
        ("CI=1 npx jest --ci", {}, True),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", {}, True),
        ("npm test -- --ci", {"test": "jest"}, True),
        ("npm test", {"test": "jest", "posttest": "node smoke.js"}, False),
        ("npm test", {"test": "jest && node smoke.js"}, False),
        ("jest; node smoke.js", {}, False),
        ("scripts/jest", {}, False),
        ("make test", {"test": "jest"}, False),
    ],
)
def test_a_loaded_runner_stands_only_for_a_command_that_does_nothing_else(command, scripts, is_only_jest):
    assert LANGUAGE.starts_only_a_loaded_runner(command, json.dumps({"scripts": scripts})) == is_only_jest
