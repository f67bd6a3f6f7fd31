"""The four flows, their documents and their audits."""

import json

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.analyzer_questions import answered
from cockpit.runs.journal import Stale
from cockpit.runs.model.questions import Choice, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.render.run_report import run_report
from cockpit.runs.render.status import status_text
from tests.cast import BROKEN, CHECK, MENDED, PLAN, analysis, design, diagnosis, kinds, plan

EVERYONE = ["reviewer", "verifier", "auditor"]
TASK = "todo/pending/step01_login.md"
TWO = "2. Two? [A. x; B. y (the default)]"
QUESTIONS = {
    "questions": [
        {"text": "By what?", "options": ["Password", "Link"], "default": "B"},
        {"text": "Who first?", "options": ["a", "b"]},
    ]
}
FINAL_CHECK = [{"name": "quick", "run": "true"}, CHECK | {"when": "final"}]


def objection(file, quote, points=50, **more):
    return {"deduct": [{"title": "Weak", "file": file, "quote": quote, "points": points, **more}]}


def roles(shop):
    return [role for role, _, _ in shop.calls()]


def test_develop_takes_a_task_through_every_stage(shop):
    shop.set_up({TASK: "# Login CANARY\n\nCANARY: people sign in.\n"}, roles=EVERYONE, archive="full")
    mild = objection("src/us_001.py", "VALUE", 15)
    shop.script(
        auditor=[{}, {}, mild, {}],
        implementer=[
            {
                "write": {"src/us_001.py": "VALUE = 1\n" * 50, "CLAUDE.md": "CANARY\n"},
                "say": "<deviation>There is no user table.</deviation>",
            }
        ],
    )
    state = shop.run(TASK)

    assert state.stage is Stage.DONE
    assert " ".join(roles(shop)) == "analyzer auditor designer auditor implementer reviewer auditor verifier auditor"
    assert "What I found about risks." in shop.prompts("designer")[0]
    for role in ("implementer", "reviewer"):
        assert "people sign in" in shop.prompts(role)[0] and "What I found about modules." in shop.prompts(role)[0]
    assert [prompt for prompt in shop.prompts("auditor") if "CANARY" in prompt] == []
    assert "Your document" not in shop.prompts("implementer")[0]

    folder = json.loads(shop.read("docs/harness/history.jsonl"))["folder"]
    for name in ("_analysis.md", "_design.md", "_implementation.md", "_verification.md"):
        assert "v1.0" in shop.read(f"{folder}/{name}") and "- [ ]" not in shop.read(f"{folder}/{name}")
    assert "There is no user table." in shop.read(f"{folder}/_implementation.md")
    assert "Nothing to run: no check has the layer `build`" in shop.read(f"{folder}/_verification.md")
    assert shop.git("ls-files", "todo", "tasks").split() == [
        PLAN,
        "tasks/prd-step01-login.md",
        "todo/done/step01_login.md",
    ]
    assert shop.git("status", "--porcelain") == ""


def test_quick_takes_a_tasks_criteria_as_one_story_with_one_audit(shop):
    state = shop.set_up({TASK: "# 登录\n\n## 验收标准\n- 能登录\n"}, roles=EVERYONE, language="zh").run(
        "1", flow=Flow.QUICK
    )
    assert state.stage is Stage.DONE
    assert roles(shop) == ["implementer", "reviewer", "verifier", "auditor"]
    assert "1. 能登录" in shop.prompts("implementer")[0] and "你是实现者" in shop.prompts("implementer")[0]
    assert "- [-] DESIGN (已跳过)" in shop.read(".agent/harness/_baton.md")


def test_fix_needs_a_test_that_reproduces_the_fault(shop):
    state = shop.set_up().script(analyzer=[{"say": diagnosis()}]).run("the cart crashes", flow=Flow.FIX)
    assert roles(shop) == ["analyzer", "implementer"]
    assert (kinds(state.next_story().last), state.question.topic) == (["no-proof"], Topic.LADDER)
    assert "What I found about root cause." in shop.prompts("implementer")[0]


def test_review_ends_with_the_confirmed_analysis_and_the_analyzer_works_on_a_copy(shop):
    cue = {"say": analysis(), "sh": "grep -q fine src/cart.py && git log -1 >/dev/null && rm -r src"}
    shop.set_up().script(analyzer=[cue]).run("review the cart", flow=Flow.REVIEW, yes=False)
    shop.person.approve()
    assert (shop.settle().stage, roles(shop), shop.state.reviewed) == (Stage.DONE, ["analyzer"], True)
    assert {path.split("/")[0] for path in shop.git("diff", "--name-only", "main").split()} == {"docs"}
    told = status_text(shop.project, shop.state).partition("Read the analysis: git show ")[2]
    assert "What I found about risks." in shop.git("show", told.split("\n")[0])
    report = run_report(shop.project, shop.state)
    assert "Read the analysis" in report and "final checks" not in report


def test_confirm_can_switch_to_a_lighter_flow_only(shop):
    shop.set_up().run("add login", yes=False)
    shop.person.switch_flow(Flow.QUICK)
    assert (shop.resume().stage, roles(shop)) == (Stage.DONE, ["analyzer", "implementer"])
    shop.run("add logout", flow=Flow.QUICK, yes=False)
    with pytest.raises(CockpitError, match="lighter"):
        shop.person.switch_flow(Flow.DEVELOP)


def test_a_vague_request_is_asked_about_first(shop):
    state = shop.set_up().script(analyzer=[{"say": json.dumps(QUESTIONS)}]).run("add login", yes=False)
    assert state.question.topic is Topic.INTERVIEW
    shop.person.answer("２b")
    shop.resume()
    assert "Who first? → b" in shop.prompts("analyzer")[1] and "Ask first" not in shop.prompts("analyzer")[1]
    assert "Assumed: By what? → Link" in shop.read(".agent/harness/_analysis.md")
    assert shop.calls()[-1] == ("implementer", "b", "US-001")


@pytest.mark.parametrize(
    ("reply", "lines", "assumed"),
    [
        ("1A, 2B", ["One? → x", "Two? → y"], []),
        ("1b；2 a", ["One? → y", "Two? → x"], []),
        ("", [], ["One? → x", "Two? → y"]),
        ("1A but only for staff", ["One? → x", f"{TWO} → but only for staff"], []),
        (
            "2 days is fine",
            [f"1. One? [A. x (the default); B. y] {TWO} → 2 days is fine"],
            [],
        ),
    ],
)
def test_answers_are_letters_or_free_text(reply, lines, assumed):
    choices = (Choice(text="One?", options=("x", "y")), Choice(text="Two?", options=("x", "y"), default=1))
    entry = answered(choices, reply, ())
    assert (list(entry.lines), list(entry.assumptions)) == (lines, assumed)
    with pytest.raises(CockpitError, match="no option 1C"):
        answered(choices, "1C", ())


def test_a_stage_gets_two_repairs_and_only_a_person_leaves_failed(shop):
    shop.set_up().write(
        {".agent/harness/_analysis.md": analysis(), ".agent/harness/_baton.md": "| 当前状态 | DESIGN |"}
    )
    forged = analysis(Risks="TBD") + "\n\n## Checklist\n- [x] audit passed"
    cues = [{"say": forged}, {"say": analysis(Files="Three files change:\n- a.py\n- b.py")}, {"say": "Done!"}]
    state = shop.script(analyzer=cues).run("add login")

    assert (state.stage, state.repairs[Stage.ANALYZE]) == (Stage.FAILED, 2)
    assert "“Risks” is not filled in" in shop.prompts("analyzer")[1] and "[x] audit" not in shop.prompts("analyzer")[1]
    assert len(state.documents[Stage.ANALYZE].versions[1].problems) == 1
    assert "v3.0" in shop.read(".agent/harness/_analysis.md") and "- [ ] all sections" in shop.read(
        ".agent/harness/_analysis.md"
    )
    assert sorted(path.read_text() for path in (shop.root / ".agent/harness/kept").iterdir()) == [
        analysis(),
        "| 当前状态 | DESIGN |",
    ]
    assert (shop.cockpit("run", "--yes").returncode, len(shop.calls())) == (1, 3)

    shop.person.retry()
    assert shop.resume(yes=False).question.topic is Topic.CONFIRM


def test_either_language_is_read(shop):
    titles = ["一、需求理解", "二、技术栈", "3. Files to change and to add", "约束条件", "REUSABLE PARTS", "风险评估："]
    answer = "Here it is.\n\n# 分析\n\n" + "\n".join(f"## {title}\n内容" for title in titles)
    state = shop.set_up().script(analyzer=[{"say": f"```markdown\n{answer}\n```"}]).run("add login", yes=False)
    assert (state.stage, roles(shop)) == (Stage.CONFIRM, ["analyzer"])


def test_an_edit_or_a_note_at_confirm_sends_the_analysis_round_again(shop):
    shop.set_up().run("add login", yes=False)
    shop.write(
        {
            ".agent/harness/_analysis.md": shop.read(".agent/harness/_analysis.md").replace(
                "about risks", "about sessions"
            )
        }
    )
    with pytest.raises(Stale, match=r"_analysis\.md was edited"):
        shop.person.approve()
    shop.resume(yes=False)
    shop.person.note("Think of staff too")
    state = shop.resume(yes=False)
    assert "+What I found about sessions." in shop.prompts("analyzer")[1]
    assert "Think of staff too" in shop.prompts("analyzer")[2]
    assert (state.stage, state.repairs[Stage.ANALYZE]) == (Stage.CONFIRM, 0)


def test_a_designer_that_ticks_fails_its_attempt_and_what_it_writes_stays_in_its_copy(shop):
    cues = [{"say": design().replace("[ ]", "[x]"), **BROKEN}, {"say": design(), "sh": "grep -q fine src/cart.py"}]
    shop.set_up().script(designer=cues).run("add login", yes=False)
    shop.person.approve()
    state = shop.resume(yes=False)
    assert (state.question.topic, state.repairs[Stage.DESIGN]) == (Topic.PLAN, 1)
    assert shop.git("status", "--porcelain") == "?? tasks/prd-add-login.md"
    assert "Only cockpit ticks" in shop.prompts("designer")[1]


def test_a_failed_audit_can_be_overridden_and_never_shows_as_passed(shop):
    unfixed = {"json": {"previous": [{"id": f"F{n}", "fixed": False} for n in range(1, 5)]}}
    cues = [objection("_analysis.md", "about risks"), unfixed, unfixed]
    rewritten = [{"say": analysis(Stack=f"Python 3.{minor}")} for minor in range(3)]
    assert (
        shop.set_up(roles=["auditor"]).script(auditor=cues, analyzer=rewritten).run("add login").stage is Stage.FAILED
    )
    assert (shop.root / ".agent/harness/_quality_audit_analysis_v3.md").exists()

    shop.person.waive("audit", "good enough")
    assert shop.resume(yes=False).stage is Stage.CONFIRM
    assert "- [-] audit passed (dismissed: good enough)" in shop.read(".agent/harness/_analysis.md")


def test_an_unavailable_audit_is_no_pass_and_costs_no_repair(shop):
    state = shop.set_up(roles=["auditor"]).script(auditor=[{"say": "A+"}] * 2).run()
    assert (state.stage, state.question.topic) == (Stage.JUDGE, Topic.UNAVAILABLE)
    assert (shop.resume().stage, sum(shop.state.repairs.values())) == (Stage.DONE, 0)


@pytest.mark.slow
def test_a_fault_in_the_code_goes_back_as_a_repair_story_at_most_twice(shop):
    shop.set_up(checks=FINAL_CHECK).script(implementer=[BROKEN])
    state = shop.run()
    assert (state.stage, state.failed_at, list(state.stories)) == (
        Stage.FAILED,
        Stage.JUDGE,
        ["US-001", "FIX-1", "FIX-2"],
    )
    assert "BROKEN" in shop.prompts("implementer")[1]

    shop.person.retry()
    assert shop.script(otherwise={"implementer": MENDED}).resume().stage is Stage.DONE


def test_a_design_fault_goes_back_to_design(shop):
    shop.set_up(checks=FINAL_CHECK, roles=["verifier"])
    shop.script(
        implementer=[BROKEN, MENDED], verifier=[{"class": "design"}], designer=[{"say": design()}, {"say": design(2)}]
    )
    state = shop.run("add login")
    assert " ".join(roles(shop)) == "analyzer designer implementer verifier designer implementer verifier"
    assert (state.stage, list(state.stories)) == (Stage.DONE, ["US-001", "US-002"])
    assert shop.read("tasks/prd-add-login.md").count("[x]") == 2


def test_an_environment_fault_goes_to_the_person(shop):
    down = shop.outside / "down"
    shop.set_up(
        checks=[{"name": "quick", "run": "true"}, {"name": "db", "run": f"test ! -e '{down}'", "when": "final"}],
        roles=["verifier"],
    )
    state = shop.script(implementer=[{"sh": f"touch '{down}'"}], verifier=[{"class": "environment"}]).run()
    assert "environment" in state.question.summary
    down.unlink()
    assert (shop.resume().stage, roles(shop).count("implementer")) == (Stage.DONE, 1)


def test_yes_never_clears_a_drift_alarm_that_calibration_confirms(shop):
    state = shop.set_up({PLAN: plan()}, roles=["auditor"]).run(PLAN, flow=Flow.DEVELOP)
    assert (state.stage, state.question.topic, state.visit.calibrated) == (Stage.JUDGE, Topic.REVIEW, False)
    assert "Possibly unreliable" in shop.json("status")["question"]["detail"]
    shop.person.approve()
    assert shop.settle().stage is Stage.DONE
    assert shop.json("audit", "src/cart.py")["drift"] is False


def test_a_western_windows_task_and_log_stay_in_their_encoding_through_a_run(shop):
    task = "# Café menu für Müller\r\n\r\n## Acceptance criteria\r\n- Don’t charge twice\r\n"
    log = "Prüfungen für das Café\r\n"
    shop.set_up({"todo/pending/01_menu.md": task.encode("cp1252"), "progress.txt": log.encode("cp1252")})
    state = shop.run("todo/pending/01_menu.md", flow=Flow.QUICK)
    assert (state.stage, state.target.title) == (Stage.DONE, "Café menu für Müller")
    done, entries = (
        (shop.root / name).read_bytes().decode("cp1252") for name in ("todo/done/01_menu.md", "progress.txt")
    )
    assert done.startswith(task) and state.id in done
    assert entries.startswith(log) and "Café menu für Müller\r\n" in entries.removeprefix(log)
