"""How the proof of lines is put to people."""

import pytest

from cockpit.evidence.github_report import as_workflow_log
from cockpit.evidence.judgement import CrossCheck, Finding, JudgedLine, Judgement, LineProof
from cockpit.evidence.line_report import quoted_lines
from cockpit.evidence.moved_lines import followed
from cockpit.evidence.report import as_markdown, as_text, marks_line, summary_marks
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.finding_kinds import FindingKind


def line(number, state, file="a.py", **more):
    return JudgedLine(file=file, line=number, state=state, text=f"code_{number}()", **more)


def judgement(lines, *findings, complete=True):
    proof = LineProof(complete=complete, lines=lines)
    return Judgement(proof=proof, findings=findings, cross_check=CrossCheck(proving=("a", "b")))


PROVEN, UNRUN = line(1, "proven"), line(2, "unrun")
MANY = [line(number, "run", survivor=f"`{number}` could be `0`") for number in range(1, 13)]
DOUBT = Finding(kind=FindingKind.UNPROVEN_CODE, message="Too little is proven.", evidence=quoted_lines(MANY, 7))


@pytest.mark.parametrize(
    ("judged", "marks"),
    [
        (judgement([PROVEN]), "✓ 1 of 1 line proven"),
        (judgement([PROVEN, UNRUN]), "△ 1 of 2 lines proven"),
        (judgement([PROVEN, UNRUN], DOUBT), "! 1 of 2 lines proven"),
        (judgement([PROVEN, line(2, "unknown")]), "✓ 1 of 1 line proven  ○ 1 line not judged"),
        (judgement([line(2, "unknown")]), "○ 1 line not judged"),
        (judgement([PROVEN], complete=False), "○ 1 of 1 line proven  ○ not every line was judged"),
        (
            judgement([PROVEN, line(2, "unknown", cause="out of time")], complete=False),
            "○ 1 of 1 line proven  ○ 1 line not judged (out of time)",
        ),
    ],
)
def test_only_a_whole_proof_gets_a_tick_and_the_tests_claim_no_more_than_they_showed(judged, marks):
    assert marks_line(summary_marks(judged)) == f"✓ 2 tests fail without it  {marks}"


def test_an_unchecked_decision_is_named_before_an_unchecked_value():
    values = [each.model_copy(update={"effect": "other result"}) for each in MANY[:3]]
    assert quoted_lines([*values, MANY[3]], 1).startswith("a.py:4 ")


def test_the_named_lines_are_spread_over_places_and_neighbours_that_never_ran_are_one():
    far = [line(90, "unrun"), line(91, "unrun"), line(92, "proven"), line(93, "unrun"), line(7, "unrun", "b.py")]
    assert quoted_lines([*MANY[:6], *far], 3).split("\n") == [
        "a.py:1  `1` could be `0` and no test would fail",
        "    code_1()",
        "a.py:90-91  no test runs 2 lines here",
        "    code_90()",
        "    code_91()",
        "b.py:7  no test runs it",
        "    code_7()",
        "and 6 more unproven lines",
    ]


def test_a_gap_that_repeats_does_not_crowd_out_the_others():
    same = [JudgedLine(file="a.py", line=number, state="run", text="check()") for number in (100, 200, 300)]
    assert quoted_lines([*same, line(301, "unrun"), line(302, "run")], 3).count("check()") == 1


@pytest.mark.parametrize("findings", [(), (DOUBT,)])
def test_seven_lines_are_named_once_and_the_rest_on_request(findings):
    judged, reason = judgement(MANY, *findings), "and no test would fail"
    assert as_text(judged).count(reason) == 7
    assert "--all-lines" in as_text(judged)
    assert as_text(judged, all_lines=True).count(reason) == 12
    first, _, folded = as_markdown(judged).partition("<details><summary>and 5 more unproven lines")
    assert (first.count(reason), folded.count(reason)) == (7, 5)
    commands = [row for row in as_workflow_log(judged).split("\n") if row.startswith("::") and reason in row]
    assert sorted(commands) == sorted(
        f"::notice title=cockpit%3A unproven,file=a.py,line={each.line}::{each.survivor} {reason}" for each in MANY
    )


def test_quoted_code_stays_text():
    odd = JudgedLine(file="a.py", line=1, state="run", survivor="``` \x1b]0;x\x07\n::error::", text="::error::@all ```")
    assert "\x1b" not in as_text(judgement([odd]))
    assert "\n````\na.py:1" in as_markdown(judgement([odd]))
    assert not any(row.strip().startswith("::error") for row in as_workflow_log(judgement([odd])).split("\n"))


def test_a_line_keeps_its_state_only_while_its_text_stands(repo):
    text = "".join(f"line {number}\n" for number in range(1, 21))
    before = repo.commit({"a.py": text, "gone.py": "x\n", "same.py": "y\n"})
    edited = "new\nnew\n" + text.replace("line 3\n", "three\n").replace("line 5\n", "").replace("7\n", "7\nmore\n", 1)
    after = repo.commit({"a.py": None, "b.py": edited, "gone.py": None})
    lines = [*(line(number, "run") for number in range(1, 9)), line(1, "run", "gone.py"), line(1, "run", "same.py")]
    moved = followed(lines, Change(Git(repo.root), before, after))
    assert [(each.file, each.line, each.text) for each in moved] == [
        *(("b.py", now, f"code_{then}()") for then, now in {1: 3, 2: 4, 4: 6, 6: 7, 7: 8, 8: 10}.items()),
        ("same.py", 1, "code_1()"),
    ]


def test_the_json_holds_a_proof_even_where_no_line_was_tried(repo):
    repo.commit({"cockpit.yaml": "version: 1\nchecks: [{name: tests, run: 'test ! -e a.py'}]\n"})
    repo.write({"a.py": "x = 1\n"})
    assert repo.json("verify")["proof"] == {"complete": False, "lines": []}
