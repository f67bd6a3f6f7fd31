"""Untrusted Markdown for a `TextView`: `view.set_lines(partial(markdown_lines, text))`."""

from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text


@lru_cache(64)  # Review asks for each block, and must not push out what Run shows
def markdown_lines(text: str, width: int) -> Sequence[Text]:
    """Wrapped to `width`. The lines are shared between callers, so copy one before changing it."""
    from cockpit.base.styled_markdown import styled_lines  # here, since the pane's first frame needs no parser

    return tuple(styled_lines(text, width))
