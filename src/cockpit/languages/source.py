"""Tell code from its comments and strings."""

import ast
import re
import time
import warnings
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

Language = Literal["python", "javascript", "go", "rust"]

MAX_PARSED_CHARS = 1_000_000
_LEXER_SECONDS = 2

_LANGUAGES: dict[str, Language] = {".py": "python", ".pyi": "python", ".go": "go", ".rs": "rust"}
_LANGUAGES.update(dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "javascript"))
_MARKDOWN = (".md", ".mdx", ".markdown")
_PROSE = (".rst", ".adoc", ".txt")
_INDENTED = (".py", ".pyi", ".yaml", ".yml", ".mk", ".sass", ".pug", ".hs", ".nim", "")
# In these, `x=1` is not `x = 1`, nor `.a.b` the same as `.a .b`.
_SPACED = (".sh", ".bash", ".zsh", ".css", ".scss", ".less", ".yaml", ".yml")

# Pygments' lexers for these four are many times slower, and take quadratic time on unclosed comments.
# Here whatever opens also matches, up to the end of its line or file, so a scan is linear.
_SLASHES = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
_REGEX_LITERAL = (
    r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?>\t ] )|(?<=[\t\n])|(?<=return ))"
    r"/(?![\s>])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,80}+\]){1,300}+/"
)
_SCANNERS: dict[Language, str] = {
    "python": rf"""(?P<comment>#[^\n]*)|(?P<fence>\"\"\"|''')(?:\\.?|(?!(?P=fence)).)*+(?:(?P=fence)|\Z)|{_QUOTED}""",
    "javascript": rf"{_SLASHES}|`(?:[^`\\]|\\.)*+`?|(?!(?<=[a-z])'(?:t|s|re|ll|ve)\b){_QUOTED}|{_REGEX_LITERAL}",
    "go": rf"{_SLASHES}|`[^`]*`?|{_QUOTED}",
    "rust": rf"""{_SLASHES}|\bb?r(?P<fence>#{{0,9}})".*?(?:"(?P=fence)|\Z)|"(?:[^"\\]|\\.)*+"?"""
    r"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'",
}
_DIRECTIVE = re.compile(r"#!/|//go:|// ?\+build|/// ?<reference")
_INDENT, _NO_SPACE, _WORD = r"^[ \t]+(?=\S)|", r"(?<=\S)(?=\S)|", r"\w+|\S"


class Span(NamedTuple):
    """A comment, or a string with its quotes."""

    start: int
    end: int
    is_comment: bool


def language_of(path: str) -> Language | None:
    """TypeScript counts as JavaScript."""
    return _LANGUAGES.get(PurePosixPath(path).suffix)


def find_spans(path: str, text: str) -> list[Span]:
    """The comments and strings, in order. Plain text and files of an unknown kind have none."""
    if language := language_of(path):
        matches = re.finditer(_SCANNERS[language], text, re.DOTALL)
        return [Span(*match.span(), match["comment"] is not None) for match in matches]
    if path.endswith(_MARKDOWN):
        return [Span(*match.span(), True) for match in re.finditer(r"<!--.*?(?:-->|\Z)", text, re.DOTALL)]
    return [] if path.endswith(_PROSE) or len(text) > MAX_PARSED_CHARS else list(_lexed_spans(path, text))


def blank(text: str, spans: list[Span]) -> str:
    """`text` with spaces for those comments and for the inside of those strings. Every offset and line stays."""
    parts, position = [], 0
    for start, end, is_comment in spans:
        if not is_comment:
            start, end = start + 1, max(start + 1, end - 1)
        parts += [text[position:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
        position = end
    return "".join(parts) + text[position:]


def parse_python(text: str) -> ast.Module:
    """Raises `SyntaxError`, also for text too large or too deeply nested."""
    if len(text) > MAX_PARSED_CHARS:
        raise SyntaxError
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (ValueError, RecursionError, MemoryError):
        raise SyntaxError from None


def changes_code(path: str, old: str | None, new: str | None) -> bool:
    """False when only comments, docstrings or white space differ. None is a file that is not there."""
    old, new = old or "", new or ""
    if old == new:
        return False
    if language_of(path) == "python":
        try:
            return _differ(_python_shape(parse_python(old)), _python_shape(parse_python(new)))
        except SyntaxError:
            pass
    return _differ(_tokens(path, old), _tokens(path, new))


def _differ(old: Iterator[object], new: Iterator[object]) -> bool:
    return any(left != right for left, right in zip_longest(old, new))


def _python_shape(tree: ast.Module) -> Iterator[object]:
    """The tree as a flat sequence, without the strings that stand as statements."""
    pending: list[object] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.AST):
            yield type(node)
            pending += [value for name, value in ast.iter_fields(node) if name != "kind"]
        elif isinstance(node, list):
            kept = [item for item in node if not is_filler(item)]
            yield len(kept)
            pending += kept
        else:
            yield type(node), node


def is_filler(node: object) -> bool:
    """A docstring, `pass` or `...`."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _tokens(path: str, text: str) -> Iterator[str]:
    spans = find_spans(path, text)
    comments = [span for span in spans if span.is_comment and not _DIRECTIVE.match(text, span.start)]
    code = blank(text, comments)
    suffix = PurePosixPath(path).suffix
    words = re.compile(_INDENT * (suffix in _INDENTED) + _NO_SPACE * (suffix in _SPACED) + _WORD, re.MULTILINE)
    position = 0
    for start, end, is_comment in [*spans, Span(len(text), len(text), False)]:
        if not is_comment:
            yield from (match[0] for match in words.finditer(code, position, start + 1))
            yield code[start:end]
            position = end


def _lexed_spans(path: str, text: str) -> Iterator[Span]:
    from pygments.lexers import find_lexer_class_for_filename  # slow to import, and seldom needed

    lexer = find_lexer_class_for_filename(PurePosixPath(path).name)
    deadline = time.process_time() + _LEXER_SECONDS
    for start, token, value in lexer().get_tokens_unprocessed(text + "\n") if lexer else ():
        if time.process_time() > deadline:
            return
        kind = f"{token}."
        is_comment = ".Comment." in kind and ".Preproc" not in kind
        # A lexer that hands part of a file to another may count from the start of that part.
        if (is_comment or ".String." in kind) and value.strip() and text.startswith(value.rstrip("\n"), start):
            yield Span(start, start + len(value.rstrip("\n")), is_comment)
