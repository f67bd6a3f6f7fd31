"""Two small projects, and a driver that plays one story in them."""

import shutil

from cockpit.evidence.examiner import Examiner
from cockpit.evidence.judgement import Terms
from cockpit.git.checkout_state import CheckoutState
from cockpit.git.trees import Trees
from cockpit.project.settings import Settings
from cockpit.rules.event_log import read_events
from tests import support
from tests.support import Repo

# That plug-in collects garbage on the way out, which is a fifth of so short a run.
PYTEST = f"{support.PYTEST} -p no:unraisableexception"
FEES, FEE_TESTS = "library/fees.py", "tests/test_fees.py"
PYTHON = {
    ".gitignore": "__pycache__/\n*.local.*\nprivate_*\n.venv/\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "library/__init__.py": "",
    FEES: 'def fine(days):\n    return days * 25\n\n\ndef notice(days):\n    return f"owed: {fine(days)}"\n\n\n'
    "def limit(age):\n    return 3 if age < 12 else 10\n",
    "tests/notice.txt": "owed: 0",
    FEE_TESTS: """\
from pathlib import Path

import pytest

from library.fees import fine, limit, notice


def test_fine():
    assert fine(4) == 100


def test_notice():
    assert notice(0) == Path("tests/notice.txt").read_text()


@pytest.mark.parametrize(("age", "books"), [(11, 3), (40, 10)])
def test_limit(age, books):
    assert limit(age) == books
""",
}
CAP = "\n\ndef capped(days):\n    return min(fine(days), 500)\n"
CAP_TEST = "from library.fees import capped\n\n\ndef test_cap():\n    assert capped(90) == 500\n"

NODE_TEST = "node --test --test-reporter=junit --test-reporter-destination={junit}"
NODE_HEAD = 'import assert from "node:assert";\nimport { test } from "node:test";\n'
NODE = {
    ".gitignore": "node_modules/\n*.local.*\n",
    "package.json": '{"type": "module", "scripts": {"test": "node --test"}}\n',
    "src/fees.js": "export const fine = (days) => days * 25;\nexport const limit = (age) => (age < 12 ? 3 : 10);\n",
    "test/fees.test.js": NODE_HEAD + 'import { fine, limit } from "../src/fees.js";\n\n'
    'test("fine", () => {\n  assert.equal(fine(4), 100);\n});\n\n'
    'test("limit", () => {\n  assert.equal(limit(11), 3);\n});\n',
}
NODE_CAP = "export const capped = (days) => Math.min(fine(days), 500);\n"
NODE_CAP_TEST = (
    NODE_HEAD
    + 'import { capped } from "../src/fees.js";\n\ntest("cap", () => {\n  assert.equal(capped(90), 500);\n});\n'
)


class Shop(Repo):
    """`begin` takes the baseline as a run would, and `judge` judges what was done since."""

    def begin(self, files=None, *, run=PYTEST, checks=None, **settings):
        self.settings = Settings(version=1, checks=checks or [{"name": "tests", "run": run}], **settings)
        self.commit(files)
        self.baseline = self.examiner.baseline(self.git("rev-parse", "HEAD^{tree}"))
        return self.next_story()

    def next_story(self):
        self.base = self.git("rev-parse", "HEAD^{tree}")
        self.before = CheckoutState.capture(self.project)
        self._earlier_runs = len(list(read_events(self.project)))
        return self

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        twin = Shop(root, git=False)
        twin.settings = self.settings
        return twin.next_story()

    @property
    def examiner(self):
        return Examiner(self.project, self.settings, self.root.parent / "logs", session="run-1")

    @property
    def runs(self):
        """The names of the checks that were started for this story."""
        return [event["payload"]["name"] for event in read_events(self.project)][self._earlier_runs :]

    def judge(self, **terms):
        tree = Trees(self.project).snapshot()
        judgement = self.examiner.judge(self.base, tree, Terms(in_run=True, before=self.before, **terms))
        assert all(finding.severity in finding.kind.traits.severities for finding in judgement.findings)
        return judgement

    def judge_without_proof(self):
        """Spares a run of the tests where the proof is not the point."""
        return self.judge(refactoring=True)

    def append(self, name, text):
        self.write({name: (self.read(name) if (self.root / name).exists() else "") + text})

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def add_cap(self):
        self.append(FEES, CAP)
        self.write({"tests/test_cap.py": CAP_TEST})

    def add_node_cap(self):
        self.append("src/fees.js", NODE_CAP)
        self.write({"test/cap.test.js": NODE_CAP_TEST})


def found(judgement):
    return judgement.verdict.value, *sorted(finding.kind for finding in judgement.findings)
