"""What the person took out in a review may be named in what lands, and never quoted, whoever quotes it."""

import re
from dataclasses import replace

from cockpit.base.messages import tr
from cockpit.git.gateway import Git
from cockpit.runs.commit_message import Message
from cockpit.runs.model.state import RunState

_WORD = re.compile(r"[^\W_]+")
_LEAST_LETTERS = 10
"""A shorter line may be in any text by chance."""

_Words = tuple[str, ...]


class DiscardedText:
    """Lines are known by their words, since a quotation may be wrapped or escaped."""

    def __init__(self, git: Git, state: RunState) -> None:
        gone: set[_Words] = set()
        for edit in state.standing_edits:
            if git.resolve(edit.before, "tree") and git.resolve(edit.after, "tree"):
                patch = git.raw("diff-tree", "-r", "-p", "-U0", edit.before, edit.after).decode(errors="replace")
            else:  # git has pruned them
                patch = edit.patch
            gone |= _signed(patch, "-") - _signed(patch, "+")
        asked = (state.target.title, *(each.story.title for each in state.stories.values()))
        gone -= {tuple(_WORD.findall(title)) for title in asked}
        self._lines = {words for words in gone if sum(map(len, words)) >= _LEAST_LETTERS}
        self._lengths: dict[str, set[int]] = {}
        for words in self._lines:
            self._lengths.setdefault(words[0], set()).add(len(words))

    def left_out_of(self, text: str) -> str:
        found = list(_WORD.finditer(text)) if self._lines else []
        words, parts, end = tuple(each[0] for each in found), [], 0
        for index, first in enumerate(found):
            lengths = self._lengths.get(first[0], ()) if first.start() >= end else ()
            fitting = (n for n in lengths if index + n <= len(words) and words[index : index + n] in self._lines)
            if length := max(fitting, default=0):
                parts += [text[end : first.start()], tr("(discarded text)")]
                end = found[index + length - 1].end()
        return "".join([*parts, text[end:]])

    def left_out_of_body(self, message: Message) -> Message:
        return replace(message, paragraphs=tuple(map(self.left_out_of, message.paragraphs)))


def _signed(patch: str, sign: str) -> set[_Words]:
    lines = (line for line in patch.split("\n") if line.startswith(sign) and not line.startswith(f"{sign * 3} "))
    return {tuple(_WORD.findall(line)) for line in lines}
