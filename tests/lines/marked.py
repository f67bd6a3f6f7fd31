"""Judge a change whose lines end with the state that they must get, as in `return 1  <<proven`."""

import re

from cockpit.evidence.verification import verify_checkout
from tests.evidence.shops import PYTEST

BASE = {
    ".gitignore": "__pycache__/\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "fines.py": "def fine(days):\n    return days * 25\n",
    "tests/test_fines.py": "from fines import fine\n\n\ndef test_fine():\n    assert fine(4) == 100\n",
}


def begin(repo, files=None, run=PYTEST, **settings):
    checks = settings.pop("checks", [{"name": "tests", "run": run}])
    repo.commit({**BASE, **(files or {}), "cockpit.yaml": repr({"version": 1, "checks": checks, **settings})})


def verify(repo, change, base=None):
    repo.write({name: text and re.sub(r" +<<\w+(?=\r?$)", "", text, flags=re.M) for name, text in change.items()})
    judgement = verify_checkout(repo.project, base).judgement
    lines = ((name, *each) for name, text in change.items() for each in enumerate((text or "").splitlines(), 1))
    wanted = {(name, number): mark[1] for name, number, line in lines if (mark := re.search(r"<<(\w+)$", line))}
    states = {(line.file, line.line): line.state for line in judgement.proof.lines} if judgement.proof else {}
    assert {place: states.get(place, "none") for place in wanted} == wanted
    return judgement


def assert_examples(repo, code, others):
    """A line of `code` may end with `  <<` and a part of the example that it must get."""
    rows = {path: [row.partition("  <<") for row in text.splitlines()] for path, text in code.items()}
    judgement = verify(repo, {path: "".join(f"{row[0]}\n" for row in own) for path, own in rows.items()} | others)
    wanted = {(path, number): row[2] for path, own in rows.items() for number, row in enumerate(own, 1) if row[2]}
    lines = [line for line in judgement.proof.lines if (line.file, line.line) in wanted and line.state == "run"]
    given = {(line.file, line.line): str(line.example) for line in lines}
    wrong = {place: given.get(place) for place, part in wanted.items() if part not in given.get(place, "")}
    assert not wrong, wrong
    return judgement


def line_at(judgement, number):
    return next(line for line in judgement.proof.lines if line.line == number)
