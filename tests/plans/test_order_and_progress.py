import pytest

from cockpit.plans.model import Story, in_work_order
from cockpit.plans.progress import append_entry, lessons

PATTERNS = "## Codebase Patterns\n- use cents\n- no floats"
OLD = "## 2026-01-01 - US-001\n- old\n### Learnings\n```\n## no entry\n---\n```"
NEW = "## 2026-01-02 - US-002\n- new"
LOG = f"{PATTERNS}\n---\n# Log\nStarted: today\n---\n{OLD}\n---\n\n{NEW}\n---\n".encode()


def test_stories_go_by_dependency_then_priority_then_place():
    facts = {"a": (None, ()), "b": (1, ("d",)), "c": (2, ("gone",)), "d": (2, ()), "e": (3, ()), "f": (None, ("f",))}
    stories = [Story(id=name, title="", priority=rank, depends_on=needs) for name, (rank, needs) in facts.items()]
    assert "".join(story.id for story in in_work_order(stories)) == "cdbeaf"


def test_lessons_are_the_patterns_then_whole_entries_newest_first():
    everything = f"{PATTERNS}\n\n{NEW}\n\n{OLD}"
    assert lessons(LOG, len(everything)) == everything
    assert lessons(LOG, len(everything) - 1) == f"{PATTERNS}\n\n{NEW}"
    assert lessons(LOG, len(PATTERNS) - 1) == "## Codebase Patterns\n- use cents"


def test_lessons_never_pass_the_limit():
    assert all(len(lessons(LOG, limit)) <= limit for limit in range(len(LOG)))


def test_a_log_of_bare_lines_has_entries_too():
    assert lessons(b"# Log\n2026-01-01 one\n2026-01-02 two\nand more\n", 30) == "2026-01-02 two\nand more"
    assert lessons(b"learned one thing\nlearned another\nand a third\n", 30) == "and a third\n\nlearned another"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_an_entry_keeps_encoding_and_line_ends(encoding):
    added = append_entry("# 日志\r\n开始".encode(encoding), "US-001 折扣", ["one\n## two"])
    assert added == "# 日志\r\n开始\r\n\r\n## US-001 折扣\r\n\r\n- one ## two\r\n\r\n---\r\n".encode(encoding)


@pytest.mark.parametrize("space", [" ", "\xa0", "\u3000"])
def test_the_logs_title_is_no_lesson(space):
    assert lessons(f"#{space}Progress\n\n## US-1\n- Round once\n".encode(), 500) == "## US-1\n- Round once"
