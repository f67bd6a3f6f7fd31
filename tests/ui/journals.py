"""Runs written straight into a journal, with fixed times and names, for what a screen makes of each state."""

import json

from cockpit.agents.exchange import Reply
from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.evidence.judgement import CheckSummary, CrossCheck, Finding, Judgement
from cockpit.git.checkout_state import CheckoutState
from cockpit.plans.model import Story
from cockpit.project.finding_kinds import Severity
from cockpit.runs.journal import FORMAT_VERSION, JOURNAL_FILE
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.model.stages import Flow, Move, Stage
from cockpit.runs.store import make_current, run_folder
from cockpit.runs.targets import find_target, target_agreement
from tests.cast import PLAN

BEGAN = 1_800_000_000
HOSTILE = "[/bold][@click=app.quit]x \x1b]0;owned\x07\x1bc \u202eevil\x9b #[fg=red] {0}"
SETTINGS = """version: 1
agents:
  claude: {kind: command, command: [/bin/sh]}
  codex: {kind: command, command: [/bin/sh]}
checks:
  - {name: tests, run: touch ran}
"""
TITLES = {
    "en": ("Discounts", "Percentage discount", "Free shipping coupon", "Show savings on the receipt"),
    "zh": ("折扣功能", "按比例打折", "免运费优惠券（含跨店满减与退款分摊）", "在小票上显示节省金额"),
}
FAULT = Finding(
    kind="check", severity=Severity.FAULT, message="test_total fails: 90 != 100", file="shop/cart.py", line=7
)
DOUBT = Finding(
    kind="weak", severity=Severity.DOUBT, message="test_shipping was changed", file="tests/test_cart.py", line=12
)


def judgement(*findings):
    passes = all(each.severity is not Severity.FAULT for each in findings)
    tests = CheckSummary(
        name="tests", layer="unit", status="passed" if passes else "failed", passed=40 + passes, total=41
    )
    cross = CrossCheck(old_passed=38, old_total=38, proving=("a", "b", "c")) if passes else None
    return Judgement(findings=findings, checks=(tests,), cross_check=cross, inspected=True)


class Chronicle:
    """Each entry comes twenty seconds after the last."""

    def __init__(self, repo, titles=TITLES["en"], run="20270115-080000-0000", flow=Flow.QUICK):
        title, *stories = titles
        body = "".join(f"### US-{n:03}: {story}\n- [ ] {story}\n\n" for n, story in enumerate(stories, 1))
        self.head = repo.commit({"cockpit.yaml": SETTINGS, PLAN: f"# {title}\n\n## User Stories\n\n{body}"})
        project, self.count, self.calls = repo.project, 0, 0
        self.folder = run_folder(project, run)
        self.folder.mkdir(parents=True)
        target = find_target(project, str(repo.root / PLAN))
        self.agreement = target_agreement(project, target, Flow.QUICK)
        place = {"root": str(repo.root), "start_branch": "main", "branch": "cockpit/shop"}
        self.add(e.Opened(run=run, name="shop", target=target, flow=flow, agreement=self.agreement, **place))
        self.advance(2 if flow is Flow.QUICK else 1).add(e.Baselined(judgement=judgement()))
        make_current(project, run)

    @property
    def now(self):
        return BEGAN + 20 * self.count

    def add(self, *entries):
        with (self.folder / JOURNAL_FILE).open("a") as journal:
            for entry in entries:
                self.count += 1
                stamp = {"version": FORMAT_VERSION, "type": entry.stored_as, "seq": self.count, "ts": self.now}
                print(json.dumps(entry.model_dump(mode="json", by_alias=True) | stamp), file=journal)
        return self

    def advance(self, stages):
        return self.add(*[e.Moved(move=Move.PASS)] * stages)

    def ask(self, topic, summary, **facts):
        return self.add(e.Asked(question=Question(topic=topic, summary=summary, **facts)))

    def ask_approval(self, summary="The plan awaits your approval."):
        return self.ask(Topic.CONFIRM, summary, agreement=self.agreement)

    def approved(self):
        self.ask_approval().add(e.Approved(topic=Topic.CONFIRM, agreement=self.agreement)).advance(2)
        return self.add(e.Based(commit=self.head, expected=self.head, base=self.head), e.Synced())

    def begin(self, story, rung=0, output=""):
        agent, self.calls = ("claude", "codex", "claude")[rung], self.calls + 1
        self.log = self.folder / f"calls/{self.calls}/output.log"
        self.log.parent.mkdir(parents=True)
        self.log.write_text(output, encoding="utf-8")
        self.log.with_name("prompt.md").write_text(f"The brief of call {self.calls}\n{output}", encoding="utf-8")
        before = CheckoutState(head=self.head, branch="cockpit/shop")
        return self.add(
            e.Started(story=story, agent=agent, rung=rung, router=rung == 2, start=self.head, before=before),
            e.Called(role="implementer", agent=agent, folder=f"calls/{self.calls}", story=story),
        )

    def attempt(self, story, *findings, rung=0, output=""):
        self.begin(story, rung, output).add(
            e.Returned(reply=Reply(ending="finished", cost_usd=0.21, seconds=20)),
            e.Worked(tree=self.head, ref="refs/cockpit/attempt"),
            e.Judged(judgement=judgement(*findings)),
            e.Arranged(expected=self.head, story=story),
        )
        return self if findings else self.add(e.Committed(commit=self.head, expected=self.head))

    def midway(self):
        """One story accepted, and the next on its second rung."""
        return self.approved().attempt("US-001").attempt("US-002", FAULT, output="First try").attempt("US-002", FAULT)

    def call(self, role, output="", story=None):
        self.calls += 1
        self.log = self.folder / f"calls/{self.calls}/output.log"
        self.log.parent.mkdir(parents=True)
        self.log.write_text(output, encoding="utf-8")
        return self.add(e.Called(role=role, agent="claude", folder=f"calls/{self.calls}", story=story))

    def answer(self, text=""):
        return self.add(e.Returned(reply=Reply(ending="finished", answer=text, seconds=20)))

    def write(self, stage, body):
        role = {Stage.ANALYZE: "analyzer", Stage.DESIGN: "designer", Stage.VERIFY: "verifier"}[stage]
        return self.call(role, body).answer(body).add(e.Written(stage=stage, body=body))

    def audit(self, stage, score, title="", **facts):
        """With a `title`, the audit fails for that finding."""
        place = {"file": "_design.md", "line": 1, "last_line": 1, "quote": "x"}
        found = [AuditFinding(id="F1", title=title, points=100 - score, **place, **facts)] if title else []
        grade, verdict = ("C", "rejected") if title else ("A", "accepted")
        about = {
            "series": stage.lower(),
            "round": self.count,
            "time": str(self.now),
            "auditor": "claude",
            "rubric": "r",
        }
        report = AuditReport(verdict=verdict, score=score, grade=grade, findings=found, **about)
        return self.call("auditor").answer().add(e.Audited(stage=stage, report=report))

    def designed(self, fault="Rounding is not decided"):
        """In the develop flow: the design passes in its third round, after a fake fix."""
        self.write(Stage.ANALYZE, "## Scope\n\nThree **kinds** of discount.").audit(Stage.ANALYZE, 96).advance(1)
        self.ask_approval().add(e.Approved(topic=Topic.CONFIRM)).advance(1)
        for facts in ({}, {"status": "fake_fix", "fake": "comment"}):
            self.write(Stage.DESIGN, "A draft").audit(Stage.DESIGN, 65, fault, **facts).add(e.Moved(move=Move.REPAIR))
        self.write(Stage.DESIGN, "## Modules\n\nRound **half up**.").audit(Stage.DESIGN, 100).advance(1)
        return self.add(e.Based(commit=self.head, expected=self.head, base=self.head), e.Synced())

    def judged(self):
        """From the first story to the final review."""
        self.attempt("US-001").attempt("US-002", FAULT).attempt("US-002").attempt("US-003").advance(1)
        return self.add(e.Verified(commit=self.head, judgement=judgement())).advance(1).audit(Stage.JUDGE, 92)

    def sent_back(self, note, title="Address the review"):
        story = Story(id="FIX-1", title=title)
        self.ask(Topic.REVIEW, note).add(e.SentBack(note=note))
        return self.add(e.Moved(move=Move.REIMPLEMENT, feedback=note, by_person=True, story=story))
