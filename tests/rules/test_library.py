import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cockpit.agents.process_tree import launch_environment
from cockpit.base.decoding import MAX_BYTES
from cockpit.base.errors import CockpitError
from cockpit.project.paths import RULES_FILE
from cockpit.rules.editing import Editor
from cockpit.rules.event_log import read_events, record_event
from cockpit.rules.injection import inject
from cockpit.rules.library import Library, read_files
from cockpit.rules.reporting import digest
from cockpit.rules.rule_status import load_statuses
from tests.rules.rule_project import add, ago, answer, change, happened, lines, put, rule, rule_statuses, statuses
from tests.support import Repo


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"rule_id": ', "not valid JSON"),
        ("[1]", "not a JSON object"),
        (rule("x", status="on"), "`status` must be"),
        (rule("x", scope=[1]), "`scope` must be"),
        (rule("x", trigger_count="many"), "`trigger_count` must be"),
        (rule("x", last_hit="01/02/2026"), "`last_hit` must be"),
        (rule("x", pattern="("), "no regular expression"),
        (rule("x", action=""), "`action` is missing"),
    ],
)
def test_a_bad_line_is_reported_and_kept_and_the_rest_work(repo, bad, cause):
    put(repo, rule("a", ticket={"id": 9}), bad, rule("b"))
    before = repo.read(RULES_FILE)
    change(repo, "edit", "a", {"reason": "it matters"})
    given = inject(repo.project)
    assert given.rules == ("a", "b")
    assert [(problem.startswith(f"{RULES_FILE}:2: "), cause in problem) for problem in given.problems] == [(True, True)]
    newest = json.loads(repo.read(RULES_FILE).removeprefix(before))
    assert (newest["version"], newest["ticket"]) == (2, {"id": 9})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_file_keeps_its_encoding_and_line_ends(repo, encoding):
    repo.write(
        {RULES_FILE: lines(rule("a", action="用分页"), rule("b")).strip().replace("\n", "\r\n").encode(encoding)}
    )
    change(repo, "edit", "a", {"reason": "会超时"})
    assert "当doing a时，用分页，因为会超时。" in inject(repo.project).text
    assert (repo.root / RULES_FILE).read_bytes().decode(encoding).count("\r\n") == 3


def test_a_library_may_be_larger_than_a_document(repo):
    put(repo, rule("a", history="x" * MAX_BYTES), rule("b"))
    library = Library(read_files(repo.project))
    assert ([each.rule_id for each in library.rules], library.problems) == (["a", "b"], [])


def test_stray_bytes_cost_only_their_line(repo):
    repo.write(
        {RULES_FILE: lines(rule("a", action="分页")).encode() + b"\xff\xff\n\0\0\0\n" + lines(rule("b")).encode()}
    )
    add(repo)
    assert (len(rule_statuses(repo)), len(load_statuses(repo.project).problems)) == (3, 2)


@pytest.mark.parametrize("shared", [False, True])
def test_team_rules_merge_cleanly_between_branches(repo, shared):
    old = add(repo) if shared else None
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "-qc", branch, "main")
        add(repo, action=f"go {branch}")
        if old:
            change(repo, "edit", old, {"reason": branch})
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "left")
    assert {each.rule.action for each in rule_statuses(repo).values()} >= {"go left", "go right"}
    if old:
        assert rule_statuses(repo)[old].rule.reason == "right"
        assert [each.rule.reason for each in Editor(repo.project).library.history(old)] == ["", "left", "right"]
        assert "also gives version 2" in load_statuses(repo.project).problems[0]


def test_hits_are_mistakes_in_scope_and_dirty_nothing(repo):
    put(
        repo, rule("r", tag="paging", scope=["src/api"], trigger_count=4, last_hit=ago(5)), rule("p", pattern=r"eval\(")
    )
    repo.commit()
    happened(repo, 9, tag="paging", path="src/api/a.py")  # the line counts it already
    happened(repo, 1, tag="Paging", files=["src/api/a.py", "src/api/b.py"])
    assert rule_statuses(repo)["r"].hits == 5
    happened(repo, tag="paging", path="src/apiary/a.py")
    happened(repo, tag="other", path="src/api/a.py", code="x = eval(y)")
    happened(repo, event="intent", rules=["r"])
    for result in ("unavailable", "passed", "failed"):
        happened(repo, event="check", kind="paging", result=result, files=["src/api/a.py"])
    inject(repo.project)
    assert {name: each.hits for name, each in rule_statuses(repo).items()} == {"r": 6, "p": 1}
    assert repo.git("status", "--porcelain") == ""
    change(repo, "edit", "r", {"scope": ["src"]})
    assert rule_statuses(repo)["r"].hits == 7


def test_the_index_survives_damage_and_removed_logs(repo):
    put(repo, rule("r", tag="t"))
    happened(repo, 3, tag="t")
    happened(repo, 0, tag="t")
    assert rule_statuses(repo)["r"].hits == 2
    next(repo.project.state_dir.glob("*.sqlite")).write_bytes(b"rubbish" * 999)
    assert rule_statuses(repo)["r"].hits == 2
    min((repo.project.state_dir / "events").iterdir()).unlink()
    assert rule_statuses(repo)["r"].hits == 1


def test_concurrent_writers_and_a_torn_line_lose_no_other_event(repo):
    put(repo, rule("r", tag="t"))
    happened(repo, tag="t")
    with next((repo.project.state_dir / "events").iterdir()).open("a") as log:
        log.write('{"event": "feedback", "payl')

    def write(_):
        record_event(repo.project, "s", "feedback", {"tag": "t", "note": "password=hunter2hunter2"})
        return rule_statuses(repo)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    assert rule_statuses(repo)["r"].hits == 21
    assert "hunter2" not in str(list(read_events(repo.project)))


def test_a_quiet_month_demotes_and_a_hit_brings_back(repo):
    old = {"tag": "t", "trigger_count": 3, "last_hit": ago(31)}
    put(repo, rule("old", **old), rule("check", pattern="x", **old), rule("young", activated=ago(29), **old))
    assert statuses(repo) == {"old": "suggest", "check": "active", "young": "active"}
    change(repo, "tidy")
    assert rule_statuses(repo)["old"].rule.status == "suggest"
    happened(repo, tag="t")
    assert statuses(repo)["old"] == "active"


def test_the_tidy_retires_rules_hit_once_and_keeps_their_history(repo):
    put(
        repo,
        rule("once", trigger_count=1, last_hit=ago(40)),
        rule("twice", trigger_count=2, last_hit=ago(40)),
        rule("fresh", trigger_count=1, last_hit=ago(2)),
        rule("check", trigger_count=1, last_hit=ago(40), pattern="x"),
    )
    change(repo, "tidy")
    assert statuses(repo) == {"once": "retired", "twice": "suggest", "fresh": "active", "check": "active"}
    assert not Editor(repo.project).tidy().drafts
    change(repo, "accept", "once", {}, "team")
    assert [each.rule.status for each in Editor(repo.project).library.history("once")] == [
        "active",
        "retired",
        "active",
    ]
    assert statuses(repo)["once"] == "active"


@pytest.mark.parametrize(("both", "other"), [(False, "retired"), (True, "active")])
def test_a_conflict_is_settled_and_that_can_be_undone(repo, both, other):
    put(repo, rule("a", condition="x", action="retry"), rule("b", condition="x", action="never retry"))
    change(repo, "tidy")
    edit = change(repo, "resolve", "a", both=both)
    assert statuses(repo) == {"a": "active", "b": other}
    change(repo, "undo", edit)
    assert set(statuses(repo).values()) == {"conflict_need_review"}
    change(repo, "retire", "a")
    assert statuses(repo)["b"] == "active"


def test_a_fourth_rule_for_a_symbol_is_refused_until_two_are_merged(repo):
    first, second, _ = (add(repo, symbols=["pay"], scope=[f"s{n}"], trigger_count=2) for n in range(3))
    with pytest.raises(CockpitError, match="3 active rules"):
        add(repo, symbols=["pay"])
    merged = change(repo, "merge", first, [second]).rule
    assert (merged.scope, merged.trigger_count, statuses(repo)[second]) == (("s0", "s1"), 4, "retired")
    fourth = add(repo, symbols=["pay"])
    assert statuses(repo)[fourth] == "active"


def test_a_scope_outside_the_project_is_refused_but_a_rule_that_has_one_can_be_retired(repo):
    with pytest.raises(CockpitError, match=r"`\.\./api` leaves it"):
        add(repo, scope=["src/../../api"])
    put(repo, rule("a", scope=["../api"]))
    assert change(repo, "retire", "a").rule.status == "retired"


def test_a_decision_on_a_stale_version_is_refused(repo):
    put(repo, rule("a"))
    editor = Editor(repo.project)
    edit = editor.retire("a")
    change(repo, "edit", "a", {"reason": "new"})
    with pytest.raises(CockpitError, match="meanwhile"):
        editor.save(edit)


def test_the_digest_gives_counts_on_both_sides_of_the_activation(repo):
    put(
        repo,
        rule("deaf", tag="t", activated=ago(5), created=ago(5)),
        rule("quiet", trigger_count=2, last_hit=ago(33)),
        rule("long_quiet", trigger_count=2, last_hit=ago(90)),
        rule("gone", status="retired", updated=ago(1)),
    )
    happened(repo, 4, event="intent", rules=["deaf"])
    for days in (15, 10, 8, 3, 2):
        happened(repo, days, tag="t")
    sections = digest(repo.project, 7)
    listed = {name: [item.current.rule.rule_id for item in items] for name, items in sections.items() if items}
    assert listed == {
        "new": ["deaf"],
        "hit": ["deaf"],
        "demoted": ["quiet"],
        "retired": ["gone"],
        "not_helping": ["deaf"],
    }
    assert sections["hit"][0].recurrence == (3, 10, 2, 5)


def test_a_personal_rule_stays_local_until_it_is_reviewed(tmp_path):
    folder = Repo(tmp_path / "no git", git=False)
    made = answer(folder, "rules", "add", "--when", "paying", "--do", "round once", "--personal")["rule_id"]
    refused = folder.cockpit("rules", "promote", made)
    assert (refused.returncode, "round once" in refused.stderr, (folder.root / RULES_FILE).exists()) == (2, True, False)
    assert answer(folder, "rules", "promote", made, "--yes", "--team", "pay")["personal"] is False
    assert json.loads(folder.read(RULES_FILE))["owner_team"] == "pay"
    assert [each["version"] for each in answer(folder, "rules", "show", made)["versions"]] == [1, 2]


def test_an_agent_may_propose_and_only_a_person_puts_in_force(repo, monkeypatch):
    put(repo, rule("a"))
    for name, value in launch_environment(repo.project).items():
        monkeypatch.setenv(name, value)
    wording = ("--when", "paying", "--do", "round once")
    proposed = answer(repo, "rules", "propose", *wording)["rule_id"]
    assert repo.cockpit("rules", "accept", proposed).returncode == 2
    for verb, *args in (
        ("add", rule("b"), None),
        ("retire", "a"),
        ("edit", "a", {"action": "anything"}),
        ("retire", proposed),
    ):
        with pytest.raises(CockpitError, match="only a person"):
            change(repo, verb, *args)
    assert (statuses(repo), repo.read(RULES_FILE)) == ({"a": "active", proposed: "candidate"}, lines(rule("a")))
