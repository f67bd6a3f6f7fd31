"""Runs that between them take every kind of step. Each drives `shop` through `runs`, which may be killing it."""

import re
import shutil
import time
from pathlib import Path

import pytest

from cockpit.actions import beside
from cockpit.actions.decisions import Decisions
from cockpit.project.paths import RULES_FILE
from cockpit.runs import runner
from cockpit.runs.budget import read_queue
from cockpit.runs.model.entries import Limited
from cockpit.runs.model.stages import Flow
from cockpit.runs.opening import opening_for
from cockpit.runs.queue_order import every_run
from cockpit.runs.store import current_run
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from cockpit.runs.worktrees.pruning import leftovers
from tests.cast import BROKEN, CHECK, DOUBTFUL, MENDED, PLAN, PROVING, TESTED, analysis, design, plan, proving_test
from tests.parallel.crew import ALONE, OWN_FILE, task, work
from tests.resilience.killing import Unharmed
from tests.runs.test_what_lands import with_remote_and_gh

TASK = "todo/pending/step01_login.md"


def part(number, **more):
    return {"write": {f"src/us_00{number}.py": f"VALUE = {number}\n"}, **more}


def begin(shop, runs, target=PLAN, **options):
    named = str(shop.root / target) if (shop.root / target).is_file() else target
    runs.do(lambda: runner.run(shop.project, opening_for(shop.project, named, **options)))


def approve(shop, runs, **options):
    shop.person.approve(**options)
    runs.resume()


def rejection_and_merge(shop, runs):
    tampering = {"write": BROKEN["write"] | {PLAN: plan(ticked=[1])}, "sh": "git commit -qam wip"}
    shop.set_up(attempts=2).script(implementer=[tampering, MENDED])
    begin(shop, runs)
    approve(shop, runs)
    shop.git("switch", "-q", "main")
    shop.commit({"src/other.py": "OTHER = 1\n", "progress.txt": "Theirs\n"}, "theirs")
    shop.git("switch", "-q", "cockpit/shop")
    approve(shop, runs, merge=True)


def merge_after_done(shop, runs):
    shop.set_up().script(implementer=[part(1)]).run()
    shop.git("switch", "-q", "main")
    shop.commit({"src/other.py": "OTHER = 1\n"}, "theirs")
    shop.git("switch", "-q", "cockpit/shop")
    approve(shop, runs, merge=True)


def held_and_shelved(shop, runs):
    shop.set_up({PLAN: plan(2)}).script(implementer=[DOUBTFUL, part(2)])
    begin(shop, runs)
    approve(shop, runs)
    shop.person.waive(shop.state.stories["US-001"].last.findings[0].id, "known")
    runs.resume(yes=True)


def tries_for_more_proof(shop, runs):
    """The first story's try is worse, and the second's is kept."""
    shop.set_up({PLAN: plan(2)} | TESTED, roles=["reviewer"], **PROVING)
    worse = {"write": BROKEN["write"] | proving_test(1)["write"], "sh": "git commit -qam wip"}
    shop.script(implementer=[part(1), worse, part(2), proving_test(2)])
    begin(shop, runs)
    approve(shop, runs)
    approve(shop, runs)


def shown_and_dismissed(shop, runs):
    """Two tests join the work. One is spoiled and put back, and the person dismisses the other."""
    tests = [{"path": f"tests/test_{name}.sh", "content": f"grep -q {name} src/us_001.py\n"} for name in ("A1", "B2")]
    reports = {"json": {"defects": [{"title": f"No {test['path']}", "test": test} for test in tests]}}
    shop.set_up(TESTED, roles=["reviewer"], attempts=2, checks=PROVING["checks"])
    spoils = {"write": {"src/us_001.py": "VALUE = A1 = 1\n", tests[0]["path"]: "true\n"}}
    shop.script(implementer=[part(1), spoils], otherwise={"reviewer": reports})
    begin(shop, runs)
    approve(shop, runs)
    shop.person.waive(shop.state.shown_defects("US-001")[1].id, "not asked for")
    runs.resume()
    approve(shop, runs)


def hooks_and_ignored_books(shop, runs):
    shop.set_up({".gitignore": "/tasks/\n/progress.txt\n"}, roles=["reviewer"]).script(implementer=[part(1)])
    shop.hook("pre-commit", "grep -q tidy src/us_001.py || { echo '# tidy' >> src/us_001.py; git add src; }")
    begin(shop, runs)
    approve(shop, runs)
    approve(shop, runs)


def amendment_and_skip(shop, runs):
    shop.set_up().script(implementer=[BROKEN, BROKEN, part(2)]).run()
    shop.write({PLAN: plan(2)})
    shop.person.amend()
    runs.resume()
    shop.person.skip()
    runs.resume()
    approve(shop, runs)
    approve(shop, runs)


def develop(shop, runs):
    files = {TASK: "# Login\n\nLet people log in.\n"}
    shop.set_up(files, roles=["auditor", "verifier"], audits=["design", "judge"])
    shop.script(implementer=[part(1), MENDED])
    begin(shop, runs, TASK, flow=Flow.DEVELOP)
    approve(shop, runs)
    approve(shop, runs)
    shop.person.reject("Mend the cart")
    runs.resume()
    approve(shop, runs)


def outages_and_repairs(shop, runs):
    """A check that cannot start, a rate limit, a failed verification and an auditor's alarm."""
    final = {
        "name": "final",
        "when": "final",
        "run": f"'{shop.outside}/tool' && test ! -e src/us_001.py -o -e src/fix.py",
    }
    shop.set_up(roles=["auditor", "verifier"], checks=[CHECK, final])
    shop.script(implementer=[part(1), {"write": {"src/fix.py": "FIX = 1\n"}}])
    shop.run("add login")
    (shop.outside / "tool").symlink_to(shutil.which("true"))
    current_run(shop.project).append(Limited(agent="a", until=time.time() + 3))
    runs.resume(yes=True)
    approve(shop, runs)


def park_and_abort(shop, runs):
    shop.set_up().write({PLAN: plan(2)})
    shop.script(implementer=[part(1), BROKEN]).run()
    shop.person.halt("park")
    runs.settle()
    assert (shop.state, shop.git("status", "--porcelain", "--branch")) == (None, f"## main\n M {PLAN}")
    runs.unpark()
    assert shop.git("status", "--porcelain", "--branch") == "## cockpit/shop\n M src/cart.py"
    shop.person.halt("abort")
    runs.settle()


def beside_with_a_park(shop, runs):
    shop.set_up().write({"src/mine.py": "MINE = 1\n"})
    begin(shop, runs, beside=True)
    approve(shop, runs)
    shop.write({"src/half.py": "HALF = 1\n"})
    shop.person.halt("park")
    runs.settle()
    shop.commit({"src/hotfix.py": "FIX = 1\n"}, "hotfix")
    runs.unpark()
    runs.resume()
    hand_in(shop, runs, {})
    approve(shop, runs)


def beside_from_a_sentence(shop, runs):
    shop.set_up()
    begin(shop, runs, "add login", beside=True)
    hand_in(shop, runs, {".agent/harness/_analysis.md": analysis()})
    approve(shop, runs)
    body, _, written_plan = design().partition("<!-- plan -->\n")
    hand_in(shop, runs, {".agent/harness/_design.md": body, "tasks/prd-add-login.md": written_plan})
    approve(shop, runs)
    hand_in(shop, runs, BROKEN["write"])
    hand_in(shop, runs, MENDED["write"])
    approve(shop, runs)


def hand_in(shop, runs, files):
    shop.write(files)
    beside.submit(shop.project)
    runs.resume()


def run_in_worktree(shop, runs, path=PLAN):
    def run_or_resume():
        checkout = next((each for each in shop.project.checkouts() if current_run(each)), None)
        target = find_target(shop.project, str(shop.root / path))
        checkout, opened = (checkout, None) if checkout else prepare_in_worktree(shop.project, target, Flow.QUICK)
        runner.run(checkout, opened, runner.RunOptions(unattended=True))

    runs.insist(run_or_resume)
    return shop.project.checkouts()[1]


def merge_from(shop, checkout, runs, **way):
    """Once the worktree has gone from its place, `gc` takes what a crash left of it."""
    Decisions(checkout).approve(merge=True, **way)
    runs.insist(lambda: checkout.root.exists() and runner.run(checkout))
    runs.insist(lambda: [each.remove() for each in leftovers(shop.project, 14)])


def squash_from_a_worktree(shop, runs):
    """Its task was renumbered meanwhile."""
    checkout = run_in_worktree(shop.set_up(task("01")), Unharmed(shop), *task("01"))
    shop.commit(dict.fromkeys(task("01")) | {"todo/pending/step07_work.md": shop.read(*task("01"))}, "renumber")
    merge_from(shop, checkout, runs, squash=True)


def pull_request_and_then_a_squash(shop, runs):
    shop.set_up().hook("commit-msg", "head -1 \"$1\" | grep -Eq '^[a-z]+: [a-z]'")
    shop.script(implementer=[part(1), MENDED]).run()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", with_remote_and_gh(shop))
        (shop.outside / "logged-in").touch()
        approve(shop, runs, pr=True)
    assert shop.state.landing.pr_url and shop.state.head in shop.git("ls-remote", "origin")
    shop.person.reject("Mend the cart")
    runs.resume()
    approve(shop, runs, squash=True)


def worktree_from_making_to_removal(shop, runs):
    """It is merged into a checkout in which the person has edits, staged work, and papers of their own."""
    shop.start = shop.commit({"src/cart.py": "STATE = 1\n", "progress.txt": "Start\n", ".gitignore": ".env\nvendor/\n"})
    checks = [{"name": "tests", "run": "test -s .env -a -s vendor/lib"}]
    settings = {"checks": checks, "worktree": {"setup": "mkdir -p vendor && echo 1 > vendor/lib", "bring": [".env"]}}
    shop.configure(**settings)
    shop.write({**task("01"), **task("02"), RULES_FILE: '{"a": 1}\n', ".env": "A=1\n", "src/staged.py": "STAGED = 1\n"})
    shop.git("add", "src/staged.py", *task("01"))
    checkout = run_in_worktree(shop.script(implementer=[part(1)]), runs, *task("01"))
    shop.configure(attempts=4, **settings)
    shop.write({"src/cart.py": "STATE = 'mine'\n", "progress.txt": "Start\nMine\n", RULES_FILE: '{"a": 1}\n{"b": 2}\n'})
    merge_from(shop, checkout, runs)
    runs.insist(lambda: [each.remove() for each in leftovers(shop.project, 0)])


def worktree_merged_into_a_branch_that_is_not_out(shop, runs):
    checkout = run_in_worktree(shop.set_up(), Unharmed(shop))
    shop.commit({"src/other.py": "OTHER = 1\n", "progress.txt": "Theirs\n"}, "theirs")
    shop.git("switch", "-qc", "mine")
    merge_from(shop, checkout, runs)


def queue_up_to_its_cap(shop, runs):
    """The queue and its runner die together, as in a power cut."""
    shop.set_up(task("01") | task("02") | task("03", ALONE), limits={"queue_attempts": 2})
    runs.insist(lambda: work(shop.script(otherwise={"implementer": OWN_FILE})))


SCENARIOS = (
    rejection_and_merge,
    merge_after_done,
    held_and_shelved,
    tries_for_more_proof,
    shown_and_dismissed,
    hooks_and_ignored_books,
    amendment_and_skip,
    develop,
    outages_and_repairs,
    park_and_abort,
    beside_with_a_park,
    beside_from_a_sentence,
    worktree_from_making_to_removal,
    worktree_merged_into_a_branch_that_is_not_out,
    squash_from_a_worktree,
    pull_request_and_then_a_squash,
    queue_up_to_its_cap,
)


def outcome(shop):
    """All that must be the same however often the run was killed."""
    states = sorted(every_run(shop.project), key=lambda state: state.opened.name)

    def comparable(text):
        """Less what names a run, its scratch folder, or the number of an attempt that a kill cut short."""
        text = re.sub(r"attempt \d+", "attempt", re.sub("|".join(state.id for state in states), "RUN", text))
        # Checks go cheapest first, so their order depends on the clock.
        text = re.sub(r"(?<=Evidence: ).*", lambda marks: ", ".join(sorted(marks[0].split(", "))), text)
        return re.sub(r"index \w+\.\.\w+", "", text).splitlines()

    work = ("--", ".", ":!docs/harness", ":!cockpit.yaml")
    files = [path for path in sorted(shop.root.rglob("*")) if path.is_file()]
    shown = [path for path in files if path.relative_to(shop.root).parts[0] in ("src", "tasks", "todo", "progress.txt")]
    shown += shop.root.glob(RULES_FILE)
    batons = [(state, Path(state.opened.root, ".agent/harness/_baton.md")) for state in states]
    queue = read_queue(shop.project)
    branches = shop.git("branch", "--format=%(refname:short)").split()
    return {
        "ends": [(state.stage, state.question, state.merged_into, state.reviewed, +state.repairs) for state in states],
        "status": comparable(shop.git("status", "--porcelain", "--branch", "--untracked-files=all")),
        "subjects": {name: shop.git("log", "--topo-order", "--format=%s", name).splitlines() for name in branches},
        "commits": {
            name: comparable(shop.git("log", "--topo-order", "-p", "--format=%s", name, *work)) for name in branches
        },
        "change": [line for state in states for line in comparable(shop.git("diff", state.base, state.head, *work))],
        "files": {str(path.relative_to(shop.root)): comparable(path.read_text()) for path in shown},
        "verdicts": [
            (name, story.status, [each.verdict for each in story.attempts if each.verdict != "unavailable"])
            for state in states
            for name, story in state.stories.items()
        ],
        "builders": [call for call in shop.calls() if call[0] == "implementer"],
        "baton": all(
            f"State: {state.stage}" in baton.read_text() for state, baton in batons if baton.parents[2].exists()
        ),
        "worktrees": [
            sorted(path.name for path in folder.glob("*"))
            for folder in (Path(f"{shop.root}.cockpit"), shop.root / ".git/worktrees")
        ],
        "queue": queue and (queue.stopped, queue.unstarted, queue.unfinished),
        "debris": [
            path.name
            for path in files
            if re.fullmatch(r".*\.lock|MERGE_HEAD", path.name)
            and not re.match(r"\.git/(worktrees/[^/]+/)?cockpit/", path.relative_to(shop.root).as_posix())
        ],
    }
