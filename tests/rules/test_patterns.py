import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.evidence.verification import verify_checkout
from cockpit.project.paths import RULES_FILE
from cockpit.rules.editing import Editor
from tests.cast import kinds, plan
from tests.rules.rule_project import add, answer, lines, rule, rule_statuses

NO_PRINT = rule("r_7", pattern=r"\bprint\(", scope=["src"], counter_example="print(x)")


@pytest.fixture
def impatient(monkeypatch):
    """The limit is on processor time, so a busy machine makes no pattern slow."""
    monkeypatch.setattr("cockpit.rules.pattern_matching._SECONDS", 0.1)


def found(shop):
    return [(each.kind, each.place) for each in verify_checkout(shop.project).judgement.findings]


def test_a_pattern_is_tried_on_the_mistake_and_on_todays_code(repo):
    repo.write(
        {"src/a.py": "x = 1\nprint(x)\n", "src/made/b.py": "print(1)", "c.py": "print(2)", ".gitignore": "made/"}
    )
    trial = Editor(repo.project).add(NO_PRINT, "team").trial
    assert (trial.original, [(each.path, each.line) for each in trial.today]) == ("print(x)", [("src/a.py", 2)])


@pytest.mark.parametrize(
    ("pattern", "cause"), [("eval", "does not match the original"), (".*", "any line"), ("(a+)+$", "too slow")]
)
def test_a_useless_pattern_is_refused(repo, impatient, pattern, cause):
    with pytest.raises(CockpitError, match=cause):
        add(repo, pattern=pattern, counter_example="a" * 60 + "!")
    assert rule_statuses(repo) == {}


def test_merged_patterns_match_what_each_did(repo):
    repo.write({"a.py": "TODO\nprint(a)\nPRINT(a)\nb == b\nb == c\n"})
    ids = [add(repo, pattern=pattern) for pattern in ("(?i)todo", r"(print)\(", r"(\w) == \1", r"(\w) != \1")]
    assert [each.line for each in Editor(repo.project).merge(ids[0], ids[1:3]).trial.today] == [1, 2, 4]
    with pytest.raises(CockpitError, match="give the groups names"):
        Editor(repo.project).merge(ids[2], ids[3:])


def test_verify_holds_added_lines_in_scope_to_the_bases_patterns_and_personal_ones(shop):
    shop.set_up({RULES_FILE: lines(NO_PRINT), "src/old.py": "print(1)\n"})
    add(shop, None, pattern="eval")
    shop.write({"src/old.py": "print(1)\nx = 2\n", "tools/a.py": "print(3)\n"})
    assert found(shop) == []
    shop.write({"src/new.py": "x = 1\nprint(x)\n", "tools/a.py": "eval(x)\n", RULES_FILE: ""})
    assert set(found(shop)) >= {("rule-pattern", "src/new.py:2"), ("rule-pattern", "tools/a.py:1")}
    shop.write({RULES_FILE: lines(NO_PRINT)})
    found(shop)
    assert [each.hits for each in rule_statuses(shop).values()] == [1, 1]  # judged twice, made once


def test_a_slow_pattern_holds_the_change_and_the_others_still_run(shop, impatient):
    shop.set_up({RULES_FILE: lines(rule("slow", pattern="(a+)+$"), NO_PRINT)})
    shop.write({"src/new.py": f"print('{'a' * 60}')\n"})
    assert found(shop) == [("rule-pattern", "src/new.py:1"), ("slow-pattern", "")]


def test_a_refusing_hook_is_recorded_with_the_files(shop):
    shop.set_up().hook("pre-commit", "echo unformatted; exit 1")
    shop.run()
    [failure] = [e["payload"] for e in answer(shop, "events")["events"] if e["payload"].get("result") == "failed"]
    assert (failure["kind"], failure["files"], "unformatted" in failure["failure"]) == (
        "commit-hook",
        ["src/us_001.py"],
        True,
    )


@pytest.mark.slow
def test_the_whole_loop(shop):
    """A mistake made twice, a candidate, its acceptance, the rule in the next prompt, and a third time rejected."""

    def writes(code):
        return {"write": {"src/us_001.py": f"VALUE = 1\n{code}\n"}}

    def objects(code):
        unmet = {"number": 1, "met": False, "file": "src/us_001.py", "quote": code, "reason": "It lists every order"}
        return {"json": {"criteria": [unmet]}}  # a matter of taste would send the story back only once

    wrong = [f"{name} = list_orders()" for name in "abc"]
    draft = {"condition": "listing orders", "action": "pass a page size", "reason": "the unpaged call times out"}
    shop.script(
        implementer=[*map(writes, [*wrong, "d = list_orders(50)"])],
        reviewer=[*map(objects, wrong[:2])],
        distiller=[{"say": json.dumps(draft)}],
    ).set_up({"tasks/prd-shop.md": plan()}, roles=("reviewer", "verifier", "auditor"), attempts=2)
    assert shop.run().question.topic == "ladder"

    [candidate] = answer(shop, "rules", "distill")["candidates"]
    rule_id = candidate["rule_id"]
    assert (candidate["status"], candidate["counter_example"]) == ("candidate", wrong[1])
    accepted = answer(shop, "rules", "accept", rule_id, "--pattern", r"list_orders\(\)")
    assert (accepted["trial"]["original"], len(accepted["trial"]["today"])) == (wrong[1], 1)

    shop.person.retry()
    state = shop.resume()
    assert state.stage == "DONE"
    attempts = state.stories["US-001"].attempts
    assert [kinds(each) for each in attempts] == [["criterion-unmet"]] * 2 + [["rule-pattern"], []]
    assert ["When listing orders, pass a page size" in each for each in shop.prompts("implementer")] == [0, 0, 1, 1]
    given = {call.called.role for call in state.calls if call.called.rules == (rule_id,)}
    assert given == {"implementer", "reviewer", "verifier"}
    assert [rule_id in each for each in shop.prompts("auditor")] == [False]
    [hit] = answer(shop, "rules", "report")["hit"]
    assert (hit["trigger_count"], hit["recurrence"]["before"], hit["recurrence"]["after"]) == (3, 2, 1)


def test_advice_reaches_the_planning_briefs_and_a_run_commits_the_rules(shop):
    shop.set_up()
    rule_id = add(shop, reason="the unpaged call times out")
    assert shop.run("Sell more things").stage == "DONE"
    for role in ("analyzer", "designer", "implementer"):
        assert f"[{rule_id}] When listing orders, pass a page size, because" in shop.prompts(role)[0]
    assert shop.git("ls-files", ".agent").split() == [".agent/.gitattributes", RULES_FILE]


def test_the_journal_records_the_rules_of_an_agent_beside(shop):
    shop.set_up({RULES_FILE: lines(rule("r_7"))})
    assert "[r_7]" in shop.cockpit("start", "Sell more things").stdout
    assert shop.state.brief.rules == ("r_7",)
