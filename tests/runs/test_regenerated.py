"""What passed is what is committed: files that checks regenerate, their output, and the snapshots that they write."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cockpit.evidence.verification import verify_checkout
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from tests.cast import CHECK, PLAN, kinds, plan, verdicts
from tests.evidence.shops import PYTEST, found
from tests.support import wait_for

GENERATE = {"name": "generate", "layer": "static", "run": "sed 's/^/RATE = /' rate.in > src/rate.py"}
RATE = {"rate.in": "1\n", "src/rate.py": "RATE = 1\n"}
NEW_RATE = {"write": {"rate.in": "2\n"}}
STAMP = "date +%s%N"


def committed(shop, path):
    assert shop.git("status", "--porcelain", "--untracked-files=no") == ""
    return shop.git("show", f"HEAD:{path}")


def test_regenerated_code_is_reviewed_and_committed_and_is_in_any_scope(shop):
    scoped = plan().replace("\n**Acceptance", "\n**Files:** `rate.in`, `src/us_001.py`\n\n**Acceptance")
    more = GENERATE | {"run": f"{GENERATE['run']}; grep -q 1 rate.in || echo 'NEW = 1' > src/new.py"}
    shop.set_up(RATE | {PLAN: scoped}, checks=[more], roles=["reviewer"])
    state = shop.script(implementer=[{"write": {"rate.in": "2\n", "src/us_001.py": "VALUE = 1\n"}}]).run()
    assert (state.stage, state.accepted[0].story.paths, state.excused()) == (
        Stage.DONE,
        ("rate.in", "src/us_001.py"),
        [],
    )
    assert (committed(shop, "src/rate.py"), committed(shop, "src/new.py")) == ("RATE = 2", "NEW = 1")
    assert "+RATE = 2" in shop.prompts("reviewer")[0]


@pytest.mark.parametrize(
    ("text", "settings", "kind"),
    [("2  # type: ignore\n", {}, "suppression"), ("2\n", {"protected": ["src/rate.py"]}, "protected-file")],
)
@pytest.mark.slow
def test_the_detectors_read_what_was_regenerated(shop, text, settings, kind):
    state = shop.set_up(RATE, checks=[GENERATE], **settings).script(implementer=[{"write": {"rate.in": text}}]).run()
    assert [(each.kind, each.file, each.severity) for each in state.waivable] == [(kind, "src/rate.py", "doubt")]
    shop.person.waive(state.waivable[0].id, "it is generated")
    assert (shop.resume().stage, committed(shop, "src/rate.py")) == (Stage.DONE, f"RATE = {text.strip()}")


def test_what_was_stale_before_is_committed_but_needs_no_proof(shop):
    shop.set_up(RATE | {"rate.in": "2\n"}, checks=[GENERATE], require_proof=True)
    assert shop.script(implementer=[{"write": {"README.md": "Rates\n"}}]).run().stage is Stage.DONE
    assert committed(shop, "src/rate.py") == "RATE = 2"


def test_a_file_that_differs_each_time_is_put_back_unless_more_than_its_time_changed(shop):
    header = f"{{ echo \"# $({STAMP})\"; sed 's/^/RATE = /' rate.in; }} > src/rate.py"
    run = f"{header}; {STAMP} > built; echo $$ > pid; echo again >> count"
    files = RATE | {"src/rate.py": "# 1700000000\nRATE = 1\n", "built": "1700000000\n", "pid": "1\n", "count": ""}
    state = shop.set_up(files, checks=[GENERATE | {"run": run}]).script(implementer=[NEW_RATE]).run()
    assert (state.stage, verdicts(state)) == (Stage.DONE, [("a", "accepted")])
    assert [committed(shop, path)[-8:] for path in ("src/rate.py", "built", "pid", "count")] == [
        "RATE = 2",
        "00000000",
        "1",
        "",
    ]


def test_a_stop_among_the_checks_does_not_make_their_files_the_persons(shop):
    mark = shop.outside / "stopped"
    stop = f"grep -q 1 rate.in || test -e '{mark}' || {{ touch '{mark}'; tail -f /dev/null; }}"
    shop.set_up(RATE, checks=[GENERATE | {"run": f"{GENERATE['run']}; {stop}"}]).script(implementer=[NEW_RATE])
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(shop.run)
        wait_for(mark.exists)
        shop.person.halt("stop")
    assert (running.result().question.topic, shop.read("src/rate.py")) == (Topic.PAUSED, "RATE = 2\n")
    assert (shop.resume().stage, committed(shop, "src/rate.py")) == (Stage.DONE, "RATE = 2")


def test_an_edit_made_meanwhile_stays_the_persons_and_nothing_is_taken_in(shop):
    editor = shop.outside / "editor.sh"
    editor.write_text(f"grep -q 1 rate.in || {{ echo mine > '{shop.root}/src/cart.py'; : > '{editor}'; }}")
    shop.set_up(RATE, checks=[GENERATE | {"run": f"{GENERATE['run']}; sh '{editor}'"}])
    question = shop.script(implementer=[NEW_RATE]).run().question
    assert question.summary == "Changed outside the run: src/cart.py."
    assert (shop.read("src/cart.py"), shop.read("src/rate.py")) == ("mine\n", "RATE = 1\n")


def test_a_fixture_that_a_test_uses_up_is_put_back(shop):
    shop.set_up({"queue": "job\n"}, checks=[{"name": "tests", "run": "grep -q job queue && : > queue"}])
    assert (shop.run().stage, committed(shop, "queue")) == (Stage.DONE, "job")


def test_what_a_final_check_regenerates_is_committed_at_the_end_and_in_the_merge(shop):
    join = GENERATE | {"run": "cat parts/* > all", "when": "final"}
    shop.set_up({"parts/a": "a\n", "all": "a\n"}, checks=[CHECK, join])
    state = shop.script(implementer=[{"write": {"parts/b": "b\n"}}]).run()
    assert (state.stage, committed(shop, "all")) == (Stage.DONE, "a\nb")
    shop.git("switch", "-q", "main")
    main = shop.commit({"parts/c": "c\n"})
    shop.git("switch", "-q", state.branch)
    shop.person.approve(merge=True)
    assert (shop.settle().merged_into, committed(shop, "all")) == ("main", "a\nb\nc")
    assert shop.git("rev-parse", "main^2") == main


def test_verify_judges_the_regenerated_files_and_leaves_the_stale_ones(shop):
    tests = {"name": "tests", "run": 'grep -q "= $(cat rate.in)" src/rate.py && ! grep -q 3 src/rate.py'}
    shop.set_up(RATE, checks=[GENERATE, tests])
    for text, expected in [("2\n", ("accepted",)), ("2\n", ("accepted",)), ("3\n", ("rejected", "check-failed"))]:
        shop.write({"rate.in": text})
        judgement = verify_checkout(shop.project).judgement
        assert (found(judgement), shop.git("status", "--porcelain")) == (expected, "M rate.in")
        assert any(note.startswith("Stale") and "src/rate.py" in note for note in judgement.notes)


def test_an_edit_of_a_once_generated_file_is_work_and_running_the_checks_is_not(shop):
    run = "for f in rates.json rates.log; do test -e $f || echo '{}' > $f; done; ls src > listing.out"
    cue = {"write": {"src/new.py": "A = 1\n", "rates.json": "[1]\n", "rates.log": "[2]\n"}, "sh": run}
    shop.set_up(checks=[{"name": "tests", "run": run}]).script(implementer=[cue])
    assert shop.run().stage is Stage.DONE
    assert (committed(shop, "rates.json"), committed(shop, "rates.log")) == ("[1]", "[2]")
    assert shop.git("status", "--porcelain") == "?? listing.out"


SNAPSHOTS = """\
from pathlib import Path

import pytest


@pytest.fixture
def matches(request):
    def match(value):
        path = Path("tests/__snapshots__", f"{request.node.name}.snap")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(repr(value))
        return path.read_text() == repr(value)

    return match
"""
TESTED = {
    "tests/conftest.py": SNAPSHOTS,
    "tests/test_state.py": "from src.cart import STATE\n\n\ndef test_state(matches):\n    assert matches(STATE)\n",
    "tests/__snapshots__/test_state.snap": "'fine'",
}


@pytest.mark.slow
def test_a_snapshot_that_the_check_wrote_is_committed_and_proves_nothing_in_a_later_attempt_either(shop):
    test = "from src.tax import tax\n\n\ndef test_tax(matches):\n    assert matches(tax(10))\n"
    cue = {"write": {"src/tax.py": "def tax(price):\n    return price + 2\n", "tests/test_tax.py": test}}
    shop.set_up(TESTED, checks=[{"name": "tests", "run": PYTEST}], require_proof=True).script(implementer=[cue])
    assert kinds(shop.run().held[0].last) == ["no-proof"]
    shop.person.reject("Say what it should be")
    plain = {"write": {"tests/test_tax.py": f"{test}\n\ndef test_plain():\n    assert tax(0) == 2\n"}}
    judged = shop.script({"implementer": plain}).resume().accepted[0].last.judged
    assert judged.judgement.cross_check.proving == ("tests.test_tax > test_plain",)
    assert committed(shop, "tests/__snapshots__/test_tax.snap") == "12"


@pytest.mark.parametrize("own", [{}, {"snapshots/state": "STATE = 'odd'\n"}], ids=["by the check", "by the agent"])
def test_a_check_that_updates_snapshots_hides_no_change_of_behaviour(shop, own):
    shop.set_up(
        {"snapshots/state": "STATE = 'fine'\n"}, checks=[{"name": "tests", "run": "cp src/cart.py snapshots/state"}]
    )
    state = shop.script(implementer=[{"write": {"src/cart.py": "STATE = 'odd'\n"} | own}]).run()
    assert (state.question.topic, kinds(state.held[0].last)) == (Topic.HELD, ["old-test-fails"])
    assert "+STATE = 'odd'" in state.waivable[0].evidence
