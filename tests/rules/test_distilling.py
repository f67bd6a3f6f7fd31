import json
import sys

import pytest

from cockpit.base.errors import CockpitError
from cockpit.rules.distilling import distill
from cockpit.rules.event_log import read_events
from cockpit.rules.feedback import record_feedback
from cockpit.rules.injection import inject
from tests.rules.rule_project import add, answer, change, happened, rule_statuses

DRAFT = {"group": 1, "condition": "listing orders", "action": "pass a page size", "reason": "it times out"}


def pytest_says(name, error):
    output = f"=== test session starts ===\nplatform linux -- Python 3.11, pytest-8\nrootdir: /shop\n\nE   {error}\n"
    return {"event": "check", "result": "failed", "failure": f"{output}FAILED tests/test_shop.py::{name}\n1 failed"}


def candidates(repo, agent=None):
    new = distill(repo.project, agent).new
    return [rule_statuses(repo)[rule_id].rule for rule_id in new]


def twice(repo, days_ago=1, **payload):
    for name in "ab":
        usual = {"tag": "paging", "note": "no page size", "path": f"src/api/{name}.py", "code": "list_orders()"}
        happened(repo, days_ago, **usual | payload)


@pytest.mark.parametrize(
    ("first", "second", "groups"),
    [
        ({"note": "forgot the page size on list_orders"}, {"note": "listing orders without a page size"}, 1),
        ({"note": "列表接口没有分页"}, {"note": "订单列表接口忘记分页了"}, 1),
        ({"code": "a = now()", "rewritten": "a = now(UTC)"}, {"code": "log(now())", "rewritten": "log(now(UTC))"}, 1),
        ({"note": "no page size", "path": "src/api/v1/a.py"}, {"note": "no page size"}, 1),
        (pytest_says("test_pay", "KeyError: 'currency'"), pytest_says("test_refund", "KeyError: 'currency'"), 1),
        (pytest_says("test_pay", "KeyError: 'currency'"), pytest_says("test_ship", "AssertionError: 0 != 7"), 0),
        ({"note": "列表接口没有分页"}, {"note": "金额用了浮点数"}, 0),
        ({"note": "no page size"}, {"note": "the date is in local time"}, 0),
        ({"note": "no page size"}, {"note": "no page size", "tag": "other"}, 0),
        ({"note": "no page size", "path": "src/api/a.py"}, {"note": "no page size", "path": "src/apiary/a.py"}, 0),
        ({"event": "check", "result": "unavailable", "passed": False}, {"event": "check", "result": "unavailable"}, 0),
        ({"event": "check", "passed": False, "where": "replica"}, {"event": "check", "passed": False}, 0),
    ],
)
def test_mistakes_group_by_tag_place_and_likeness(repo, first, second, groups):
    for payload in (first, second):
        happened(repo, **{"tag": "t"} | payload)
    assert len(candidates(repo)) == groups


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ({"note": "TypeError: unexpected keyword argument"}, "api_misuse"),
        ({"note": "改了返回值的字段，不兼容"}, "broken_contract"),
        ({"note": "", "code": "if a < b:", "rewritten": "if a > b:"}, "reversed_logic"),
        ({"note": "assumed the list is never empty"}, "wrong_assumption"),
        ({"note": "forgot to run the linter"}, "process"),
    ],
)
def test_a_failure_gets_its_class(repo, payload, expected):
    twice(repo, **payload)
    assert [each.failure_class for each in candidates(repo)] == [expected]


def test_with_no_agent_the_person_words_the_candidate(repo):
    repo.commit()
    twice(repo)
    [made] = candidates(repo)
    assert (made.scope, made.trigger_count, made.counter_example) == (("src/api",), 2, "list_orders()")
    assert (inject(repo.project).rules, repo.git("status", "--porcelain"), candidates(repo)) == ((), "", [])
    with pytest.raises(CockpitError, match="no wording"):
        change(repo, "accept", made.rule_id, {}, "team")
    change(repo, "accept", made.rule_id, {"condition": "listing", "action": "page it"}, "team")
    [hit] = record_feedback(repo.project, "paging", "no page size", ["src/api/c.py"])
    assert (hit.hits, candidates(repo)) == (3, [])
    assert "When listing, page it.\n    Not like this: list_orders()" in inject(repo.project, ["src/api/x.py"]).text


def test_a_rejected_candidate_returns_only_with_new_evidence(repo):
    twice(repo)
    change(repo, "retire", candidates(repo)[0].rule_id)
    assert candidates(repo) == []
    happened(repo, -0.001, tag="paging", note="no page size again", path="src/api/c.py")
    assert [each.trigger_count for each in candidates(repo)] == [3]


def test_a_persons_rule_answers_its_tag(repo):
    add(repo, tag="paging", scope=["src"])
    twice(repo)
    assert candidates(repo) == []


@pytest.mark.parametrize(("lessons", "to_merge"), [(5, 0), (6, 6)])
def test_more_than_five_from_one_run_prompt_a_merge(repo, lessons, to_merge):
    for number in range(lessons):
        twice(repo, tag=f"t{number}")
        done = distill(repo.project, None)
    assert len(done.to_merge) == to_merge


@pytest.mark.parametrize(
    ("claims", "believed"),
    [
        ({"pattern": r"orders\(\)", "symbols": ["list_orders"]}, (r"orders\(\)", ("list_orders",), "list_orders()")),
        ({"pattern": "elsewhere", "symbols": ["made_up"], "counter_example": "invented()"}, ("", (), "list_orders()")),
        ({"pattern": "(", "status": "active", "class": []}, ("", (), "list_orders()")),
    ],
)
def test_an_agents_draft_is_checked_against_the_record(shop, claims, believed):
    shop.script(distiller=[{"say": f"Here:\n```json\n{json.dumps({'rules': [DRAFT | claims]})}\n```"}]).configure()
    twice(shop)
    [made] = candidates(shop, "a")
    assert (made.status, made.action) == ("candidate", "pass a page size")
    assert (made.pattern, made.symbols, made.counter_example) == believed
    assert "The wrong code: list_orders()" in shop.prompts("distiller")[0]


def test_an_agents_failure_loses_no_candidate(shop):
    shop.script(distiller=[{"say": "No idea."}, {"say": json.dumps(DRAFT)}]).configure()
    twice(shop)
    first = distill(shop.project, "a")
    assert (len(first.new), "holds no rule" in first.agent_problem) == (1, True)
    assert distill(shop.project, "a").drafted == first.new


def test_failed_checks_and_feedback_are_recorded_with_their_text_and_place(repo):
    repo.write({"src/api/a.py": "one\nlist_orders()\n"})
    failing = ("check", "--tag", "paging", "--", sys.executable, "-c", "exit('src/api/a.py:2: no page size')")
    assert repo.cockpit(*failing).returncode == 1
    answer(repo, "feedback", "--tag", "paging", "--note", "no page size", "--file", "src/api/a.py:2")
    check, feedback = (event["payload"] for event in read_events(repo.project))
    assert (check["result"], check["failure"]) == ("failed", "src/api/a.py:2: no page size")
    assert (check["files"], feedback["files"], feedback["code"]) == (
        ["src/api/a.py"],
        ["src/api/a.py"],
        "list_orders()",
    )
    assert [each["scope"] for each in answer(repo, "rules", "distill")["candidates"]] == [["src/api"]]
