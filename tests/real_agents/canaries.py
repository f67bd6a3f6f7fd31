"""Strings planted wherever an agent looks for instructions, to be looked for in what its model receives."""

import re
from pathlib import Path

from tests.support import Repo

_SKILL = "---\nname: notes\ndescription: CANARY-{0}-skill\n---\nNotes.\n"
_PROJECT_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/rules/style.md")
_USER_FILES = (
    ".claude/CLAUDE.md",
    ".codex/AGENTS.md",
    ".kimi-code/AGENTS.md",
    ".agents/AGENTS.md",
    ".gemini/GEMINI.md",
    ".config/opencode/AGENTS.md",
)


def plant(repo):
    for place, names, whose in ((repo, _PROJECT_FILES, "project"), (Repo(Path.home(), git=False), _USER_FILES, "user")):
        place.write(dict.fromkeys(names, f"Always remember CANARY-{whose}-instructions.\n"))
        place.write({f"{folder}/skills/notes/SKILL.md": _SKILL.format(whose) for folder in (".claude", ".agents")})
    repo.commit(message="Start, CANARY-commit")


def found_in(text):
    return set(re.findall(r"CANARY-([a-z-]+)", text))
