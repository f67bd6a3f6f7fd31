"""The names of flows and roles, and the short figures that the Run screen and `cockpit runs` share."""

from cockpit.audit.report import AuditReport
from cockpit.base.messages import tr, translatable
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import RunState
from cockpit.runs.render.phrases import cost

_FLOWS = {
    Flow.DEVELOP: translatable("develop flow"),
    Flow.FIX: translatable("fix flow"),
    Flow.QUICK: translatable("quick flow"),
    Flow.REVIEW: translatable("review flow"),
}
_ROLES = {
    "analyzer": translatable("analyzer"),
    "designer": translatable("designer"),
    "implementer": translatable("implementer"),
    "router": translatable("router"),
    "reviewer": translatable("reviewer"),
    "verifier": translatable("verifier"),
    "auditor": translatable("auditor"),
}


def flow_name(flow: Flow) -> str:
    return tr(_FLOWS[flow])


def role_name(role: str) -> str:
    return tr(_ROLES[role]) if role in _ROLES else role


def grade_words(report: AuditReport) -> str:
    if report.grade is None:
        return tr("audit unavailable")
    grade = tr("grade {grade}", grade=report.grade)
    return grade if report.score is None else f"{grade} {report.score:g}"


def known_cost(state: RunState) -> str:
    return cost(list(state.spending.values())) if state.spending else ""


def timer(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
