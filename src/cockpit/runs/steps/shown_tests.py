"""The test of a shown defect joins the story's work, and the story is not accepted until that test passes."""

import os
import re

from cockpit.base.decoding import shown_text
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.shown.records import GivenTest, TriedTest
from cockpit.evidence.shown.trying import Trier
from cockpit.project.finding_kinds import FindingKind
from cockpit.runs.model import entries as e
from cockpit.runs.model.defects import Defect
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import PERSON, Attempt, RunState, StoryState
from cockpit.runs.render.defect_text import changed_test, failure_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import require_position, require_untouched

_DISPUTE = re.compile(
    r"(?i)test\S*(?: \S+){0,4} "
    r"(?:(?:is|are|looks|seems|to be) (?:\w+ )?(?:wrong|incorrect|mistaken|invalid)|contradicts)"
    r"|测试.{0,30}(?:有误|是错的|不正确|矛盾)"
)
_KEPT_CHARS = 2000


def arrange_tests(context: StepContext, story: StoryState) -> bool:
    """Between attempts: add the tests that the work lacks, and take out the dismissed. False with nothing to do."""
    state, trees = context.state, context.trees
    due, dismissed = _tests(state.shown_defects(story.id)), _dismissed_tests(state, story)
    if not (due or dismissed):
        return False
    expected, disk = state.expected or context.head, trees.snapshot()
    added = {test.path: test.data for test in due if _is_to_be_written(context, story, test, expected, disk)}
    removed = [test.path for test in dismissed if _is_to_be_removed(context, test, expected, disk)]
    if not (added or removed):
        return False

    def arranged(tree: str) -> str:
        return trees.overlay(trees.with_files(tree, added), context.head, removed)

    if arranged(disk) != disk:  # else a crash came between the files and the journal
        require_position(context) if state.beside else require_untouched(context)
        context.checkout.replace(disk, arranged(disk), "before-shown-tests")
    context.record(e.Arranged(expected=arranged(expected), story=story.id))
    return True


def _is_to_be_written(context: StepContext, story: StoryState, test: GivenTest, expected: str, disk: str) -> bool:
    known, present = context.git.read(expected, test.path), context.git.read(disk, test.path)
    if known is None:
        is_free = context.project.behind_links(test.path) == test.path and not os.path.lexists(
            context.project.root / test.path
        )
        return is_free or present == test.data
    last = story.last
    was_spoiled = last and any(f.kind is FindingKind.SHOWN_TEST_CHANGED and f.file == test.path for f in last.findings)
    if not (last and was_spoiled and _is_agents_alone(context.state, last)):
        return False
    return known != test.data and known == context.git.read(last.tree, test.path) and present in (known, test.data)


def _is_to_be_removed(context: StepContext, test: GivenTest, expected: str, disk: str) -> bool:
    """Only as cockpit wrote it, or as an agent that cockpit launched has left it."""
    known, last = context.git.read(expected, test.path), context.state.last_attempt
    if known is None or context.git.read(context.head, test.path) is not None:
        return False
    is_ours = known == test.data or bool(last and _is_agents_alone(context.state, last))
    return is_ours and context.git.read(disk, test.path) in (known, None)


def _is_agents_alone(state: RunState, attempt: Attempt) -> bool:
    """No edit in this work can be the person's."""
    return not (state.beside or state.carried or state.unjudged or attempt.agent == PERSON)


def _tests(defects: list[Defect]) -> list[GivenTest]:
    return [defect.tried.test for defect in defects if defect.tried]


def _dismissed_tests(state: RunState, story: StoryState) -> list[GivenTest]:
    """Those that no attempt has been started on since: a file of that name may later be the implementer's own."""
    known = (each for name, each in state.defects.items() if each.story == story.id and name in state.waivers)
    tests = _tests([each.defect for each in known if each.defect.is_shown and not each.is_taken_out])
    return [test for test in tests if test not in _tests(state.shown_defects(story.id))]


def with_shown_defects(context: StepContext, story: StoryState, attempt: Attempt, judgement: Judgement) -> Judgement:
    """Run each test as its author wrote it, whatever has become of its file."""
    found: list[Finding] = []
    results: dict[TriedTest, tuple[TriedTest, bool]] = {}
    for defect in context.state.shown_defects(story.id):
        assert defect.tried
        if defect.tried not in results:
            now = Trier(context.examiner.check_runner, attempt.tree).again(defect.tried)
            results[defect.tried] = now, _is_kept(context, defect, attempt.tree)
        now, is_kept = results[defect.tried]
        if now.result != "passed":
            found.append(defect.finding.model_copy(update={"evidence": failure_text(now)}))
        if not is_kept:
            is_gone = context.git.read(attempt.tree, now.test.path) is None
            found.append(changed_test(defect, is_put_back=is_gone or _is_agents_alone(context.state, attempt)))
    if not found:
        return judgement
    failing = {now.test.path for now, _ in results.values() if now.result == "failed"}
    others = (f for f in judgement.findings if not (f.kind is FindingKind.TEST_FAILED and f.file in failing))
    return judgement.model_copy(update={"findings": (*found, *others)})


def _is_kept(context: StepContext, defect: Defect, tree: str) -> bool:
    """A formatter or a linter may demand an edit. The test is kept if it still fails on the code that it showed up."""
    assert defect.tried
    test = defect.tried.test
    present = context.git.read(tree, test.path)
    if present == test.data or tree == defect.tree:
        return True
    if present is None:
        return False
    edited = defect.tried.model_copy(update={"test": GivenTest(path=test.path, content=shown_text(present))})
    return Trier(context.examiner.check_runner, defect.tree).again(edited).result == "failed"


def ask_about_dispute(state: RunState, story: StoryState) -> None:
    """An agent that hands its work in, and calls a test wrong that still fails, has asked the person. Once."""
    last = story.last
    if not (last and last.reply):
        return
    failing = {finding.id for finding in last.findings}
    if any(each.id in failing and not state.defects[each.id].was_disputed for each in state.shown_defects(story.id)):
        message = last.reply.answer.partition("<ralph>")[0].strip()[-_KEPT_CHARS:]
        if said := next((line for line in message.split("\n") if _DISPUTE.search(line)), None):
            summary = tr("{agent} thinks a test wrong: {why}", agent=last.agent, why=one_line(said))
            raise NeedsPerson(Topic.BLOCKED, summary, message, story.id)
