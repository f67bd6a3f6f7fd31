"""Survivors that are not worth a reader's time."""

from collections.abc import Sequence

from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.targets import Target
from cockpit.languages.common.mutants import LEFT_OUT, Mutant, Rank, Weight

NO_EFFECT = ("same results", "none nearby", "one side")


def without_idle_survivors(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """A doubtful mutant most likely changes nothing, if the tests notice the other mutants of its file."""
    tested = {line.file for line in lines if line.state == "proven"}
    return [
        target.judged("unknown", cause="no fair mutant")
        if line.file in tested and (mutant := target.survivor(line)) and mutant.is_doubtful
        else line
        for target, line in zip(targets, lines, strict=True)
    ]


def with_minor_survivors(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """The same lines, of which those are marked `minor` whose survivor nothing bears out."""
    return [
        line.model_copy(update={"minor": not _is_borne_out(target, line, mutant)})
        if (mutant := target.survivor(line))
        else line
        for target, line in zip(targets, lines, strict=True)
    ]


def with_one_named_in_each_file(targets: Sequence[Target], lines: Sequence[JudgedLine]) -> list[JudgedLine]:
    """The likeliest to matter. The others there, such as the rows of a table, mostly say the same again."""
    minor = [(line, mutant) for each, line in zip(targets, lines, strict=True) if (mutant := each.survivor(line))]
    minor.sort(key=lambda each: (each[0].effect in NO_EFFECT, -each[1].weight, each[0].effect != "other state"))
    named = set({line.file: line for line, _ in reversed(minor)}.values())
    return [line.model_copy(update={"minor": False}) if line in named else line for line in lines]


def _is_borne_out(target: Target, line: JudgedLine, mutant: Mutant) -> bool:
    if mutant.is_doubtful:
        return False
    if not target.mutator.has_probes:
        return line.effect in (None, "out of time") and mutant.weight >= Weight.COARSE
    if line.effect == "other result nearby":  # later code often makes up for a variable or a dropped statement
        return mutant.decides or (mutant.rank is Rank.DETAIL and mutant.wording != LEFT_OUT)
    # With no example, another value is often a detail that tests leave open on purpose.
    return line.effect == "other result" and (bool(line.example) or mutant.decides or mutant.wording == LEFT_OUT)
