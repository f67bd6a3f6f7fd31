"""The variables of the person's shell, for `cockpit mcp` under an agent that passes on only a few."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from cockpit.agents.adapters import all_adapters

_NEAREST = 3
"""The agent's program may have a launcher above it, and cockpit one such as `uvx`."""


def take_agents_variables() -> None:
    """From the agent's own process. A variable that it did pass on stands."""
    programs = {adapter.program for adapter in all_adapters().values() if adapter.trims_mcp_environment}
    for parent in psutil.Process().parents()[:_NEAREST]:
        with suppress(psutil.Error):
            if programs & {Path(word).stem for word in parent.cmdline()[:2]}:
                os.environ.update({**parent.environ(), **os.environ})
                return
