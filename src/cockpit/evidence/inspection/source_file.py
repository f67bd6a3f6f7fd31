"""One version of one file, in the forms that the detectors read."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from cockpit.evidence.file_kinds import FileKind
from cockpit.languages.source import Language, Span, blank, find_spans, language_of, parse_python

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NEAR = 400
_MAX_DEPTH = 40
_MAX_BROKEN_BLOCKS = 10
_RUST_TESTS = re.compile(r"#\[(?:cfg\((?:all\()?test\b[^\]\n]{0,80}|(?:\w+::)?test)\][^{;]{0,400}\{")
_TOP_LEVEL = re.compile(r"[^\s)\]}\"']")


@dataclass(frozen=True, eq=False)
class SourceFile:
    """`text`, `without_comments`, `code` and `product` share their offsets."""

    path: str
    kind: FileKind
    text: str

    @cached_property
    def language(self) -> Language | None:
        return language_of(self.path)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def spans(self) -> list[Span]:
        return find_spans(self.path, self.text)

    @cached_property
    def without_comments(self) -> str:
        """Without comments, and without the strings of several lines, which are prose or data."""
        prose = [span for span in self.spans if span.is_comment or self._is_long_string(span)]
        return blank(self.text, prose)

    @cached_property
    def code(self) -> str:
        """Without comments, and with empty strings."""
        return blank(self.text, self.spans)

    @cached_property
    def product(self) -> str:
        """`code`, as far as it is product source: Rust keeps tests in the same file."""
        return blank(self.code, self._inline_tests) if self.kind is FileKind.SOURCE else ""

    @cached_property
    def tree(self) -> ast.Module:
        """Python's syntax tree. A block that this interpreter cannot parse is left out, and the rest is kept."""
        lines = self.text.replace("\r", " ").split("\n")
        for _ in range(_MAX_BROKEN_BLOCKS if self.language == "python" else 0):
            try:
                return parse_python("\n".join(lines))
            except SyntaxError as error:
                if not error.lineno:
                    break
                start, end = self._block_around(error.lineno)
                lines[start:end] = [""] * (end - start)
        return ast.Module([], [])

    @cached_property
    def statements(self) -> list[ast.AST]:
        """Python's statements at every depth, in order: far fewer than its nodes."""
        found: list[ast.AST] = []
        pending: list[ast.AST] = [self.tree]
        while pending:
            found.append(node := pending.pop())
            pending += reversed([child for field in _BLOCKS for child in getattr(node, field, ())])
        return found

    def is_test_code(self, offset: int) -> bool:
        before = bisect_right(self._inline_tests, (offset + 1,))
        return self.kind is not FileKind.SOURCE or (before > 0 and offset < self._inline_tests[before - 1].end)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def offset_of(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def lines_before(self, offset: int, count: int) -> int:
        """Where the line `count` above the one at `offset` starts; in minified text, somewhere near."""
        return max(self.offset_of(max(self.line_at(offset) - count, 1)), offset - _NEAR)

    def end_of_line(self, offset: int) -> int:
        return min(self.offset_of(self.line_at(offset) + 1) - 1, offset + _NEAR)

    def closing(self, opening: int) -> int:
        """The offset of the bracket that closes the one at `opening`; `opening` itself if there is none."""
        return self._brackets.get(opening, opening)

    def depth(self, start: int, offset: int) -> int:
        """How many brackets that opened since `start` are still open at `offset`."""
        offsets, depths = self._depths
        return depths[bisect_right(offsets, offset - 1)] - depths[bisect_right(offsets, start - 1)]

    def arguments(self, opening: int) -> list[str]:
        """What the commas divide between the bracket at `opening` and its partner."""
        end = self.closing(opening)
        commas = (match.start() for match in re.compile(",").finditer(self.code, opening, end))
        cuts = [opening, *(comma for comma in commas if self.depth(opening, comma) == 1), end]
        parts = (self.without_comments[start + 1 : stop].strip() for start, stop in pairwise(cuts))
        return [part for part in parts if part]

    def comments(self, start: int, end: int) -> str:
        first = bisect_right(self.spans, (start,))
        spans = self.spans[first : bisect_right(self.spans, (end,))]
        return "\n".join(self.text[span.start : span.end] for span in spans if span.is_comment)

    def search(self, pattern: str, *, product: bool = False) -> Iterator[re.Match[str]]:
        """Matches that start in code, or at a string's first quote; they may run on into strings."""
        code = self.product if product else self.code
        for match in re.finditer(pattern, self.without_comments, re.MULTILINE) if code else ():
            if code[match.start()] != " ":
                yield match

    def _is_long_string(self, span: Span) -> bool:
        return self.text.startswith(('"""', "'''"), span.start) or "\n" in self.text[span.start : span.end]

    def _block_around(self, line: int) -> tuple[int, int]:
        starts = [index for index, text in enumerate(self.code.split("\n")) if _TOP_LEVEL.match(text)]
        after = bisect_right(starts, line - 1)
        return starts[after - 1] if after else 0, starts[after] if after < len(starts) else len(self.lines)

    @cached_property
    def _inline_tests(self) -> list[Span]:
        tests: list[Span] = []
        for match in _RUST_TESTS.finditer(self.code) if self.language == "rust" else ():
            if not tests or match.start() >= tests[-1].end:
                tests.append(Span(match.start(), self.closing(match.end() - 1) + 1, True))
        return tests

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def _depths(self) -> tuple[list[int], list[int]]:
        offsets = [match.start() for match in re.finditer(r"[(\[{)\]}]", self.code)]
        return offsets, [0, *accumulate(1 if self.code[offset] in "([{" else -1 for offset in offsets)]

    @cached_property
    def _brackets(self) -> dict[int, int]:
        """Very deep brackets stay unpaired, which bounds the work on nested bodies."""
        pairs: dict[int, int] = {}
        stack: list[int] = []
        for offset in self._depths[0]:
            if self.code[offset] in "([{":
                stack.append(offset)
            elif stack:
                opening = stack.pop()
                if len(stack) < _MAX_DEPTH:
                    pairs[opening] = offset
        return pairs


def squeeze(text: str) -> str:
    """What stays the same when a formatter has been over the text."""
    return re.sub(r"[\s;,]+", "", text).replace("'", '"')
