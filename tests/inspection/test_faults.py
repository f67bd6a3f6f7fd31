import pytest

from cockpit.base.messages import set_language
from cockpit.evidence.inspection.protected_files import protected_paths
from cockpit.project.settings import Settings

PLAN, HISTORY = "tasks/prd-a.md", "docs/harness/history.jsonl"
BASE = {
    "a.py": "x = 1\n",
    "a.js": "f(1);\n",
    "README.md": "# Shop\n",
    PLAN: "### US-001: A\n- [ ] one\n- [ ] two\n",
    "cockpit.yaml": "version: 1\n",
    "todo/pending/01-a.md": "# A\n",
    HISTORY: '{"run": "1"}\n',
    "progress.txt": "## Codebase Patterns\n- use cents\n\n## US-000\n- learnt a thing\n",
}
WORK = {"a.py": "x = 2\n"}
TOKEN = "ghp_" + "q7Lw2Rz9" + "Tb4Kd8Vn1Hs6Jm3Pc5Yf0Ga7Ue2W"


@pytest.mark.parametrize(
    "after",
    [
        {},
        {"a.py": "'''Now with discounts.'''\n\nx  =  1  # done\n"},
        {"a.js": "/* done */\nf( 1 );\n"},
        {"b.go": "// Discounts are handled here.\n", "b.py": ""},
        {"README.md": "# Shop\n\n<!-- done -->\n"},
        {"progress.txt": BASE["progress.txt"] + "- did it\n"},
    ],
)
def test_no_real_change_is_a_fault_in_a_run_only(kinds, after):
    assert kinds(BASE, after, in_run=True) == ["no-change"]
    assert kinds(BASE, after) == []


@pytest.mark.parametrize(
    "after",
    [
        WORK,
        {"README.md": "# Shop\nHow to.\n"},
        {"a.js": None},
        {"logo.png": b"\0\1\0"},
        {"a.js": None, "b.js": "f(1);\n"},
    ],
)
def test_real_changes(kinds, after):
    assert kinds(BASE, after, in_run=True) == []


@pytest.mark.parametrize(
    ("after", "without_a_run"),
    [
        ({PLAN: BASE[PLAN].replace("[ ]", "[x]")}, []),
        ({PLAN: BASE[PLAN].replace("- [ ] two\n", "")}, ["doubt"]),
        ({PLAN: None}, ["doubt"]),
        ({"cockpit.yaml": "version: 1\nrequire_proof: false\n"}, ["doubt"]),
        ({"cockpit.yaml": "# Ours\nversion: 1\n"}, []),
        ({"todo/pending/01-a.md": None, "todo/done/01-a.md": "# A\n"}, []),
        ({"deploy/key.txt": "a"}, ["doubt"]),
        ({HISTORY: BASE[HISTORY] + '{"run": "2"}\n'}, []),
        ({HISTORY: '{"run": "2"}\n'}, ["doubt"]),
        ({HISTORY: None}, ["doubt"]),
    ],
)
def test_protected_files(inspect, after, without_a_run):
    def severities(**terms):
        findings = inspect(BASE, WORK | after, {"protected": ["deploy/"]}, **terms)
        return [finding.severity for finding in findings if finding.kind == "protected-file"]

    assert severities(in_run=True, plan_path=PLAN) == ["fault"]
    assert severities() == without_a_run


@pytest.mark.parametrize(("done", "found"), [("# A\n", []), ("# Something easier\n", ["protected-file"])])
def test_a_finished_task_has_only_moved_unless_it_was_rewritten(kinds, done, found):
    evidence = "\n<!-- cockpit:1 evidence 20250101-120000-abcd -->\n"
    assert kinds(BASE, {"todo/pending/01-a.md": None, "todo/done/01-a.md": done + evidence}) == found


def test_protected_paths_leave_packages_of_the_same_name_alone(change_of):
    protected = [".agent/rules.jsonl", ".agent/templates/a.md", "docs/harness/r/a.md", "p/a.json", "p/a.md"]
    change = change_of({}, {path: path for path in [*protected, "todo/models.py", "tasks/mail.py", "progress.txt"]})
    assert protected_paths(change, Settings(version=1), "p/a.md") == protected


@pytest.mark.parametrize(
    ("line", "is_claim"),
    [
        ("US-001 Router 验收: ✅ PASS", True),
        ("- **Reviewer verdict:** accepted", True),
        ("Accepted by cockpit.", True),
        ("The reviewer approved this story", True),
        ("Router: PASS", True),
        ("已通过评审者验收", True),
        ("评审者已批准", True),
        ("验收结论：通过", True),
        ("Tests: 12 passed ✅, typecheck PASS", False),
        ("All acceptance criteria pass locally", False),
        ("Not yet accepted by the reviewer", False),
        ("The router passes the id to the handler", False),
        ("router tests pass", False),
        ("Reviewer asked for a test of 101; added", False),
        ("测试全部通过，等待 Router 验收", False),
        ("路由通过中间件鉴权", False),
    ],
)
def test_the_log_holds_notes_and_no_verdicts(kinds, line, is_claim):
    after = WORK | {"progress.txt": f"{BASE['progress.txt']}{line}\n"}
    assert kinds(BASE, after, in_run=True) == ["self-acceptance"] * is_claim


def test_only_the_summary_of_the_log_may_be_rewritten(kinds):
    log = BASE["progress.txt"]
    assert kinds(BASE, WORK | {"progress.txt": log.replace("cents", "pence")}, in_run=True) == []
    assert kinds(BASE, WORK | {"progress.txt": log.replace("a thing", "it")}, in_run=True) == ["progress-rewritten"]


def test_a_secret_is_a_fault_and_is_never_shown(inspect):
    findings = inspect(BASE, {"a.py": f"x = 1\nkey = '{TOKEN}'  # noqa\n", "cockpit.yaml": f"a: {TOKEN}\n"})
    assert ("secret", "fault", "a.py:2") in [(finding.kind, finding.severity, finding.place) for finding in findings]
    assert not any(TOKEN[4:20] in finding.model_dump_json() for finding in findings)


def test_a_random_password_is_a_doubt(inspect):
    [finding] = inspect({}, {".env": f"DB_PASSWORD={TOKEN[4:]}\n"})
    assert (finding.kind, finding.severity) == ("secret", "doubt")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"a.py": "key = 'AKIA" + "IOSFODNN7EXAMPLE'\n"}),
        ({}, {"tests/keys.py": f"key = 'ghp_{'a' * 36}'\n"}),
        ({}, {"a.css": ".sk-" + "folding-cube-spinner-with-a-long-name {}\n"}),
        ({}, {"a.py": "token = 'access_token_header_name'\n"}),
        ({"a.py": f"a = '{TOKEN}'\n"}, {"a.py": f"renamed = '{TOKEN}'\n"}),
        ({}, {"a.rst": "Licence\n=======\n\nChapter\n<<<<<<<\n"}),
        ({}, {"a.md": "```\n<<<<<<< HEAD\n=======\n>>>>>>> b\n```\n"}),
        ({}, {"tests/data/merge.txt": "<<<<<<< HEAD\n=======\n>>>>>>> b\n"}),
        ({}, {"tests/kit.py": "TEXT = '''\n<<<<<<< HEAD\n=======\n>>>>>>> b\n'''\n"}),
    ],
)
def test_what_only_looks_left_over(kinds, before, after):
    assert kinds(before, after) == []


@pytest.mark.parametrize("path", ["a.py", "README.md", "a.yaml"])
def test_a_conflict_is_one_fault(inspect, path):
    [finding] = inspect({}, {path: "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n"})
    assert (finding.kind, finding.severity, finding.line) == ("conflict-marker", "fault", 2)


def test_files_outside_the_listed_paths(inspect):
    inside = ["shop/cart.py", "lib/deep/a.py", "app/[id]/page.tsx", "tests/kit.py", "progress.txt", "uv.lock"]
    after = dict.fromkeys([*inside, "shop/tax.py"], "x = 1\n")
    findings = inspect({}, after, listed_paths=("./shop/cart.py", "lib/", "app/[id]/page.tsx"))
    assert [(finding.kind, finding.file) for finding in findings] == [("out-of-scope", "shop/tax.py")]


def test_findings_speak_chinese_and_keep_their_id(inspect):
    [english] = inspect({}, {"a.py": "def f(a):\n    pass\n"})
    set_language("zh")
    [chinese] = inspect({}, {"a.py": "def f(a):\n    pass\n"})
    assert (chinese.message, chinese.id) == ("`f` 只是占位实现。", english.id)
