"""The manual keeps step with the code."""

import re
import shlex
from pathlib import Path

import click
import pytest

from cockpit.base.yaml_files import YamlSection
from cockpit.cli.main import cockpit
from cockpit.project import settings
from cockpit.runs.model.stages import TABLE, Stage

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def diagram():
    edges = [(source, move, target) for source, moves in TABLE.items() for move, target in moves.items()]
    lines = [
        f"    {source} --> {target}: {move}" for source, move, target in edges if Stage.ABORT not in (source, target)
    ]
    return "\n".join(["```mermaid", "stateDiagram-v2", *lines, "```"])


def test_the_diagram_is_the_stage_table():
    assert diagram() in (ROOT / "docs/stages.md").read_text(), f"put this in docs/stages.md:\n{diagram()}"


def test_the_files_that_the_architecture_page_names_are_there():
    named = re.findall(r"`([a-z_/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 10
    assert [name for name in named if not any(ROOT.glob(f"src/**/{name}"))] == []


def test_every_setting_is_described():
    page = (ROOT / "docs/settings.md").read_text()
    sections = [each for each in vars(settings).values() if isinstance(each, type) and issubclass(each, YamlSection)]
    assert [key for section in sections for key in section.model_fields if f"`{key}`" not in page] == []


def test_every_command_is_described():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in cockpit.list_commands(None) if not re.search(rf"(`|cockpit ){name}\b", manual)] == []


def test_every_example_is_a_command_line_that_cockpit_takes():
    blocks = (block for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    lines = [line for block in blocks for line in re.findall(r"^cockpit ([^|<>\n]*)", block, re.MULTILINE)]
    assert len(lines) > 30
    for line in lines:
        command, words = cockpit, shlex.split(line, comments=True)
        words = words[2:] if words[:1] == ["--run"] else words
        while words and isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
            assert command, line
        command.make_context(line, words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
