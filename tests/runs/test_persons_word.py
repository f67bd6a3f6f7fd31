"""What the person asks for is not held against the work, and work that undoes it asks first."""

import pytest

from cockpit.evidence.file_kinds import FileKinds
from cockpit.evidence.taken_back import lines_taken_back
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.settings import parse_settings
from cockpit.runs.amendments import amended_document
from cockpit.runs.asked_changes import amended_stories
from cockpit.runs.model.questions import Comment, Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.artifacts import exceptions
from cockpit.runs.render.ledger_text import findings_listing
from cockpit.runs.render.record import full_record
from tests.cast import PLAN, PROVING, kinds, plan, verdicts

PLAIN = "def price(amount):\n    print('amount', amount)\n    total = amount * rate()\n    return total\n"
ROUNDED = PLAIN.replace("return total", "return round(total, 2)")
QUIET = PLAIN.replace("    print('amount', amount)\n", "")
GUARD = "    if amount < 0:\n        raise ValueError(amount)\n"
GUARDED = PLAIN.replace("    total =", f"{GUARD}    total =")


@pytest.mark.parametrize(
    ("asked", "later", "is_undone"),
    [
        (ROUNDED, PLAIN, True),
        (ROUNDED, PLAIN.replace("return total", "return float(total)"), True),
        (QUIET, PLAIN, True),
        (GUARDED, PLAIN, True),
        (ROUNDED, ROUNDED.replace("total", "result"), False),
        (ROUNDED, ROUNDED.replace("round(total, 2)", "round(\n        total + tax(),\n        2,\n    )"), False),
        (ROUNDED, f"def cents(x):\n    return round(x, 2)\n\n\n{PLAIN.replace('n total', 'n cents(total)')}", False),
        (GUARDED, f"def check(amount):\n{GUARD}\n\n{PLAIN}", False),
    ],
)
def test_lines_that_are_taken_back(repo, asked, later, is_undone):
    first, second, third = (repo.commit({"shop.py": text}) for text in (PLAIN, asked, later))
    git, file_kinds = Git(repo.root), FileKinds(parse_settings("version: 1"))
    found = lines_taken_back(Change(git, first, second), Change(git, second, third), file_kinds, ())
    assert bool(list(found)) == is_undone


def code(name, value=1):
    return {"write": {"src/us_001.py": f"def {name}(amount):\n    VALUE = {value}\n    return VALUE\n"}}


def sent_back(shop, note, *cues, command="true", files=None, **settings):
    text = plan().replace("Part 1 works", f"It works: `check: {command}`")
    shop.set_up({PLAN: text, **(files or {})}, **settings).script(implementer=cues).run(yes=False)
    shop.person.approve()
    shop.resume(yes=False)
    shop.person.reject(note)
    return shop.resume(yes=False)


@pytest.mark.slow
def test_a_rename_amends_the_criteria_and_is_not_undone_unasked(shop):
    undone, kept = code("discounted", 2), code("reduced", 2)
    cues = code("discounted"), code("reduced"), undone, kept, code("lowered", 2)
    state = sent_back(shop, "叫reduced更好", *cues, command="grep -q discounted src/us_001.py")
    assert (state.topic, verdicts(state, "FIX-1")) == (Topic.REVIEW, [("a", "accepted")])

    (built,) = amended_stories(Trees(shop.project), state, [state.stories["US-001"].story])
    assert "check: grep -q reduced src" in built.criteria[0].text
    assert "puts the new name into these commands" in shop.prompts("implementer")[-1]
    archived = " ".join(full_record(shop.project, state)["summary.md"].split())
    assert "- 叫reduced更好" in archived and "ran as `grep -q reduced src/us_001.py`" in archived

    shop.person.reject("", [Comment(text="reduced should give 2", file="src/us_001.py", line=2)])
    state = shop.resume(yes=False)
    assert state.topic is Topic.HELD and "undoes-request" in kinds(state.stories["FIX-2"].last)
    shop.person.reject("Keep my name.")
    assert shop.resume(yes=False).topic is Topic.REVIEW

    shop.person.reject("Rename reduced to lowered.")
    state = shop.resume(yes=False)
    assert (state.topic, verdicts(state, "FIX-3")) == (Topic.REVIEW, [("a", "accepted")])
    for text in (shop.prompts("implementer")[-1], amended_document(state, Stage.DESIGN)):
        assert all(words in text for words in ("叫reduced更好", "reduced should give 2", "Keep my name."))


@pytest.mark.slow
def test_only_the_person_lets_go_of_a_criterion_or_of_what_they_asked_for(shop):
    cues = code("price"), code("price", 2), code("price")
    files = {"src/fix_1.py": "VALUE = 0\n", "src/fix_2.py": "VALUE = 0\n"}  # the scripted reviewer quotes these
    state = sent_back(shop, "Make it two.", *cues, command="grep -q 1 src/us_001.py", files=files, roles=["reviewer"])
    for kind, note in (("criterion-failed", "Add a tax."), ("undoes-request", None)):
        [doubt] = state.active_story.last.findings
        assert (state.topic, doubt.kind, state.active_story.last.review) == (Topic.HELD, kind, None)
        shop.person.waive(doubt.id, "as it should be")
        assert shop.resume(yes=False).topic is Topic.REVIEW
        if note:
            shop.person.reject(note)
            state = shop.resume(yes=False)


@pytest.mark.parametrize(
    ("is_old", "note", "topic"),
    [(False, "Double it.", Topic.REVIEW), (True, "It should be 2.", Topic.REVIEW), (True, "Tidy up.", Topic.HELD)],
)
@pytest.mark.slow
def test_a_test_may_follow_the_behaviour_that_was_asked_for(shop, is_old, note, topic):
    def rate(value):
        return {"src/rate.py": f"RATE = {value}\n", "tests/test_rate.sh": f"grep -q {value} src/rate.py\n"}

    cues = {} if is_old else {"write": rate(1)}, {"write": rate(2)}
    files = rate(1) if is_old else {"tests/test_cart.sh": "true\n"}
    state = sent_back(shop, note, *cues, files=files, checks=PROVING["checks"])
    assert state.topic is topic
    assert [each.finding.kind for _, each in state.excused()] == (["old-test-fails"] if topic is Topic.REVIEW else [])
    if topic is Topic.REVIEW:
        assert "FIX-1: excused by cockpit: tests/test_rate.sh" in exceptions(state)[0]
        assert "Findings dismissed by the person: 0" in state.documents[Stage.VERIFY].body
        assert "Excused by cockpit: It follows from" in findings_listing(state)
