"""Run a survivor's tests with probes, with the mutant and without."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.languages.common.mutants import Mutant
from cockpit.languages.common.mutator import OtherFiles
from cockpit.languages.common.parsed_file import ParsedFile

_FILE_CALLED = "@"
_MOST_FILES_CALLED = 3


class ProbedRuns:
    """`inputs` are the lines that ask the probes for nearby inputs."""

    def __init__(self, copy: TrialCopy, target: Target, mutant: Mutant, tests: Tests, seconds: float) -> None:
        self.target, self.mutant = target, mutant
        self._copy, self._tests, self._seconds = copy, tests, seconds
        self._others = OtherFiles((), partial(copy.plan.code.beside, target.path))
        self._probes = target.mutator.probes(target.line, mutant, self._others)

    def first_with_mutant(self) -> Trial | None:
        """It also finds out which other files need probes. None where the line can have none."""
        trial = self.with_mutant() if self._probes else None
        if trial and (called := self._files_called(trial)):
            self._probes = self.target.mutator.probes(
                self.target.line, self.mutant, self._others._replace(called=called)
            )
            return self.with_mutant()
        return trial

    def with_mutant(self, inputs: Sequence[str] = ()) -> Trial:
        return self._run(self.mutant.edit.text, inputs)

    def without_mutant(self, inputs: Sequence[str] = ()) -> Trial:
        return self._run(self.target.mutator.source.text[self.mutant.edit.start : self.mutant.edit.end], inputs)

    def with_another(self, target: Target, mutant: Mutant, inputs: Sequence[str] = ()) -> Trial:
        """The same probes, with a mutant of any line."""
        self._copy.choose_inputs(inputs)
        return self._copy.run({target: replace(mutant, edge=None, probes=self._probes)}, self._tests, self._seconds)

    def _run(self, text: str, inputs: Sequence[str]) -> Trial:
        return self.with_another(self.target, replace(self.mutant, edit=self.mutant.edit._replace(text=text)), inputs)

    def _files_called(self, trial: Trial) -> list[ParsedFile]:
        """Other files of the product, whose functions the tests called to reach the line."""
        root, target = self._copy.root, self.target
        noted = Counter(note[1:] for _, note in trial.notes_of(_FILE_CALLED).elements())
        paths = (os.path.relpath((root / target.path).parent / each, root) for each, _ in noted.most_common())
        found = (self._copy.plan.mutator_of(path) for path in paths if path != target.path)
        return [each.source for each in found if each and type(each) is type(target.mutator)][:_MOST_FILES_CALLED]
