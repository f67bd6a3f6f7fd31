"""Mark or mutate every line of a file at once, since each build is slow."""

from cockpit.languages import mutator_for
from cockpit.languages.common.mutants import edited, numbered


def changed_code(path, text, old=None):
    everything = range(1, 10_000)
    return mutator_for(path, text).changed_code([(everything, everything)], old and mutator_for(path, old))


def first_mutant(path, text):
    [line] = changed_code(path, text).lines
    return line.mutants[0].words if line.mutants else None


def with_every_mark(path, text, log):
    log.touch()
    marks = [edit for line in changed_code(path, text).lines for edit in numbered(line.mark, line.number)]
    return edited(text, [*mutator_for(path, text).support_edits(log), *marks])


def with_every_mutant(path, text, log):
    chosen = []
    for mutant in (line.mutants[0] for line in changed_code(path, text).lines if line.mutants):
        edit = mutant.edge.watched if mutant.edge else mutant.edit
        if not any(edit.start < other.end and other.start < edit.end for other in chosen):
            chosen.append(edit)
    assert len(chosen) > 8
    return edited(text, [*mutator_for(path, text).support_edits(log), *numbered(chosen, 1)])


def counts(path, text, log):
    """How many lines can run, and those whose marks are not in the log."""
    ran = {int(line.split("\t")[0]) for line in log.read_text().splitlines()}
    numbers = [line.number for line in changed_code(path, text).lines]
    return len(numbers), [number for number in numbers if number not in ran]
