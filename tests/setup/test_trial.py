"""`doctor --try`."""

import json
import sys

UNITTEST = f"{sys.executable} -m unittest"
HEAD = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): open('built')\n"


def tried(repo, files, *checks):
    settings = {"version": 1, "agents": {"mine": {"kind": "command", "command": "git"}}, "checks": checks}
    repo.commit({**files, "cockpit.yaml": json.dumps(settings)})
    done = repo.cockpit("doctor", "--try", "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, repo.git("status", "--porcelain")) == (0 if document["ok"] else 1, "")
    return document, {item["name"][4:]: item for item in document["items"] if item["name"].startswith("try:")}


def test_each_check_runs_once_in_a_copy_and_says_what_evidence_it_gives(repo):
    document, items = tried(
        repo,
        {"test_a.py": HEAD, "test_b.py": f"{HEAD}    def test_b(self): self.assertEqual(0, 7)\n"},
        {"name": "build", "layer": "build", "run": "touch built"},
        {"name": "good", "run": f"{UNITTEST} test_a"},
        {"name": "red", "run": f"{UNITTEST} test_b"},
        {"name": "script", "run": "true"},
    )
    assert [item["status"] for item in items.values()] == ["ok", "ok", "warning", "warning"]
    assert [(each["passed"], each["tests"]) for each in document["tried"]] == [
        (True, None),
        (True, {"passed": 1, "failed": 0, "skipped": 0}),
        (False, {"passed": 1, "failed": 1, "skipped": 0}),
        (True, None),
    ]
    assert "test_b.T > test_b: AssertionError: 0 != 7" in items["red"]["detail"]
    assert "exit code only" in items["script"]["detail"] and "{junit}" in items["script"]["fix"]
    assert "✓ tried good: 1 of 1 test passed in" in repo.cockpit("doctor", "--try").stdout


def test_a_check_that_can_show_nothing_is_a_problem(repo):
    _, items = tried(
        repo,
        {"test_a.py": "import gone", "none.py": "import unittest; unittest.main(exit=False)"},
        {"name": "unloadable", "run": UNITTEST},
        {"name": "silent", "run": "true {junit}"},
        {"name": "absent", "run": "cd . && no-such-runner"},
        {"name": "idle", "run": f"{sys.executable} none.py"},
    )
    assert [item["status"] for item in items.values()] == ["problem", "problem", "problem", "warning"]
    assert "No module named 'gone'" in items["unloadable"]["detail"]
    assert items["idle"]["detail"] == "its runner found no test"


def test_broken_settings_are_reported_and_nothing_is_tried(repo):
    repo.commit({"cockpit.yaml": "version: 1\nagnets: {}\n"})
    assert repo.json("doctor", "--try")["tried"] == []
