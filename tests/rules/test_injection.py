import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.rules.injection import Budget, compose, inject, inject_named
from cockpit.rules.rule import DAY, rule_from
from cockpit.rules.rule_status import RuleStatus
from cockpit.rules.scopes import covers
from tests.rules.rule_project import ago, happened, put, rule, statuses


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ("src/api", "src/api/v1/a.py", "src/apiary/a.py"),
        ("src/api", "src/api", "lib/src/api/a.py"),
        ("src/*.py", "src/a.py", "src/api/a.py"),
        ("src/**/*.py", "src/a.py", "src/a.pyc"),
        ("*.sql", "db/up/1.sql", "db/sql"),
        ("apps/*/api", "apps/shop/api/a.ts", "apps/api/a.ts"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/list/page.tsx"),
    ],
)
def test_a_scope_is_whole_segments_or_a_glob(scope, inside, outside):
    assert (covers(scope, inside), covers(scope, outside)) == (True, False)


def test_the_order_is_scope_then_hits_then_recency(repo):
    put(
        repo,
        rule("everywhere", trigger_count=99),
        rule("wide", scope=["src"], trigger_count=50),
        rule("older", scope=["src/api"], trigger_count=2, last_hit=ago(9)),
        rule("newer", scope=["./src/api/"], trigger_count=2, last_hit=ago(1)),
        rule("often", scope=["docs", "src/{web,api}"], trigger_count=3, last_hit=ago(20)),
        rule("elsewhere", scope=["src/apiary"], trigger_count=70),
        *(rule(status, status=status) for status in ("candidate", "suggest", "retired")),
    )
    best = ("often", "newer", "older", "wide", "everywhere")
    assert inject(repo.project, ["src/api/a.py"]).rules == best
    assert inject(repo.project, [str(repo.root / "src/api/a.py")], given=best[:2]).rules == best[2:]
    assert inject(repo.project).rules[:3] == ("everywhere", "elsewhere", "wide")


def test_a_symbol_brings_its_three_best_rules_from_any_scope(repo):
    put(repo, *(rule(f"r{n}", scope=["lib"], symbols=["list_orders", "/v1/orders"], trigger_count=n) for n in range(4)))
    for work in ("speed up api.list_orders()", "修改list_orders的分页", "GET http://shop/v1/orders?page=2"):
        assert inject(repo.project, ["a.py"], work).rules == ("r3", "r2", "r1")
    assert inject(repo.project, ["a.py"], "list_orders_of_user").rules == ()
    assert statuses(repo)["r0"] == "suggest"


@given(st.lists(st.tuples(st.integers(1, 400), st.integers(0, 400)), max_size=14), st.integers(0, 2500))
def test_the_budget_holds_and_no_rule_is_cut(sizes, chars):
    rules = [
        rule_from(rule(f"r{n}", action="a" * a, reason="z" * z, counter_example="bad()"), personal=False)
        for n, (a, z) in enumerate(sizes)
    ]
    given = compose([RuleStatus(each, "active", 0, 0) for each in rules], Budget(8, chars))
    assert len(given.text) <= chars
    assert len(given.rules) <= 8
    assert given.text.count("bad()") <= 2
    for each in rules:
        whole = each.sentence() in given.text or each.sentence(reason=False) in given.text
        assert whole == (each.rule_id in given.rules)


def test_reasons_go_before_rules_and_both_limits_are_settings(repo):
    put(repo, *(rule(f"r{n}", reason="z" * 400, counter_example=f"bad{n}()", trigger_count=9 - n) for n in range(9)))
    given = inject(repo.project)
    assert (len(given.rules), given.text.count("because"), given.text.count("bad")) == (8, 4, 2)
    repo.write({"cockpit.yaml": "version: 1\nlimits: {rules_count: 2}"})
    assert inject(repo.project).rules == ("r0", "r1")
    repo.write({"cockpit.yaml": "version: 1\nlimits:\n  rules_chars: 150"})
    assert (inject(repo.project).rules, "because" in inject(repo.project).text) == (("r0", "r1", "r2"), False)


@pytest.mark.parametrize(
    ("one", "other", "opposed"),
    [
        ("retry the request", "Don't retry the request", True),
        ("enable caching", "disable the cache", True),
        ("use fetch instead of axios", "use axios instead of fetch", True),
        ("use spaces, not tabs", "use tabs", True),
        ("重试请求", "不要重试请求", True),
        ("必须使用缓存", "禁止使用缓存", True),
        ("use Decimal, not float", "never use float", False),
        ("log the order id", "do not log the order token", False),
        ("retry the request", "never log the request", False),
        ("分别记录日志", "记录日志", False),
    ],
)
def test_opposite_actions_conflict(repo, one, other, opposed):
    put(repo, rule("a", condition="a payment fails", action=one), rule("b", condition="payments fail", action=other))
    assert set(statuses(repo).values()) == {"conflict_need_review" if opposed else "active"}


def test_a_conflict_is_injected_as_a_question_with_the_better_evidenced_first(repo):
    put(
        repo,
        rule("yes", condition="a call fails", action="retry it", scope=["src/pay"], trigger_count=1),
        rule("no", condition="a call fails", action="never retry it", scope=["src"], trigger_count=5),
        rule("other_case", condition="the disk is full", action="retry it"),
        rule("other_place", condition="a call fails", action="retry it", scope=["docs"]),
    )
    given = inject(repo.project, ["src/pay/a.py"])
    assert given.rules == ("no", "yes", "other_case")
    assert given.text.count("ask, do not choose") == 1
    assert "ask" not in inject(repo.project, ["src/cart.py"]).text
    assert inject(repo.project, ["src/pay/a.py"], given=["no"]).rules == given.rules
    assert inject(repo.project, ["src/pay/a.py"], budget=Budget(rules=1)).rules == ("other_case",)


def test_a_pattern_costs_no_budget(repo):
    put(repo, rule("check", pattern="print"), rule("advice"))
    given = inject(repo.project, budget=Budget(rules=1))
    assert (given.rules, given.every_id, "check" in given.text) == (("advice",), ("advice", "check"), False)


def test_inject_loads_nothing_slow(repo):
    put(repo, rule("r_7", scope=["src"]))
    repo.write({"cockpit.yaml": "version: 1", "src/a.py": ""})
    command = [sys.executable, "-X", "importtime", "-m", "cockpit", "rules", "inject", "--files", "x.py", "a.py"]
    done = subprocess.run(command, cwd=repo.root / "src", capture_output=True, text=True)
    assert "[r_7]" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"pydantic", "yaml", "psutil", "jinja2"}


def test_the_rules_at_a_prompt_follow_an_edit_a_mistake_and_the_clock(repo, monkeypatch):
    def given_at(prompt):
        return inject_named(repo.project, prompt, ["known"]).rules

    repo.project.state_dir.mkdir(exist_ok=True)
    rules = [rule("known"), rule("a", last_hit=ago(29.9)), rule("web", scope=["web"]), rule("pay", symbols=["pay"])]
    put(repo, *rules)
    assert (given_at("Hi"), given_at("pay in web")) == (("a", "pay"), ("pay", "web", "a"))
    put(repo, *rules, rule("z", tag="slow"))
    assert given_at("Hi") == ("a", "pay", "z")
    happened(repo, tag="slow", note="too slow")
    assert given_at("Hi") == ("z", "a", "pay")
    tomorrow = time.time() + DAY
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert given_at("Hi") == ("z", "pay")
