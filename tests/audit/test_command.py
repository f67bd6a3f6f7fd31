"""`cockpit audit`, and the rubrics that it takes."""

import json

import pytest

from cockpit.agents.process_tree import launch_environment
from cockpit.audit.drift import alarm
from cockpit.audit.rubrics import load_rubric, rubric_names
from cockpit.audit.series import audit_now, calibrate_now, confirm_alarm
from cockpit.base.errors import CockpitError
from cockpit.base.messages import set_language
from tests.audit.audit_project import CART, DIVISION, GUARDED, RUBRIC, answer, fixed, flaw
from tests.support import Repo

BLOCKED = {"blockers": [flaw()]}


def test_an_audit_a_fake_fix_and_a_real_one(audited):
    repo, command = audited.repo, ("audit", "cart.py", "--rubric", "rubric.yaml")
    audited.will_say(answer([flaw()]), answer(previous=[fixed(DIVISION)]), answer(previous=[fixed("if not prices:")]))
    first = repo.cockpit(*command)
    assert first.returncode == 1
    assert "Grade C, 70 of 100" in first.stdout
    assert f"cart.py:7: {DIVISION}" in first.stdout

    second = repo.json(*command)
    assert (second["verdict"], second["score"], second["grade"], second["drift"]) == ("rejected", 70, "C", False)
    assert [(each["id"], each["status"]) for each in second["findings"]] == [("F1", "fake_fix")]

    repo.write({"cart.py": GUARDED})
    third = Repo(repo.root / "sub", git=False).cockpit("audit", "../cart.py", "--rubric", "../rubric.yaml", "--json")
    assert (third.returncode, json.loads(third.stdout)["findings"][0]["status"]) == (0, "fixed")


def test_exit_codes_for_unavailable_bad_input_and_a_missed_defect(audited):
    audited.will_say("?", "?", answer())
    assert audited.repo.cockpit("audit", "cart.py").returncode == 3
    missing = audited.repo.cockpit("audit", "gone.py", "--json")
    assert (missing.returncode, missing.stdout, missing.stderr) == (2, "", "cockpit: gone.py: no such file\n")
    missed = audited.repo.cockpit("audit", "cart.py", "--rubric", "rubric.yaml", "--calibrate")
    assert missed.returncode == 1
    assert "judge missed the planted defect" in missed.stdout


def test_only_a_person_confirms_the_alarm(audited, monkeypatch):
    assert confirm_alarm(audited.project, audited.settings) is False
    for _ in range(3):
        audited.audit(CART, answer())
    with monkeypatch.context() as inside_an_agent:
        for name, value in launch_environment(audited.project).items():
            inside_an_agent.setenv(name, value)
        assert audited.repo.cockpit("audit", "--confirm").returncode == 2
    assert alarm(audited.project, "judge")
    assert audited.repo.json("audit", "--confirm") == {"cleared": True}
    assert not alarm(audited.project, "judge")


@pytest.mark.parametrize("committed", [True, False])
def test_with_no_files_the_change_is_audited_without_the_request(audited, committed):
    if committed:
        audited.repo.commit({"cart.py": "\n"})
    audited.repo.write({"cart.py": CART, "todo/pending/01_cart.md": "CANARY", "tasks/prd-cart.md": "CANARY"})
    audited.repo.write({"AGENTS.md": "CANARY", ".claude/rules/style.md": "CANARY"})
    audited.will_say(BLOCKED)
    report = audit_now(audited.project, audited.settings)
    assert (report.rubric, report.verdict) == ("code", "rejected")
    assert "CANARY" not in json.dumps(audited.seen)


def test_files_need_no_git_and_choose_their_rubric(audited, tmp_path):
    plain = Repo(tmp_path / "plain", git=False)
    expected = {"a.py": "code", "_analysis.md": "analysis", "prd-a.md": "design", "README.md": "document"}
    plain.write({name: DIVISION.encode("utf-16") for name in expected})
    audited.will_say(*({"blockers": [flaw(file=name)]} for name in expected))
    reports = {name: audit_now(plain.project, audited.settings, [name]) for name in expected}
    assert {name: report.rubric for name, report in reports.items() if report.blockers} == expected


@pytest.mark.parametrize(
    ("files", "rubric", "message"),
    [
        ([], None, "no text has changed"),
        (["empty.md"], None, "empty.md: there is no text"),
        (["logo.png"], None, "logo.png:1: not text"),
        (["."], None, "not a regular file"),
        (["cart.py"], "desing", "did you mean `design`"),
    ],
)
def test_bad_input_reaches_no_auditor(audited, files, rubric, message):
    audited.repo.commit({"empty.md": "\n", "logo.png": b"\x89\0\xff"})
    for action in (audit_now, calibrate_now)[: 2 if files else 1]:
        with pytest.raises(CockpitError, match=message):
            action(audited.project, audited.settings, files, rubric)
    assert audited.seen == []


def test_an_auditor_that_is_off_is_an_error(audited):
    audited.configure(roles={"auditor": "none"})
    with pytest.raises(CockpitError, match="`none`"):
        audit_now(audited.project, audited.settings, ["cart.py"])


def test_every_shipped_rubric_is_the_same_in_both_languages(repo):
    names = rubric_names(repo.project)
    assert {"analysis", "design", "implementation", "code", "verification", "judgement"} <= set(names)
    for name in names:
        shapes = []
        for language in ("en", "zh"):
            set_language(language)
            rubric = load_rubric(repo.project, name)
            assert rubric.blockers[0].isascii() == (language == "en")
            assert sum(each.weight for each in rubric.dimensions) == 100
            weights = [(each.weight, len(each.checks)) for each in rubric.dimensions]
            shapes.append((len(rubric.blockers), rubric.classify_faults, weights))
        assert shapes[0] == shapes[1]


def test_a_project_overrides_a_rubric_as_people_write_them(repo):
    text = "blockers:\ndimensions:\n  - name: Ours\n    weight: 30%\n    checks:\n      - Errors: none is swallowed\n"
    repo.write({".agent/templates/rubrics/code.yaml": text})
    (dimension,) = load_rubric(repo.project, "code").dimensions
    assert (dimension.name, dimension.weight, dimension.checks) == ("Ours", 30, ("Errors: none is swallowed",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight: 40", "weight: 0", ":4: .*greater than 0"),
        ("weight: 40", "weight: .nan", ":4: .*cannot be nan"),
        ("Style", "logic", ":4: two dimensions"),
        ("weight: 60", "wieght: 60", ":3: .*did you mean `weight`"),
        (RUBRIC, "", ":1: `dimensions` is missing"),
    ],
)
def test_a_bad_rubric_names_its_line(repo, old, new, message):
    repo.write({"rubric.yaml": RUBRIC.replace(old, new)})
    with pytest.raises(CockpitError, match=rf"^rubric\.yaml{message}"):
        load_rubric(repo.project, "rubric.yaml")
