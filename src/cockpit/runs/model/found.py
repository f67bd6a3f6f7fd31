"""One finding as the ledger lists it, whoever found it."""

from typing import Literal

from cockpit.base.records import Record

Source = Literal["check", "diff", "proof", "reviewer", "verifier", "auditor", "person"]
Status = Literal["open", "fixed", "fake_fix", "dismissed"]
Weight = Literal["fault", "doubt", "note"]


class LedgerEntry(Record):
    id: str
    """Unique in the run, and the same for as long as the run lasts."""
    source: Source
    title: str
    file: str | None = None
    line: int | None = None
    status: Status = "open"
    shown: bool = False
    """A test that cockpit ran failed on it."""
    story: str | None = None
    weight: Weight = "note"
    """A fault rejects the work, a doubt needs a decision, and a note holds nothing up."""
    points: float = 0.0
    """What an audit took off for it."""
    kind: str = ""
    """Its kind of finding, or the dimension of the audit."""
    quote: str = ""
    suggestion: str = ""
    reason: str = ""
    """Why it was dismissed."""

    @property
    def is_open(self) -> bool:
        return self.status in ("open", "fake_fix")

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)
