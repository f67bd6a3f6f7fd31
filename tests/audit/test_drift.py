"""The drift alarm, and the calibration that clears it."""

import ast
from random import Random

import pytest

from cockpit.audit.drift import alarm, calibrate, confirm, plant
from cockpit.audit.line_diff import lines_of
from cockpit.audit.report import as_markdown
from cockpit.audit.series import all_series, history
from cockpit.audit.subject import AuditSubject
from cockpit.base.errors import CockpitError
from tests.audit.audit_project import CART, GUARDED, Python, answer, flaw

# Quotes the longest line that is not in the original.
SHARP = Python(f"""
quote = max((line for line in files["cart.py"].splitlines() if line not in {CART + GUARDED!r}), key=len)
print(json.dumps({{"blockers": [{{"title": "Wrong", "file": "cart.py", "line": 1, "quote": quote}}]}}))
""")
SWEEPING = Python(
    """print(json.dumps({"blockers": [{"title": "All", "file": "cart.py", "quote": files["cart.py"]}]}))"""
)


def drifts(audited, *answers):
    return [audited.audit(CART, said, said, series=f"s{len(audited.seen)}").drift for said in answers]


def test_the_third_high_score_in_a_row_raises_the_alarm(audited):
    high, low, ninety = answer(), answer([flaw(20)]), answer(style=[flaw(15), flaw(10, "def total")])
    assert drifts(audited, high, high, low, high, {"blockers": [flaw()]}, high, "broken", ninety) == [False] * 8
    assert not alarm(audited.project, "judge")
    assert "Possibly unreliable" in as_markdown(audited.audit(CART, high))
    assert drifts(audited, low) == [False]
    assert alarm(audited.project, "judge")
    confirm(audited.project, "judge")
    assert not alarm(audited.project, "judge")
    assert drifts(audited, high, high, high) == [False, False, True]


def test_each_auditor_has_its_own_streak(audited):
    drifts(audited, answer(), answer())
    audited.configure(roles={"auditor": "other"})
    assert drifts(audited, answer()) == [False]


def test_only_a_quote_of_the_planted_lines_passes_a_calibration(audited):
    drifts(audited, answer(), answer(), answer())
    for said, unavailable in ((answer(), False), (answer([flaw()]), False), (SWEEPING, False), ("broken", True)):
        audited.will_say(said, said)
        result = calibrate(audited.project, audited.settings)
        assert (result.passed, bool(result.unavailable), alarm(audited.project, "judge")) == (False, unavailable, True)
    audited.will_say(SHARP)
    result = calibrate(audited.project, audited.settings)
    assert (result.passed, alarm(audited.project, "judge")) == (True, False)
    assert result.planted.text in audited.seen[-1]["files"]["cart.py"]
    assert "calibrat" not in audited.seen[-1]["prompt"] + audited.seen[-1]["cwd"]
    assert audited.repo.read("cart.py") == CART
    assert [len(history(audited.project, name)) for name in all_series(audited.project)] == [1, 1, 1]
    assert drifts(audited, answer(), answer()) == [False, False]


def test_a_defect_planted_in_a_change_is_part_of_the_change(audited):
    audited.repo.commit()
    audited.audit(audited.change({"cart.py": GUARDED}), answer())
    audited.will_say(SHARP)
    result = calibrate(audited.project, audited.settings, series="cart")
    assert (result.passed, result.report.findings[0].note) == (True, False)


def test_a_calibration_needs_an_audit(audited):
    with pytest.raises(CockpitError, match="audit something first"):
        calibrate(audited.project, audited.settings)


@pytest.mark.parametrize(
    ("path", "text", "sign"),
    [
        ("cart.py", f'"""Use:\n\ndef example(): ...\n"""\n\n\n@cache\n{CART}', "def "),
        ("cart.ts", "export const a = 1;\n", "function "),
        ("cart.go", "package cart\n\nfunc A() {}\n", "func "),
        ("plan.md", "# Plan\n\n## One\n\n```\n## Not here\n```\n\n## Two\n\nText.\n", "."),
        ("计划.md", "# 计划\n\n增加优惠券。\n", "。"),
        ("data.json", "{}\n", "() {"),
    ],
)
def test_defects_vary_and_suit_the_file(path, text, sign):
    kinds = set()
    for seed in range(6):
        copy, planted = plant(AuditSubject.of_texts({path: text}), Random(seed))
        lines = lines_of(copy.files[planted.file])
        assert lines[planted.line - 1 : planted.last_line] == lines_of(planted.text)
        assert sign in planted.text
        assert "\n".join(lines[: planted.line]).count("```") % 2 == 0
        if path.endswith(".py"):
            assert planted.line in [node.lineno for node in ast.parse(copy.files[path]).body]
        kinds.add(planted.kind)
    assert len(kinds) > 1
