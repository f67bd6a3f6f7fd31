"""What is asked of an agent, and what comes back, whichever program it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cockpit.agents.access import Access
from cockpit.base.records import Record

PROMPT_FILE = "prompt.md"
OUTPUT_FILE = "output.log"

OutageCause = Literal["login", "missing", "rate_limit", "service", "setup"]


@dataclass(frozen=True)
class Request:
    role: str
    prompt: str
    access: Access
    cwd: Path
    log_dir: Path
    """Gets PROMPT_FILE, the exact prompt, and OUTPUT_FILE, a line per event as it happens."""
    timeout: float
    story: str = ""
    attempt: int = 1
    env: Mapping[str, str] = field(default_factory=dict)
    """What a private copy, or the caller, lays over the inherited environment."""
    root: Path = Path()
    """The project's, whose settings may name the login. `ask` fills it in."""


class Outage(Record):
    """Why an agent could not work. It costs no attempt."""

    cause: OutageCause
    detail: str
    retry_at: float | None = None
    """When a limit ends, in seconds since the epoch, if the program said."""


class Reply(Record):
    ending: Literal["finished", "failed", "timeout", "stopped", "unavailable"]
    answer: str = ""
    detail: str = ""
    """Why it `failed`, in the program's own words."""
    outage: Outage | None = None
    cost_usd: float | None = None
    """None when the program does not say."""
    tokens: int | None = None
    seconds: float = 0.0
    refused: tuple[str, ...] = ()
    """Files that the program's own rules kept the agent from writing, or the commands that would have."""
