"""A run in review: its subjects, the two verdicts, restoring, and the exported report."""

import pytest
from rich.text import Text

from cockpit.actions import reviewing
from cockpit.actions.restoring import restore
from cockpit.base.errors import CockpitError
from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.run_lock import Busy, run_lock
from cockpit.review.notebook import UnsentComment
from cockpit.review.session import ReviewRequest, load_review
from cockpit.rules.event_log import read_events
from cockpit.runs.render.run_report import run_report
from cockpit.screens.review.report_pane import entries
from tests.cast import BROKEN, PLAN, analysis, plan
from tests.review.scenes import approve_plan, at_final_review, at_held_story


def look(shop, **request):
    return load_review(ReadOnlyGit(shop.project), ReviewRequest(**request))


def report_text(session):
    return "\n".join(row.plain for entry in entries(session, lambda action: Text(), "") for row in entry.rows(200))


def changes(files):
    lines = (line for file in files for hunk in file.hunks for line in hunk.lines)
    return [line.sign + line.text for line in lines if line.sign != " "]


def test_the_final_change_with_its_rounds_scopes_and_report(shop, tmp_path_factory):
    at_final_review(shop, tmp_path_factory)
    session = look(shop)
    assert [subject.key for subject in session.subjects][:4] == ["change", "story:US-001", "story:FIX-1", "plan"]
    assert [(note.id, note.kind, note.line) for note in session.notes] == [
        ("judge-F2", "deduction", 6),
        ("judge-F1", "fixed", 5),
    ]
    first = look(shop, round=0)
    assert ([(note.kind, note.line) for note in first.notes], first.report_is_stale) == ([("deduction", 6)], True)
    assert changes(look(shop, since="audit").files[:1]) == ["+    percent = min(percent, 100)"]

    text = run_report(shop.project, shop.state)
    for part in ("Not finished: the run is at JUDGE", "✓ Part 1 works: src/cart.py:4 percent=0", "Grade A, 97 of 100"):
        assert part in text
    assert "- M src/cart.py (+3 -2)" in text
    assert str(shop.root) not in text


def test_comments_become_feedback_criteria_and_events_and_the_old_view_approves_nothing(shop):
    approve_plan(shop.set_up())
    look(shop).notebook.put(
        UnsentComment(text="Name it", file="src/us_001.py", line=1, quote="VALUE = 0", subject="change")
    )
    shown = look(shop)
    reviewing.send_back(shown, shop.person, "")
    state = shop.resume(yes=False)
    assert "src/us_001.py:1: Name it" in shop.prompts("implementer")[-1]
    assert [each.text for each in state.stories["FIX-1"].story.criteria] == ["Resolved: src/us_001.py:1 Name it"]
    assert [each["payload"]["note"] for each in read_events(shop.project) if each["event"] == "feedback"] == ["Name it"]
    assert [note.kind for note in look(shop).notes] == ["sent"]

    assert state.question == shown.state.question
    with pytest.raises(reviewing.Changed) as refusal:
        reviewing.confirm(shown, shop.person)
    assert "+VALUE = 1" in changes(refusal.value.files)
    shown.notebook.put(UnsentComment(text="Late", file="src/us_001.py", line=1, subject="change"))
    with pytest.raises(CockpitError, match="moved on"):
        reviewing.send_back(shown, shop.person, "again")
    assert len(look(shop).record.drafts) == 1

    shown = look(shop)
    shop.write({"src/cart.py": "STATE = 'edited'\n"})
    with pytest.raises(reviewing.Changed) as refusal:
        reviewing.confirm(shown, shop.person, way="merge")
    assert changes(refusal.value.files) == ["-STATE = 'fine'", "+STATE = 'edited'"]
    assert not shop.state.reviewed


def test_a_plan_that_was_edited_is_refused_and_then_compared_with_its_last_version(shop):
    shop.set_up().run(yes=False)
    shown = look(shop)
    assert (shown.subject.key, reviewing.unreviewed(shown)) == ("plan", [PLAN])
    shop.write({PLAN: plan().replace("Refunds", "Returns")})
    with pytest.raises(reviewing.Changed) as refusal:
        reviewing.confirm(shown, shop.person)
    assert changes(refusal.value.files) == changes(look(shop, since="version").files) == ["-Refunds.", "+Returns."]
    reviewing.confirm(look(shop), shop.person)
    assert shop.state.plan_approval


def test_an_analysis_is_sent_back_and_read_since_its_last_version(shop):
    shop.set_up().script(analyzer=[{"say": analysis(Risks="None.")}, {"say": analysis(Risks="Rounding.")}])
    shop.run("Add a discount", yes=False)
    look(shop).notebook.put(
        UnsentComment(text="Look again", file="_analysis.md", line=1, quote="None.", subject="analysis")
    )
    reviewing.send_back(look(shop), shop.person, "")
    shop.resume(yes=False)
    assert "_analysis.md:17: Look again" in shop.prompts("analyzer")[-1]
    assert changes(look(shop, since="version").files) == ["-None.", "+Rounding."]


def test_a_held_story_shows_its_doubt_and_gets_only_its_own_comments(shop, tmp_path_factory):
    session = look(at_held_story(shop, tmp_path_factory))
    assert (session.subject.key, [(note.kind, note.place) for note in session.notes]) == (
        "story:US-001",
        [("doubt", "src/us_001.py:1")],
    )
    session.notebook.put(
        UnsentComment(text="No", file="src/us_001.py", line=1, subject=session.subject.key, story="US-001")
    )
    session.notebook.put(UnsentComment(text="Later", file=PLAN, line=1, subject="plan"))
    reviewing.send_back(look(shop), shop.person, "")
    assert [each.text for each in shop.state.stories["US-001"].last.sent_back.comments] == ["No"]
    assert [draft.text for draft in look(shop).record.drafts] == ["Later"]


def test_restoring_an_attempt_loses_nothing(shop, monkeypatch):
    first = {"write": {"src/cart.py": "BROKEN = 1\n", "extra.txt": "first\n"}}
    second = {"write": {**BROKEN["write"], "extra.txt": None}}
    state = approve_plan(shop.set_up(attempts=2).script(implementer=[first, second]))
    assert changes(look(shop, since="version").files) == ["-BROKEN = 1", "+STATE = 'BROKEN'", "-first"]
    shop.write({"mine.txt": "by hand\n", "extra.txt": "secret\n", ".git/info/exclude": "extra.txt\n/.agent/\n"})
    with pytest.raises(CockpitError, match=r"overwrite ignored files.*extra\.txt"):
        restore(shop.project, state, "US-001/1")
    shop.write({"extra.txt": None, ".git/info/exclude": "/.agent/\n"})
    with run_lock(shop.project), pytest.raises(Busy):
        restore(shop.project, state, "US-001/1")
    with pytest.raises(CockpitError, match="there are: US-001/1, US-001/2"):
        restore(shop.project, state, "US-001/3")

    saved = shop.json("restore", "us-001/1")["saved"]
    assert (shop.read("src/cart.py"), (shop.root / "mine.txt").exists()) == ("BROKEN = 1\n", False)
    assert [each["name"] for each in shop.json("attempts")["attempts"]] == ["US-001/1", "US-001/2", saved]
    restore(shop.project, state, saved)
    assert (shop.read("mine.txt"), (shop.root / "extra.txt").exists()) == ("by hand\n", False)

    look(shop).notebook.put(
        UnsentComment(text="Mend", file="src/cart.py", line=1, subject="story:US-001", story="US-001")
    )
    reviewing.send_back(look(shop), shop.person, "")
    assert "src/cart.py:1: Mend" in shop.state.notes[-1]

    monkeypatch.setattr("cockpit.agents.process_tree.launched_by_cockpit", lambda project: True)
    with pytest.raises(CockpitError, match="the person's decision"):
        restore(shop.project, state, "US-001/1")


def test_an_unreviewed_run_is_reported_harmlessly_and_says_why_it_was_not_merged(shop):
    secret = "ghp_" + "a1B2" * 9
    shop.set_up({PLAN: plan().replace("Part 1 works", f"Ping @team <img> with {secret}")}).run()
    report = shop.json("report")
    assert (report["state"], report["reviewed"]) == ("DONE", False)
    assert "Unreviewed" in report["markdown"]
    assert "○ Ping @\u200bteam \\<img\\>" in report["markdown"]
    assert "a1B2a1B2" not in report["markdown"]
    assert shop.cockpit("report", "--run", "../x").returncode == 2

    assert reviewing.unreviewed(look(shop)) == ["src/us_001.py", PLAN, "progress.txt"]
    shop.git("switch", "-q", "main")
    shop.commit({"src/us_001.py": "VALUE = 'theirs'\n"})
    shop.git("switch", "-q", shop.state.branch)
    reviewing.confirm(look(shop), shop.person, way="merge")
    assert "Merging into main." in report_text(look(shop))
    with pytest.raises(CockpitError, match="conflicts"):
        shop.settle()
    assert "Not merged. The merge conflicts: src/us_001.py" in report_text(look(shop))
