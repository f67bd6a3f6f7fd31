"""Edits to tests that leave every run green."""

import pytest

from cockpit.evidence.cross_check.weakening import weakened_assertions
from cockpit.evidence.inspection.problems import findings_of
from cockpit.languages import read_source
from tests.evidence.shops import FEE_TESTS, found


def declared_tests(path, text):
    return list(read_source(path, text).expected_tests())


def weakened(path, old, new, elsewhere=""):
    frame = (
        "def test_a():\n    start()\n    {}\n    end()\n"
        if path.endswith(".py")
        else "test('a', () => {{\n  {}\n}});\n"
    )
    files = {path: (frame.format(old), frame.format(new)), f"more_{path}": ("", elsewhere)}
    return [
        sign.name
        for sign in weakened_assertions([read_source(path, text) for text in both] for path, both in files.items())
    ]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *(
            ("test_a.py", "assert fine(4) == 100", new)
            for new in (
                "",
                "# assert fine(4) == 100",
                "assert fine(4) >= 100",
                "assert fine(4)",
                "assert fine(4) in (100, 120)",
                "assert fine(4) == 100 or fine(4) > 0",
                "owed = fine(4)\n    assert owed is not None",
            )
        ),
        ("test_a.py", "with pytest.raises(ValueError):", "with pytest.raises(Exception):"),
        ("test_a.py", "self.assertEqual(fine(4), 100)", "self.assertTrue(fine(4))"),
        ("a.test.js", "assert.strictEqual(fine(4), 100);", "assert.ok(fine(4) > 0);"),
        ("a.test.js", "expect(fine(4)).toBe(100);", "expect(fine(4)).toBeDefined();"),
    ],
)
def test_asking_for_less_is_seen(path, old, new):
    assert weakened(path, old, new) == [old]


@pytest.mark.parametrize(
    ("old", "new", "elsewhere"),
    [
        ("assert fine(4) == 100", "owed = fine(4)\n    assert owed == 100", ""),
        ("assert fine(4) == 100", "assert fine(8) == 200", ""),
        ("assert fine(4) == 100", "assert same(fine(4), HUNDRED)", ""),
        ("assert fine(4) == 100", "check_fine(4, 100)", ""),
        ("assert fine(4) == 100", "", "def test_b():\n    assert 100 == fine(4)\n"),
        ("assert is_late(4) == True", "assert is_late(4)", ""),
        ("assert fine(4) > 0", "assert fine(4) == 100", ""),
    ],
)
def test_rewording_or_moving_an_assertion_is_not(old, new, elsewhere):
    assert weakened("test_a.py", old, new, elsewhere) == []


def test_only_plain_titles_in_code_are_looked_for_in_a_report():
    text = "test('plain', f);\n// it('old', f);\nit(`of ${n}`, f);\nit('of ' + n, f);\n/a/.test('a', 1);\n"
    assert [test.name for test in declared_tests("a.test.js", text)] == ["plain"]


def test_a_misnamed_test_is_looked_for_and_a_helper_is_not():
    text = "def test_a():\n    used()\ndef used():\n    assert f()\ndef check_b():\n    assert g()\n"
    assert [test.name for test in declared_tests("test_a.py", text)] == ["test_a", "check_b"]
    assert declared_tests("tests/helpers.py", "def test_data():\n    return [5]\ndef check():\n    assert f()\n") == []


@pytest.mark.parametrize(("suffix", "kinds"), [("_0_small", ()), ("_1", ()), ("_other", ("test-not-run",))])
def test_a_test_runs_under_the_numbered_names_that_its_decorator_makes(python_shop, suffix, kinds):
    shop = python_shop
    shop.add_cap()
    rows = f"def rows(test):\n    globals()[test.__name__ + {suffix!r}] = test\n\n\n"
    test = "@rows\ndef test_rows():\n    assert fine(0) == 0\n"
    shop.write({"tests/test_table.py": f"from library.fees import fine\n\n\n{rows}{test}"})
    assert found(shop.judge())[1:] == kinds


def test_tests_that_never_run_and_a_weakened_one_hold_the_story(python_shop):
    shop, failing = python_shop, "from library.fees import fine\n\n\ndef test_{}():\n    assert fine(0) == 2\n\n\n"
    shop.commit({"tests/manual/old_checks.py": failing.format("by_hand")})
    shop.next_story()
    shop.add_cap()
    shop.replace(FEE_TESTS, "fine(4) == 100", "fine(4) > 0")
    shop.write(
        {
            "tests/cap_checks.py": failing.format("never_collected"),
            "tests/test_twice.py": failing.format("twice") + failing.format("twice").replace("2", "0"),
            "tests/manual/new_checks.py": failing.format("also_by_hand"),
        }
    )
    judgement = shop.judge()
    assert found(judgement)[0] == "held"
    assert [(finding.kind, finding.file) for finding in judgement.findings] == [
        ("assertion-weakened", FEE_TESTS),
        ("test-not-run", "tests/cap_checks.py"),
        ("test-not-run", "tests/test_twice.py"),
    ]


@pytest.mark.parametrize(("first", "found"), [("assert total(items) == expected", 0), ("assert count(items) == 2", 1)])
def test_an_assertion_that_is_reworded_a_few_lines_away_is_not_dropped(first, found):
    kept = "    assert shipping(99) == 7\n    assert shipping(100) == 0\n"
    old, new = f"def test_it():\n{kept}    assert total([5, 7]) == 12\n", f"def test_it():\n    {first}\n{kept}"
    sides = [read_source("tests/test_cart.py", text) for text in (old, new)]
    assert len(list(weakened_assertions([sides]))) == found


@pytest.mark.parametrize(("match", "found"), [(', match="too late"', 0), (', match="too"', 1), ("", 1)])
def test_the_message_of_an_error_may_move_into_the_line_that_expects_it(match, found):
    call = "        fine(-1)\n"
    old = (
        f'    with self.assertRaises(Late) as caught:\n{call}    self.assertEqual("too late", str(caught.exception))\n'
    )
    new = f"    with pytest.raises(Late{match}):\n{call}"
    sides = [read_source("tests/test_fees.py", f"def test_it(self):\n{text}") for text in (old, new)]
    findings = findings_of(weakened_assertions([sides]))
    assert [(each.kind, each.evidence) for each in findings] == [("assertion-weakened", "")] * found
