"""Judged lines in words: what each one's state means, and which unproven ones to name first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import JudgedLine, LineProof

MOST_NAMED = 7

_WIDEST_GAP = 3
_NEAR = 10
_QUOTED_LINES = 3
_CAUSES = {
    "out of time": translatable("not judged: time ran out"),
    "mutants off": translatable("not judged: `proof_seconds` is 0"),
    "no fair mutant": translatable("not judged: there is no fair way to make it wrong"),
    "not measured": translatable("not judged: cockpit could not tell which tests run it"),
    None: translatable("not judged"),
}


@dataclass(frozen=True)
class Passage:
    """One line with a survivor, or neighbouring lines that no test runs."""

    lines: tuple[JudgedLine, ...]

    @property
    def first(self) -> JudgedLine:
        return self.lines[0]

    @property
    def place(self) -> str:
        end = f"-{self.lines[-1].line}" if len(self.lines) > 1 else ""
        return f"{self.first.file}:{self.first.line}{end}"

    @property
    def reason(self) -> str:
        count = len(self.lines)
        return tr("no test runs {count} lines here", count=count) if count > 1 else reason_of(self.first)

    @property
    def quote(self) -> list[str]:
        texts = [one_line(line.text) for line in self.lines if line.text.strip()]
        return texts if len(texts) <= _QUOTED_LINES else [*texts[: _QUOTED_LINES - 1], "…"]


def reason_of(line: JudgedLine) -> str:
    """Why it has its state."""
    if line.state == "unknown":
        return tr(_CAUSES[line.cause])
    if line.state == "unrun":
        return tr("no test runs it")
    if line.state == "proven":
        mutant = one_line(line.killed or tr("it could be wrong"))
        return tr("{mutant}, but a test would fail", mutant=mutant)
    return tr("{mutant} and no test would fail", mutant=one_line(line.survivor or tr("it could be wrong")))


def proven_label(proof: LineProof) -> str:
    """Empty where no line was judged."""
    count, proven = proof.judged, len(proof.proven)
    label = trn("{proven} of {count} line proven", "{proven} of {count} lines proven", count, proven=proven)
    return label if count else ""


def unjudged_label(proof: LineProof) -> str:
    """Empty where every line was judged."""
    count = len(proof.lines) - proof.judged
    if not count:
        return "" if proof.complete else tr("not every line was judged")
    label = trn("{count} line not judged", "{count} lines not judged", count)
    causes = {line.cause for line in proof.lines}
    if "out of time" in causes:
        return tr("{label} (out of time)", label=label)
    return tr("{label} (mutants are off)", label=label) if "mutants off" in causes else label


def passages(lines: Sequence[JudgedLine]) -> list[Passage]:
    """Those of the unproven lines, in the order of the files."""
    groups: list[list[JudgedLine]] = []
    for line in sorted(lines, key=lambda each: (each.file, each.line)):
        last = groups[-1][-1] if groups else None
        is_near = last is not None and last.file == line.file and line.line - last.line <= _WIDEST_GAP
        if last and is_near and last.state == line.state == "unrun":
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Passage(tuple(group)) for group in groups if group[0].is_unproven]


def most_telling(every: Sequence[Passage], most: int, *, with_minor: bool = False) -> list[Passage]:
    """Spread over different mutants, places and files. Among equals the longest wins. The order is kept."""
    every = [passage for passage in every if with_minor or not passage.first.minor]
    if len(every) <= most:
        return list(every)
    left, chosen = dict(enumerate(every)), list[int]()
    said = [(passage.first.survivor, passage.first.text.strip()) for passage in every]
    alike, near, in_file = Counter[tuple[str | None, str]](), Counter[int](), Counter[str]()

    def repetition(index: int) -> tuple[int, ...]:
        first = every[index].first
        is_a_value = first.effect == "other result"  # more often idle than a decision that no test checks
        return first.minor, alike[said[index]], is_a_value, near[index], in_file[first.file], -len(every[index].lines)

    for _ in range(most):
        chosen.append(best := min(left, key=repetition))
        taken = left.pop(best)
        alike[said[best]] += 1
        in_file[taken.first.file] += 1
        near.update(index for index, other in left.items() if _are_near(taken, other))
    return [every[index] for index in sorted(chosen)]


def quoted_lines(lines: Sequence[JudgedLine], most: int, *, with_minor: bool = False) -> str:
    """At most `most` passages of the unproven ones among `lines`, each with its reason, and a count of the rest."""
    return quoted_passages(passages(lines), most, with_minor=with_minor)


def quoted_passages(every: Sequence[Passage], most: int | None, *, with_minor: bool = False) -> str:
    """None names them all."""
    named = every if most is None else most_telling(every, most, with_minor=with_minor)
    rows = [row for each in named for row in _rows(each)]
    if rest := count_lines(every) - count_lines(named):
        rows.append(more_label(rest, len(named)))
    return "\n".join(rows)


def not_named_first(every: Sequence[Passage]) -> list[Passage]:
    named = {passage.place for passage in most_telling(every, MOST_NAMED)}
    return [passage for passage in every if passage.place not in named]


def more_label(count: int, named: int) -> str:
    if not named:
        return trn(
            "{count} unproven line, whose mutant may not matter",
            "{count} unproven lines, whose mutants may not matter",
            count,
        )
    return trn("and {count} more unproven line", "and {count} more unproven lines", count)


def count_lines(some: Sequence[Passage]) -> int:
    return sum(len(passage.lines) for passage in some)


def _rows(passage: Passage) -> list[str]:
    below = [*passage.quote, *([one_line(passage.first.example, 400)] if passage.first.example else [])]
    return [f"{one_line(passage.place, 400)}  {passage.reason}", *(f"    {text}" for text in below)]


def _are_near(one: Passage, other: Passage) -> bool:
    gap = max(one.first.line - other.lines[-1].line, other.first.line - one.lines[-1].line)
    return one.first.file == other.first.file and gap <= _NEAR
