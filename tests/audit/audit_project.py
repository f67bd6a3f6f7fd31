"""A project with a scripted auditor, and the parts of that auditor's answers."""

import json
import sys
from pathlib import Path

from cockpit.audit.rubrics import load_rubric
from cockpit.audit.series import run_audit
from cockpit.audit.subject import AuditSubject
from cockpit.git.changes import Change
from cockpit.git.trees import Trees
from cockpit.project.settings import load_settings

RUBRIC = """\
blockers: [It loses money.]
dimensions:
  - {name: Logic, weight: 60, checks: [It is right.]}
  - {name: Style, weight: 40, checks: [It reads well.]}
"""
CART = """\
def total(prices):
    return sum(prices)


def mean(prices):
    # TODO: fails on an empty cart
    return sum(prices) / len(prices)
"""
DIVISION = "return sum(prices) / len(prices)"
GUARD = "    if not prices:\n        return 0\n"
GUARDED = CART.replace("    # TODO: fails on an empty cart\n", GUARD)


def flaw(points=50, quote=DIVISION, file="cart.py", line=7, title="An empty cart divides by zero", **more):
    return {"points": points, "title": title, "file": file, "line": line, "quote": quote, **more}


def fixed(quote, id="F1", file="cart.py", line=6):
    return {"id": id, "fixed": True, "file": file, "line": line, "quote": quote}


def unfixed(id="F1"):
    return {"id": id, "fixed": False}


def answer(logic=(), style=(), blockers=(), previous=()):
    dimensions = [{"name": "Logic", "deductions": list(logic)}, {"name": "Style", "deductions": list(style)}]
    return {"blockers": list(blockers), "dimensions": dimensions, "previous": list(previous)}


class Python(str):
    """Code that the auditor runs in place of answering. It can use `prompt` and `files`."""


class AuditProject:
    def __init__(self, repo, folder):
        self.repo, self.folder, self._answers = repo, folder, []
        folder.mkdir()
        command = [sys.executable, "-S", "-E", str(Path(__file__).with_name("auditor.py")), str(folder)]
        self.agents = {name: {"kind": "command", "command": command} for name in ("judge", "other")}
        repo.write({"rubric.yaml": RUBRIC, "cart.py": CART})
        self.configure()

    def configure(self, **settings):
        self.repo.write({"cockpit.yaml": json.dumps({"version": 1, "agents": self.agents, **settings})})

    @property
    def project(self):
        return self.repo.project

    @property
    def settings(self):
        return load_settings(self.project)

    @property
    def seen(self):
        count = len(list(self.folder.glob("seen-*")))
        return [json.loads((self.folder / f"seen-{number}.json").read_text()) for number in range(count)]

    def will_say(self, *answers):
        """What earlier audits left unasked is forgotten."""
        self._answers = self._answers[: len(self.seen)] + [
            {"python" if isinstance(each, Python) else "text": each if isinstance(each, str) else json.dumps(each)}
            for each in answers
        ]
        (self.folder / "answers.json").write_text(json.dumps(self._answers))

    def audit(self, subject, *answers, series="cart", rubric="rubric.yaml", **options):
        """`subject` may be the text of cart.py, or texts by path."""
        if not isinstance(subject, AuditSubject):
            subject = AuditSubject.of_texts({"cart.py": subject} if isinstance(subject, str) else subject)
        self.will_say(*answers)
        rubric = load_rubric(self.project, rubric)
        return run_audit(self.project, self.settings, subject, rubric, series=series, **options)

    def change(self, files, leave_out=lambda path: False):
        self.repo.write(files)
        trees = Trees(self.project)
        return AuditSubject.of_change(Change(trees.git, "HEAD", trees.snapshot()), leave_out)


def statuses(report):
    return {finding.id: finding.fake or finding.status for finding in report.findings}
