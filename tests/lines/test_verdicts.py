"""What follows from line proof: refactorings need no new test, and rewritten tests are compared."""

import pytest

from cockpit.evidence.judgement import Terms
from cockpit.evidence.lines.small_edits import small_edits
from cockpit.evidence.lines.stated_purpose import is_feature_or_fix
from cockpit.evidence.lines.targets import changed_lines
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from tests.evidence.shops import found
from tests.lines.marked import begin, verify

pytestmark = pytest.mark.line_proof

GUARDED = 'def fine(days):\n    if days < -9:\n        raise ValueError("too early")\n    return days * 25\n'
TRIED = "def fine(days):\n    try:\n        return days * 25\n    except TypeError:\n        pass\n"
LIMIT = {
    "limits.py": "def limit(age):\n    if age < 12:\n        return 3\n    return 10\n",
    "tests/test_limits.py": "from limits import limit\n\n\ndef test_child():\n    assert limit(11) == 3\n\n\n"
    "def test_edge():\n    assert limit(12) == 10\n\n\ndef test_adult():\n    assert limit(40) == 10\n",
}
TABLE = "from limits import limit\n\n\ndef test_table():\n    for a, b in %s:\n        assert limit(a) == b\n"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (None, "def fine(days):\n    daily = 25\n    return days * daily\n", ("accepted",)),
        (None, "def fine(days):\n    unused = days + 1\n    return days * 25\n", ("held", "no-proof")),
        (GUARDED, GUARDED.replace("too early", "before the loan").replace("days)", "days: int) -> int"), ("accepted",)),
        (GUARDED, "def fine(days):\n    return 25 * days\n", ("held", "no-proof")),
        (f"@(lambda f: f)\n{GUARDED}", GUARDED, ("held", "no-proof")),
        (TRIED, "def fine(days):\n    return days * 25\n", ("held", "no-proof")),
        (f"{GUARDED}\n\ndef _dead():\n    return 1\n", GUARDED, ("accepted",)),
    ],
    ids=["proven", "a survivor", "types and wording", "no guard", "no decorator", "no handler", "no dead code"],
)
@pytest.mark.slow
def test_a_change_with_no_new_test(repo, old, new, verdict):
    begin(repo, {"fines.py": old} if old else {})
    assert found(verify(repo, {"fines.py": new})) == verdict


@pytest.mark.parametrize(
    ("old", "new", "edit"),
    [
        ("return load(text, age=age)", "return load(text)", "`age=age` was taken out"),
        ("if age is not None: go()", "if age: go()", "`is not None` was taken out"),
        ("return name.lower()", "return name.strip().lower()", "`strip()` was put in"),
        ("return name.strip().lower()", "return name.lower()", "`strip()` was taken out"),
        ("return a >= 10", "return a > 10", "`>=` became `>`"),
        ("return a == None", "return a is None", None),
        ("return os.path.join(a, list(b.keys()))", "return join(a, b)", None),
        ("if a and b: go()", "if a:\n        if b: go()", None),
        ("if a: return 1\n    if b: return 1", "if a or b: return 1", None),
        ("if len(a.b) < 1: go()", "if not a.b: go()", None),
        ("return not a.b(1) == 0", "return a.b(1) != 0", None),
        ("return not a.b(1) == 0", "return a.b(1) == 0", "`not` was taken out"),
        ("if len(a) < 2: go()", "if len(a) == 0: go()", "`< 2` became `==0`"),
        ("if a > 5 and b: go()", "if a <= 5 or not b: return", None),
        ("if a > 5: go()", "if a < 5: return", "`>` became `<`"),
        ("if a == 5 and b: go()", "if a != 5 and b: go()", "`==` became `!=`"),
        (
            "a = a.strip(c)\n    b = b.strip(c)",
            "a = g(a)\n    b = g(b)\ndef g(s):\n    return s.strip(c)",
            None,
        ),
        ("return g(a, tidy=True)\ndef g(a, tidy):\n    return a", "return g(a)\ndef g(a):\n    return a", None),
        (
            "if a == 'x' or g(a): go()\ndef g(a):\n    if a == 'x': go()\n    return 1 + a",
            "if g(a): go()\ndef g(a):\n    if a == 'x': go()\n    return a + 1",
            None,
        ),
        (
            "if a == 'x' or g(a): go()\ndef g(a):\n    return 1 + a",
            "if g(a): go()\ndef g(a):\n    return a + 1",
            '`a=="x" or` was taken out',
        ),
        ("return say('no such book: %s', a)", "return say('no such book: %r', a)", None),
        ("return sum(prices)", "return sum(each for each in prices)", None),
    ],
)
def test_an_edit_that_is_itself_a_mutant(repo, old, new, edit):
    commits = [repo.commit({"a.py": f"def f(a):\n    {body}\n"}) for body in (old, new)]
    files = Change(Git(repo.root), *commits).files
    edits = [words for _, _, words in small_edits(changed_lines(files), changed_lines(files, removed=True))]
    assert edits == ([edit] if edit else [])


@pytest.mark.slow
def test_an_assertion_that_is_lost_on_the_way_into_a_helper_is_found(repo):
    head = "from limits import limit\n\n\n"
    old = "def test_it():\n    assert limit(11) == 3\n    assert limit(12) == 10\n"
    new = (
        "def check(a, b, c, d):\n    assert limit(a) == b\n    limit(c)\n\n\ndef test_it():\n    check(11, 3, 12, 10)\n"
    )
    begin(repo, {**LIMIT, "tests/test_limits.py": head + old})
    [finding] = verify(repo, {"tests/test_limits.py": head + new}).findings
    assert (finding.kind, "limits.py:4  `10` could be `11`" in finding.evidence) == ("assertion-weakened", True)


@pytest.mark.parametrize(
    ("path", "subject", "verdict"),
    [
        ("renovate.json", "Add renovate", ("accepted",)),
        ("sonar-project.properties", "Release", ("accepted",)),
        ("logos/dark.svg", "Fix the logo", ("accepted",)),
        ("example/late.py", "Show a late fine", ("accepted",)),
        ("demo/fine.py", "Add a demo", ("accepted",)),
        ("benchmark/load.py", "Time the fines", ("accepted",)),
        ("fines.bench.js", "Add a benchmark of fines", ("accepted",)),
        ("rates.png", "A new logo", ("accepted",)),
        ("scripts/release.sh", "Fix the release script", ("accepted",)),
        ("scripts/load.sh", "chore: move the load into a script", ("accepted",)),
        ("docs/src/markdown/faq.md", "Fix broken links", ("accepted",)),
        ("site/index.html", "A new front page", ("accepted",)),
        ("library_scripts/write_rates.py", "Use a plain dict", ("accepted",)),
        ("tables/late.html", "Lower the rates", ("held", "no-proof")),
        ("letters/base.html", "A new head", ("held", "no-proof")),
        ("views/late.ejs", "A new head", ("held", "no-proof")),
        ("native/late.c", "Lower the rates", ("held", "no-proof")),
        ("packaging/setup.py", "Modernize the build", ("accepted",)),
        ("library/src/letter.md", "Fix the letter", ("held", "no-proof")),
        ("rates.json", "Lower the rates", ("held", "no-proof")),
        ("tables/late.yaml", "Lower the rates", ("held", "no-proof")),
        ("library/late.yaml", "Lower the rates", ("held", "no-proof")),
        ("migrations/1.sql", "Lower the rates", ("held", "no-proof")),
        ("scripts/remind.py", "Add reminders", ("held", "no-proof")),
    ],
)
@pytest.mark.slow
def test_what_is_no_part_of_the_product_needs_no_test(repo, path, subject, verdict):
    begin(repo, {"library/load.py": "load = ['rates.json', 'tables', 'due.html']\n", "letters/due.html": "Due"})
    repo.commit({path: "late = 1\n"}, subject)
    assert found(verify(repo, {}, "HEAD^")) == verdict


@pytest.mark.parametrize(
    ("product", "subject", "verdict"),
    [("src", "Tidy", "accepted"), ("src", "Fix the run", "held"), ("library", "Tidy", "held")],
)
@pytest.mark.slow
def test_code_beside_a_src_folder_is_no_part_of_the_product(repo, product, subject, verdict):
    begin(repo, {f"{product}/load.py": "late = 1\n", "downstream/run_all.py": "go(1)\n"})
    repo.commit({"downstream/run_all.py": "go(2)\n"}, subject)
    assert verify(repo, {}, "HEAD^").verdict == verdict


@pytest.mark.parametrize(
    ("mention", "verdict"),
    [
        ("# From tools/rates.py", "accepted"),
        ('"""From tools/rates.py"""', "accepted"),
        ("run('tools/rates.py')", "held"),
    ],
)
def test_a_script_that_only_a_comment_names_is_no_part_of_the_product(repo, mention, verdict):
    begin(repo, {"library/load.py": f"{mention}\n", "tools/rates.py": "go(1)\n"}, limits={"proof_seconds": 0})
    repo.commit({"tools/rates.py": "go(2)\n"}, "Use the new list")
    assert verify(repo, {}, "HEAD^").verdict == verdict


@pytest.mark.parametrize(
    ("name", "in_product", "verdict"),
    [
        ("late_result.json", "", "accepted"),
        ("late_result.json", "FOLDER = 'assets'\n", "held"),
        ("late.json", "", "held"),
    ],
)
def test_a_folder_of_results_that_only_tests_name_is_test_data(repo, name, in_product, verdict):
    test = f"from fines import fine\ndef test_late(): assert fine(2) == int(open('assets/{name}').read())\n"
    code = in_product + "def fine(days):\n    return days * 25\n"
    begin(repo, {"fines.py": code, f"assets/{name}": "50", "tests/test_late.py": test}, limits={"proof_seconds": 0})
    assert verify(repo, {"assets/early.json": "0"}).verdict == verdict


def test_the_settings_can_take_such_a_folder_back_as_source(repo):
    test = "from fines import fine\ndef test_late(): assert fine(2) == int(open('assets/late_result.json').read())\n"
    files = {"assets/late_result.json": "50", "tests/test_late.py": test}
    begin(repo, files, limits={"proof_seconds": 0}, test_paths=["!assets/"])
    assert found(verify(repo, {"assets/early.json": "0"})) == ("held", "no-proof")


def test_a_doubt_that_rests_on_the_rows_of_one_table_names_the_first(repo):
    begin(repo)
    rows = "".join(f"    '{name}': {rate},  <<run\n" for name, rate in (("a", 3), ("b", 5), ("c", 7), ("d", 9)))
    tests = "from rates import RATES\ndef test_rates(): assert len(RATES.copy()) == 4\n"
    judgement = verify(repo, {"rates.py": f"RATES = {{\n{rows}}}\n", "tests/test_rates.py": tests})
    assert "unproven-code" in found(judgement)
    assert [line.minor for line in judgement.proof.unproven].count(False) == 1


@pytest.mark.slow
def test_lines_that_change_nothing_are_a_doubt_only_while_an_agent_is_at_work(repo):
    begin(repo)
    checks = "".join(f"    {name}(days)  <<run\n" for name in ("int", "float", "abs"))
    test = "from loans import weeks\ndef test_it(): assert weeks(15) == 2\n"
    change = {"loans.py": f"def weeks(days):\n{checks}    return days // 7\n", "tests/test_loans.py": test}
    assert found(verify(repo, change)) == ("held", "unproven-code")
    repo.commit({}, "Add weeks")
    assert found(verify(repo, change, "HEAD^")) == ("accepted",)


def test_a_test_with_no_assertion_proves_that_an_error_is_gone(repo):
    begin(repo)
    test = "from fines import fine\n\n\ndef test_unknown():\n    fine(None)\n"
    change = {"fines.py": "def fine(days):\n    return (days or 0) * 25\n", "tests/test_unknown.py": test}
    assert found(verify(repo, change)) == ("accepted",)


@pytest.mark.parametrize(("subject", "verdict"), [("Simplify fines", "accepted"), ("Negative days", "held")])
@pytest.mark.slow
def test_a_small_edit_is_only_named_in_a_commit_that_is_a_refactoring(repo, subject, verdict):
    begin(repo, {"fines.py": "def fine(days):\n    return abs(days) * 25\n"})
    repo.commit({"fines.py": "def fine(days):\n    return days * 25\n"}, subject)
    judgement = verify(repo, {}, "HEAD^")
    said = "".join((*judgement.notes, *(each.evidence for each in judgement.findings)))
    assert (judgement.verdict, "was taken out, and no test tells" in said) == (verdict, True)


CAUGHT = "def fine(days):\n    try:\n        return days * 25\n    except TypeError as e:\n        return str(e)\n"
TWO = "def fine(days):\n    return days * 25\ndef b(n):\n    return %s\ndef c(n):\n    return %s\n"
BASED = "class Loans(%s):\n    pass\ndef fine(days):\n    return days * 25\n"
DEFAULT = "%sdef fine(days%s):\n    return days * 25\n"


@pytest.mark.parametrize(
    ("old", "new", "subject", "verdict"),
    [
        (CAUGHT, CAUGHT.replace("as e", "as error").replace("(e)", "(error)"), "Fix a warning", "accepted"),
        (CAUGHT, CAUGHT.replace("as e", "as error"), "Fix a warning", "held"),
        (TWO % ("-n", "+n"), TWO % ("+n", "-n"), "Fix the signs", "held"),
        (DEFAULT % ("", "=None"), DEFAULT % ("", ""), "chore: ask for the days", "accepted"),
        (DEFAULT % ("", "=None"), DEFAULT % ("", ""), "Ask for the days", "held"),
        (DEFAULT % ("@(lambda f: f)\n", ""), DEFAULT % ("", ""), "Tidy", "held"),
        (DEFAULT % ("@(lambda f: f)\n" * 2, ""), DEFAULT % ("@(lambda g: g)\n", ""), "Tidy", "held"),
        (DEFAULT % ("@(lambda f: f)\n", ""), DEFAULT % ("@(lambda g: g)\n", ""), "Tidy", "accepted"),
        (DEFAULT % ("@(lambda f: f)\n", ""), DEFAULT % ("@(lambda g: g)\n", ""), "Another wrapper", "held"),
        (DEFAULT % ("", ""), DEFAULT % ("@(lambda g: g)\n", ""), "Tidy", "held"),
        (BASED % "dict", BASED % "list", "Tidy", "accepted"),
        (BASED % "dict", BASED % "list", "Loans in order", "held"),
    ],
    ids=[
        "a local name",
        "half of one",
        "swapped bodies",
        "a signature",
        "one unannounced",
        "a decorator",
        "one of two",
        "another decorator",
        "another unannounced",
        "a new decorator",
        "a base",
        "a base unannounced",
    ],
)
@pytest.mark.slow
def test_a_commit_that_changes_no_line_with_a_mutant(repo, old, new, subject, verdict):
    begin(repo, {"fines.py": old})
    repo.commit({"fines.py": new}, subject)
    assert verify(repo, {}, "HEAD^").verdict == verdict


@pytest.mark.slow
def test_a_handler_may_move_within_its_function(repo):
    handled = "    try:\n        %s\n    except TypeError:\n        pass\n"
    between = "    due = days * 25\n" * 9
    begin(repo, {"fines.py": f"def fine(days):\n{between}{handled % 'return due'}"})
    new = f"def fine(days):\n{handled % 'days = days'}{between}    return due\n"
    assert found(verify(repo, {"fines.py": new})) == ("accepted",)


SPARE = "def fine(days):\n    spare = days * %s\n    return days * 25\n"
LOOSE = "def fine(days):\n    global last; last = %s\n    return days * 25\n"
CAPPED = "def fine(days):\n    if %s:\n        days = days\n    return days * 25\n"


@pytest.mark.parametrize(
    ("old", "new", "subject", "verdict"),
    [
        (SPARE % 25, SPARE.replace("days * %s", "25 * days"), "Tidy", "accepted"),
        (SPARE % 25, SPARE.replace("days * %s", "25 * days"), "Spare days", "accepted"),
        (LOOSE % "days * 25", LOOSE % "25 * days", "Spare days", "accepted"),
        (LOOSE % "days * days", LOOSE % "pow(days, days)", "Spare days", "held"),
        (SPARE % 25, SPARE % 30, "Tidy", "held"),
        (CAPPED % "days < 90", CAPPED % "90 > days", "Tidy", "held"),
    ],
    ids=["minor", "no effect", "the same state", "another state", "a new value", "a limit"],
)
@pytest.mark.slow
def test_which_survivors_may_stand_in_a_commit(repo, old, new, subject, verdict):
    begin(repo, {"fines.py": old})
    repo.commit({"fines.py": new}, subject)
    judgement = verify(repo, {}, "HEAD^")
    assert (judgement.verdict, len(judgement.proof.unproven) > 0) == (verdict, True)
    assert all("fines.py:2" in each.evidence for each in judgement.findings)


def test_code_for_an_old_version_may_go_untested(repo):
    fine = "def fine(days):\n%s    return days * 25\n"
    imports = "import sys\ntry:\n    import json\nexcept ImportError:\n    json = load()\n"
    begin(repo, {"fines.py": imports + fine % "    if sys.version_info < (3,):\n        days = long(days)\n"})
    assert found(verify(repo, {"fines.py": "import json\n" + fine % ""})) == ("accepted",)


@pytest.mark.parametrize(("readme", "verdict"), [("Fines.", "accepted"), ("Raises Late.", "held")])
@pytest.mark.slow
def test_a_class_and_a_constant_that_nothing_names_may_go(repo, readme, verdict):
    fine = "def fine(days):\n    return days * 25\n"
    begin(repo, {"fines.py": f"GRACE = 3\nclass Late(Exception):\n    pass\n{fine}", "README.md": readme})
    assert verify(repo, {"fines.py": fine}).verdict == verdict


@pytest.mark.slow
def test_new_lines_for_another_version_need_no_test(repo):
    begin(repo)
    fallback = "try:\n    import json\nexcept ImportError:\n    A = id(1)\n    B = id(2)\n    C = id(3)\n"
    judgement = verify(repo, {"fines.py": fallback + repo.read("fines.py")})
    assert (found(judgement), len(judgement.proof.unproven)) == (("accepted",), 3)


@pytest.mark.parametrize(("sign", "verdict"), [("==", ("accepted",)), ("!=", ("held", "unproven-code"))])
@pytest.mark.slow
def test_unrun_lines_for_another_platform_count_only_if_tests_take_their_branch(repo, sign, verdict):
    begin(repo)
    branch = f"    if sys.platform {sign} 'win32':\n        if days is None:\n" + "            note(days)\n" * 4
    code = f"import sys\ndef late(days):\n{branch}    return days + 1\n"
    test = "from loans import late\ndef test_late(): assert late(1) == 2\n"
    assert found(verify(repo, {"loans.py": code, "tests/test_loans.py": test})) == verdict


def test_a_change_whose_tests_are_for_another_platform_says_so(repo):
    begin(repo, limits={"proof_seconds": 0})
    test = (
        "import sys, pytest\nfrom fines import fine\n@pytest.mark.skipif(sys.platform != 'win32', reason='Windows')\n"
    )
    test += "def test_early():\n    assert fine(-1) == 0\n"
    judgement = verify(
        repo, {"fines.py": "def fine(days):\n    return max(days, 0) * 25\n", "tests/test_early.py": test}
    )
    [doubt] = [each for each in judgement.findings if each.kind == "no-proof"]
    assert "Its tests are skipped on this machine: test_early." in doubt.message


def test_a_commit_that_says_it_fixes_something_needs_a_test(repo):
    begin(repo)
    repo.commit({"fines.py": "def fine(days):\n    return abs(days) * 25\n"}, "Fix fines for negative days")
    assert found(verify(repo, {}, "HEAD^")) == ("held", "no-proof")


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (Terms(subjects=("feat(cart): round totals",)), True),
        (Terms(subjects=("Tidy up", "cart: add coupons")), True),
        (Terms(subjects=("修复运费",)), True),
        (Terms(subjects=("refactor: add a helper", "Fix typo", "Use pathlib", "Add type hints")), False),
        (Terms(subjects=("Add non-Linux CI jobs", "chore: fix the docs build", "Add demo page")), False),
        (Terms(subjects=("[pre-commit.ci] auto fixes from hooks", "Require Go 1.23 (fixes #187)")), False),
        (Terms(subjects=("Fix pylint errors", "Drop an unused argument", "Run go fix ./...")), False),
        (Terms(subjects=("feat: add example", "Fix quadratic time of joins")), False),
        (Terms(subjects=("fix: types",)), False),
        (Terms(subjects=("chore: add tags", "Fix staticcheck issues")), False),
        (Terms(subjects=("chore: fix the rounding",)), True),
        (Terms(subjects=("Minor style fixes", "Support Python 3.12, drop 3.7", "Fix a deprecation warning")), False),
        (Terms(subjects=("Fix the style of buttons",)), True),
        (Terms(subjects=("Fix types of coupons that expire",)), True),
        (Terms(subjects=("feat: add test mode",)), True),
        (Terms(subjects=("fix: redundant slash in links",)), True),
        (Terms(subjects=("Fixes #187",)), True),
        (Terms(subjects=("Add coupons and tests",)), True),
        (Terms(subjects=("Fix rounding in tests of totals",)), True),
        (Terms(about="Discounts\nRefactor as needed."), True),
        (Terms(about="Simplify the totals\n"), False),
    ],
)
def test_what_is_a_feature_or_a_fix(terms, expected):
    assert is_feature_or_fix(terms) is expected


def test_tests_merged_into_a_table_are_not_lost(repo):
    begin(repo, LIMIT)
    judgement = verify(repo, {"tests/test_limits.py": TABLE % [(11, 3), (12, 10)]})
    assert found(judgement) == ("accepted",)
    assert "Tests were rewritten, and catch every mutant that the old ones caught." in judgement.notes


@pytest.mark.slow
def test_a_row_that_is_lost_on_the_way_is_shown_by_its_mutant(repo):
    begin(repo, LIMIT)
    [finding] = verify(repo, {"tests/test_limits.py": TABLE % [(11, 3), (40, 10)]}).findings
    assert finding.kind == "tests-lost"
    assert finding.evidence.startswith(
        "limits.py:2  `<` could be `<=` and no test would fail now; tests.test_limits > test_edge did\n"
    )


@pytest.mark.slow
def test_a_test_that_only_goes_is_lost_whatever_the_others_catch(repo):
    begin(repo, LIMIT)
    kept = LIMIT["tests/test_limits.py"].partition("\n\ndef test_adult")[0]
    assert found(verify(repo, {"tests/test_limits.py": kept})) == ("held", "tests-lost")


@pytest.mark.slow
def test_a_new_case_in_a_module_that_another_test_imports_is_proof(repo):
    cases = "CASES = %s\ndef test_some(): assert CASES\n"
    user = "from fines import fine\nfrom test_cases import CASES\n"
    user += "def test_each(): assert all(fine(a) == b for a, b in CASES)\n"
    begin(repo, {"tests/test_cases.py": cases % [(4, 100)], "tests/test_all.py": user}, limits={"proof_seconds": 0})
    fixed = "def fine(days):\n    return max(days, 0) * 25\n"
    judgement = verify(repo, {"fines.py": fixed, "tests/test_cases.py": cases % [(4, 100), (-1, 0)]})
    assert judgement.cross_check.proving == ("tests.test_all > test_each",)


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [("[]", ("held", "assertion-weakened")), ("[[11, 3], [12, 10]]", ("accepted",))],
    ids=["emptied", "without a needless row"],
)
def test_data_that_gets_shorter_is_compared_like_rewritten_tests(repo, rows, verdict):
    test = "import json\n" + TABLE % "json.load(open('tests/ages.json'))"
    begin(repo, LIMIT | {"tests/test_limits.py": test, "tests/ages.json": "[[11, 3], [12, 10], [40, 10]]"})
    assert found(verify(repo, {"tests/ages.json": rows})) == verdict


def test_a_refactoring_may_rename_a_function_too(repo):
    begin(repo, {"fines.py": "def fine(days):\n    return _rate() * days\n\n\ndef _rate():\n    return 25\n"})
    new = "def fine(days):\n    daily = rate()\n    return daily * days\n\n\ndef rate():\n    return 25\n"
    assert found(verify(repo, {"fines.py": new})) == ("accepted",)


@pytest.mark.parametrize(("tag", "verdict"), [("generate", "accepted"), ("linux", "held")])
def test_a_program_that_no_build_takes_in_is_no_part_of_the_product(repo, tag, verdict):
    program = f'//go:build {tag}\n\npackage main\n\nfunc main() {{ write("tables", %d) }}\n'
    begin(repo, {"tables.go": program % 1}, limits={"proof_seconds": 0})
    repo.commit({"tables.go": program % 2}, "Write the longer table")
    assert verify(repo, {}, "HEAD^").verdict == verdict


def test_the_settings_of_a_tool_are_no_product_for_being_in_a_manifest(repo):
    begin(repo, {"pyproject.toml": "[tool.sdist]\ninclude = ['pages.yml']\n"}, limits={"proof_seconds": 0})
    repo.commit({"pages.yml": "theme: dark\n"}, "Move the docs to another tool")
    assert found(verify(repo, {}, "HEAD^")) == ("accepted",)


@pytest.mark.parametrize(
    ("more", "subject", "verdict"),
    [
        ({}, "chore: update the demo", "accepted"),
        ({}, "A shorter checkout", "held"),
        ({"web/app.test.js": "go()\n"}, "chore: update the demo", "held"),
        ({"src/serve.py": "FOLDER = 'web'\n"}, "chore: update the demo", "held"),
    ],
    ids=["apart", "no upkeep", "tested", "named"],
)
def test_a_demo_beside_a_src_folder_is_no_part_of_the_product(repo, more, subject, verdict):
    begin(repo, {"src/load.py": "late = 1\n", "web/src/main.js": "go(1)\n", **more}, limits={"proof_seconds": 0})
    repo.commit({"web/src/main.js": "go(2)\n", "web/app.vue": "<p>Fines</p>\n"}, subject)
    assert verify(repo, {}, "HEAD^").verdict == verdict


def test_overloads_leave_a_function_as_it_was(repo):
    head = "def fine(\n    days: %s,\n):\n"
    old, overload = head % "Any" + "    return days * 25\n", "@overload\n" + head + "    ...\n"
    new = overload % "Any" + overload % "int" + old.replace("(\n", "(  # either\n")
    files = Change(Git(repo.root), repo.commit({"a.py": old}), repo.commit({"a.py": new})).files
    assert not changed_lines(files).statements


@pytest.mark.parametrize(("folder", "verdict"), [("benchmark", "accepted"), ("scripts", "held")])
def test_a_feature_that_is_only_in_a_benchmark_needs_no_test(repo, folder, verdict):
    begin(repo, {f"{folder}/late.py": "go(1)\n"}, limits={"proof_seconds": 0})
    repo.commit({f"{folder}/late.py": "go(1)\ngo(2)\n"}, "Add the second rate")
    assert verify(repo, {}, "HEAD^").verdict == verdict


@pytest.mark.slow
def test_a_default_value_is_tried_at_load_though_a_subprocess_runs_it_too(repo):
    code = "def fee(\n    kilos,\n    is_late=True,\n):\n    return kilos * 3 if is_late else kilos\n"
    tool = (
        "import subprocess, sys\ndef test_tool(): assert not subprocess.call([sys.executable, '-c', 'import fees'])\n"
    )
    old = "from fees import fee\ndef test_fee():\n    assert fee(2) == 6\n    assert fee(2, is_late=False) == 2\n"
    new = "from fees import fee\ndef test_fee():\n    assert [fee(2), fee(2, is_late=False)] == [6, 2]\n"
    begin(repo, {"fees.py": code, "tests/test_tool.py": tool, "tests/test_fees.py": old})
    assert found(verify(repo, {"tests/test_fees.py": new})) == ("accepted",)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [("assert days > -9, 'too early'", ("accepted",)), ("assert days > -5", ("held", "no-proof"))],
    ids=["its message", "its limit"],
)
def test_an_edit_to_what_an_assert_lets_through_needs_a_test(repo, check, verdict):
    code = "def fine(days):\n    %s\n    return days * 25\n"
    begin(repo, {"fines.py": code % "assert days > -9"})
    assert found(verify(repo, {"fines.py": code % check})) == verdict


@pytest.mark.parametrize(("module", "verdict"), [("_old", ("accepted",)), ("old", ("held", "no-proof"))])
def test_a_private_module_that_nothing_names_may_go(repo, module, verdict):
    begin(repo, {f"{module}.py": "import os\nif os.sep:\n    os.umask(0)\n"})
    assert found(verify(repo, {f"{module}.py": None})) == verdict
