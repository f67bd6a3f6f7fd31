"""What the machine says of each story: who is at work on it, or the evidence on which it was accepted."""

from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.evidence.judgement import Judgement, LineProof, Verdict
from cockpit.evidence.line_report import unjudged_label
from cockpit.evidence.report import proof_label
from cockpit.runs.model.ladder import attempts_left, rungs
from cockpit.runs.model.state import BESIDE, PERSON, RunState, StoryState, StoryStatus
from cockpit.runs.render.phrases import status_word
from cockpit.screens.run.signs import sign
from cockpit.widgets.safe_text import DOUBT, QUIET, cut, join, plain, spread

_MARKS = {
    StoryStatus.OPEN: "ahead",
    StoryStatus.HELD: "doubt",
    StoryStatus.ACCEPTED: "good",
    StoryStatus.SKIPPED: "skipped",
    StoryStatus.DROPPED: "skipped",
    StoryStatus.UNVERIFIED: "claimed",
}
_LEAST_TITLE = 18


def story_rows(state: RunState, story: StoryState, present: str, width: int) -> list[Text]:
    """`present` is the mark of the story in hand. Only that one may take a second row."""
    is_current = story.status is StoryStatus.OPEN and story is state.active_story and not state.closed
    name = plain(story.id, "bold" if is_current else "")
    left = join([sign(present if is_current else _MARKS[story.status]), name, plain(story.story.title)])
    choices = _tries(state, story) if is_current else _outcomes(state, story)
    if is_current and left.cell_len + choices[0].cell_len + 2 > width:
        return [cut(left, width), join([plain(" "), _longest(choices, width - 2)])]
    whole = _longest(choices[:-1] or choices, width - left.cell_len - 2)
    least = min(left.cell_len, max(_LEAST_TITLE, width // 2))
    right = whole if left.cell_len + whole.cell_len + 2 <= width else _longest(choices[-2:], width - least - 1)
    return [spread(left, right, width)]


def _longest(choices: list[Text], room: int) -> Text:
    return next((choice for choice in choices if choice.cell_len <= room), choices[-1])


def _dotted(*parts: Text | str) -> Text:
    shown = [plain(part, QUIET) if isinstance(part, str) else part for part in parts if part]
    return join([piece for part in shown for piece in (plain("·", QUIET), part)][1:])


def _tries(state: RunState, story: StoryState) -> list[Text]:
    """In several lengths, the longest first."""
    if state.beside:
        return [_dotted(tr("with the agent in the next pane")), _dotted(tr("in the next pane"))]
    last, left = story.last, attempts_left(state, story)
    if last is None or last.verdict is Verdict.REJECTED:
        tries = trn("{count} try left", "{count} tries left", sum(left)) if any(left) else tr("no try left")
        coming = next((rung.agent for rung, count in zip(rungs(state), left, strict=True) if count), "")
        return [_dotted(tries, coming and tr("next: {agent}", agent=coming)), _dotted(tries)]
    number = tr("try {number} of {total}", number=last.number, total=last.number + max(0, sum(left) - 1))
    return [_dotted(number, _worker(last.agent)), _dotted(number)]


def _worker(agent: str) -> str:
    return tr("by you") if agent == PERSON else tr("in the next pane") if agent == BESIDE else agent


def _outcomes(state: RunState, story: StoryState) -> list[Text]:
    last = story.last
    if story.status is StoryStatus.HELD:
        return [plain(tr("needs you"), DOUBT)]
    if story.status is not StoryStatus.ACCEPTED or last is None or last.judged is None:
        says_more = story.status is not StoryStatus.OPEN or state.waits_for(story)
        return [plain(status_word(state, story) if says_more else "", QUIET)]
    tries = tr("{count} tries", count=last.number) if last.number > 1 else ""
    long, short = _evidence(last.judged.judgement)
    return [_dotted(_worker(last.agent), tries, long), _dotted(tries, long), long, short]


def _evidence(judgement: Judgement) -> tuple[Text, Text]:
    """The strongest that there is, in two lengths."""
    if judgement.proof and judgement.proof.lines:
        return _line_counts(judgement.proof)
    counted = [check for check in judgement.checks if check.total]
    passed, total = sum(check.passed or 0 for check in counted), sum(check.total or 0 for check in counted)
    tests = tr("tests {passed}/{total}", passed=passed, total=total) if total else ""
    return plain(proof_label(judgement) or tests, QUIET), plain(tests or proof_label(judgement), QUIET)


def _line_counts(proof: LineProof) -> tuple[Text, Text]:
    """The lines that were not judged are always counted too."""
    unknown = len(proof.lines) - proof.judged
    unjudged = tr("{count} not judged", count=unknown) if unknown else ""
    if not proof.judged:
        return _dotted(unjudged_label(proof)), _dotted(unjudged)
    counts, style = {"proven": len(proof.proven), "count": proof.judged}, DOUBT if proof.unproven else QUIET
    long, short = tr("{proven}/{count} lines proven", **counts), tr("{proven}/{count} proven", **counts)
    return _dotted(plain(long, style), unjudged), _dotted(plain(short, style), unjudged)
