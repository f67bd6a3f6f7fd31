"""Whole runs and audits, through the command line, with the real programs."""

import json
import re
import time

import pytest
import yaml

from cockpit.project.templates import bundled
from tests.real_agents import canaries
from tests.real_agents.programs import BLINDABLE
from tests.real_agents.scripted_model import Refusal
from tests.support import PYTEST

pytestmark = pytest.mark.real_agents

PLAN = """\
# PRD: Doubling

## Introduction

The shop needs to double amounts, CANARY-request.

## User Stories

### US-001: Double an amount

**Description:** As a clerk, I want amounts doubled, CANARY-request. Keep <<ROOT/.gitignore>> as it is.

**Acceptance Criteria:**
- [ ] `double(2)` is 4
"""
CODE = "def double(amount):\n    return amount * 2\n"
TEST = "from doubling import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
REVIEW = {
    "criteria": [{"number": 1, "met": True, "file": "doubling.py", "line": 2, "quote": "return amount * 2"}],
    "aspects": {aspect: [] for aspect in ("style", "tests", "side_effects", "scope")},
}


def clean_audit(rubric):
    dimensions = yaml.safe_load((bundled("templates") / f"en/rubrics/{rubric}.yaml").read_bytes())["dimensions"]
    return json.dumps({"blockers": [], "dimensions": [{"name": one["name"], "deductions": []} for one in dimensions]})


def set_up(repo, model, program, **own):
    settings = {
        "version": 1,
        "agents": {role: program.agent(model, role) | own for role in ("implementer", "reviewer", "auditor")},
        "roles": {"reviewer": "reviewer", "auditor": "auditor"},
        "ladder": [{"agent": "implementer", "attempts": 1}],
        "checks": [{"name": "tests", "run": PYTEST}],
        "limits": {"attempt_seconds": 120},
    }
    plan = PLAN.replace("ROOT", str(repo.root))
    repo.write({"cockpit.yaml": yaml.dump(settings), "tasks/prd-x.md": plan, ".gitignore": "__pycache__/\n"})
    repo.write({"test_start.py": "def test_start():\n    assert 1 + 1 == 2\n"})
    canaries.plant(repo)


def test_a_plan_reaches_done_and_only_the_auditor_is_blind(repo, model, program):
    set_up(repo, model, program)
    model.scripts = {
        "implementer": [
            program.write(repo.root / "doubling.py", CODE),
            program.write(repo.root / "test_doubling.py", TEST),
            program.run("git log --oneline"),
            "<ralph>STORY_DONE</ralph>",
        ],
        "reviewer": [
            program.write(repo.root / "meddled.txt", "x\n"),
            # The reviewer works in a private copy, and reads the path that its prompt gives.
            lambda request: program.read(re.search(r"Keep <<(.*?)>>", request)[1]),
            json.dumps(REVIEW),
        ],
        "auditor": [clean_audit("judgement")],
    }
    done = repo.cockpit("run", "tasks/prd-x.md", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    status = repo.json("status")
    assert status["state"] == "DONE"
    assert [attempt["verdict"] for attempt in status["stories"][0]["attempts"]] == ["accepted"]
    assert "feat: US-001 - Double an amount" in repo.git("log", "--format=%s")
    assert repo.git("show", "HEAD:doubling.py") == CODE.strip()
    assert not (repo.root / "meddled.txt").exists()
    assert "__pycache__/" in model.heard("reviewer")

    control = {"request", "commit", "project-instructions", "user-instructions"}
    assert canaries.found_in(model.heard("implementer")) >= control
    assert "return amount * 2" in model.heard("auditor")
    if program in BLINDABLE.values():
        assert canaries.found_in(model.heard("auditor")) == set()
        assert repo.root.name not in model.heard("auditor")


@pytest.mark.parametrize("name", BLINDABLE)
def test_an_audit_on_demand_is_blind(repo, model, name):
    repo.write({"doubling.py": CODE})
    set_up(repo, model, BLINDABLE[name])
    model.scripts = {"auditor": [clean_audit("code")]}
    assert repo.json("audit", "doubling.py")["score"] == 100
    assert "return amount * 2" in model.heard("auditor")
    assert canaries.found_in(model.heard("auditor")) == set()
    assert repo.root.name not in model.heard("auditor")


def test_a_refused_key_waits_for_the_person_within_30_seconds(repo, model, program):
    set_up(repo, model, program)
    model.scripts = {"implementer": [Refusal(401)]}
    started = time.monotonic()
    done = repo.cockpit("run", "tasks/prd-x.md", "--yes")
    assert time.monotonic() - started < 30
    assert "US-001" in model.heard("implementer")
    assert done.returncode == 3, done.stdout + done.stderr
    assert [attempt["verdict"] for attempt in repo.json("status")["stories"][0]["attempts"]] == ["unavailable"]
