"""What an auditor judges by, and how cockpit computes the score from its findings. The auditor gives no score."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from cockpit.audit.report import AuditFinding, DimensionScore, Grade
from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.yaml_files import Misplaced, YamlSection, parse_yaml, suggestion
from cockpit.project.paths import OVERRIDES_DIR, Project
from cockpit.project.templates import bundled, find_template

FULL_MARKS = 100.0
PASSING: tuple[Grade, ...] = ("A", "B")

_FLOORS: tuple[tuple[Grade, int], ...] = (("A", 90), ("B", 75), ("C", 60))
# The mean hides one serious finding among sound dimensions, so its points also limit the grade.
_CEILINGS: tuple[tuple[Grade, int], ...] = (("C", 30), ("B", 20))
_SUFFIXES = (".yaml", ".yml")


def _as_sentences(value: object) -> object:
    """One sentence may stand alone, and YAML reads one with a colon in it as a mapping."""
    items = [] if value is None else value if isinstance(value, list | tuple) else [value]
    return [
        "{}: {}".format(*next(iter(item.items()))) if isinstance(item, dict) and len(item) == 1 else item
        for item in items
    ]


Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Sentences = Annotated[tuple[Sentence, ...], BeforeValidator(_as_sentences)]
Weight = Annotated[
    float,
    BeforeValidator(lambda value: value.rstrip("%％ ") if isinstance(value, str) else value),
    Field(gt=0, le=1e6, allow_inf_nan=False),
]


class Dimension(YamlSection):
    name: Sentence
    weight: Weight
    checks: Sentences = ()


class Rubric(YamlSection):
    version: Literal[1] = 1
    name: str = ""
    """For people; the auditor is not told."""
    blockers: Sentences = ()
    dimensions: tuple[Dimension, ...] = Field(min_length=1)
    classify_faults: bool = False
    """Ask of each finding whether the design, the implementation or the environment is at fault."""

    def dimension(self, name: str) -> Dimension | None:
        """Case and spacing do not count."""
        return next((each for each in self.dimensions if _folded(each.name) == _folded(name)), None)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for index, dimension in enumerate(self.dimensions):
            if self.dimension(dimension.name) is not dimension:
                raise Misplaced(tr("two dimensions are named `{name}`", name=dimension.name), "dimensions", index)
        return self


def load_rubric(project: Project, name_or_path: str | Path) -> Rubric:
    """A name is looked up among the project's templates, then cockpit's. A relative path starts at the root."""
    text = str(name_or_path)
    path = project.root / text if looks_like_path(text) else _named(project, text)
    name = path.relative_to(project.root).as_posix() if path.is_relative_to(project.root) else str(path)
    rubric = parse_yaml(read_document(path, name).text, name, Rubric)
    return rubric.model_copy(update={"name": name if looks_like_path(text) else text})


def rubric_names(project: Project) -> list[str]:
    roots = (bundled("templates"), project.root / OVERRIDES_DIR)
    return sorted({path.stem for root in roots for path in root.glob("**/rubrics/*") if path.suffix in _SUFFIXES})


def looks_like_path(text: str) -> bool:
    return "/" in text or "." in text


def score_dimensions(rubric: Rubric, findings: Sequence[AuditFinding]) -> tuple[DimensionScore, ...]:
    def left(name: str) -> float:
        lost = sum(finding.points for finding in findings if finding.stands and finding.dimension == name)
        return round(max(0.0, FULL_MARKS - lost), 2)

    return tuple(
        DimensionScore(name=each.name, weight=each.weight, score=left(each.name)) for each in rubric.dimensions
    )


def weighted_mean(dimensions: Sequence[DimensionScore]) -> float:
    return round(sum(each.score * each.weight for each in dimensions) / sum(each.weight for each in dimensions), 2)


def grade_of(score: float | None, most_points: float = 0) -> Grade:
    """A blocked audit has no score. `most_points` are those of the gravest finding."""
    by_score: Grade = next((grade for grade, floor in _FLOORS if score is not None and score >= floor), "D")
    return max([by_score, *(grade for grade, points in _CEILINGS if most_points >= points)])


class Marks(NamedTuple):
    verdict: Literal["accepted", "rejected"]
    score: float | None
    grade: Grade
    dimensions: tuple[DimensionScore, ...]
    held_down: bool


def marks_for(rubric: Rubric, findings: Sequence[AuditFinding]) -> Marks:
    standing = [finding for finding in findings if finding.stands]
    blocked = any(finding.blocker for finding in standing)
    dimensions = () if blocked else score_dimensions(rubric, findings)
    score = None if blocked else weighted_mean(dimensions)
    grade = grade_of(score, max((finding.points for finding in standing), default=0))
    passes = grade in PASSING and not any(finding.fake for finding in findings)
    return Marks("accepted" if passes else "rejected", score, grade, dimensions, grade != grade_of(score))


def _named(project: Project, name: str) -> Path:
    # cockpit's own end in .yaml, so a project's .yml has to be tried first to override one.
    for suffix in reversed(_SUFFIXES):
        if path := find_template(project, f"rubrics/{name}{suffix}"):
            return path
    raise CockpitError(tr("no rubric `{name}`; {hint}", name=name, hint=suggestion(name, rubric_names(project))))


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
