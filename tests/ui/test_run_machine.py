"""The machine, the timeline and an agent's words, without a screen."""

import json
from pathlib import Path

import pytest

from cockpit.base.messages import set_language
from cockpit.runs.journal import JOURNAL_FILE, Journal
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import MAIN_PATH, TABLE, Flow, Move, Stage
from cockpit.runs.model.timeline import Timeline
from cockpit.runs.render.agent_words import readable_output
from cockpit.runs.render.timeline_text import tell
from cockpit.screens.run.machine import Machine, StageRow, machine_line, machine_rows
from cockpit.screens.run.stage_rows import stage_rows
from cockpit.widgets.safe_text import plain
from tests.ui.journals import Chronicle

STORED = sorted((Path(__file__).parents[1] / "stored").rglob(JOURNAL_FILE))


def bare(present, ways=(), stories=0):
    marks = {stage: "good" if MAIN_PATH.index(stage) < MAIN_PATH.index(present) else "ahead" for stage in MAIN_PATH}
    stages = {stage: StageRow(mark, stage.title()) for stage, mark in (marks | {present: "working"}).items()}
    return Machine(stages, ways, stories, lambda index, width: [plain(f"story {index}")])


def drawn(machine, width=40, height=20, story=0):
    return [text.plain.rstrip() for _, text in machine_rows(machine, width, height, story)]


def facts(run):
    journal = Journal(run.folder)
    rows = stage_rows(journal.state, Timeline().catch_up(journal.entries), "working", 0)
    return {stage: (row.mark, [fact.plain for fact in row.facts], row.time) for stage, row in rows.items()}


def test_ways_back_share_a_target_and_never_cross_a_name():
    ways = [(Stage.JUDGE, Stage.IMPLEMENT), (Stage.IMPLEMENT, Stage.DESIGN), (Stage.JUDGE, Stage.IMPLEMENT)]
    assert drawn(bare(Stage.DESIGN, ways, 1)) == [
        "   ┏━✓ Analyze",
        "   ┣━✓ Confirm",
        " ╭▸┣━● Design",
        "╭┴▸├─○ Implement",
        "│  │   story 0",
        "│  ├─○ Verify",
        "╰──├─○ Judge",
        "   └─○ Done",
    ]


def test_every_way_back_in_the_table_can_be_drawn_at_once():
    moves = ((source, target) for source in MAIN_PATH for target in TABLE[source].values() if target in MAIN_PATH)
    ways = [(source, target) for source, target in moves if MAIN_PATH.index(target) < MAIN_PATH.index(source)]
    rows = drawn(bare(Stage.ANALYZE, ways), 30)
    assert [row.split()[-1] for row in rows if "▸" in row] == ["Analyze", "Design", "Implement", "Verify", "Judge"]


@pytest.mark.parametrize("story", [0, 500, 999])
def test_a_long_plan_keeps_every_stage_and_the_chosen_story_in_its_rows(story):
    rows = drawn(bare(Stage.IMPLEMENT, stories=1000), height=14, story=story)
    counted = sum(int(row.split()[1]) if " more " in row else "story" in row for row in rows)
    assert (len(rows), counted) == (14, 1000) and f"│   story {story}" in rows and rows[-1].endswith("Done")


@pytest.mark.parametrize("width", [18, 38, 58])
def test_the_line_fits_and_has_no_sign_without_its_name(width):
    line = machine_line(bare(Stage.IMPLEMENT), width)
    words = line.plain.replace("→", "").split()
    assert line.cell_len <= width and "● Implement" in line.plain and all(map(str.isalpha, words[1::2]))


def test_a_stage_tells_its_grade_rounds_time_and_what_was_caught(repo):
    run = Chronicle(repo, flow=Flow.DEVELOP).designed().judged()
    assert facts(run)[Stage.DESIGN] == ("good", ["grade A 100", "1 fake fix caught", "3 rounds", "1 finding"], "7:00")
    assert facts(run)[Stage.VERIFY][1] == ["checks pass"]
    after = facts(run.sent_back("name the coupon code"))
    assert after[Stage.IMPLEMENT][:2] == ("working", ["3 of 4 stories", "1 failed try"])
    assert after[Stage.VERIFY][:2] == ("ahead", [])
    assert after[Stage.JUDGE][1] == ["sent back once: name the coupon code", "earlier: grade A 92"]


def test_a_way_back_from_a_failure_starts_at_the_stage_that_failed(repo):
    run = Chronicle(repo).approved().judged()
    run.add(e.Moved(move=Move.FAIL), e.Moved(move=Move.REJUDGE), e.Moved(move=Move.FAIL), e.Retried(note="again"))
    entries = Journal(run.add(e.Moved(move=Move.REIMPLEMENT, by_person=True)).folder).entries
    timeline = Timeline().catch_up(entries[:9]).catch_up(entries)
    assert timeline.ways_back == [(Stage.JUDGE, Stage.IMPLEMENT, "again")]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_journal_of_the_release_gives_a_timeline(language):
    set_language(language)
    assert STORED
    for path in STORED:
        journal = Journal(path.parent)
        events = Timeline().catch_up(journal.entries).events
        assert len([*filter(None, map(tell, events))]) > len(journal.state.accepted)
        begun = [(event.story, event.attempt) for event in events if isinstance(event.entry, e.Started)]
        stories = journal.state.stories.values()
        assert sorted(begun) == sorted((story.id, each.number) for story in stories for each in story.attempts)


def test_signals_become_words():
    printed = "Done. <ralph>STORY_DONE</ralph>\n<ralph>BLOCKED: which\ntax?</ralph>"
    assert readable_output(printed, "implementer") == (
        "Done. \n? It says that the story is done.\n! It is stuck: which\ntax?"
    )


@pytest.mark.parametrize("indent", [None, 2])
def test_a_judges_answer_becomes_words_though_the_log_cut_it(indent):
    defect = {"title": "Any percentage is taken", "file": "cart.py", "line": 16, "test": {"content": "x" * 900}}
    answer = "```json\n" + json.dumps({"criteria": [{"number": 1, "met": False}], "defects": [defect]}, indent=indent)
    printed = "\n".join(line[:400] for line in f"Read cart.py\n{answer}\n```\nRun  ls".split("\n"))
    assert readable_output(printed, "reviewer") == "Read cart.py\nRun  ls"
    assert readable_output(printed, "reviewer", answer).split("\n")[2:] == [
        "- Criterion 1 is not met",
        "- Defect: Any percentage is taken (cart.py:16)",
    ]


@pytest.mark.parametrize("value", [None, 3, "text", [None, 3, [], {}], {"a": {"b": 1}}, [{"file": {}, "title": 2}]])
def test_an_answer_of_any_shape_is_shown_without_braces(value):
    keys = ("criteria", "defects", "aspects", "doubts", "error_paths", "failures", "notes", "questions")
    answer = json.dumps(dict.fromkeys(keys, value))
    assert "{" not in readable_output(answer, "verifier", answer)
