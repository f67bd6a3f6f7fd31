"""What the person discards or edits in a run's review is checked, committed and kept."""

import pytest

from cockpit.actions import asking, editing
from cockpit.base.errors import CockpitError
from cockpit.review.discarding import Selection
from cockpit.review.notebook import LineQuestion
from cockpit.runs import runner
from cockpit.runs.model import entries as e
from cockpit.runs.render.question_text import question_details
from cockpit.runs.step_context import StepContext
from tests.parallel.crew import run_aside
from tests.review.scenes import CART, GUARDED, approve_plan, at_held_story
from tests.review.test_discarding import discard_hunk, file_of, look
from tests.support import Repo


@pytest.fixture
def final(shop):
    work = {"write": {"src/cart.py": GUARDED, "src/notes.txt": "Sell more.\n"}}
    approve_plan(shop.set_up({"src/cart.py": CART}, roles=("verifier",)).script(implementer=[work]))
    return shop


def edit(shop, path, text):
    opened = editing.open_file(look(shop), path)
    opened.file.write_text(text, encoding="utf-8")
    assert opened.take_in()
    return opened.file


@pytest.mark.slow
def test_a_discard_shows_at_once_survives_a_crash_is_checked_by_no_agent_and_binds_the_next_one(final, monkeypatch):
    final.hook("commit-msg", "sleep 0.3")  # long enough to be asked whether it should stop
    calls, session, record = final.calls(), look(final), StepContext.record
    editing.discard(session, [Selection(file_of(session, "src/notes.txt"))])
    shown = look(final)
    assert "src/notes.txt" not in [file.path for file in shown.files]
    assert shown.judgement is None
    with pytest.raises(CockpitError):
        final.person.approve()

    def dies(context, entry):
        if isinstance(entry, e.EditApplied):
            raise KeyboardInterrupt
        record(context, entry)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(StepContext, "record", dies)
        final.resume(yes=False)
    state = final.resume(yes=False)
    assert (state.topic, state.verification.commit, final.calls()) == ("review", final.git("rev-parse", "HEAD"), calls)
    assert final.git("log", "-1", "--format=%s") == "revert: discard the change to src/notes.txt"
    assert (final.git("rev-parse", "HEAD^{tree}"), final.git("status", "--porcelain")) == (shown.tree, "")

    final.script({"implementer": {"write": {"src/notes.txt": "Sell more.\n", "src/more.py": "VALUE = 1\n"}}})
    final.person.reject("Add a module")
    state = final.resume(yes=False)
    assert "The person discarded the change to src/notes.txt" in final.prompts("implementer")[-1]
    assert "It takes back the person's own change to src/notes.txt" in state.question.summary


def test_what_lands_names_a_discarded_file_and_does_not_quote_it(shop):
    say = "<commit>feat: sell\n\nIt lists Alice_Example,\n555-0100.</commit>"
    work = {"write": {"src/cart.py": GUARDED, "src/people.csv": "Bob,1\nAlice_Example,555-0100\n"}, "say": say}
    approve_plan(shop.set_up({"src/cart.py": CART}, archive="full").script(implementer=[work]))
    session = look(shop)
    editing.discard(session, [Selection(file_of(session, "src/people.csv"))])
    state = shop.resume(yes=False)
    assert "`--squash` keeps it out" in question_details(shop.project, state, state.question)
    shop.person.approve(squash=True)
    assert shop.settle().merged_into == "main"
    landed = shop.git("log", "-p", "main")
    assert "discarded the change to src/people.csv" in landed and "It lists (discarded text)" in landed
    assert "Alice" not in landed and "Bob" not in landed


def test_an_edit_that_fails_the_checks_waits_for_the_person_and_an_undo_leaves_no_commit(final):
    head, calls = final.state.head, final.calls()
    assert edit(final, "src/cart.py", f"{GUARDED}BROKEN = 1\n") == final.root / "src/cart.py"
    assert edit(final, "src/notes.txt", "Sell less.\n") != final.root / "src/notes.txt"  # the run has the checkout
    state = final.resume(yes=False)
    assert state.question.summary.startswith("After your edit: ")
    assert (final.read("src/notes.txt"), "approve" in state.open_decisions) == ("Sell less.\n", False)
    editing.undo(look(final))
    editing.undo(look(final))
    state = final.resume(yes=False)
    assert (state.topic, state.head, state.said, final.calls()) == ("review", head, [], calls)
    assert (final.git("rev-parse", "HEAD"), final.git("status", "--porcelain")) == (head, "")

    stale = look(final)
    final.write({"src/cart.py": f"{GUARDED}# mine\n"})
    with pytest.raises(CockpitError, match="no longer as it is shown"):
        discard_hunk(stale, "src/cart.py")


def test_a_held_story_is_judged_again_with_the_edit_and_no_new_attempt(shop, tmp_path_factory):
    at_held_story(shop, tmp_path_factory)
    edit(shop, "src/us_001.py", "VALUE = 'BROKEN'\n")
    assert shop.resume(yes=False).question.summary.startswith("After your edit: ")
    edit(shop, "src/us_001.py", "VALUE = 2\n")
    state = shop.resume(yes=False)
    assert (state.topic, len(state.calls)) == ("review", 1)
    assert shop.git("show", f"{state.stories['US-001'].commit}:src/us_001.py") == "VALUE = 2"


def test_a_question_is_answered_from_a_copy_and_moves_nothing(final):
    final.script({"explainer": {"say": "It caps the percent.", "write": {"src/cart.py": "oops\n"}}})
    session, seq = look(final), final.state.seq
    question = LineQuestion(text="Why?", file="src/cart.py", line=5, quote="min(percent, 100)", subject="change")
    asking.answer(session, asking.put_to_reader(session, question), lambda: False)
    assert [note.answer for note in look(final).notes if note.kind == "question"] == ["It caps the percent."]
    assert "+    percent = min(percent, 100)" in final.prompts("explainer")[0]
    assert (final.read("src/cart.py"), final.state.seq) == (GUARDED, seq)


@pytest.mark.slow
def test_a_discard_takes_an_unread_run_in_a_worktree_back_to_its_review(shop):
    work = {"write": {"src/cart.py": GUARDED, "src/notes.txt": "Sell more.\n"}}
    checkout, _ = run_aside(shop.set_up({"src/cart.py": CART}).script(implementer=[work]))
    there = Repo(checkout.root, git=False)
    discard_hunk(look(there), "src/cart.py")
    state = runner.run(checkout).state
    assert (state.topic, state.verification.commit, there.read("src/cart.py")) == ("review", state.head, CART)
    assert (there.git("rev-parse", "HEAD"), shop.git("rev-parse", "HEAD")) == (state.head, shop.start)
