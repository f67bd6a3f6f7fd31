"""Turns in words, for the pane, the commands and the status line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import and_more, name_list
from cockpit.turns.model import DUE, IN_A_RUN, OFF, SUPERSEDED, UNSEEN_COMMANDS, ChangedFile, Turn

if TYPE_CHECKING:
    from cockpit.turns.commands import Command
    from cockpit.turns.rewinding import Rewind

_VERDICTS = {
    "accepted": ("✓", translatable("accepted")),
    "rejected": ("✗", translatable("rejected")),
    "held": ("!", translatable("possible fault")),
    "unavailable": ("○", translatable("could not be judged")),
}
_UNJUDGED = {
    DUE: ("●", translatable("being verified")),
    UNSEEN_COMMANDS: ("○", translatable("not verified: new commands")),
    SUPERSEDED: ("○", translatable("verified with a later turn")),
    OFF: ("○", translatable("not verified")),
    IN_A_RUN: ("○", translatable("part of a run")),
}
_STATES = {"working": translatable("working"), "waiting": translatable("waiting for you"), "idle": translatable("idle")}
_MOST_NAMED = 20


def status_of(turn: Turn) -> tuple[str, str]:
    """A sign and a few words."""
    if turn.rewound_to:
        return "«", tr("rewound")
    if turn.approved:
        return "~", tr("approved by you")
    if known := _UNJUDGED.get(turn.unjudged) or _VERDICTS.get(turn.verdict or ""):
        return known[0], tr(known[1])
    return ("●", tr("under way")) if turn.ended is None else ("–", tr("no change"))


def state_word(state: str) -> str:
    """Of a `Presence`."""
    return tr(_STATES[state])


def size_of(turn: Turn) -> str:
    files = trn("{count} file", "{count} files", turn.file_count)
    return f"{files} {_counts(turn.added, turn.removed)}".strip() if turn.file_count else ""


def file_label(file: ChangedFile) -> str:
    size = tr("deleted") if file.change == "deleted" else _counts(file.added or 0, file.removed or 0)
    return f"{one_line(file.path)} {size}".strip()


def remarks(turn: Turn) -> list[str]:
    """What a reader must know of how far its files and its verdict can be trusted."""
    found = []
    origins = set(turn.result.faults.values()) if turn.result else set()
    if origins and turn.number not in origins:
        found.append(tr("The fault has been there since turn {number}.", number=min(origins)))
    elif turn.result and 0 < turn.since < turn.number:
        found.append(tr("The verdict covers all since turn {number}.", number=turn.since))
    if turn.shared_with:
        found.append(
            tr(
                "Another agent was at work too (turn {numbers}), so it is not sure who changed what.",
                numbers=", ".join(map(str, turn.shared_with)),
            )
        )
    if turn.others_files:
        found.append(tr("Changed meanwhile, but not by this agent: {files}", files=names(turn.others_files)))
    if turn.too_large:
        found.append(tr("Too large to keep or to rewind: {files}", files=names(turn.too_large)))
    if turn.interrupted:
        found.append(tr("It was interrupted."))
    return found


def rewind_lines(rewind: "Rewind") -> list[str]:
    """What it does to each file, and what it leaves."""
    return [*rewind_effects(rewind), *rewind_cautions(rewind)]


def rewind_effects(rewind: "Rewind") -> list[str]:
    effects = {"added": tr("comes back"), "deleted": tr("is removed"), "edited": tr("is changed back")}
    lines = [f"{one_line(file.path)}  {effects[file.change]}" for file in rewind.files[:_MOST_NAMED]]
    return [*lines, *and_more(len(rewind.files) - _MOST_NAMED)]


def rewind_cautions(rewind: "Rewind") -> list[str]:
    lines = []
    for paths, message in (
        (rewind.clashes, translatable("Left as it is, since the same lines were changed afterwards: {files}")),
        (rewind.others_files, translatable("Left as it is, since the agent did not change it: {files}")),
        (rewind.moved_in, translatable("Left as it is, since it was moved here and may be the only copy: {files}")),
        (rewind.staged, translatable("Still staged as it was, until you `git add` it: {files}")),
        (rewind.beyond_reach, translatable("Left as it is, since no snapshot holds it: {files}")),
    ):
        lines += [tr(message, files=names(paths))] if paths else []
    if rewind.has_commits:
        lines.append(tr("Commits stay. The rewind shows as an uncommitted change."))
    return [*lines, *rewind.notes]


def command_lines(commands: Sequence["Command"]) -> list[str]:
    """Whole, since the person answers for what they have seen."""
    lines = [f"{each.name}: {each.run}" + ("" if each.cwd == "." else f"  ({each.cwd}/)") for each in commands]
    if shared := commands[0].shared if commands else ():
        lines.append(tr("They can write to your own {files}.", files=", ".join(shared)))
    return lines


def _counts(added: int, removed: int) -> str:
    return " ".join(f"{sign}{count}" for sign, count in (("+", added), ("-", removed)) if count)


def names(paths: Sequence[str]) -> str:
    return name_list(map(one_line, paths), _MOST_NAMED)
