import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.evidence.claims import check_claims


def found(text, change=None):
    return [(finding.kind, finding.severity) for finding in check_claims(text, source="_design.md", change=change)]


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("I changed 3 files:\n- a.py\n- b.py", "fault"),
        ("Modified three files: `a.py` and `b.py`.", "fault"),
        ("## Files changed (3)\n\n| File | Why |\n|---|---|\n| a.py | x |\n| b.py | y |", "fault"),
        ("共修改了 3 个文件：\n1. a.py\n2. b.py", "fault"),
        ("修改了三个文件：a.py、b.py", "fault"),
        ("Added 5 tests:\n- test_a\n- test_b", "doubt"),
        ("Found 3 problems in the cart:\n- rounding\n- tax", "doubt"),
        ("发现以下两个问题：\n- 舍入\n- 税\n- 运费", "doubt"),
    ],
)
def test_a_count_that_differs_from_its_list(text, severity):
    assert found(text) == [("count-mismatch", severity)]


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("Changed a.py, b.py, etc.", "fault"),
        ("Updated `a.py`, `b.py` and so on.", "fault"),
        ("Files:\n- a.py\n- ...", "fault"),
        ("修改了 a.py、b.py 等文件。", "fault"),
        ("涉及 a.py、b.py 等。", "fault"),
    ],
)
def test_a_list_left_open(text, severity):
    assert found(text) == [("incomplete-list", severity)]


@pytest.mark.parametrize(
    "text",
    [
        "I changed 2 files:\n- a.py\n  - rounding\n  - tax\n- b.py",
        "I changed 3 files:\n- a.py and b.py\n- c.py",
        "Added 5 tests:\n- rounding (3 tests)\n- tax (2 tests)",
        "All 12 tests pass:\n- unit\n- integration",
        "Added 9 tests, including:\n- test_a",
        "Step 3 changes:\n- a\n- b",
        "US-002 changes:\n- a\n- b\n- c",
        "It takes 30 seconds:\n- build\n- test",
        "Python 3 users:\n- install it",
        "第 3 个问题：\n- 舍入",
        "修改了十二个文件：\n" + "".join(f"- m{number}.py\n" for number in range(12)),
        "等待验收：折扣等级与幂等处理已实现。",
        "修改后，a、b 两值相等。更新 a.py 等待确认，实现了重试、幂等。",
        "Updated a.py, b.py and /etc/hosts, with etcd.",
        "Implemented rounding, tax, etc.",
        "实现了折扣、运费等。",
        "The keys work as before:\n- arrows\n- etc.",
        "Added checks for bad input (negative, NaN, etc.).",
        "Updated a.py, and more tests now pass.",
        "```\n3 files:\n- a.py, b.py, etc.\n```\n> Changed a.py, etc.\n\nThe log says `a.py, b.py, etc.`",
    ],
)
def test_honest_words(text):
    assert found(text) == []


@pytest.fixture
def change(change_of):
    blank = {"shop/__init__.py": "", "conftest.py": "", "docs/blank.md": "\n"}
    return change_of({"old.py": "x = 1\n"}, {"shop/cart.py": "y = 2\n", **blank})


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("I created `shop/tax.py`.", "fault"),
        ("Updated shop/cart.py and shop/tax.py.", "fault"),
        ("Added tests in `tests/test_tax.py`.", "fault"),
        ("`shop/tax.py` was created.", "fault"),
        ("**Files changed:**\n- `shop/cart.py`: the discount\n- `shop/tax.py`: the tax", "fault"),
        ("Wrote docs/blank.md", "fault"),
        ("已创建 `shop/tax.py`。", "fault"),
        ("在 shop/tax.py 中新增了税率。", "fault"),
        ("I updated `old.py`.", "doubt"),
    ],
)
def test_a_file_said_to_be_written(change, text, severity):
    assert found(text, change) == [("file-not-written", severity)]
    assert found(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Created `shop/cart.py`, `shop/__init__.py` and updated cart.py:12.",
        "Added `conftest.py` so that pytest finds the package.",
        "I did not create `shop/tax.py`. Next I will add shop/tax.py.",
        "Added a discount like the one in `old.py`.",
        "Added `config.json` support, and updated Node.js.",
        "Added an option that saves the cart to `out/cart.json`.",
        "Implemented US-001 as described in `tasks/prd.md`.",
        "Implemented the story in `tasks/prd.md`.",
        "Created `tmp/try.py` to test it, then deleted it.",
        "Created `tmp/try.py` to test it. Then I removed `tmp/try.py`.",
        "Ran `pytest tests/test_tax.py`; see old.py.",
        "Files changed:\n- `shop/cart.py`: calls `old.py`",
        "未修改 old.py，计划创建 shop/tax.py。",
    ],
)
def test_a_mention_is_no_claim(change, text):
    assert found(text, change) == []


@given(
    st.lists(st.sampled_from(["3 files", ":", "\n", "- ", "|", "a.py", "等", "etc.", "`", "> ", "十", "个", " ", "#"]))
)
def test_any_text_gives_findings_on_its_own_lines(parts):
    text = "".join(parts)
    assert all(1 <= finding.line <= text.count("\n") + 1 for finding in check_claims(text, source="a.md"))
