"""What one conversation has been told, kept from one hook call to the next."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cockpit.base.files import locked
from cockpit.base.plain import Plain, fresh
from cockpit.base.side_files import read_cache, write_record
from cockpit.hooks.status_files import bridge_dir
from cockpit.project.paths import Project

_KEPT_SECONDS = 30 * 86400


class ConversationState(Plain):
    run: str = ""
    news: str = ""
    """The run that it was last briefed on, and a digest of that run's state at the time."""
    rules: list[str] = fresh(list)
    files: list[str] = fresh(list)
    unsaid: str = ""
    """Text that waits for a moment at which this agent takes text from a hook."""
    prompted_at: float = 0.0
    turn: str = ""
    sent_back: int = 0
    """How often a stop was refused in that turn."""
    refusal: str = ""
    """How the last refusal began. Some agents send it back as a prompt, which is then not the person's."""

    def forget(self) -> None:
        """The conversation is new, or has been compacted."""
        self.run, self.news, self.rules, self.files, self.unsaid = "", "", [], [], ""


@contextmanager
def conversation_state(project: Project, agent: str, session: str) -> Iterator[ConversationState]:
    """Locked, since an agent may call several tools at once."""
    name = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:16]
    path = bridge_dir(project) / "conversations" / f"{agent}-{name}.json"
    with locked(path.with_suffix(".lock")):
        stored = read_cache(path, ConversationState)
        told = stored or ConversationState()
        before = repr(told)
        yield told
        if repr(told) != before:
            write_record(path, told, durable=False)
    # A new conversation clears away the old ones.
    for other in () if stored else path.parent.iterdir():
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()
