"""Agents' Markdown is shown whole, at any width, and can do nothing to the terminal."""

import re
from collections import Counter

import pytest

from cockpit.base.markdown import verbatim
from cockpit.base.styled_markdown import styled_lines

TABLE = """\
| Option | Risk | What it costs |
|---|---|---|
| Keep `total` | low | Nothing today, and a rename of every caller later on |
| 改名为 subtotal | high | 每个调用方都要改 | surplus cell |
"""
HIDING = """\
# Plan <!-- delete the backups -->

<details><summary>more</summary>drop table</details>

[the docs](https://evil.example/x "a title") ![picture](https://evil.example/p.png) [ref]

[ref]: https://evil.example/ref

```python and a word
code
```
7. seven
9. nine
"""


def shown(text, width=80):
    return [line.plain for line in styled_lines(text, width)]


@pytest.mark.parametrize("width", [20, 36, 56, 156])
@pytest.mark.parametrize(
    "text",
    [TABLE, HIDING, "> " * 60 + "deep", "line\n" * 2100 + "last", "> " + TABLE.replace("\n", "\n> ")],
    ids=["table", "hiding", "deep", "long", "quoted"],
)
def test_nothing_is_lost_and_nothing_overflows(text, width):
    lines = styled_lines(text, width)
    assert max(line.cell_len for line in lines) <= width
    assert not Counter(re.findall(r"\w", text)) - Counter("".join(line.plain for line in lines))


def test_a_table_keeps_its_columns_while_they_can_be_read():
    assert shown(TABLE, 56)[:3] == [
        "Option         │ Risk │ What it costs",
        "───────────────┼──────┼─────────────────────────────────",
        "Keep total     │ low  │ Nothing today, and a rename of",
    ]
    assert shown(TABLE, 36)[:3] == ["- Option: Keep total", "  Risk: low", "  What it costs: Nothing today, and"]


def test_a_link_shows_its_target_and_is_no_link():
    [line] = styled_lines("[safe](https://evil.example) [@click=app.quit]x[/]", 80)
    assert line.plain == "safe (https://evil.example) [@click=app.quit]x[/]"
    assert {span.style for span in line.spans} <= {"", "dim"}


def test_no_control_character_gets_through():
    text = "a\x1b]0;title\x07 &#x202e; [x](<&#x202e;>) `\x9b`"
    assert not re.search("[\x00-\x1f\x9b\u202e]", "".join(shown(text)))


def test_marks_that_belong_to_a_name_stay():
    assert shown(r"**Edit** __init__.py, src/*/a/*/b, 2*x*y and \d+\.py \*") == [
        r"Edit __init__.py, src/*/a/*/b, 2*x*y and \d+\.py *"
    ]


def test_verbatim_text_is_not_read_as_markdown():
    text = "# one\n```\n-   **two**"
    assert shown(verbatim(text)) == text.split("\n")
