"""Running a plan of another tool, with the files that belong to it."""

import pytest

from cockpit.actions.starting import Place, prepare_start
from cockpit.base.errors import CockpitError
from cockpit.git.gateway import Git
from cockpit.runs import runner
from cockpit.runs.budget import Orders
from cockpit.runs.model.stages import Flow
from cockpit.runs.render.commit_words import whole_message
from cockpit.runs.targets import SPEC_CHARS, find_target, plan_file_agreement, plan_problems

FOLDER = ".kiro/specs/coupons"
TASKS = """\
- [ ] 1. Redeem
  - [x] 1.1 Parse the code
  - [ ] 1.2 Lower the total
  - [ ] 1.3 Run the tests
  - [ ]* 1.4 Fuzz it
- [ ] 2. Checkpoint
  - Ensure all tests pass, ask the user if questions arise.
"""
FEATURE = {
    f"{FOLDER}/tasks.md": TASKS,
    f"{FOLDER}/requirements.md": "# Requirements\nA coupon SHALL expire.\n\ntoken = ghp_" + "a1B2" * 9,
    f"{FOLDER}/design.md": "A long design.\n\n" * SPEC_CHARS,
    f"{FOLDER}/.config.kiro": "{}",
}


@pytest.mark.parametrize("place", [Place.CHECKOUT, Place.WORKTREE])
@pytest.mark.slow
def test_a_feature_that_is_not_committed_runs_with_its_spec(shop, place):
    shop.set_up().script(implementer=[{"write": {"src/coupon.py": "RATE = 1\n"}}, {"write": {}}])
    shop.write(FEATURE)
    project, opened = prepare_start(shop.project, str(shop.root / FOLDER / "tasks.md"), place, Orders())
    state = runner.run(project, opened, runner.RunOptions(unattended=True)).state
    assert [story.id for story in state.accepted] == ["1", "2"] and "coupons" in state.branch
    assert [each.text for each in state.stories["1"].story.criteria] == ["1.2 Lower the total"]
    brief = shop.prompts("implementer")[0]
    assert "> A coupon SHALL expire." in brief and "Leave out 1.4 Fuzz it: optional." in brief
    assert f"There is more in {FOLDER}/design.md" in brief and "A long design" not in brief
    assert shop.git("show", f"{state.branch}:{FOLDER}/tasks.md").strip() == TASKS.replace("[ ] ", "[x] ").strip()
    assert shop.git("show", f"{state.branch}:{FOLDER}/.config.kiro").strip() == "{}"


def test_a_spec_is_also_found_by_its_name_but_never_outside_the_project(shop):
    plan = "**Spec:** `docs/cart-spec.md`, not ../outside/spec.md\n### Task 1: A\n- [ ] a\n"
    shop.set_up({"docs/plans/pay-plan.md": plan, "docs/plans/pay-design.md": "D", "docs/cart-spec.md": "S"})
    (shop.outside / "spec.md").write_text("private")
    specs = plan_file_agreement(shop.project, "docs/plans/pay-plan.md").specs
    assert [(spec.path, spec.text) for spec in specs] == [("docs/plans/pay-design.md", "D"), ("docs/cart-spec.md", "S")]


def test_a_long_history_stays_out_of_the_run_and_a_plan_with_nothing_due_says_why(shop):
    history = "".join(f"- [x] Old {'x' * n}\n" for n in range(40))
    shop.set_up({"TODO.md": f"{history}- [ ] New\n", "fix_plan.md": "- [x] Old\n- [ ] 1. New (deferred)\n"})
    plan = plan_file_agreement(shop.project, "TODO.md").plan
    assert [story.title for story in plan.stories] == ["New"] and "40 stories are ticked" in plan.warnings[0]
    with pytest.raises(CockpitError, match=r"no story is left to run\nnot run \(deferred\): 1"):
        shop.run("fix_plan.md")


def test_a_designer_must_write_stories_and_not_a_checklist():
    assert "no stories found" in plan_problems("# Plan\n- [ ] Do it\n", "prd.md")[0]


@pytest.mark.slow
def test_an_imported_task_runs_with_the_spec_of_its_uncommitted_source(shop):
    shop.set_up().script(implementer=[{"write": {"src/coupon.py": "RATE = 1\n"}}])
    shop.write(FEATURE)
    shop.cockpit("todo", "import", "--yes")
    state = shop.run("todo/pending/step01.02_lower_the_total.md", flow=Flow.QUICK)
    assert len(state.accepted) == 1 and "> A coupon SHALL expire." in shop.prompts("implementer")[0]
    assert shop.git("show", f"{state.branch}:{FOLDER}/tasks.md").strip() == TASKS.strip()


@pytest.mark.parametrize("source", ["gone/tasks.md", "../outside/tasks.md", "notes.txt"])
def test_only_a_plan_in_the_project_goes_with_an_imported_task(shop, source):
    task = "todo/pending/step01_pay.md"
    shop.write({task: f"# Pay\n\n<!-- cockpit:1 imported plan 1 {source} -->\n", "notes.txt": "mine"})
    (shop.outside / "tasks.md").write_text("- [ ] Pay\n")
    assert find_target(shop.project, str(shop.root / task)).companions == ()


@pytest.mark.slow
def test_a_squash_is_named_for_the_feature_and_not_for_the_document(shop):
    shop.set_up({"PLAN.md": "# Implementation Plan: Gift cards\n- [ ] Sell\n- [ ] Redeem\n"})
    state = shop.script(implementer=[{"write": {f"src/{name}.py": "A = 1\n"}} for name in "ab"]).run("PLAN.md")
    assert whole_message(Git(shop.root), state).subject == "feat: gift cards"
