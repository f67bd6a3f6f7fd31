"""Tell the lines of a test file that were really taken out from those that a formatter only wrote in another style."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from cockpit.git.changes import FileChange
from cockpit.languages import changes_code, read_source
from cockpit.languages.common.source_file import SourceFile

_WORD = re.compile(r"\w+|\S")
_PLAIN_KEY = re.compile(r'"([A-Za-z_]\w*|0|[1-9]\d{0,8})"', re.ASCII)


def really_removed(file: FileChange) -> frozenset[int]:
    """The removed lines, without hunks that differ only in layout, comments, quotes and optional punctuation."""
    old, new = file.old, file.new
    if not (old and new and old.text and new.text and file.removed_lines):
        return file.removed_lines
    before, after = read_source(old.path, old.text), read_source(new.path, new.text)
    was, now = _words_by_line(before), _words_by_line(after)
    hunks = new.change.hunks_between(old.blob, new.blob)
    restyled = [hunk for hunk in hunks if _words_in(was, hunk.old) == _words_in(now, hunk.new) and hunk.old]
    if before.indentation_counts:  # there the same words can mean something else, so the parser is asked
        replaced = {number: "" for hunk in restyled for number in hunk.old}
        replaced |= {hunk.old[0]: "".join(f"{after.lines[number - 1]}\n" for number in hunk.new) for hunk in restyled}
        text = "".join(replaced.get(number, f"{line}\n") for number, line in enumerate(before.lines, 1))
        if changes_code(old.path, old.text, text):
            return file.removed_lines
    return file.removed_lines.difference(*(hunk.old for hunk in restyled))


def _words_in(by_line: dict[int, list[str]], lines: Iterable[int]) -> list[str]:
    return list(chain.from_iterable(by_line[line] for line in lines))


def _words_by_line(source: SourceFile) -> dict[int, list[str]]:
    """A string of several lines counts in each of them."""
    words: list[tuple[int, str]] = []
    text, position = source.text, 0
    for start, end, is_comment in (*source.spans, (len(text), len(text), True)):
        words += [(source.line_at(word.start()), word[0]) for word in _WORD.finditer(text, position, start)]
        if not is_comment:
            words += enumerate(re.sub("^'|'$", '"', text[start:end]).split("\n"), source.line_at(start))
        position = end
    found, texts = defaultdict(list), ["", *(word for _, word in words), ""]
    for (line, word), previous, following in zip(words, texts, texts[2:], strict=False):
        is_last_comma = word == "," and previous not in (",", "[") and following in (")", "]", "}")
        is_key = source.keys_need_no_quotes and previous in ("{", ",") and following == ":"
        if not (is_last_comma or word == ";"):
            found[line].append(key[1] if is_key and (key := _PLAIN_KEY.fullmatch(word)) else word)
    return found
