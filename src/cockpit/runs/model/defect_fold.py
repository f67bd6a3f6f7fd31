"""The part of the fold that follows reported defects."""

from cockpit.evidence.judgement import Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.defects import DefectState
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.model.state import RunState, StoryStatus


def reported(entry: e.Reported, state: RunState) -> None:
    for name in entry.fixed:
        state.defects[name].is_fixed = True
    for defect in entry.defects:
        alike = [each.defect for each in state.defects.values() if each.defect.subject == defect.subject]
        if not defect.is_shown and any(each.is_shown for each in alike):
            continue  # its test has the last word
        for note in (each for each in alike if not each.is_shown and each.id not in state.waivers):
            del state.defects[note.id]
        state.defects[defect.id] = DefectState(defect, defect.story)


def repair_story_made(entry: e.Moved, state: RunState) -> None:
    """It takes on the verifier's shown defects."""
    assert entry.story
    waiting = state.shown_defects(None)
    if waiting and len(waiting) == len(state.faults) and not entry.by_person:
        state.stories[entry.story.id].is_for_defects = True
    for defect in waiting:
        state.defects[defect.id].story = entry.story.id


def asked(question: Question, state: RunState) -> None:
    for defect in state.shown_defects(question.story) if question.topic is Topic.BLOCKED and question.story else ():
        state.defects[defect.id].was_disputed = True


def attempt_started(story: str, state: RunState) -> None:
    for name, known in state.defects.items():
        known.is_taken_out |= known.story == story and name in state.waivers


def story_accepted(story: str, state: RunState) -> None:
    """Its gate has seen the test of each shown defect pass."""
    for defect in state.shown_defects(story):
        state.defects[defect.id].is_fixed = True


def dismissed(name: str, state: RunState) -> None:
    """Work that a shown test held up goes on without that test."""
    known = state.defects.get(name)
    story = state.stories.get(known.story or "") if known and known.defect.is_shown else None
    if story is None or story.status not in (StoryStatus.OPEN, StoryStatus.HELD):
        return
    if story.is_for_defects and not state.shown_defects(story.id):
        story.status = StoryStatus.DROPPED
    elif story.last and story.last.verdict is Verdict.UNAVAILABLE:
        story.last.settled = True
    elif story.last and story.last.judged and not story.last.sent_back:
        story.last.look_again = True
    if state.question and state.question.story == story.id:
        state.question = None
