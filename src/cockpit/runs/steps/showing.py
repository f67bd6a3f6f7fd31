"""Run the tests in a reviewer's or verifier's answer, and put what it reported in the journal."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.records import digest
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Finding
from cockpit.evidence.shown.placing import Misplaced, Placer
from cockpit.evidence.shown.records import GivenTest, TriedTest
from cockpit.evidence.shown.trying import Trier
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind
from cockpit.runs.amendments import amendments, amendments_text
from cockpit.runs.citations import is_new_code, locate
from cockpit.runs.defect_reports import Repair, Report, repairs_in
from cockpit.runs.ledger import dismissed
from cockpit.runs.model import entries as e
from cockpit.runs.model.defects import Defect, Reporter
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.defect_text import advice, failure_text
from cockpit.runs.step_context import StepContext


class Showing:
    """For the answers of one role on one change. No test is run twice."""

    def __init__(self, context: StepContext, source: Reporter, change: Change, story: str | None = None) -> None:
        self._context, self._source, self._change, self._story = context, source, change, story
        self._tried: dict[GivenTest, TriedTest] = {}

    @cached_property
    def _dismissed(self) -> set[str]:
        """The titles of what the person has dismissed."""
        return {each.title for each in dismissed(self._context.project, self._context.state)}

    def run(self, reports: Sequence[Report]) -> dict[GivenTest, TriedTest]:
        given = list(dict.fromkeys(report.test for report in reports if report.test))
        wanted = {each.test for each in reports if each.test and mask(each.title) not in self._dismissed}
        for test in given:
            if test not in wanted or self._was_found_wrong(test):
                self._unrun(test, "not run", tr("The person has dismissed this."))
            elif not test.content and self._context.git.read(self._change.tree, one_line(test.path)):
                self._unrun(test, "not run", tr("It names a test that the project has already."))
        if new := [test for test in given if test not in self._tried]:
            self._run(new)
        return {test: self._tried[test] for test in given}

    def record(self, reports: Sequence[Report], notes: Sequence[Finding] = (), fixed: object = None) -> None:
        """The tests of the `reports` have been run. `fixed` is the answer's list of earlier notes that are mended."""
        state, tree = self._context.state, self._change.tree
        defects = [*map(self._defect, reports)]
        defects += [Defect(source=self._source, finding=note, tree=tree, story=self._story) for note in notes]
        kept = [
            each for each in defects if each.id not in state.waivers and each.finding.message not in self._dismissed
        ]
        mended = list(dict.fromkeys(each.id for each in repairs_in(fixed) if self._holds(each)))
        if kept or mended:
            self._context.record(e.Reported(defects=tuple(kept), fixed=tuple(mended)))

    def _unrun(self, test: GivenTest, result: Literal["unusable", "not run"], cause: str) -> None:
        """Its text is not kept, since nothing has checked it for secrets."""
        named = GivenTest(path=one_line(mask(test.path)), content="")
        self._tried[test] = TriedTest(test=named, result=result, cause=cause)

    def _was_found_wrong(self, test: GivenTest) -> bool:
        state = self._context.state
        waived = (each.defect.tried for name, each in state.defects.items() if name in state.waivers)
        return any(
            each and each.result == "failed" and each.test.content.strip() == test.content.strip() for each in waived
        )

    def _run(self, tests: Sequence[GivenTest]) -> None:
        state, check_runner = self._context.state, self._context.examiner.check_runner
        reserved = (
            each.defect.tried.test for each in state.defects.values() if each.defect.tried and each.defect.is_shown
        )
        placer, placed = Placer(check_runner, self._change.tree, reserved), {}
        for test in tests:
            try:
                placed[test] = placer.place(test)
            except Misplaced as error:
                self._unrun(test, "unusable", str(error))
        trier = Trier(check_runner, self._change.tree, _what_was_asked(state, self._story))
        results = trier.first_try(list(dict.fromkeys(placed.values())))
        self._tried |= {test: results[place] for test, place in placed.items()}

    def _defect(self, report: Report) -> Defect:
        """A quote that is not found costs the report its quote, and no more."""
        tried = self._tried[report.test] if report.test else None
        place = locate(self._change, report.file, report.quote, report.line) if report.quote else None
        file, line = place or (report.file and one_line(mask(report.file)), report.line)
        title, quote = mask(report.title), mask(report.quote) if place else ""
        finding = Finding(
            kind=FindingKind.DEFECT_REPORTED,
            message=title,
            file=file,
            line=line,
            evidence=quote,
            expected=mask(report.expected),
            suggestion=_caution(tried),
            content=title,
        )
        if tried and tried.result == "failed":
            finding = Finding(
                **finding.model_dump(include={"message", "file", "line", "expected"}),
                kind=FindingKind.DEFECT_SHOWN,
                evidence=failure_text(tried),
                suggestion=advice(tried, beside=self._context.state.beside),
                content=digest(title, tried.test.content),
            )
        return Defect(source=self._source, finding=finding, tree=self._change.tree, story=self._story, tried=tried)

    def _holds(self, repair: Repair) -> bool:
        """Whether it is about an open note, and quotes what was written since that note."""
        context = self._context
        known = context.state.defects.get(repair.id)
        if known is None or known.is_fixed or known.defect.is_shown:
            return False
        since = Change(context.git, known.defect.tree, self._change.tree)
        place = locate(since, repair.file, repair.quote, None)
        if place is None or context.examiner.check_runner.is_bookkeeping(place[0]):
            return False
        return is_new_code(since, place[0], repair.quote)


def unusable(tried: Iterable[TriedTest]) -> list[TriedTest]:
    return [each for each in tried if each.result == "unusable"]


def _caution(tried: TriedTest | None) -> str:
    if tried is None:
        return ""
    if tried.result == "passed":
        return tr("Make sure of it first. The test that came with it passes.")
    return tr("Make sure of it first. The test that came with it is no evidence: {cause}", cause=tried.cause)


def _what_was_asked(state: RunState, story: str | None) -> str:
    """For a reviewer, only what is due by now: a later story's feature is rightly absent."""
    stories = [*state.accepted, *([state.stories[story]] if story else [])]
    texts = [
        text for each in stories for text in (each.story.title, each.story.body, *(c.text for c in each.story.criteria))
    ]
    design = "" if story and len(state.stories) > len(stories) else state.documents[Stage.DESIGN].body
    return "\n".join([*texts, design, amendments_text(amendments(state))])
