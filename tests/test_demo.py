import json

import pytest

from tests.support import Repo


@pytest.mark.line_proof
def test_the_demo_shows_each_catch_and_goes_round_the_rule_loop(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = Repo(tmp_path, git=False).cockpit("demo", "--json")
    status = json.loads(done.stdout)
    assert (done.returncode, status["state"]) == (0, "DONE")
    assert [[(each["agent"][-1], each["verdict"]) for each in story["attempts"]] for story in status["stories"]] == [
        [("1", "rejected"), ("1", "accepted")],
        [("1", "rejected"), ("1", "rejected"), ("2", "accepted")],
        [("1", "rejected"), ("1", "unavailable"), ("1", "rejected"), ("2", "accepted")],
    ]
    rest = done.stderr
    for moment in (
        "A script plays the person",
        "A fake fix",
        "0 of 4 lines proven",
        "no test runs it",
        "A debug print",
        "3 of 3 lines proven",
        "test_shipping fails",
        "A debug print",
        "rules distill",
        "rules accept",
        "It matches the original mistake",
        "It breaks rule",
    ):
        assert moment in rest
        rest = rest.partition(moment)[2]
    assert any("take out every debug print" in path.read_text() for path in tmp_path.rglob("*-implementer/prompt.md"))
