"""cockpit's arithmetic. The auditor never gives a score."""

from collections.abc import Sequence

from cockpit.audit.report import AuditFinding, DimensionScore, Grade
from cockpit.audit.rubrics import Rubric

FULL_MARKS = 100.0
TOP_SCORE = 90
PASSING: tuple[Grade, ...] = ("A", "B")

_FLOORS: tuple[tuple[Grade, int], ...] = (("A", TOP_SCORE), ("B", 75), ("C", 60))


def score_dimensions(rubric: Rubric, findings: Sequence[AuditFinding]) -> tuple[DimensionScore, ...]:
    def left(name: str) -> float:
        lost = sum(finding.points for finding in findings if finding.stands and finding.dimension == name)
        return round(max(0.0, FULL_MARKS - lost), 2)

    return tuple(
        DimensionScore(name=each.name, weight=each.weight, score=left(each.name)) for each in rubric.dimensions
    )


def weighted_mean(dimensions: Sequence[DimensionScore]) -> float:
    return round(sum(each.score * each.weight for each in dimensions) / sum(each.weight for each in dimensions), 2)


def grade_of(score: float | None) -> Grade:
    """A blocked audit has no score."""
    return next((grade for grade, floor in _FLOORS if score is not None and score >= floor), "D")
