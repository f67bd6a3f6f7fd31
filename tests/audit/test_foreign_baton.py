"""Batons and audits in the ReqPlan skill's forms. These are made up: the skill keeps its own out of git."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.runs.foreign_baton import claimed_state, illegal_jump, read_foreign_baton
from cockpit.runs.model.stages import TABLE, Stage

BATON = ".agent/harness/_baton.md"
STAGES = ("START", "ANALYZE", "CONFIRM", "DESIGN", "IMPLEMENT", "VERIFY", "JUDGE")


def baton(state, ticked=(), rest=""):
    boxes = "".join(f"- [{'x' if stage in ticked else ' '}] {stage} - 阶段\n" for stage in STAGES)
    return (
        f"# 接力棒\n\n##  元信息\n\n| 字段 | 值 |\n|---|---|\n| 项目 | 书店 |\n| 当前状态 | {state} |\n{rest}\n{boxes}"
    )


LONG = (
    baton("DESIGN（修复模式）", STAGES[:3], "| 模式 | DESIGN_FIX |\n| 重试计数 | 1 |\n| design_fix_retry | 2 |\n")
    + """
- [ ] `.agent/harness/_design.md` - 设计文档

| 审核阶段 | 状态 | 分数 | 重试次数 | 报告文件 |
|---|---|---|---|---|
| quality_audit_analysis | 已通过 | 88 | 1/2 | - |
| quality_audit_design | 已打回 | 61.5 | 1/2 | - |
| quality_audit_implement | 未审核 | - | 0/2 | - |
| quality_audit_verify | 未审核 | - | 0/2 | - |

- **用户需求**：增加优惠券

## ⭐ 下一步行动

### 先做
1. 拆开订单模块
2. 重新审核
"""
)


def read(repo, text, **audits):
    repo.write({BATON: text, **{f".agent/harness/_quality_audit_{name}.md": each for name, each in audits.items()}})
    return read_foreign_baton(repo.project)


def audit(total, grade, verdict, mode="正常审核"):
    return f"- 审核等级: L3\n- 模式: {mode}\n- **加权总分**：{total}\n- 等级: {grade}\n- 判定: {verdict}\n"


def test_there_is_none_without_a_file_or_with_cockpits_own(repo):
    assert read_foreign_baton(repo.project) is None
    assert read(repo, "\ufeff<!-- cockpit baton 1 -->\nState: DONE\n") is None


def test_the_short_form(repo):
    found = read(repo, baton("START"))
    assert (found.state, found.finished, found.retries, found.request) == (Stage.START, (), 0, "书店")
    assert (found.jumps, found.problem, found.audits) == ((), None, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_the_long_form(repo, encoding):
    found = read(repo, LONG.replace("\n", "\r\n").encode(encoding))
    assert (found.state, found.finished, found.mode) == (Stage.DESIGN, STAGES[:3], "DESIGN_FIX")
    assert (found.retries, found.design_retries, found.jumps) == (1, 2, ())
    assert (found.request, found.next_action) == ("增加优惠券", "拆开订单模块")


def test_english(repo):
    text = "- **Current state**: verify\n- Mode: RETRY_FIX\n- Retries: 2/2\n- [x] Analyze\n- [ ] Design the logo\n"
    found = read(repo, f"{text}\n## Request\nAdd coupons\n\n## Next steps\n- [x] Lint\n- [ ] Run the tests\n")
    assert (found.state, found.mode, found.retries, found.finished) == (Stage.VERIFY, "RETRY_FIX", 2, ("ANALYZE",))
    assert (found.request, found.next_action, found.jumps) == ("Add coupons", "Run the tests", ())


def test_the_latest_audit_of_each_stage_is_shown_and_nothing_is_written(repo):
    found = read(
        repo,
        LONG,
        analysis=audit("50", "D", "打回重做"),
        analysis_v2=audit("70", "C", "❌ 打回修复"),
        analysis_v10=audit("90×50% + 86×50% = 88.0/100", "B（良好）", "✅ 通过", "自检模式（降级）"),
        implement=audit("{计算过程} = {最终分数}", "A/B/C/D", "通过 / 打回修复"),
        judge=b"\xff\x00\xff",
    )
    assert [(each.stage, each.round, each.score, each.grade, each.passed) for each in found.audits] == [
        ("ANALYZE", 10, 88, "B", True),
        ("DESIGN", 1, 61.5, None, False),
        ("IMPLEMENT", 1, None, None, None),
        ("JUDGE", 1, None, None, None),
    ]
    assert (found.audits[0].self_review, found.audits[2].stale, bool(found.audits[3].problem)) == (True, True, True)
    assert not repo.project.state_dir.exists()


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (baton("IMPLEMENT", STAGES[:2]), "not finished: CONFIRM, DESIGN"),
        (baton("DONE"), "not finished: ANALYZE"),
        (baton("DESIGN", STAGES[:3]).replace("CONFIRM - 阶段", "CONFIRM 跳过"), "never"),
        (baton("DESIGN", STAGES[:3], "| quality_audit_analysis | 已打回 | 55 |"), "audit of ANALYZE"),
        (baton("IMPLEMENT", STAGES[:3]).replace("DESIGN - 阶段", "DESIGN - 跳过"), None),
        (baton("VERIFY", ["VERIFY"]), None),
        (baton("FAILED", STAGES[:2]), None),
        (baton("DONE", STAGES, "| quality_audit_judge | 已打回 | 70 |"), None),
    ],
)
def test_jumps_that_one_file_shows(repo, text, flag):
    assert [flag in jump for jump in read(repo, text).jumps] == ([True] if flag else [])


@pytest.mark.parametrize("text", ["", b"\xff\xfe\xff", baton("{START/ANALYZE/DONE}"), baton("SHIPPED"), ">" * 500])
def test_an_unreadable_baton_is_flagged(repo, text):
    found = read(repo, text)
    assert found.state is None
    assert found.problem


def test_jumps_between_two_readings():
    refused = [(stage, target) for stage in TABLE for target in TABLE[stage].values() if illegal_jump(stage, target)]
    assert refused == [(Stage.DONE, Stage.JUDGE), (Stage.DONE, Stage.ANALYZE)]  # only cockpit reopens a run
    assert illegal_jump(Stage.VERIFY, Stage.ANALYZE) is None
    assert illegal_jump(Stage.CONFIRM, Stage.IMPLEMENT, skipped=[Stage.DESIGN]) is None
    assert "CONFIRM" in illegal_jump(Stage.ANALYZE, Stage.DESIGN, skipped=[Stage.CONFIRM])
    assert "IMPLEMENT cannot lead to DONE" in illegal_jump(Stage.IMPLEMENT, Stage.DONE)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("<!-- cockpit baton 1\nState: START -->\n# Baton\n\nState: IMPLEMENT\nStatus: done\n", Stage.IMPLEMENT),
        ("**State:** `done` ✅", Stage.DONE),
        ("状态：START → ANALYZE", Stage.ANALYZE),
        ("State: DESIGN (back from JUDGE -> again)", Stage.DESIGN),
        ("| 当前状态 | ENVIRONMENT |", Stage.JUDGE),
        ("State: DESIGNER", None),
        ("We are DONE", None),
    ],
)
def test_the_claimed_state(text, state):
    assert claimed_state(text) == state


@given(st.text())
@pytest.mark.slow
def test_any_value_gives_a_stage_or_none(value):
    assert claimed_state(f"State: {value}") in (*Stage, None)
