"""The reviewer holds a story's diff against its criteria. cockpit checks every citation, and runs every test."""

from cockpit.base.agent_answers import last_json_object
from cockpit.base.messages import tr
from cockpit.base.secrets import mask, mask_all
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.shown.records import TriedTest
from cockpit.runs.defect_reports import Report, reports_in
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import Attempt, StoryState
from cockpit.runs.render.briefs import review_brief
from cockpit.runs.render.defect_text import complaint_about, why_again, with_last_answer
from cockpit.runs.review_answer import AnswerChecker, Refused, criterion_tests, objections, side_reports
from cockpit.runs.step_context import RoleFailed, StepContext
from cockpit.runs.steps.showing import Showing, unusable

_TRIES = 2


class Unreviewable(Exception):
    """No usable answer came. That is never a pass."""


def review(context: StepContext, agent: str, story: StoryState, attempt: Attempt, judgement: Judgement) -> e.Review:
    """One more call for an answer that is refused or holds a test that is no evidence."""
    reviewing = _Reviewing(context, agent, story, attempt, judgement)
    usable, complaint, cause, again = None, "", "", ""
    for number in range(1, _TRIES + 1):
        brief = review_brief(context.project, context.state, story, reviewing.change, judgement, complaint)
        reviewing.to_mend, text = [], ""
        try:
            text = context.consult(brief, agent, attempt.tree, attempt=number, again=again)
            usable, cause = reviewing.read(text), ""
        except (RoleFailed, Refused) as error:
            cause = mask(str(error))
        if not (cause or reviewing.to_mend):
            break
        complaint = "\n\n".join(filter(None, (cause, complaint_about(reviewing.to_mend))))
        complaint, again = with_last_answer(complaint, text), why_again(cause, reviewing.to_mend)
    reviewing.keep_unrepeated()
    if usable is None:
        raise Unreviewable(tr("the reviewer gave no usable answer: {cause}", cause=cause))
    own = (each for name, each in context.state.defects.items() if name not in context.state.waivers)
    notes = (each.defect for each in own if each.story == story.id and not (each.is_fixed or each.defect.is_shown))
    faults = (*shown_on(context, story, attempt), *usable.faults)
    return usable.model_copy(update={"faults": faults, "notes": tuple(note.finding for note in notes)})


def shown_on(context: StepContext, story: StoryState, attempt: Attempt) -> list[Finding]:
    return [defect.finding for defect in context.state.shown_defects(story.id) if defect.tree == attempt.tree]


class _Reviewing:
    def __init__(
        self, context: StepContext, agent: str, story: StoryState, attempt: Attempt, judgement: Judgement
    ) -> None:
        self.change, self._agent, self._story = context.change_of(attempt), agent, story
        self._showing = Showing(context, "reviewer", self.change, story.id)
        self._checker = AnswerChecker(self.change, story.story.criteria, judgement, context.state.settings.checks)
        self._by_criterion: dict[int, TriedTest] = {}
        self._faults: tuple[Finding, ...] = ()
        self._refused: list[Report] = []
        self.to_mend: list[TriedTest] = []

    def read(self, text: str) -> e.Review:
        """What it reports is recorded even if the answer is then refused."""
        fields = last_json_object(text, "criteria")
        reports = self._try_tests(text, fields)
        try:
            answer = _masked(self._checker.of(text, fields, self._by_criterion, self._agent))
        except Refused:
            self._showing.record(reports)
            self._refused += objections(fields or {})
            raise
        # A second answer is asked for its tests, and takes back nothing of the first.
        self._faults = tuple({each.id: each for each in (*self._faults, *answer.faults)}.values())
        notes = [each for each in self._faults if each.kind.is_taste and self._story.was_back_for_taste]
        self._showing.record(reports, notes, (fields or {}).get("fixed"))
        return answer.model_copy(update={"faults": tuple(each for each in self._faults if each not in notes)})

    def keep_unrepeated(self) -> None:
        """What a refused answer objected to, and no usable one did, stays as a note."""
        said = " ".join(" ".join(each.message for each in self._faults).split())
        self._showing.record([each for each in self._refused if each.title.removesuffix("…") not in said])

    def _try_tests(self, text: str, fields: dict[str, object] | None) -> list[Report]:
        criteria = self._story.story.criteria
        reports = side_reports(fields or {}, self._checker.doubt_ids)
        reports += reports_in(text, fields, in_prose=not reports)
        of_criteria = criterion_tests(fields or {}, criteria)
        tried = self._showing.run([*reports, *of_criteria.values()])
        self.to_mend = unusable(tried.values())
        for number, report in of_criteria.items():
            assert report.test
            result = tried[report.test]
            if number not in self._by_criterion or self._by_criterion[number].result != "failed":
                self._by_criterion[number] = result
            if result.result == "failed" and not any(each.test == report.test for each in reports):
                reports.append(report)
        return reports


def _masked(review: e.Review) -> e.Review:
    """Hide secrets before the review is stored. What a finding's id is made from is left as it was."""
    masked = e.Review.model_validate(mask_all(review.model_dump()))

    def same_id(finding: Finding, original: Finding) -> Finding:
        return finding.model_copy(update={"content": original.content})

    faults = tuple(map(same_id, masked.faults, review.faults))
    pairs = zip(masked.cleared, review.cleared, strict=True)
    cleared = tuple(each.model_copy(update={"finding": old.finding}) for each, old in pairs)
    return masked.model_copy(update={"faults": faults, "cleared": cleared})
