"""What the person has dismissed. The auditor is told of it, and a finding that it raises again is dropped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from cockpit.audit.report import AuditFinding
from cockpit.audit.subject import AuditSubject
from cockpit.base.agent_answers import find_quote
from cockpit.base.secrets import mask


class Dismissed(NamedTuple):
    file: str
    title: str
    quote: str

    def concerns(self, subject: AuditSubject) -> bool:
        texts = [side[self.file] for side in (subject.files, subject.before) if self.file in side]
        return any(not self.quote or find_quote(mask(text), self.quote) for text in texts)


@dataclass(frozen=True)
class Dismissals:
    findings: tuple[Dismissed, ...] = ()
    ids: frozenset[str] = frozenset()
    """Of those that this series of audits raised."""
    is_told_again: Callable[[AuditFinding], bool] = lambda finding: False
