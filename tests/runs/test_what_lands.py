"""What lands is what the person read: as it is, as one commit, or as a pull request."""

import os
import subprocess

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.model.entries import Target
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.obstacles import obstacles
from cockpit.runs.render.landing_text import landing_markdown
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.summary import summary_text
from cockpit.runs.store import run_folder
from cockpit.runs.targets import short_name
from cockpit.tasks.store import TaskStore
from tests.cast import CHECK, MENDED, PLAN, plan, verdicts
from tests.parallel.crew import merge, run_aside, task

GH = """#!/bin/sh
cd "$(dirname "$0")"
[ "$1" = auth ] && exec test -e logged-in
[ "$2" = create -a -e body ] && { echo 'a pull request already exists: https://example.invalid/pull/1' >&2; exit 1; }
cat > "$([ "$2" = create ] && echo body || echo comment)"; echo https://example.invalid/pull/1
"""


def with_remote_and_gh(shop):
    """A bare repository, and a stand-in for `gh`. Gives the PATH that finds it."""
    shop.git("init", "-q", "--bare", str(shop.outside / "origin"))
    shop.git("remote", "add", "origin", str(shop.outside / "origin"))
    (shop.outside / "gh").write_text(GH)
    (shop.outside / "gh").chmod(0o755)
    return f"{shop.outside}{os.pathsep}{os.environ['PATH']}"


def test_the_confirmation_lists_what_a_squash_lands_and_the_hook_asks_once(shop):
    shop.set_up({PLAN: plan(2)}, archive_folder="notes/runs")
    shop.hook("commit-msg", "grep -q '^SHOP-7 ' \"$1\" || { echo 'name the ticket'; exit 1; }")
    shop.run(yes=False)
    shop.person.approve()
    asked = shop.resume(yes=False).question
    assert asked.topic is Topic.MESSAGE and "name the ticket" in asked.detail
    shop.person.answer("SHOP-7 Sell part one")
    state = shop.resume(yes=False)
    assert shop.subjects() == ["SHOP-7 Sell part one", "SHOP-7 part 2 (US-002)"] and len(shop.calls()) == 2

    shown = question_details(shop.project, state, state.question)
    shop.person.approve(squash=True)
    assert (shop.settle().merged_into, shop.subjects(), shop.git("branch")) == ("main", ["SHOP-7 shop"], "* main")
    landed = shop.git("diff", "--name-only", shop.start, "main").splitlines()
    assert len(landed) == 6 and [path for path in landed if path not in shown] == []
    assert (run_folder(shop.project, state.id) / "record/_verification.md").exists()


@pytest.mark.slow
def test_a_pull_request_says_what_it_lacks_and_follows_a_send_back(shop, monkeypatch):
    shop.set_up().script(implementer=[{}, MENDED]).run()
    with pytest.raises(CockpitError, match="git remote add"):
        shop.person.approve(pr=True)
    monkeypatch.setenv("PATH", with_remote_and_gh(shop))
    with pytest.raises(CockpitError, match="gh auth login"):
        shop.person.approve(pr=True)
    assert not shop.state.reviewed

    (shop.outside / "logged-in").touch()
    shop.git("tag", "-am", "mine", "mine")
    shop.git("config", "push.followTags", "true")
    shop.person.approve(pr=True)
    assert shop.settle().landing.pr_url.endswith("/pull/1") and "Part 1" in (shop.outside / "body").read_text()

    shop.person.reject("Mend the cart. It is not fine.")
    assert (shop.resume().stage, shop.subjects()[2]) == (Stage.DONE, "fix: mend the cart")
    shop.person.approve(pr=True)
    head = shop.settle().head
    assert shop.git("ls-remote", "origin").split() == [head, "refs/heads/cockpit/shop"]
    assert "mend the cart" in (shop.outside / "comment").read_text()
    assert [line.count("FIX-1") for line in shop.read("docs/harness/history.jsonl").splitlines()] == [1]


@pytest.mark.parametrize("by_hook", [False, True])
@pytest.mark.slow
def test_own_text_that_fails_a_check_is_left_out_and_no_agent_is_blamed(shop, by_hook):
    no_ticks = f"! grep -HF '[x]' {PLAN}"
    checks = [CHECK, {"name": "lint", "run": "! ls docs/harness/*/*.md"}]
    shop.set_up(checks=checks if by_hook else [*checks, {"name": "ticks", "run": no_ticks}])
    shop.hook("pre-commit", no_ticks if by_hook else "")
    state = shop.run()
    assert (state.stage, verdicts(state), len(shop.calls())) == (Stage.DONE, [("a", "accepted")], 1)
    assert "[x]" not in shop.read(PLAN) and "**Status:** complete" in shop.read(PLAN)
    assert (shop.git("ls-files", "docs"), shop.git("status", "--porcelain")) == ("docs/harness/history.jsonl", "")
    assert "summary.md fails `lint`" in summary_text(shop.project, state)


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.slow
def test_a_task_that_was_renamed_meanwhile_is_done_under_its_new_name(shop, is_committed):
    checkout, state = run_aside(shop.set_up(task("01"), archive="none"), "01")
    (store := TaskStore(shop.project)).rename(store.read().get("01"), "Pay")
    if is_committed:
        shop.commit({}, "rename")
    merge(shop, state.id)
    assert [path.relative_to(shop.root).as_posix() for path in shop.root.glob("todo/*/*")] == [
        "todo/done/step01_pay.md"
    ]
    assert (checkout.root.exists(), shop.git("branch"), (shop.root / "docs").exists()) == (False, "* main", False)
    assert not (is_committed and shop.git("status", "--porcelain"))


@pytest.mark.slow
def test_a_worktree_stays_while_somebody_is_in_it(shop):
    checkout, state = run_aside(shop.set_up())
    with pytest.raises(CockpitError, match=f"cockpit --run {state.id}"):
        shop.person.approve()
    with subprocess.Popen(["cat"], cwd=checkout.root, stdin=subprocess.PIPE):
        merge(shop, state.id)
    assert shop.git("rev-parse", "main") == shop.git("rev-parse", state.branch) and checkout.root.exists()


def test_own_files_replace_nothing_that_stands_in_their_way(shop):
    shop.set_up({"progress.txt/mine": "kept\n"})
    (shop.root / "docs").mkdir()
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{shop.start},docs")
    shop.git("commit", "-qm", "a submodule")
    shop.run(yes=False)
    shop.person.approve()
    state = shop.resume(yes=False)
    said = "docs stands in the way of docs/harness/history.jsonl"
    assert said in question_details(shop.project, state, state.question)
    shop.person.approve()
    state = shop.resume(yes=False)
    assert (state.stage, shop.git("diff", "main", "HEAD", "--", "docs", "progress.txt")) == (Stage.DONE, "")
    assert said in summary_text(shop.project, state)
    assert obstacles(shop.project, "HEAD", [f"{PLAN}/a/b", "new/a"]) == {f"{PLAN}/a/b": PLAN}


@pytest.mark.slow
def test_the_confirmation_lists_both_ends_of_a_tasks_move(shop):
    old, new = "todo/pending/shop/01_sell.md", "todo/done/shop/01_sell.md"
    shop.set_up({old: "# Sell\n\n- [ ] It sells\n"})
    shop.run(old, flow=Flow.QUICK, yes=False)
    while not (state := shop.resume(yes=False)).can_merge:
        shop.person.approve()
    shown = landing_markdown(shop.project, state)
    assert f"+ {new}: the task, moved here\nD {old}\n" in shown
    shop.person.approve()
    shop.resume(yes=False)
    landed = shop.git("diff", "--name-status", "--no-renames", "main", "HEAD", "--", "todo")
    assert landed.split() == ["A", new, "D", old]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Add a percentage discount to the shopping basket", "add-a-percentage-discount-to-the"),
        ("Add a percentage discount to the old cart", "add-a-percentage-discount-to-the-old"),
        ("Add a percentage discount to the big box now", "add-a-percentage-discount-to-the-big-box"),
        ("fix " + "购物车" * 20, "fix-" + "购物车" * 12),
    ],
)
def test_a_long_name_is_cut_at_a_word(words, name):
    assert short_name(Target(kind="sentence", title=words[:30], text=words)) == name


def test_a_pull_request_names_unpushed_commits_and_pushes_none_that_was_dropped(shop, monkeypatch):
    shop.set_up()
    monkeypatch.setenv("PATH", with_remote_and_gh(shop))
    (shop.outside / "logged-in").touch()
    shop.git("push", "-q", "origin", "main")
    shop.commit({"private.txt": "mine\n"}, "wip private")
    shown = landing_markdown(shop.project, shop.run())
    assert "1 earlier commit goes" in shown and "wip private" in shown
    shop.git("branch", "-f", "main", "main^")
    with pytest.raises(CockpitError, match=r"no longer holds .* wip private\. Use `--merge`"):
        shop.person.approve(pr=True)
