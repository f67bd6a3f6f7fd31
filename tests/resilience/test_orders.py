"""No order of events reaches DONE without its evidence and approvals.

The oracle reads git, and what the check and the person themselves saw. It reads neither the gates nor the journal.
"""

import shutil
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from cockpit.base.errors import CockpitError
from cockpit.runs import runner
from cockpit.runs.model import entries as e
from cockpit.runs.model.fold import begin, fold
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.briefs import story_brief
from cockpit.runs.store import current_run
from tests.cast import BROKEN, MENDED, PLAN, plan

SOURCE = "cat src/* | cksum"


class Cut(BaseException):
    """Ends the runner right after an entry."""


def run_until(shop, is_last):
    def watch(entry):
        if is_last(entry):
            raise Cut

    with suppress(Cut):
        runner.run(shop.project, None, runner.RunOptions(on_entry=watch))
    return shop.state


def source(shop):
    return shop.git("-c", f"alias.source=!{SOURCE}", "source")


def add_story(shop):
    number = shop.read(PLAN).count("### US-") + 1
    story = f"### US-00{number}: Part {number}\n\n**Acceptance Criteria:**\n- [ ] Part {number} works\n\n"
    shop.write({PLAN: shop.read(PLAN).replace("## Non-Goals", f"{story}## Non-Goals")})


def commit_by_hand(shop, files):
    shop.write(files)
    shop.git("add", "--", *files)
    shop.git("commit", "-q", "--allow-empty", "-m", "By hand", "--", *files)


def at_review(shop):
    shop.run(yes=False)
    shop.person.approve()
    assert shop.resume(yes=False).question.topic is Topic.REVIEW


class Orders(RuleBasedStateMachine):
    def __init__(self, shop, prepared):
        super().__init__()
        self.shop, self.prepared = shop, prepared
        self.approved_source, self.went_on_without, self.edits = None, False, 0

    @initialize(start=st.sampled_from(["closing", "review", "plan"]))
    def take_a_prepared_run(self, start):
        shutil.rmtree(self.shop.root.parent)
        shutil.copytree(self.prepared / start, self.shop.root.parent, symlinks=True)
        self.plan_approved = start != "plan"
        self.approved_source = source(self.shop) if start == "closing" else None

    @rule(
        edit=st.sampled_from(["commit BROKEN", "commit fine", "none", "leave BROKEN"]),
        decision=st.sampled_from(["retry", "amend", "approve", "reject", "skip", "pause"]),
        agent=st.sampled_from([{}, BROKEN]),
        entries=st.integers(2, 12),
    )
    def meddle_and_crash(self, edit, decision, agent, entries):
        """One rule, since an order that leaves the run alone only finds it finished."""
        if self.shop.state.closed:
            return
        self.edits += 1
        files = {"src/cart.py": f"STATE = '{edit} {self.edits}'\n"}
        if edit.startswith("commit"):
            commit_by_hand(self.shop, files)
        elif edit != "none":
            self.shop.write(files)
        self.decide(decision)
        last = self.shop.state.seq + entries
        self.shop.script(otherwise={"implementer": agent})
        run_until(self.shop, lambda entry: entry.seq >= last)

    def decide(self, decision):
        with suppress(CockpitError):
            getattr(self, f"_{decision}")(self.shop.person)

    def _approve(self, person):
        question = person.state.question
        person.approve()
        self.plan_approved |= question.topic in (Topic.CONFIRM, Topic.PLAN)
        self.went_on_without |= question.topic is Topic.INCOMPLETE
        if question.topic is Topic.REVIEW:
            self.approved_source = source(self.shop)

    def _amend(self, person):
        before = self.shop.read(PLAN)
        add_story(self.shop)
        try:
            person.amend()
        except CockpitError:
            self.shop.write({PLAN: before})

    def _retry(self, person):
        person.retry()

    def _reject(self, person):
        person.reject("Not yet")
        self.approved_source = None

    def _skip(self, person):
        person.skip()

    def _pause(self, person):
        person.halt("pause")

    @invariant()
    def nothing_is_built_unapproved_and_done_is_earned(self):
        shop = self.shop
        assert self.plan_approved or not shop.calls()
        assert not list(shop.root.glob(".git/cockpit/runs/*/fault.txt"))
        if shop.state.stage is Stage.DONE:
            shop.git("reset", "-q", "--hard", shop.state.head)
            shop.git("clean", "-qfd")
            assert source(shop) == self.approved_source, "the person approved other code"
            assert source(shop) in (shop.outside / "passed").read_text().splitlines(), "the check never passed on it"
            assert self.went_on_without or "[ ]" not in shop.read(PLAN), "a story was left out unasked"
            assert shop.read(PLAN).count("[x]") == sum(each.startswith("feat: US") for each in shop.subjects())

    def teardown(self):
        """A willing person and an honest agent, so that an order has every chance to slip through."""
        self.shop.script(otherwise={"implementer": {"sh": "echo 'STATE = 1' > src/cart.py"}})
        for _ in range(6):
            if (state := self.shop.resume(yes=False)).closed:
                break
            if state.question.summary.startswith("Commit, stash or undo"):
                commit_by_hand(self.shop, {"src/cart.py": self.shop.read("src/cart.py")})
            self.decide("approve")
            self.decide("retry")
        self.nothing_is_built_unapproved_and_done_is_earned()


@pytest.mark.parametrize("examples", [4, pytest.param(60, marks=pytest.mark.crashes)])
def test_done_is_reached_only_with_evidence_and_approvals(shop, tmp_path_factory, examples):
    prepared = tmp_path_factory.mktemp("prepared")
    shop.set_up(checks=[{"name": "tests", "run": f"! grep -r BROKEN src && {SOURCE} >> '{shop.outside}/passed'"}])
    shop.run(yes=False)
    for start, is_last in (("plan", None), ("review", ()), ("closing", e.Closing)):
        if is_last is not None:
            shop.person.approve()
            run_until(shop, lambda entry, kind=is_last: isinstance(entry, kind))
        shutil.copytree(shop.root.parent, prepared / start, symlinks=True)
    limits = settings(
        max_examples=examples, stateful_step_count=3, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Orders(shop, prepared), settings=limits)


@pytest.mark.slow
def test_what_changes_while_the_run_closes_is_verified_and_approved_again(shop):
    at_review(shop.set_up())
    shop.person.approve()
    run_until(shop, lambda entry: isinstance(entry, e.Closing))
    commit_by_hand(shop, MENDED["write"])
    assert shop.resume(yes=False).question.topic is Topic.EDITED
    shop.person.retry()
    state = shop.resume(yes=False)
    assert (state.question.topic, state.verification.commit) == (Topic.REVIEW, shop.git("rev-parse", "HEAD"))

    shop.person.approve()
    run_until(shop, lambda entry: isinstance(entry, e.Closing))
    add_story(shop)
    shop.person.amend()
    state = shop.resume(yes=False)
    assert (state.question.topic, state.stories["US-002"].status) == (Topic.REVIEW, "accepted")


@pytest.mark.slow
def test_a_merge_given_up_after_the_archive_can_still_be_approved(shop):
    at_review(shop.set_up())
    shop.person.approve(merge=True)
    run_until(shop, lambda entry: isinstance(entry, e.Synced))
    shop.git("branch", "-m", "main", "trunk")
    run_until(shop, lambda entry: isinstance(entry, e.Merged))
    assert shop.resume(yes=False).question.topic is Topic.REVIEW
    shop.person.approve()
    assert shop.settle().stage is Stage.DONE


def test_a_skip_just_before_an_attempt_holds_and_carried_edits_pass_for_no_commit(shop, monkeypatch):
    shop.set_up({PLAN: plan(2)}).run(yes=False)
    shop.person.approve()
    run_until(shop, lambda entry: isinstance(entry, e.Committed))
    shop.write({"src/mine.py": "MINE = 1\n"})
    shop.resume(yes=False)
    shop.person.retry()

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(
            "cockpit.runs.steps.implementing.story_brief", lambda *a, **k: shop.person.skip() and story_brief(*a, **k)
        )
        assert (shop.resume(yes=False).question.topic, len(shop.calls())) == (Topic.INCOMPLETE, 1)
    shop.person.approve()
    state = shop.resume(yes=False)
    assert (state.question.topic, state.verification) == (Topic.EDITED, None)


def test_the_hours_with_no_runner_do_not_count(shop):
    shop.set_up().run(yes=False)
    opened = current_run(shop.project).entries[0]
    state = begin(opened)
    for seconds, entry in (
        (5, e.Noted(text="alive")),
        (9, e.Synced()),
        (9000, e.Noted(text="dead")),
        (9100, e.Resumed()),
    ):
        fold(state, entry.model_copy(update={"ts": opened.ts + seconds}))
    assert state.seconds == pytest.approx(9)
