"""The Run screen by keys, with real runners."""

import pytest
from textual import events

from cockpit.project.run_lock import lock_holder, run_lock
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Choice, Topic
from cockpit.runs.model.stages import Flow
from tests.cast import DOUBTFUL, PLAN, plan
from tests.support import wait_for
from tests.ui.driver import needs_tmux, pane, tmux
from tests.ui.journals import DOUBT, Chronicle


@pytest.fixture
def run(repo):
    """Its lock is held, as by a runner that is waiting, so a decision starts no other."""
    chronicle = Chronicle(repo)
    with run_lock(repo.project):
        yield chronicle


async def decided(ui, kind):
    await ui.until(lambda: isinstance(ui.app.feed.journal.entries[-1], kind) and not ui.app.screen.is_busy)
    return ui.app.feed.journal.entries[-1]


def files(folder):
    """But for the rules' index, a cache that is kept only where cockpit has records already."""
    paths = (path for path in folder.rglob("*") if not path.match(".git/cockpit/rules-index-*"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@needs_tmux
@pytest.mark.slow
def test_from_start_to_done_in_tmux_with_the_pane_closed_on_the_way(shop):
    first, second = shop.outside / "first", shop.outside / "second"
    shop.set_up({PLAN: plan(2)}).script(implementer=[{"until": str(first)}, {"until": str(second)}, DOUBTFUL])
    try:
        with tmux(shop.root) as ui:
            ui.sees("No run yet.")
            ui.press("s")
            ui.sees("Run what?")
            ui.type("prd")
            ui.sees("Which flow")
            ui.press("Enter")
            ui.sees("Who tries first?")
            ui.press("Enter")
            ui.sees("›a worktree")
            ui.press("j", "Enter")
            ui.sees("The plan awaits your approval.")
            assert ui("display", "-p", "#{pane_title} #{window_bell_flag}") == "! cockpit · my shop · Needs you 1\n"
            ui.press("c", "y")
            ui.sees("a · US-001")
            ui.press("q")
            wait_for(lambda: not ui("list-panes"))
        assert lock_holder(shop.project)
        with tmux(shop.root) as ui:
            ui.sees("a · US-001")
            ui.press("p")
            ui.sees("pausing")
            first.touch()
            ui.sees("Paused.")
            assert shop.state.stories["US-001"].last.verdict == "accepted"
            wait_for(lambda: not lock_holder(shop.project))
            ui.press("s")
            ui.sees("a · US-002")
            wait_for(lambda: len(shop.calls()) == 2)
            ui.press("x")
            ui.sees("Stopped. The work so far is saved.")
            wait_for(lambda: not lock_holder(shop.project))
            ui.press("s")
            ui.sees("needs your decision")
            ui.press("w", "the stub is wrong", "Enter")
            ui.sees("The change awaits your review.")
            ui.press("c", "m")
            ui.sees("✓ Merged into main")
    finally:
        first.touch()
        second.touch()
    assert list(shop.state.waivers.values()) == ["the stub is wrong"]
    assert "feat: US-002 - Part 2" in shop.subjects("main")


@pytest.mark.parametrize("with_run", [False, True])
async def test_looking_writes_nothing_and_executes_nothing(repo, with_run):
    trap = f"touch '{repo.root}/ran'"
    if with_run:
        Chronicle(repo).ask_approval()
    else:
        repo.commit({"a.py": "1\n", "cockpit.yaml": f'version: 1\nchecks: [{{name: t, run: "{trap}"}}]\n'})
    repo.write({"a.py": "2\n", "todo/pending/step01_a.md": "# A\n", "cockpit/ui.yaml": f"notify: {trap}\n"})
    repo.git("config", "core.fsmonitor", trap)
    before = files(repo.root)
    async with pane(repo.project) as ui:
        await ui.press("j", "tab", "?", "q", "2")
        await ui.sees("01 A")
        await ui.press("4", "3")
        await ui.until(lambda: ui.app.screen.is_settled)
        await ui.press("1")
    after = files(repo.root)
    written = [str(path.relative_to(repo.root)) for path in after if after[path] != before.get(path)]
    assert not written, "\n".join(written)
    assert after.keys() == before.keys()


async def test_enter_approves_nothing_and_two_deliberate_keys_do(repo, run):
    run.ask_approval()
    async with pane(repo.project) as ui:
        await ui.press("c", "enter", "enter")
        await ui.sees("y approve")
        assert "touch ran" in ui.app.screen.query_one("TextView").text
        assert ui.app.feed.state.question
        await ui.press("y")
        assert (await decided(ui, e.Approved)).agreement == run.agreement


async def test_an_approval_does_not_answer_the_same_words_asked_again(repo, run):
    run.ask_approval()
    async with pane(repo.project) as ui:
        await ui.press("c")
        run.add(e.Withdrawn()).ask_approval()
        await ui.press("y")
        await ui.told("the run has moved on")
        assert isinstance(ui.app.feed.journal.entries[-1], e.Asked)


async def test_an_abort_does_not_reach_the_next_run(repo, run):
    run.ask_approval()
    async with pane(repo.project) as ui:
        await ui.press("X")
        Chronicle(repo, run="next").ask_approval()
        await ui.press("y")
        await ui.told("the run has moved on")
        assert ui.app.feed.state.halt is None


async def test_a_note_typed_ahead_of_its_dialog_is_not_taken_as_commands(repo, run):
    run.approved().attempt("US-001", DOUBT).ask(Topic.HELD, "Held", story="US-001")
    async with pane(repo.project) as ui:
        for character in "rXy2q":
            ui.app.post_message(events.Key(character, character))
        ui.app.post_message(events.Key("enter", "\r"))
        await ui.until(lambda: ui.app.feed.state.question is None)
        sent = await decided(ui, e.SentBack)
        assert (sent.note, sent.story) == ("Xy2q", "US-001")


async def test_feedback_typed_while_its_tags_are_read_is_not_taken_as_commands(repo, run):
    async with pane(repo.project) as ui:
        for character in "f2 are wrong":
            ui.app.post_message(events.Key("space" if character == " " else character, character))
        await ui.sees("2 are wrong")


async def test_questions_are_answered_by_letter_or_in_words(repo, run):
    choices = [Choice(text="Who pays?", options=("buyer", "seller")), Choice(text="When?", options=("now", "later"))]
    run.ask(Topic.INTERVIEW, "Two questions", choices=choices)
    async with pane(repo.project) as ui:
        await ui.press("i", "j", "enter")
        await ui.sees("A. now")
        await ui.press("G", "enter")
        await ui.type("on delivery")
        lines = "\n".join((await decided(ui, e.Answered)).lines)
        assert "seller" in lines and "on delivery" in lines


async def test_the_start_dialog_lists_the_plans_of_other_tools(shop):
    names = (".kiro/specs/pay/tasks.md", "openspec/changes/tax/tasks.md", ".beads/issues.jsonl", "TODO.md")
    shop.set_up(dict.fromkeys((*names, "openspec/changes/archive/old/tasks.md"), "- [ ] A"))
    async with pane(shop.project) as ui:
        await ui.press("s")
        for name in ("Run what?", *names):
            await ui.sees(name)
        assert "archive" not in ui.text


async def test_a_key_that_cannot_act_says_why(repo, run):
    run.ask_approval()
    async with pane(repo.project) as ui:
        for key, reason in {
            "p": "Nothing is running.",
            "w": "No finding is open.",
            "i": "does not answer this",
        }.items():
            await ui.press(key)
            await ui.told(reason)


async def test_the_mouse_presses_answers_stories_and_tabs(repo, run):
    run.midway().ask(Topic.LADDER, "Nobody got it through", story="US-002")
    async with pane(repo.project) as ui:
        await ui.click("US-003")
        await ui.click("S skip")
        await ui.sees("Skip US-003?")
        await ui.click("y skip it")
        assert (await decided(ui, e.Skipped)).story == "US-003"
        await ui.click("2 Todo")
        await ui.until(lambda: ui.app.current_mode == "todo")


@pytest.mark.slow
async def test_enter_on_a_stage_opens_its_document_and_its_audit_and_the_baton_is_in_words(repo):
    Chronicle(repo, flow=Flow.DEVELOP).designed("No snake_case `here`").attempt("US-001").add(e.Noted(text="Use VAT"))
    async with pane(repo.project) as ui:
        await ui.press("G", "k", "enter")
        await ui.told("nothing to read yet")
        await ui.press("g", "j", "j", "enter")
        await ui.sees("Round half up.")
        await ui.press("tab")
        await ui.sees("Grade A, 100 of 100.")
        await ui.press("q", "b")
        await ui.sees("Now at: Implement")
        assert "- Use VAT" in ui.text and "_design.md:1 No snake_case `here`" in ui.text
        await ui.press("q", "L")
        await ui.sees("The run began")


async def test_an_approval_takes_the_room_until_tab_brings_the_machine_back(repo, run):
    run.ask_approval()
    async with pane(repo.project) as ui:
        await ui.sees("! Confirm → ○ Implement")
        await ui.press("tab")
        await ui.sees("├─○ Implement")
        await ui.press("tab")
        run.add(e.Approved(topic=Topic.CONFIRM)).advance(2)
        await ui.sees("┣━● Implement")
