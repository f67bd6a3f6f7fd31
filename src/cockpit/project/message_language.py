"""Choose the language of cockpit's messages for a project."""

import re
from contextlib import suppress

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import set_language
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.preferences import own_language

_CHINESE = re.compile(r"""["']?\blanguage["']?\s*:\s*["']?zh\b""")


def choose_language(project: Project) -> None:
    """Search the settings' text for it, since parsing them would slow the commands that need nothing else."""
    with suppress(CockpitError):
        if (path := project.root / SETTINGS_FILE).exists():
            lines = read_document(path).text.split("\n")
            set_language("zh" if any(_CHINESE.search(line.partition("#")[0]) for line in lines) else "en")
        else:
            set_language(own_language())
