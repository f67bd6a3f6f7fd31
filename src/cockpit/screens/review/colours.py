"""Syntax colour, worked out in a thread for the lines that come into view. Until then they show plain."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from cockpit.audit.line_diff import lines_of
from cockpit.base.printable import printable
from cockpit.git.read_only import ReadOnlyGit
from cockpit.review.diffs import Side

Spans = list[tuple[int, int, str]]

_ROLES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Name.Builtin, "constant"),
    (Token.Name.Tag, "constant"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Generic.Heading, "heading"),
    (Token.Generic.Subheading, "heading"),
)
# Lexing starts at the top of the file, since a hunk may begin inside a string; but afresh after this many lines.
_STRETCH = 3000
_AHEAD = 120
_LONGEST_LINE = 1000
_KEPT_STRETCHES = 60


def visible_code(text: str) -> str:
    """In code, an escape sequence or a stray carriage return is content, and must be seen."""
    return printable(text.replace("\x1b", "␛").replace("\r", "␍")).expandtabs(4)


@dataclass
class _Stretch:
    source: Iterator[Spans]
    lines: list[Spans] = field(default_factory=list)
    asked: int = 0
    missed: bool = False


class Colours:
    def __init__(self, git: ReadOnlyGit, on_ready: Callable[[], object]) -> None:
        """`on_ready` is called in the thread, when a line that was drawn plain has its colours."""
        self._git, self._on_ready = git, on_ready
        self._pool = ThreadPoolExecutor(1)
        self._closed = threading.Event()
        self._stretch = lru_cache(_KEPT_STRETCHES)(lambda side, first: _Stretch(self._lex(side, first)))
        self._begun = self._ended = 0

    @property
    def is_busy(self) -> bool:
        return self._begun != self._ended

    def of(self, side: Side, number: int) -> Spans:
        part, index = divmod(number - 1, _STRETCH)
        stretch = self._stretch(side, part * _STRETCH)
        stretch.missed |= index >= len(stretch.lines)
        if index + _AHEAD // 2 >= stretch.asked and not self._closed.is_set():
            stretch.asked, self._begun = index + _AHEAD, self._begun + 1
            self._pool.submit(self._advance, stretch)
        return stretch.lines[index] if index < len(stretch.lines) else []

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)

    def _advance(self, stretch: _Stretch) -> None:
        try:
            before = len(stretch.lines)
            while len(stretch.lines) < stretch.asked and not self._closed.is_set():
                if (spans := next(stretch.source, None)) is None:
                    break
                stretch.lines.append(spans)
                time.sleep(0)  # hands the interpreter to a key that is waiting
            if stretch.missed and len(stretch.lines) > before:
                stretch.missed = False
                self._on_ready()
        finally:
            self._ended += 1

    def _lex(self, side: Side, first: int) -> Iterator[Spans]:
        lexer = _lexer(PurePosixPath(side.path).name)
        if lexer is None:
            return
        lines = lines_of(self._git.text(side.blob) or "")[first : first + _STRETCH]
        # A minified line can keep a lexer's patterns busy for minutes.
        text = "".join(
            f"{visible_code(line.removesuffix(chr(13))) if len(line) < _LONGEST_LINE else ''}\n" for line in lines
        )
        spans: Spans = []
        column = 0
        for _, token, value in lexer.get_tokens_unprocessed(text):
            for number, piece in enumerate(value.split("\n")):
                if number:
                    yield spans
                    spans, column = [], 0
                if piece and (role := _role(token)):
                    spans.append((column, column + len(piece), role))
                column += len(piece)


@lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    with suppress(ClassNotFound):
        return get_lexer_for_filename(name)
    return None


@cache
def _role(token: _TokenType) -> str:
    return next((role for kind, role in _ROLES if token[: len(kind)] == kind), "")
