from pathlib import Path

import pytest

from cockpit.tasks.file_names import parse_name
from cockpit.tasks.filtering import TaskFilter, ordered
from cockpit.tasks.labels import labels_of
from cockpit.tasks.task import Task


@pytest.mark.parametrize(
    ("front_matter", "priority", "rank", "tags"),
    [
        ("priority: high\ntags: [api, 'a, b', \"C#\"]", "high", 1, ("api", "a, b", "C#")),
        ('Priority: "P0"  # now\nLABELS:\n  - Bug\n\n  - bug\n  - good first\nid: 3', "P0", 0, ("Bug", "good first")),
        ("tags:\n- a\n- b\npriority: 10", "10", 10, ("a", "b")),
        ('tags: "api, ui"\npriority: 🔴 Very High', "🔴 Very High", 0, ("api", "ui")),
        ("tags: #api #ui\npriority: someone's", "someone's", None, ("api", "ui")),
        ("优先级：高\n标签：支付，前端、接口", "高", 1, ("支付", "前端", "接口")),
        ("labels: [\n  a,\n  b,\n]\npriority: ｐ２ - soon", "ｐ２ - soon", 2, ("a", "b")),
        ("labels: []\npriority:\nparent:\n  priority: high\ntags: null", "", None, ()),
    ],
)
def test_priority_and_tags_as_people_write_them(front_matter, priority, rank, tags):
    assert labels_of(f"---\n{front_matter}\n---\n# A\ntags: text\n") == (priority, rank, tags)


TASKS = [
    Task(Path(), f"todo/pending/0{number}.md", "pending", parse_name(f"0{number}"), title, f"---\n{facts}\n---\n{text}")
    for number, (title, facts, text) in enumerate(
        [
            ("Clear a report", "priority: low\ntags: ui", "see #42"),
            ("Discount api", "tags: [api-v2]", "in the cart"),
            ("Add a cart", "priority: P1\ntags: [api, ui]", ""),
            ("购物车折扣", "priority: 高", ""),
        ],
        1,
    )
]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        *{"cart": "321", "'cart": "32", "‘CART": "32", "DSCNT": "2", "购折": "4", "a\\ cart": "3", "#42": "1"}.items(),
        *{"!cart": "14", "cart ！#ui": "2", "^add": "3", "api$": "2", "^a$": "", "^04": "4", "! ^ |": "1234"}.items(),
        *{"#api": "23", "#api$": "3", "p:high": "34", "!p:": "2", "p:low | dscnt": "12", "[(*": ""}.items(),
    ],
)
def test_the_filter_follows_fzf_and_puts_the_best_first(query, numbers):
    assert "".join(task.number[1] for task in TaskFilter(TASKS).apply(query)) == numbers


@pytest.mark.parametrize(("order", "numbers"), [("priority", "3412"), ("tag", "3214")])
def test_orders(order, numbers):
    assert "".join(task.number[1] for task in ordered(TASKS, order)) == numbers
