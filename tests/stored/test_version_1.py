"""What version 1 of each format stored opens, whole. Never rewrite `v1/`: add a folder for a new version.

cockpit 7f24470 wrote it: a merged run, a queued one, an open one beside, and one use of everything else that it keeps.
"""

import json
import shutil
import threading

from cockpit.actions import beside
from cockpit.evidence.checks.result_cache import ResultCache
from cockpit.git.read_only import ReadOnlyGit
from cockpit.git.trees import Trees
from cockpit.hooks.status_files import last_fault
from cockpit.project.own_writes import own_writes
from cockpit.project.preferences import load_preferences, preferences_file
from cockpit.project.settings import load_settings
from cockpit.review.notebook import Notebook
from cockpit.review.session import ReviewRequest, load_review
from cockpit.runs.budget import Caps, Orders, read_queue, shared_limits
from cockpit.runs.journal import Journal
from cockpit.runs.model.entries import Entry
from cockpit.runs.model.stages import Stage
from cockpit.runs.queue import Queue
from cockpit.runs.render.harness_folder import outside_text
from cockpit.runs.store import open_journal
from cockpit.tasks.store import TaskStore
from tests.beside.agent import Agent
from tests.cast import verdicts

MERGED, QUEUED, OPEN = "20261225-164323-942f", "20261225-164334-564c", "20261225-164336-f68c"
TEAM_RULE = "r_636565b2"


def test_settings(shop):
    settings = load_settings(shop.project)
    codex, docs = settings.agents["codex"], settings.checks[1]
    assert (codex.model, codex.args, codex.env, codex.wrapper) == ("small", ("-c", "x=1"), {"LEVEL": "high"}, ("nice",))
    assert (docs.layer, docs.cwd, docs.paths, docs.when) == ("process", "src", ("docs/",), "final")
    assert (settings.agent_for("reviewer"), [(each.agent, each.attempts) for each in settings.rungs]) == (
        None,
        [("a", 1)],
    )
    assert (settings.limits.run_attempts, settings.limits.rules_chars, settings.worktree.bring) == (30, 1500, (".env",))
    assert (settings.protected, settings.test_paths, settings.audits) == (("*.lock",), ("checks/",), ())


def test_the_persons_own_settings(v1):
    preferences_file().parent.mkdir(parents=True)
    shutil.copy(v1 / "ui.yaml", preferences_file())
    own = load_preferences()
    assert (own.language, own.theme, own.bell, own.desktop) == ("zh", "light", False, False)
    assert own.notify == ("notify-send", "{title}", "{message}")
    assert [(key.action, key.presses) for key in own.keys] == [("help", ("?", "f1")), ("pause", ("ctrl+p",))]


def test_ended_runs_and_their_saved_attempts(shop):
    merged, queued = (open_journal(shop.project, run).state for run in (MERGED, QUEUED))
    assert (merged.stage, merged.flow, merged.merged_into) == ("DONE", "quick", "main")
    assert verdicts(merged, "step01") == [("a", "rejected"), ("a", "accepted")]
    assert (queued.stage, queued.target.title) == ("CONFIRM", "Refunds")
    first, _ = (each for each in shop.json("attempts", "--run", MERGED)["attempts"] if each["agent"])
    assert shop.git("show", f"{first['tree']}:src/step01.py") == 'VALUE = "BROKEN"'


def test_a_run_that_met_a_rate_limit_an_override_a_skip_and_a_failed_verification(v1):
    state = Journal(v1).state
    assert (state.stage, state.documents[Stage.ANALYZE].overridden) == ("DONE", "good enough")
    assert [(story.id, story.status) for story in state.stories.values()] == [
        ("US-001", "skipped"),
        ("US-002", "accepted"),
        ("FIX-1", "accepted"),
    ]
    assert verdicts(state) == [("c", "unavailable"), ("a", "rejected"), ("c", "rejected")]


ENTRY_TYPES = """
Opened SetUp Resumed Waited Moved Baselined Asked Withdrawn Called Returned Limited Based Synced Arranged Parked
Left Rebased Unparked Briefed Submitted HandedOver Started Worked Judged Committing Committed Written Filed
Verified Classed Audited Calibrated Closing Merged Approved SentBack Answered Waived Overridden Noted Amended
Retried Skipped Reflowed Halted
"""


def test_every_entry_type_and_field_keeps_its_stored_name(v1, tmp_path):
    assert set(ENTRY_TYPES.split()) <= {kind.stored_as for kind in Entry.__subclasses__()}
    for path in v1.rglob("journal.jsonl"):
        again = Journal(tmp_path / path.parent.name)
        for entry in Journal(path.parent).entries:
            again.append(entry)
        for old, new in zip(
            *(map(json.loads, each.read_bytes().splitlines()) for each in (path, again.path)), strict=True
        ):
            assert (new["type"], set(old) - set(new), new.get("desk")) == (old["type"], set(), old.get("desk"))


def test_the_open_run_goes_on_to_its_end(shop):
    assert shop.cockpit("status", "--line").stdout == "● IMPLEMENT 1/2\n"
    assert outside_text(shop.project, "_baton.md") is None
    assert own_writes(shop.project) == {
        "cockpit.yaml",
        "todo/pending/step03_refunds.md",
        "todo/pending/step03_paying_back.md",
    }
    assert ResultCache(shop.project).observed.seconds.keys() == {"tests", "docs"}
    brief = shop.json("context")["text"]
    assert [text for text in ("Part 2 works", "Prices are in euros") if text not in brief] == []
    logged = shop.read("progress.txt")
    assert "step01 - 折扣" in logged and "step01 - 折扣" not in brief  # cockpit's own entry is no lesson

    beside.submit(shop.project)
    assert shop.resume().stage == "DONE"
    assert shop.read("progress.txt").startswith(logged)
    assert [verdicts(shop.state, story) for story in ("US-001", "US-002")] == [[("beside", "accepted")]] * 2
    assert [json.loads(line)["run"] for line in shop.read("docs/harness/history.jsonl").splitlines()] == [MERGED, OPEN]


def test_a_move_of_files_that_a_kill_cut_short(shop, v1):
    shutil.copy(v1 / "restoring.json", shop.project.checkout_dir)
    Trees(shop.project).finish_restoring()
    assert [path.name for path in shop.root.glob("src/part_*")] == ["part_1.py"]


def test_the_guard_and_what_the_hooks_remember(shop):
    assert "JSONDecodeError" in last_fault(shop.project)
    agent = Agent(shop)
    assert "is protected" in agent.tries_to_write("uv.lock") and not agent.tries_to_write("src/new.py")
    assert "person's decision" in agent.tries_to_run("cockpit approve")
    assert agent.is_prompted() == ""
    assert "Part 2 works" in Agent(shop, session="another").is_prompted()


def test_the_receipts_of_hooks_and_skills(shop):
    shop.write({".agents/skills/cockpit-todo/references/commands.md": "mine"})
    assert shop.json("init", "--hooks", "claude", "--skills", "--undo")["written"]
    assert shop.read(".claude/settings.json") == '{\n  // mine\n  "hooks": {}\n}\n'
    assert not (shop.root / ".claude/skills").exists()
    assert shop.read(".agents/skills/cockpit-todo/references/commands.md") == "mine"


def test_tasks_their_notes_their_used_numbers_and_their_undo(shop):
    listed = shop.json("todo", "list")["tasks"]
    assert [(each["number"], each["status"], each.get("evidence") or each.get("reason")) for each in listed] == [
        ("01", "done", MERGED),
        ("02", "abandon", "the supplier does it"),
        ("03", "pending", None),
        ("10", "pending", None),
    ]
    assert [each["new"] for each in shop.json("todo", "import", "--dry-run")["tasks"]] == [False]
    store = TaskStore(shop.project)
    store.undo()
    assert shop.read("todo/pending/step03_refunds.md") == "# Refunds\n\n## Acceptance criteria\n- A refund is paid\n"
    assert store.add("Next").tasks[0].number == "12"


def test_a_talk_of_the_clarifier(shop):
    written = shop.json("clarify", "--agree")
    assert (written["title"], written["path"]) == ("coupons", "todo/pending/step03.01_coupons.md")
    assert (written["facts"], shop.read(written["path"]).count("Settled.")) == ("- src/cart.py has no discounts", 7)


def test_rules_and_events(shop):
    listed = shop.json("rules", "list")
    assert listed["problems"] == []
    assert [(each["action"], each["status"], each["personal"]) for each in listed["rules"]] == [
        ("round once", "candidate", True),
        ("pass a page size", "active", False),
        ("删掉 print", "active", True),
    ]
    rule = shop.json("rules", "show", TEAM_RULE)
    assert (rule["scope"], rule["pattern"], rule["owner_team"]) == (["src"], r"list_orders\(\)", "pay")
    assert ([each["version"] for each in rule["versions"]], rule["trigger_count"]) == ([1, 2, 3], 3)
    assert [each["text"] for each in rule["sources"]] == ["no page size", "no page size again"]

    kinds = [each["event"] for each in shop.json("events")["events"]]
    assert {kind: kinds.count(kind) for kind in kinds} == {"intent": 11, "generation": 5, "check": 13, "feedback": 3}


def test_audits_their_rubric_and_the_drift_alarm(shop):
    claim = {"id": "F1", "fixed": True, "file": "src/cart.py", "quote": 'STATE = "fine"'}
    shop.script(auditor=[{"json": {"previous": [claim]}}])
    report = shop.json("audit", "src/cart.py", "--rubric", "money")
    assert (report["round"], report["score"]) == (5, 79)
    assert [(each["title"], each["fake"]) for each in report["findings"]] == [("Every order is listed", "unchanged")]
    assert shop.json("audit", "--confirm") == {"cleared": True}


def test_review_marks_comments_and_looks(shop):
    active_story_id = load_review(ReadOnlyGit(shop.project), ReviewRequest(subject="change"))
    assert [file.path for file in active_story_id.files if active_story_id.record.mark_of(file) == "reviewed"] == [
        "src/part_1.py"
    ]
    assert [(note.title, note.place) for note in active_story_id.notes if note.kind == "draft"] == [
        ("Name it", "src/part_1.py:1")
    ]
    seen = active_story_id.notebook.last_look(active_story_id.reader, active_story_id.subject.key, "")
    assert active_story_id.reader.text(f"{seen}:src/part_1.py") == "PART = 1\n"
    assert [draft.text for draft in Notebook(shop.project, None).read().drafts] == ["Why here?"]


def test_the_queue_a_task_added_to_it_and_a_rate_limit(shop):
    queue = read_queue(shop.project)
    assert (queue.orders, queue.caps) == (Orders(jobs=2, flow="quick"), Caps(hours=9, usd=25, attempts=50))
    assert (queue.tasks, list(queue.runs)) == (("todo/pending/step03_refunds.md",), [QUEUED])
    assert shared_limits(shop.project) == {"codex": 4102444800}

    (stopped := threading.Event()).set()
    jobs = Queue(shop.project, [TaskStore(shop.project).read().get("03")], Orders(), stopped).work()
    assert [job.task.title for job in jobs] == ["Paying back", "Receipts"]
