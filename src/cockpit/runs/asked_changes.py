"""What the person's words brought into the code, and the criteria's commands as that amends them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.base.printable import one_line
from cockpit.evidence.cross_check.renames import Renames
from cockpit.evidence.file_kinds import FileKinds
from cockpit.evidence.judgement import Verdict
from cockpit.git.changes import Change
from cockpit.git.trees import Trees
from cockpit.plans.model import Criterion, Story
from cockpit.project.finding_kinds import FindingKind
from cockpit.runs.amendments import amendments
from cockpit.runs.model.state import RunState, StoryState

ABOUT_NAMES = re.compile(r"(?i)\b(?:re)?nam(?:e|ing)|\bcall(?:ed)?\b|\bmove|`|名|叫|移")
_NAME = re.compile(r"[A-Za-z0-9_]+")
_SHORTEST_NAME = 3
_COMPARED_CHARS = 200


class AskedChange(NamedTuple):
    said: str
    change: Change


def names_in(text: str) -> set[str]:
    """Also where Chinese stands close around them."""
    return set(_NAME.findall(text))


def what_was_asked(state: RunState, story: StoryState) -> str:
    """The send-back that a repair came from, if any. Of a retry, only the note is the person's word."""
    criteria = [each.text for each in story.story.criteria] if story.from_person else []
    if story.id not in state.sent_with.values():
        notes = {one_line(each.text, _COMPARED_CHARS) for each in state.said}
        criteria = [text for text in criteria if one_line(text, _COMPARED_CHARS) in notes]
    return "\n".join(criteria)


def asked_changes(trees: Trees, state: RunState, stories: Iterable[StoryState]) -> Iterator[AskedChange]:
    """What each send-back of code led to in these stories, as far as they have come."""
    for story in stories:
        worked = [each for each in story.attempts if each.worked]
        if worked and (said := what_was_asked(state, story)):
            yield AskedChange(said, Change(trees.git, worked[-1].base, worked[-1].tree))
        for attempt in worked[:-1]:
            # After a rejection, what follows is mostly the story's own unfinished work.
            if (sent := attempt.sent_back) and attempt.judged and attempt.judged.judgement.verdict is Verdict.HELD:
                said = "\n".join(filter(None, [sent.note, *(comment.text for comment in sent.comments)]))
                # The work may have been put on top of other stories since, and theirs is not what was asked for.
                others = trees.git.changed_paths(attempt.base, worked[-1].base)
                start = trees.overlay(attempt.tree, worked[-1].tree, others)
                yield AskedChange(said, Change(trees.git, start, worked[-1].tree))


def asked_renames(trees: Trees, state: RunState) -> Iterator[dict[str, str]]:
    """The renames that the person asked for and that were made, oldest first. A note or an answer must name one."""
    kinds = FileKinds(state.settings)
    about_names = [each.text for each in amendments(state) if ABOUT_NAMES.search(each.text)]
    named = names_in("\n".join(about_names))
    for story in [*state.accepted, *filter(None, [state.active_story])]:
        for asked in asked_changes(trees, state, [story]):
            renames, words = Renames(asked.change, kinds).names, names_in(asked.said)
            mentioned = {old: new for old, new in renames.items() if {old, new} & words}
            yield mentioned or (renames if ABOUT_NAMES.search(asked.said) else {})
        if named and story.last and story.last.worked:
            renames = Renames(Change(trees.git, story.last.base, story.last.tree), kinds).names
            yield {old: new for old, new in renames.items() if new in named}


def amended_commands(trees: Trees, state: RunState, commands: Iterable[str]) -> tuple[str, ...]:
    """Criteria's `check:` commands with the names that the person asked for."""
    amended = tuple(commands)
    for renames in asked_renames(trees, state) if amended and (state.said or state.sent_with) else ():
        amended = tuple(_renamed(command, renames) for command in amended)
    return amended


def changed_commands(trees: Trees, state: RunState, stories: Iterable[Story]) -> dict[str, str]:
    """What runs in place of each of the stories' commands that a rename has changed."""
    written = [each.command for story in stories for each in story.criteria if each.command]
    return {old: new for old, new in zip(written, amended_commands(trees, state, written), strict=True) if old != new}


def amended_stories(trees: Trees, state: RunState, stories: Sequence[Story]) -> list[Story]:
    """With each criterion showing the command that really runs."""
    changed = changed_commands(trees, state, stories)

    def amended(criterion: Criterion) -> Criterion:
        if (old := criterion.command) is None or old not in changed:
            return criterion
        before, found, after = criterion.text.rpartition(old)
        text = before + changed[old] + after if found else f"{criterion.text} (`check: {changed[old]}`)"
        return criterion.model_copy(update={"text": text, "command": changed[old]})

    return [story.model_copy(update={"criteria": tuple(map(amended, story.criteria))}) for story in stories]


def standing_commands(trees: Trees, state: RunState) -> tuple[str, ...]:
    """Those of the accepted stories, as amended, that the person has not given up."""
    failed = (each.finding for _, each in state.excused() if each.finding.kind is FindingKind.CRITERION_FAILED)
    given_up = amended_commands(trees, state, (finding.content for finding in failed))
    return tuple(each for each in amended_commands(trees, state, state.accepted_commands()) if each not in given_up)


def _renamed(command: str, renames: dict[str, str]) -> str:
    """A very short name is as likely to be an option of the program."""
    safe = {old: new for old, new in renames.items() if len(old) >= _SHORTEST_NAME and _NAME.fullmatch(new)}
    return _NAME.sub(lambda name: safe.get(name[0], name[0]), command)
