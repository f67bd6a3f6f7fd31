import json
import re
import subprocess
import sys
from functools import partial

import pytest
from textual import events
from textual.pilot import Pilot

from cockpit.app import CockpitApp, first_screen
from cockpit.runs.model.questions import Topic
from cockpit.runs.render.harness_folder import publish
from cockpit.runs.store import current_run
from tests.review.scenes import at_final_review
from tests.ui.driver import Pane, assert_no_bug, pane
from tests.ui.journals import FAULT, Chronicle

TASKS = {f"todo/pending/{number:03}_work.md": f"# Work {number}\n" for number in range(1, 101)}
FIRST_FRAME = """
import json, sys
from textual import events
from cockpit.app import CockpitApp, Project

HEAVY = ("git", "pydantic", "yaml", "markdown_it", "cockpit.actions.decisions")
HEAVY += ("cockpit.widgets.dialogs", "cockpit.turns.model", "cockpit.tasks.store")

class App(CockpitApp):
    frames, asked = [], False

    def post_display_hook(self):
        if self._batch_count:  # a frame that is held back
            return
        text = "\\n".join(strip.text for strip in self.screen._compositor.render_strips())
        self.frames.append((text, [name for name in HEAVY if name in sys.modules]))
        if "This screen" in text:
            self.exit()
        elif sys.argv[2] in text and not self.asked:
            self.asked = self.post_message(events.Key("question_mark", "?"))

App(Project.find(), sys.argv[1]).run(headless=True, size=(60, 24))
print(json.dumps(App.frames))
"""


def frames(repo, screen, last):
    """Each frame's text, with the heavy modules loaded by then, until `last` has shown and help is open."""
    command = [sys.executable, "-c", FIRST_FRAME, screen, last]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True, timeout=60)
    return json.loads(done.stdout)


def waiting(repo):
    Chronicle(repo).midway().ask(Topic.BLOCKED, "Round half up?", story="US-002")
    publish(repo.project, current_run(repo.project).state)


@pytest.mark.parametrize(
    ("screen", "first", "last", "needed"),
    [
        (
            "run",
            ["! Implement", "Needs you", "Round half up?", "✓ US-001 Percentage discount"],
            "i answer",
            {"pydantic", "yaml"},
        ),
        ("todo", ["Pending 100", "001 Work 1", "012 Work 12"], "incomplete", set()),
    ],
)
def test_the_first_frame_is_useful_and_loads_only_what_it_shows(repo, screen, first, last, needed):
    repo.write(TASKS)
    if screen == "run":
        waiting(repo)
    assert first_screen(repo.project) == screen
    (text, loaded), *_, (_, loaded_for_help) = frames(repo, screen, last)
    assert "cockpit.actions.decisions" not in loaded_for_help
    assert ([each for each in first if each not in text], set(loaded)) == ([], needed)
    assert_no_bug()


@pytest.mark.parametrize("size", [(60, 24), (160, 45)])
async def test_the_tasks_look_the_same_before_all_are_read(repo, size):
    repo.write({f"todo/pending/200.{n:02}_x.md": f"# Child {n}\n" for n in range(1, 70)})
    repo.write({f"todo/done/{n}_x.md": f"# Finished {n}\n" for n in range(190, 201)})
    first = []

    class Watched(CockpitApp):
        def post_display_hook(self):
            if not (first or self._batch_count):
                first.extend([self.screen.live.is_read, Pane(Pilot(self)).text])

    async with Watched(repo.project, "todo").run_test(size=size) as pilot:
        ui = Pane(pilot)
        await ui.sees("incomplete")
        was_read, text = first
        titles = partial(re.findall, r"(?:Child|Finished|Pending|Done) \d+")
        assert not was_read and "part of 200 Finished 200" in text
        assert sorted(titles(text)) == sorted(titles(ui.text))


def test_what_needs_git_follows_the_first_frame(shop, tmp_path_factory):
    (text, loaded), *_ = frames(at_final_review(shop, tmp_path_factory), "run", "- US-001 Part 1 (accepted")
    assert "The change awaits" in text and "git" not in loaded
    assert_no_bug()


async def test_a_key_before_the_first_frame_acts_on_the_journal(repo):
    waiting(repo)

    class Hurried(CockpitApp):
        def on_mount(self):
            self.post_message(events.Key("i", "i"))

    async with Hurried(repo.project).run_test(size=(60, 24)) as pilot:
        await Pane(pilot).sees("enter OK")
    assert_no_bug()


def test_it_opens_on_the_tasks_only_while_there_is_no_run_to_show(repo):
    repo.write({"todo/pending/.gitkeep": ""})
    assert first_screen(repo.project) == "run"
    repo.write(TASKS)
    assert first_screen(repo.project) == "todo"
    repo.write({".agent/harness/_baton.md": "# Baton\n"})
    assert first_screen(repo.project) == "run"
    (repo.project.harness_dir / "_baton.md").unlink()
    Chronicle(repo)
    assert first_screen(repo.project) == "run"


async def test_the_agents_last_line_is_in_view_when_the_pane_opens(repo):
    run = Chronicle(repo).approved().attempt("US-001", FAULT)
    run.begin("US-001", output="".join(f"line {number}\n" for number in range(200)))
    publish(repo.project, current_run(repo.project).state)
    async with pane(repo.project) as ui:
        await ui.sees("Evidence")
        await ui.sees("line 199", seconds=10)
