"""The YAML block that may open a Markdown file."""

import re

_BLOCK = re.compile(
    r"""\s*---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*[\w"'-][\w"' .-]*[:：].*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"""
)


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML, and the text with blank lines in its place, so that line numbers hold."""
    block = _BLOCK.match(text)
    return (block[1], "\n" * block[0].count("\n") + text[block.end() :]) if block else ("", text)
