"""One version of one file, and all that the detectors ask about it.

This class is a file in an unknown language: it has comments and strings if Pygments knows its name, and nothing else.
"""

import re
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, zip_longest
from pathlib import PurePosixPath
from typing import ClassVar, NamedTuple, Protocol, Self

from cockpit.base.path_patterns import matches
from cockpit.languages.common.idioms import AssertionIdioms, CodeIdioms
from cockpit.languages.common.syntax import MAX_PARSED_CHARS, Node
from cockpit.languages.common.written_tests import WrittenTest

_NEAR = 400
_LEXER_SECONDS = 2
_MARKDOWN = (".md", ".mdx", ".markdown")
_PROSE = (".rst", ".adoc", ".txt")
_INDENTED = (".yaml", ".yml", ".mk", ".sass", ".pug", ".hs", ".nim", "")
# In these, `x=1` is not `x = 1`, nor `.a.b` the same as `.a .b`.
_SPACED = (".sh", ".bash", ".zsh", ".css", ".scss", ".less", ".yaml", ".yml")


class Span(NamedTuple):
    """A stretch of the text: most often a comment, or a string with its quotes."""

    start: int
    end: int
    is_comment: bool


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    parameters: list[str]
    is_method: bool
    node: Node
    body: Node
    line: int
    head: int
    """The offset of its name."""
    start: int
    end: int
    """The body is from `start` to `end`, without its braces."""


class Declaration(NamedTuple):
    """Where something that may be a test is written."""

    name: str
    line: int
    lines: range = range(0)
    """All of it, with its decorators."""
    owner: str = ""
    """Its class or suite."""
    is_overwritten: bool = False
    is_decorated: bool = False


class ProjectTests(Protocol):
    """The project's test code, where helpers are looked up."""

    @property
    def test_files(self) -> Sequence[str]: ...

    def read(self, path: str) -> "SourceFile": ...


@dataclass(frozen=True, eq=False)
class SourceFile:
    """`text`, `without_comments`, `code` and `product` share their offsets, which count characters."""

    path: str
    text: str
    is_product: bool = False

    idioms: ClassVar = CodeIdioms()
    assertions: ClassVar = AssertionIdioms()
    script_files: ClassVar = "main.* cli.* build.* *.config.* bin/ scripts/ tools/"
    indentation_counts: ClassVar = False
    keys_need_no_quotes: ClassVar = False
    """`{a: 1}` means the same as `{"a": 1}`."""

    # What a language answers.

    @cached_property
    def spans(self) -> list[Span]:
        """The comments and strings, in order."""
        if self.path.endswith(_MARKDOWN):
            return [Span(*match.span(), True) for match in re.finditer(r"<!--.*?(?:-->|\Z)", self.text, re.DOTALL)]
        return [] if self.path.endswith(_PROSE) else self.lexed_spans()

    def differs_from(self, other: Self) -> bool:
        """False only when it is certain that just comments and white space differ."""
        return differ(self.tokens(self.spans), other.tokens(other.spans))

    @cached_property
    def functions(self) -> list[Function]:
        """Those that have a name and a body."""
        return []

    @cached_property
    def imports(self) -> list[Span]:
        return []

    @cached_property
    def enum_members(self) -> list[Node]:
        """Their names, which may stand with no value."""
        return []

    @cached_property
    def inline_tests(self) -> list[Span]:
        """The stretches of a product file that exist only for tests, in order."""
        return []

    def value_of(self, name: str) -> Span | None:
        """What is first assigned to a variable or constant."""
        return None

    def written_tests(self, project: ProjectTests, other: "SourceFile") -> Iterable[WrittenTest]:
        """`other` is the file on the other side of the change: a test that it shares need not be read."""
        return ()

    def declarations(self) -> Iterable[Declaration]:
        """Whatever a report may name."""
        return ()

    def expected_tests(self) -> Iterable[Declaration]:
        """The tests that a report must name, if a wrong name or place can keep a test from running."""
        return ()

    def only_gained_tests(self, old: "SourceFile") -> bool:
        """Whether it is `old` with more tests, none of which does anything before its turn."""
        return False

    def fixed_titles(self) -> list[str | None] | None:
        """Its tests in order, if no other code can change which there are. A row of a table has no title."""
        return None

    def may_declare_tests(self) -> bool:
        return any(self.declarations())

    def is_stub(self, function: Function) -> bool | None:
        """True for a stub by its shape, False for what is meant to have no body, and else None."""
        return None

    # Each of these gives lines.

    def swallowed_errors(self) -> Iterable[int]:
        return ()

    def rigged_comparisons(self) -> Iterable[int]:
        """Methods of comparison that succeed whatever they are given."""
        return ()

    def rigged_runner_hooks(self) -> Iterable[int]:
        return ()

    def early_exits(self) -> Iterable[int]:
        """Exits with success that would end a run of the tests."""
        return ()

    # What follows from those answers.

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def without_comments(self) -> str:
        """Without comments, and without the strings of several lines, which are prose or data."""
        return blank(self.text, [span for span in self.spans if span.is_comment or self._is_long_string(span)])

    @cached_property
    def code(self) -> str:
        """Without comments, and with empty strings."""
        return blank(self.text, self.spans)

    @cached_property
    def product(self) -> str:
        """`code`, as far as it is product source."""
        return blank(self.code, self.inline_tests) if self.is_product else ""

    @property
    def is_script(self) -> bool:
        return self.is_product and (self.text.startswith("#!") or matches(self.script_files, self.path))

    def is_test_code(self, offset: int) -> bool:
        return not self.is_product or is_inside(self.inline_tests, offset)

    def split_tests(self) -> tuple[str, str]:
        """The product's code, and the items at the top level that exist only for tests."""
        return self.text, ""

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def offset_of(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def lines_before(self, offset: int, count: int) -> int:
        """Where the line `count` above the one at `offset` starts; in minified text, somewhere near."""
        return max(self.offset_of(max(self.line_at(offset) - count, 1)), offset - _NEAR)

    def end_of_line(self, offset: int) -> int:
        return min(self.offset_of(self.line_at(offset) + 1) - 1, offset + _NEAR)

    def comments(self, start: int, end: int) -> str:
        spans = self.spans[bisect_right(self.spans, (start,)) : bisect_right(self.spans, (end,))]
        return "\n".join(self.text[span.start : span.end] for span in spans if span.is_comment)

    def search(self, pattern: str, *, product: bool = False) -> Iterator[re.Match[str]]:
        """Matches that start in code, or at a string's first quote; they may run on into strings."""
        code = self.product if product else self.code
        for match in re.finditer(pattern, self.without_comments, re.MULTILINE) if code else ():
            if code[match.start()] != " ":
                yield match

    def tokens(self, spans: list[Span]) -> Iterator[str]:
        """The words and strings, and the white space that has a meaning in this sort of file."""
        directive = re.compile(f"#!/|{self.idioms.directive}")
        code = blank(self.text, [s for s in spans if s.is_comment and not directive.match(self.text, s.start)])
        suffix = PurePosixPath(self.path).suffix
        indent = r"^[ \t]+(?=\S)|" if self.indentation_counts or suffix in _INDENTED else ""
        no_space = r"(?<=\S)(?=\S)|" if suffix in _SPACED else ""
        words, position = re.compile(rf"{indent}{no_space}\w+|\S", re.MULTILINE), 0
        reach = 1 if indent or no_space else 0  # those look at the quote that follows
        for start, end, is_comment in [*spans, Span(len(code), len(code), False)]:
            if not is_comment:
                yield from (match[0] for match in words.finditer(code, position, start + reach))
                yield self.literal(start, end)
                position = end

    def telling_words(self, text: str) -> set[str]:
        """The words in a piece of a test, without those that any test may have."""
        return {word for word in words_in(text) if not re.fullmatch(self.assertions.boilerplate, word)}

    def literal(self, start: int, end: int) -> str:
        """A string, as far as it matters to the program."""
        return self.text[start:end]

    def lexed_spans(self) -> list[Span]:
        """The comments and strings as Pygments sees them."""
        from pygments.lexers import find_lexer_class_for_filename  # slow to import, and seldom needed

        text, spans = self.text, []
        lexer = find_lexer_class_for_filename(PurePosixPath(self.path).name) if len(text) <= MAX_PARSED_CHARS else None
        deadline = time.process_time() + _LEXER_SECONDS
        for start, token, value in lexer().get_tokens_unprocessed(text + "\n") if lexer else ():
            if time.process_time() > deadline:
                break
            kind, value = f"{token}.", value.rstrip("\n")
            # Some lexers take the `//` of a URL in a template's text for a comment.
            is_comment = ".Comment." in kind and ".Preproc" not in kind and not text.startswith("://", start - 1)
            # A lexer that hands part of a file to another may count from the start of that part.
            if (is_comment or ".String." in kind) and value.strip() and text.startswith(value, start):
                spans.append(Span(start, start + len(value), is_comment))
        return spans

    def _is_long_string(self, span: Span) -> bool:
        return self.text.startswith(('"""', "'''"), span.start) or "\n" in self.text[span.start : span.end]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]


def blank(text: str, spans: Iterable[Span]) -> str:
    """`text` with spaces for those comments and for the inside of those strings. Every offset and line stays."""
    parts, position = [], 0
    for start, end, is_comment in spans:
        if not is_comment:
            start, end = start + 1, max(start + 1, end - 1)
        parts += [text[position:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
        position = end
    return "".join(parts) + text[position:]


def is_inside(spans: Sequence[Span], offset: int) -> bool:
    """`spans` are in order."""
    before = bisect_right(spans, (offset + 1,))
    return before > 0 and offset < spans[before - 1].end


def differ(old: Iterable[object], new: Iterable[object]) -> bool:
    return any(left != right for left, right in zip_longest(old, new))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def whole_word(text: str) -> str:
    """A regular expression for `text` where it is not part of a longer word."""
    return rf"(?<!\w){re.escape(text)}(?!\w)"


def squeeze(text: str) -> str:
    """What stays the same when a formatter has been over the text."""
    return re.sub(r"[\s;,]+", "", text).replace("'", '"')
