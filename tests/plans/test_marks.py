import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.errors import CockpitError
from cockpit.plans.plan_file import mark_complete, mark_story, parse_plan
from tests.plans.unmarked import without_marks

ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
NEWLINES = st.sampled_from(["\n", "\r\n", "\r"])
WORDS = st.lists(
    st.sampled_from(["pay", "满减", "`[ ]`", "[x]", "é", "\u2028", "\x0c", '"}', "😀", "\t"]), max_size=4
).map(lambda words: " ".join(["do", *words]))


@given(st.data(), ENCODINGS, NEWLINES, st.sampled_from(["- ", "* ", "1. ", "  + "]), st.sampled_from(["", "\n"]))
def test_marking_markdown_changes_only_that_storys_ticks(data, encoding, newline, bullet, gap):
    stories = data.draw(st.lists(st.lists(WORDS, max_size=3), min_size=1, max_size=4))

    def written(done):
        text = "---\nowner: me\n---\n# 计划\n"
        for number, criteria in enumerate(stories):
            status = "\n**Status:** done\n" + ("" if gap else "\n")
            text += f"{gap}### US-{number}: Title  \n" + status * (number in done and not criteria)
            text += f"{gap}**验收标准：**\n{gap}"
            text += "".join(f"{bullet}[{'x' if number in done else ' '}] {words}\n" for words in criteria)
            text += "\n**Questions:**\n- [ ] why?\n" * bool(criteria)
        return (text + "## Later\n- [ ] stray").replace("\n", newline).encode(encoding)

    marked, done = written(()), set()
    for number in data.draw(st.lists(st.integers(0, len(stories) - 1), min_size=1, max_size=4)):
        marked = mark_story(marked, "prd.md", f"US-{number}")
        done.add(number)
        assert marked == written(done)
    assert {index for index, story in enumerate(parse_plan(marked, "prd.md").stories) if story.passes} == done
    assert without_marks(mark_complete(marked, "prd.md"), "prd.md") == without_marks(written(()), "prd.md")


@given(ENCODINGS, NEWLINES, st.sampled_from([None, 2, "\t"]), WORDS, st.integers(0, 2), st.booleans())
def test_marking_json_changes_only_that_storys_flag(encoding, newline, indent, words, chosen, has_flag):
    def written(done):
        stories = [{"id": number, "x": {"passes": False}, "title": words, "z": 1.50} for number in range(3)]
        for story in stories:
            if has_flag or story["id"] == done:
                story["passes"] = story["id"] == done
        text = json.dumps({"passes": 7, "stories": stories, "a": []}, indent=indent, ensure_ascii=False)
        return text.replace("1.5", "1.50").replace("\n", newline).encode(encoding)

    assert mark_story(written(None), "prd.json", str(chosen)) == written(chosen)
    assert mark_complete(written(chosen), "prd.json") == written(chosen)
    assert without_marks(written(chosen), "prd.json") == without_marks(written(None), "prd.json")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.md", "# P\n### US-1: A", "# P\n\n**Status:** complete\n\n### US-1: A\n\n**Status:** done"),
        ("a.md", "# P\nStatus: Draft\n### [ ] US-1: A\n- a", "# P\nStatus: Complete\n### [x] US-1: A\n- a"),
        (
            "a.md",
            "---\nstatus: 'draft'\n---\n### US-1: A\n**Status:** TODO (ask Ops) | **Size:** S\n",
            "---\nstatus: 'complete'\n---\n### US-1: A\n**Status:** DONE (ask Ops) | **Size:** S\n",
        ),
        (
            "a.json",
            '{"status":"OPEN","stories":[{"id":"US-1","status":"TODO"},{"id":"US-2","status":"COMPLETED"}]}',
            '{"status":"COMPLETED","stories":[{"id":"US-1","status":"COMPLETED"},{"id":"US-2","status":"COMPLETED"}]}',
        ),
    ],
)
def test_a_status_is_set_in_the_plans_own_words_and_only_once(name, before, after):
    for text in (before, after):
        assert mark_complete(mark_story(text.encode(), name, "US-1"), name).decode() == after
    assert without_marks(before.encode(), name) == without_marks(after.encode(), name)


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", "### US-1: A\n- [ ] pay 10"), ("a.json", '[{"id":1,"ac":["pay 10"]}]')]
)
def test_any_other_edit_shows(name, text):
    assert without_marks(text.encode(), name) != without_marks(text.replace("10", "11").encode(), name)
    with pytest.raises(CockpitError, match="no story US-9"):
        mark_story(text.encode(), name, "US-9")
