"""What each role has used in a run."""

from dataclasses import dataclass

from cockpit.runs.model.state import RunState


@dataclass
class RoleUse:
    calls: int = 0
    tokens: int | None = None
    uncounted: int = 0
    """Calls whose program did not say how many tokens they took."""


def use_by_role(state: RunState) -> dict[str, RoleUse]:
    """In the order in which the roles were first called. A call that met an outage used nothing."""
    roles: dict[str, RoleUse] = {}
    for call in state.calls:
        if call.reply and (call.reply.ending != "unavailable" or call.reply.tokens):
            used = roles.setdefault(call.called.role, RoleUse())
            used.calls += 1
            if call.reply.tokens is None:
                used.uncounted += 1
            else:
                used.tokens = (used.tokens or 0) + call.reply.tokens
    if "auditor" in roles:  # the journal has one call for an audit, even if its first answer was refused
        roles["auditor"].calls += sum(bool(each.refused) for doc in state.documents.values() for each in doc.audits)
    return roles
