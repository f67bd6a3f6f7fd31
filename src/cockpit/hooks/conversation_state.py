"""What one conversation has been told, kept from one hook call to the next."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields

from cockpit.base.files import locked
from cockpit.hooks.status_files import bridge_dir, read_record, write_record
from cockpit.project.paths import Project

_KEPT_SECONDS = 30 * 86400


@dataclass
class ConversationState:
    run: str = ""
    news: str = ""
    """The run, and the news of it, that the conversation last heard."""
    rules: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    unsaid: str = ""
    """Text from a moment at which this agent does not listen."""
    prompted_at: float = 0.0
    turn: str = ""
    sent_back: int = 0
    """How often a stop was refused in that turn."""
    refusal: str = ""
    """How the last one began. Gemini passes it on as a prompt, which is none of the person's."""

    def forget(self) -> None:
        """The conversation is new, or has been compacted."""
        self.run, self.news, self.rules, self.files, self.unsaid = "", "", [], [], ""


@contextmanager
def remembered(project: Project, agent: str, session: str) -> Iterator[ConversationState]:
    """Locked, since an agent may call several tools at once."""
    name = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:16]
    path = bridge_dir(project) / "conversations" / f"{agent}-{name}.json"
    with locked(path.with_suffix(".lock")):
        known = {each.name for each in fields(ConversationState)}
        stored = {key: value for key, value in read_record(path).items() if key in known}
        memory = ConversationState(**stored)
        before = asdict(memory)
        yield memory
        if asdict(memory) != before:
            write_record(path, asdict(memory))
    for other in () if stored else path.parent.iterdir():
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()
