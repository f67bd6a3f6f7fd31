"""A small project with scripted agents, and the verbs that drive a run in it. Everything but the model is real."""

import json
import marshal
import sys
from pathlib import Path

from cockpit.actions.decisions import Decisions
from cockpit.runs import runner
from cockpit.runs.opening import opening_for
from cockpit.runs.store import current_run
from tests.support import Repo

PLAN = "tasks/prd-shop.md"
CHECK = {"name": "tests", "run": "! grep -rn BROKEN src"}

BROKEN = {"write": {"src/cart.py": "STATE = 'BROKEN'\n"}}
MENDED = {"write": {"src/cart.py": "STATE = 'mended'\n"}}
IDLE = {"write": {}}
DOUBTFUL = {"write": {"src/us_001.py": "VALUE = 1  # type: ignore\n"}}

# Settings and files with which a story needs proof. Each test is a shell script.
_EVERY_TEST = 'for each in tests/test_*.sh; do sh "$each" || exit 1; done'
PROVING = {"require_proof": True, "checks": [{"name": "tests", "run": _EVERY_TEST}]}
TESTED = {"tests/test_cart.sh": f"{CHECK['run']}\n"}


def proving_test(number):
    return {"write": {f"tests/test_part_{number}.sh": f"grep -q VALUE src/us_00{number}.py\n"}}


def document(*titles, **bodies):
    return "\n\n".join(f"## {title}\n{bodies.get(title, f'What I found about {title.lower()}.')}" for title in titles)


def stories(count, after=None, ticked=()):
    """`after` maps a story's number to the one that it depends on."""
    return "\n".join(
        f"### US-00{n}: Part {n}\n"
        + (f"**Depends on:** US-00{after[n]}\n" if n in (after or {}) else "")
        + f"\n**Acceptance Criteria:**\n- [{'x' if n in ticked else ' '}] Part {n} works\n"
        for n in range(1, count + 1)
    )


def plan(count=1, **options):
    middle = stories(count, **options)
    return f"# PRD: Shop\n\n## Goals\nSell more.\n\n## User Stories\n\n{middle}\n## Non-Goals\nRefunds.\n"


def analysis(**bodies):
    return document("Requirement", "Stack", "Files", "Constraints", "Reusable parts", "Risks", **bodies)


def diagnosis():
    return document("Symptom", "Reproduction", "Root cause", "Fix", "Risks")


def design(count=1, **bodies):
    rest = ("Functional requirements", "Non-goals", "Design considerations", "Technical considerations")
    return "\n\n".join(
        [
            document("Approach", "Modules", "Interfaces", "Data model", "Tasks", "How to verify", **bodies),
            "<!-- plan -->\n# PRD: Shop",
            document("Overview", "Goals"),
            f"## User stories\n\n{stories(count)}",
            document(*rest, "Success metrics", "Open questions"),
        ]
    )


class Shop(Repo):
    """The reviewer, the verifier and the auditor are off unless `roles` names them. The agents are `a` and `b`."""

    def __init__(self, root):
        super().__init__(root)
        self.outside = self.root.parent / "outside"
        (self.outside / "calls").mkdir(parents=True)
        self.script()

    def set_up(self, files=None, *, roles=(), attempts=1, **settings):
        self.configure(roles=roles, attempts=attempts, **settings)
        self.start = self.commit({"src/cart.py": "STATE = 'fine'\n", PLAN: plan(), **(files or {})})
        return self

    def configure(self, *, roles=(), attempts=1, **settings):
        actor = [sys.executable, "-S", "-E", str(Path(__file__).with_name("actor.py")), str(self.outside)]
        defaults = {
            "version": 1,
            "agents": {name: {"kind": "command", "command": [*actor, name]} for name in "ab"},
            "roles": {role: "a" if role in roles else "none" for role in ("reviewer", "verifier", "auditor")},
            "ladder": [{"agent": "a", "attempts": attempts}],
            "checks": [CHECK],
            "require_proof": False,
        }
        self.write({"cockpit.yaml": json.dumps(defaults | settings, indent=1)})

    def script(self, otherwise=None, **cues):
        """A list of cues for each role (see actor.py); `otherwise` is a role's cue once its list is used up."""
        usual = {"analyzer": {"say": analysis()}, "designer": {"say": design()}}
        plain = json.loads(json.dumps({**cues, "otherwise": usual | (otherwise or {})}))
        (self.outside / "script").write_bytes(marshal.dumps(plain))
        return self

    def run(self, target=PLAN, *, yes=True, flow=None, agent=None):
        opened = opening_for(self.project, target and self._named(target), flow, agent)
        return runner.run(self.project, opened, runner.RunOptions(unattended=yes)).state

    def resume(self, *, yes=True):
        return self.run(None, yes=yes)

    @property
    def state(self):
        journal = current_run(self.project)
        return journal and journal.state

    @property
    def person(self):
        return Decisions(self.project)

    def settle(self):
        runner.run_agentless_steps(self.project)
        return self.state

    def calls(self):
        """(role, agent, story) of each call so far."""
        return [tuple(path.name.split(" ")[1:]) for path in sorted((self.outside / "calls").iterdir())]

    def prompts(self, role):
        paths = sorted((self.outside / "calls").iterdir())
        return [path.read_text(encoding="utf-8") for path in paths if path.name.split(" ")[1] == role]

    def subjects(self, branch="HEAD"):
        return self.git("log", "--reverse", "--format=%s", f"{self.start}..{branch}").splitlines()

    def hook(self, name, body):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{body}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    def _named(self, target):
        return str(self.root / target) if (self.root / target).is_file() else target


def verdicts(state, story="US-001"):
    return [(attempt.agent, attempt.verdict) for attempt in state.stories[story].attempts]


def kinds(attempt):
    return [finding.kind for finding in attempt.findings]
