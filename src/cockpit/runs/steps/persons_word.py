"""At a story's gate: what the person asked for is not held against the work, and work that undoes it asks first."""

import re
from collections.abc import Iterator

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.cross_check.renames import Renames
from cockpit.evidence.file_kinds import FileKinds
from cockpit.evidence.judgement import Finding, Judgement, first_lines
from cockpit.evidence.taken_back import TakenBack, lines_taken_back
from cockpit.evidence.tree_text import occurrences
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.runs.amendments import amendments
from cockpit.runs.asked_changes import ABOUT_NAMES, AskedChange, asked_changes, names_in, what_was_asked
from cockpit.runs.model.state import PERSON, Attempt, StoryState
from cockpit.runs.step_context import StepContext

_ASKS_TO_UNDO = re.compile(r"(?i)\b(?:undo|revert|(?:put|go|change|take)\b.{0,40}\bback|after all)\b|撤销|改回|还原")
_BEFORE_AN_UNWANTED_NAME = (
    r"(?i:\b(?:not|than|of|from|rename|replace)|(?:n't|not|never) (?:call|name) it|不要叫?|不叫|不是|把|将)"
)
_ASKS_TO_REMOVE = re.compile(r"(?i)(?:\b(?:remove|drop|delete|don't|do not|no longer)\b|删|去掉|不要)([^.;。；\n]*)")
_SHOWN_LINES = 20


def weighed(context: StepContext, story: StoryState, attempt: Attempt, judgement: Judgement) -> Judgement:
    """With a doubt wherever the work and the person's word may be at odds."""
    findings = list(judgement.findings)
    if what_was_asked(context.state, story):
        findings = [_as_doubt_if_overridden(story, finding) for finding in findings]
    undoing = [] if attempt.agent == PERSON else _undoing(context, story, context.change_of(attempt))
    undoing += [] if attempt.agent == PERSON else _undone_edits(context, story, attempt)
    return judgement.model_copy(update={"findings": (*findings, *{each.id: each for each in undoing}.values())})


def is_for_the_person(judgement: Judgement) -> bool:
    """No reviewer can say what the person meant."""
    return any(each.kind in (FindingKind.UNDOES_REQUEST, FindingKind.CRITERION_FAILED) for each in judgement.findings)


def asked_for(context: StepContext, story: StoryState, judgement: Judgement) -> dict[str, str]:
    """The doubts about old tests that follow from a send-back, each with the reason. The final review lists them."""
    if not (said := what_was_asked(context.state, story)):
        return {}
    reason = tr("It follows from what you sent back: {said}", said=one_line(said, 120))
    kinds = (FindingKind.OLD_TEST_FAILS, FindingKind.TESTS_LOST)
    doubts = (each for each in judgement.findings if each.kind in kinds)
    return {each.id: reason for each in doubts if _is_dictated(each, said) or _is_about_own_tests(context, each)}


def _is_dictated(doubt: Finding, said: str) -> bool:
    """All that is new in the edited tests, such as an expected value, stands in the person's words."""
    lines = doubt.content.split("\n")
    old, new = (names_in("\n".join(line for line in lines if line.startswith(sign))) for sign in "-+")
    return bool(new - old) and new - old <= names_in(said)


def _is_about_own_tests(context: StepContext, doubt: Finding) -> bool:
    """The run wrote these tests, for the very behaviour that was sent back. A reviewer, if there is one, decides."""
    state = context.state
    if state.settings.agent_for("reviewer") or not (doubt.file and state.base):
        return False
    before = context.git.read(state.base, doubt.file)
    if before is None:
        return True
    lines = {line.strip() for line in before.decode(errors="replace").split("\n")}
    removed = [line[1:].strip() for line in doubt.content.split("\n") if line.startswith("-") and line[1:].strip()]
    return bool(removed) and lines.isdisjoint(removed)


def _as_doubt_if_overridden(story: StoryState, finding: Finding) -> Finding:
    """An agent cannot meet both an earlier criterion and a send-back that contradicts it."""
    is_own = any(each.command == finding.content for each in story.story.criteria)
    if finding.kind is not FindingKind.CRITERION_FAILED or is_own:
        return finding
    suggestion = tr("If the send-back overrides that criterion, dismiss this. Otherwise the work must meet both.")
    return finding.model_copy(update={"severity": Severity.DOUBT, "suggestion": suggestion})


def _undoing(context: StepContext, story: StoryState, change: Change) -> list[Finding]:
    state, kinds, now_said = context.state, FileKinds(context.state.settings), what_was_asked(context.state, story)
    earlier = list(asked_changes(context.trees, state, state.accepted))
    if not (earlier or state.said) or _ASKS_TO_UNDO.search(now_said):
        return []
    renames = Renames(change, kinds).names
    found = list(_renamed_away(context, change, earlier, renames, now_said))
    for asked in earlier:
        brought = Renames(asked.change, kinds).names
        for each in lines_taken_back(asked.change, change, kinds, {*brought.values(), *renames}):
            is_a_rename = names_in("\n".join(each.gone)) & renames.keys() and each.back
            if not (is_a_rename or _replaces_on_request(now_said, asked, each)):
                lines = [*(f"- {line}" for line in each.gone), *(f"+ {line}" for line in each.back)]
                message = tr("It takes back what the person asked for: “{said}”", said=one_line(asked.said, 120))
                found.append(_doubt(message, each.file, each.line, first_lines(_SHOWN_LINES, lines)))
    return found


def _undone_edits(context: StepContext, story: StoryState, attempt: Attempt) -> Iterator[Finding]:
    """What the person discarded is back, or what they wrote is gone."""
    git, now_said = context.git, what_was_asked(context.state, story)
    own = [each.entry for each in context.state.edits if each.entry.story == story.id]
    start = own[-1].after if own else attempt.base  # an edit of this story is in no commit yet
    for edit in () if _ASKS_TO_UNDO.search(now_said) else context.state.standing_edits:
        made, later = Change(git, edit.before, edit.after), Change(git, start, attempt.tree)
        message = tr("It takes back the person's own change to {place}", place=edit.place)
        taken = list(lines_taken_back(made, later, None, ()))
        for each in taken:
            if not _replaces_on_request(now_said, AskedChange("", made), each):
                lines = [*(f"- {line}" for line in each.gone), *(f"+ {line}" for line in each.back)]
                yield _doubt(message, each.file, each.line, first_lines(_SHOWN_LINES, lines))
        in_both = git.compare(edit.before, edit.after).keys() & git.compare(start, attempt.tree).keys()
        for path in sorted(in_both - git.compare(edit.before, attempt.tree).keys() - {each.file for each in taken}):
            yield _doubt(message, path, None, "")


def _replaces_on_request(said: str, earlier: AskedChange, taken: TakenBack) -> bool:
    """A later send-back names what was written instead, or asks for the earlier thing to go."""
    written = _stems(*taken.instead) - _stems(*taken.gone)
    return bool(written & _stems(said) or _stems(earlier.said, *taken.gone) & _stems(*_ASKS_TO_REMOVE.findall(said)))


def _stems(*texts: str) -> set[str]:
    """Enough of each word for "rounding" to meet `round`. Short words are too common to tell anything."""
    return {word.lower()[:5] for word in names_in("\n".join(texts)) if len(word) > 3 or word.isdigit()}


def _renamed_away(
    context: StepContext, change: Change, earlier: list[AskedChange], renames: dict[str, str], now_said: str
) -> Iterator[Finding]:
    """A name is the person's if their send-back brought it, or if they gave it and the run wrote it."""
    state, kinds = context.state, FileKinds(context.state.settings)
    given = [each.text for each in amendments(state) if ABOUT_NAMES.search(each.text)]
    for old, new in renames.items():
        sources = [each.said for each in earlier if old in Renames(each.change, kinds).names.values()]
        if not sources and not occurrences(context.git, state.base or context.head, old, as_word=True):
            sources = [text for text in given if _is_wanted(old, text)]
        later = given[given.index(sources[-1]) + 1 :] if sources and sources[-1] in given else []
        is_asked_anew = any(_is_wanted(new, text) for text in (now_said, *later) if ABOUT_NAMES.search(text))
        if sources and not is_asked_anew:
            said = one_line(sources[-1], 120)
            message = tr("It renames `{old}` to `{new}`, though the person said: “{said}”", old=old, new=new, said=said)
            places = ((file.path, n) for file in change.files for n, text in file.added_text if new in names_in(text))
            file, line = next(places, (None, None))
            yield _doubt(message, file, line, f"{old} → {new}")


def _is_wanted(name: str, said: str) -> bool:
    """Whether the words ask for `name`, and not for it to go, as "not NAME" and "rename NAME" do."""
    whole = rf"`?(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])`?"
    return bool(re.search(whole, said)) and not re.search(f"{_BEFORE_AN_UNWANTED_NAME} ?{whole}", said)


def _doubt(message: str, file: str | None, line: int | None, evidence: str) -> Finding:
    return Finding(
        kind=FindingKind.UNDOES_REQUEST,
        message=message,
        file=file,
        line=line,
        evidence=mask(evidence),
        expected=tr("What the person asked for stays, unless they dismiss this."),
        suggestion=tr("Leave it as the person wanted it. Only they can dismiss this, with `cockpit waive`."),
    )
