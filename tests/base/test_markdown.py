import pytest

from cockpit.base.errors import CockpitError
from cockpit.base.markdown import MAX_LINES, Section, sections


def test_a_body_runs_to_the_next_heading_of_the_same_or_a_higher_level():
    assert sections("# A\none\n## B\n\ntwo\n### C\n## D\nE\n=\nthree\n") == [
        Section(1, "A", 1, "one\n## B\n\ntwo\n### C\n## D"),
        Section(2, "B", 3, "two\n### C"),
        Section(3, "C", 6, ""),
        Section(2, "D", 7, ""),
        Section(1, "E", 8, "three"),
    ]


def test_only_real_headings_count():
    text = "---\ntitle: x\n---\n```\n# a\n```\n<!--\n# b\n-->\n> # c\n\n    # d\n\n##\u3000标题 `e`\r\nbody"
    assert sections(text) == [Section(2, "标题 `e`", 14, "body")]


def test_a_rule_at_the_top_is_not_front_matter():
    assert [section.title for section in sections("---\n# A\ntext\n\n---\n# B")] == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("- " * 60 + "a", "nested deeper"), (">" * 500, "nested deeper"), ("\n" * (MAX_LINES + 1), "lines")],
    ids=["lists", "quotations", "length"],
)
def test_past_a_limit_it_refuses_and_drops_nothing_in_silence(text, cause):
    with pytest.raises(CockpitError, match=cause):
        sections(text)
