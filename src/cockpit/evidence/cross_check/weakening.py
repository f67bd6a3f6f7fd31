"""Assertions that the change loosened or dropped. Their old form may still pass, so no run shows it."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from cockpit.evidence.inspection.problems import DROPPED, WEAKENED, Sign
from cockpit.languages.common.source_file import SourceFile

_NEAR = 8


def weakened_assertions(files: Iterable[tuple[SourceFile, SourceFile]]) -> Iterator[Sign]:
    """`files` are the old and the new form of each changed test file. What is still said elsewhere only moved."""
    edits = [_TestEdit(old, new) for old, new in files]
    still_said = {word for edit in edits for word in edit.newly_said()}
    remaining = {line for edit in edits for line in edit.new}
    for edit in edits:
        yield from edit.weakenings(remaining, still_said)


class _TestEdit:
    def __init__(self, old: SourceFile, new: SourceFile) -> None:
        self.path, self.idioms, self.empty_value = new.path, new.assertions, new.idioms.empty_value
        self.old, self.new = ([line.strip() for line in side.without_comments.split("\n")] for side in (old, new))
        self._words = new.telling_words

    def newly_said(self) -> set[str]:
        return self._words("\n".join(line for line in set(self.new).difference(self.old) if not self._is_loose(line)))

    def weakenings(self, remaining: set[str], still_said: set[str]) -> Iterator[Sign]:
        old, new = self.old, self.new
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            removed, added = old[start:end], list(filter(None, new[new_start:new_end]))
            if tag == "equal" or not new[1:] or any(re.search(self.idioms.declaration, line) for line in removed):
                continue  # a test that went as a whole is a lost test
            asserted = [line for line in added if re.search(self.idioms.assertion, line)]
            for line in filter(self._is_exact, removed):
                if line in remaining or self._words(re.sub(self.idioms.caught_message, "", line)) <= still_said:
                    continue
                nearby = set(new[max(0, new_start - _NEAR) : new_end + _NEAR]).difference(old)
                if not added and not any(self._rewords(now, line) for now in nearby):
                    yield Sign(DROPPED, self.path, min(new_start + 1, len(new)), name=line)
                elif asserted and not self._is_trivial(line) and all(self._says_less(now, line) for now in asserted):
                    yield Sign(WEAKENED, self.path, new.index(asserted[0], new_start) + 1, asserted[0], name=line)

    def _is_exact(self, line: str) -> bool:
        return re.search(self.idioms.exact, line) is not None

    def _is_trivial(self, line: str) -> bool:
        """A comparison with true, none or an empty value says no more than a test of truth."""
        return bool(re.search(rf"""(?:== |[(,] ?)(?:{self.empty_value}|\[\]|\{{\}}|""|'')\)?;?$""", line))

    def _is_loose(self, line: str) -> bool:
        return bool(re.search(self.idioms.loose, line)) and not self._is_exact(line)

    def _rewords(self, now: str, before: str) -> bool:
        """As exact, and of the same calls: a diff can show a reworded line as one dropped and one added."""
        calls = [self._words(" ".join(re.findall(r"(\w+)\(", line))) for line in (before, now)]
        return self._is_exact(now) and bool(calls[0]) and calls[0] == calls[1]

    def _says_less(self, now: str, before: str) -> bool:
        """Also where only the truth of a value is left of its comparison."""
        truth = re.fullmatch(self.idioms.truth, now)
        return self._is_loose(now) or bool(truth and not self._is_exact(now) and truth[1] in before)
