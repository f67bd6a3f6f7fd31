import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.plans.plan_file import NoStories, parse_plan, read_plan, require_runnable

STORY = {"id": "US-001", "title": "Log in", "acceptanceCriteria": ["a"], "passes": False}


def read(value):
    return parse_plan(json.dumps(value, indent=2).encode(), "prd.json")


def test_a_ralph_plan():
    second = {"id": "US-002", "title": "B", "description": "Why", "notes": "Mind", "priority": 1, "dependsOn": ["US-1"]}
    plan = read({"project": "Shop", "branchName": "ralph/x", "description": "Sell", "userStories": [STORY, second]})
    assert (plan.title, plan.branch, plan.goals) == ("Shop", "ralph/x", "Sell")
    found = plan.stories[1]
    assert (found.body, found.priority, found.depends_on, found.line) == ("Why\n\nnotes: Mind", 1, ("US-001",), 14)


@pytest.mark.parametrize(
    "value",
    [
        [{"description": "Log in", "steps": ["a"], "complete": True}],
        {"tasks": [{"title": "Log in", "acceptance_criteria": "- a", "done": True}]},
        {"epics": [{"id": "E1", "status": "TODO", "stories": [{**STORY, "passes": True}]}]},
        {"stories": {"US-001": {"name": "Log in", "criteria": [{"text": "a"}], "status": "Completed"}}},
        {"backlog": [STORY, STORY], "stories": [{**STORY, "passes": "true"}]},
        {"phases": [{"name": "One", "done": False, "items": [{**STORY, "passes": True}]}]},
    ],
)
def test_other_shapes(value):
    (story,) = read(value).stories
    assert (story.id, story.title, story.criteria[0].text, story.passes) == ("US-001", "Log in", "a", True)


@pytest.mark.parametrize("value", [{"userStories": []}, [], 3, {"name": "shop", "authors": [{"name": "me"}]}])
def test_no_stories(value):
    with pytest.raises(NoStories, match="userStories"):
        read(value)


@pytest.mark.parametrize("ids", [(1, 2, 3), ("cart", "pay", "ship"), ("S1-cart", "S2-pay", "S3-ship")])
def test_an_unknown_dependency_is_refused_whatever_ids_look_like(ids):
    first, second, third = ids
    plan = read([{**STORY, "id": first}, {**STORY, "id": second, "dependencies": [first, third]}])
    assert plan.stories[1].depends_on[0] == str(first)
    with pytest.raises(CockpitError, match="not a story"):
        require_runnable(plan, "prd.json")


@pytest.mark.parametrize(
    ("data", "error"),
    [(b'{\r\n"a": "say "hi""}', r"prd\.json:2: not valid JSON"), (b"[" * 100_000, "nested deeper"), (b"", "not valid")],
    ids=["quotes", "depth", "empty"],
)
def test_bad_json_names_its_cause(data, error):
    with pytest.raises(CockpitError, match=error):
        parse_plan(data, "prd.json")


@pytest.mark.parametrize(
    ("twin", "warning"),
    [
        ([STORY], None),
        ([{**STORY, "title": "Another plan"}], None),
        ([{**STORY, "passes": True}, {**STORY, "id": "US-002"}], "(only there: US-002; done in only one: US-1)"),
        ([{**STORY, "acceptanceCriteria": ["b"]}], "(other criteria: US-1)"),
    ],
)
def test_a_twin_that_disagrees_is_reported_from_either_side(repo, twin, warning):
    repo.write({"tasks/prd-x.md": "### US-1: Log `in`\n- [ ] **a**\n", "scripts/ralph/prd.json": json.dumps(twin)})
    expected = (f"prd.json disagrees with this plan, and is not used {warning}",) if warning else ()
    assert read_plan(repo.root / "tasks/prd-x.md").warnings == expected
    assert len(read_plan(repo.root / "scripts/ralph/prd.json").warnings) == len(expected)


def test_a_twin_is_known_when_its_stories_were_reworded(repo):
    title = "Customers redeem percentage coupons during checkout without support"
    twin = [{**STORY, "title": f"Let {title}"}]
    repo.write({"tasks/prd-x.md": f"### US-1: {title}\n- [ ] a\n", "prd.json": json.dumps(twin)})
    assert "another title: US-1" in read_plan(repo.root / "tasks/prd-x.md").warnings[0]


def test_prd_show(repo):
    repo.write({"prd.json": json.dumps([{**STORY, "title": "Log \x1b[2Jin"}]), "empty.md": "# Nothing"})
    assert repo.json("prd", "show", "prd.json")["stories"][0]["criteria"][0]["text"] == "a"
    assert "[ ] US-001  Log \ufffd[2Jin\n    [ ] a" in repo.cockpit("prd", "show", "prd.json").stdout
    refused = repo.cockpit("prd", "show", "empty.md", "--json")
    assert (refused.returncode, refused.stdout) == (2, "") and "empty.md: no stories" in refused.stderr
