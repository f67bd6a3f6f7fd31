"""The Review screen's keys for the proof of lines: why a line has its state, and folding what is proven."""

from dataclasses import replace

from cockpit.base.messages import tr, translatable
from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.line_report import reason_of
from cockpit.screens.base import MainScreen
from cockpit.screens.review.colours import visible_code
from cockpit.screens.review.loading import LoadedReview
from cockpit.screens.signs import LINE_SIGNS
from cockpit.widgets.dialogs import Pager
from cockpit.widgets.safe_text import QUIET, AnyText, join, plain

_TESTS = {"proven": translatable("Noticed by: {test}"), "run": translatable("Run by: {test}")}
_EFFECTS = {
    "other result": translatable("With the mutant, a test was given another result, and still passed."),
    "other result nearby": translatable("No test has that input. It was made from the one in this test."),
    "other output": translatable("With the mutant, the code printed something else, and the test still passed."),
    "partly seen": translatable("The results were the same, but the code also acts elsewhere, as on a file or a mock."),
    "other spacing": translatable("The mutant changed only the white space in what a test was given."),
    "other state": translatable("The mutant changed an object or an inner result, but not what a test was given."),
    "one side": translatable("The tests need only one side of this limit. The other may only save time."),
    "none nearby": translatable("No input that was tried, a test's or one near it, gives another result."),
    "out of time": translatable("There was no time to see what the mutant does."),
    "no such input": translatable("No test that was tried has an input for which the mutant decides otherwise."),
    "same results": translatable("The mutant changed nothing that the tests were given. The line may be redundant."),
}
_LONGEST_QUOTE = 400


class ProofKeys:
    def __init__(self, screen: MainScreen, review: LoadedReview) -> None:
        self._screen, self._review, self._panes = screen, review, review.panes

    def why_not_line_proof(self) -> str | None:
        return self._needs_judged_lines() or (None if self._at_cursor() else tr("Put the cursor on a marked line."))

    async def do_line_proof(self) -> None:
        if found := self._at_cursor():
            line, text = found
            body: list[AnyText] = [plain(f"│ {visible_code(text.strip()[:_LONGEST_QUOTE])}", QUIET), ""]
            body.append(join([plain(*LINE_SIGNS[line.state]), plain(reason_of(line))]))
            if line.example:
                body += ["", plain(line.example)]
            if line.test and line.state in _TESTS:
                body += ["", plain(tr(_TESTS[line.state], test=line.test))]
            if line.effect:
                body += ["", plain(tr(_EFFECTS[line.effect]))]
            await self._screen.ask(Pager(f"{line.file}:{line.line}", body))

    def why_not_fold_proven(self) -> str | None:
        if reason := self._needs_judged_lines():
            return reason
        lines = (line for judged in self._review.session.judged.values() for line in judged.values())
        return None if any(line.state == "proven" for line in lines) else tr("No line here is proven.")

    async def do_fold_proven(self) -> None:
        request = self._review.request
        await self._review.refold(replace(request, folds_proven=not request.folds_proven, opened={}))
        self._panes.enter_diff()

    def _needs_judged_lines(self) -> str | None:
        return self._review.needs_files() or (None if self._review.session.judged else tr("No line here was judged."))

    def _at_cursor(self) -> tuple[JudgedLine, str] | None:
        block, (_, new) = self._review.diff_model.at(self._panes.diff.cursor)
        judged = self._review.session.judged.get(block.file.path, {})
        return (judged[new.new], new.text) if self._panes.active == "diff" and new and new.new in judged else None
