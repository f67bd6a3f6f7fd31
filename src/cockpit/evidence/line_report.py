"""Judged lines in words: what each one's state means, and which unproven ones to name first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import JudgedLine

MOST_NAMED = 7

_WIDEST_GAP = 3
_NEAR = 10
_QUOTED_LINES = 3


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
        if self.first.state == "unrun":
            return trn("no test runs it", "no test runs {count} lines here", len(self.lines))
        if self.first.survivor:
            return tr("{mutant} and no test would fail", mutant=one_line(self.first.survivor))
        return tr("it could be wrong and no test would fail")

    @property
    def quote(self) -> list[str]:
        texts = [one_line(line.text) for line in self.lines if line.text.strip()]
        return texts if len(texts) <= _QUOTED_LINES else [*texts[: _QUOTED_LINES - 1], "…"]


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


def most_telling(every: Sequence[Passage], most: int) -> list[Passage]:
    """Spread over files, and over places in a file. Among equals the longest wins. The order is kept."""
    if len(every) <= most:
        return list(every)
    left, chosen = dict(enumerate(every)), list[int]()
    in_file, near = Counter[str](), Counter[int]()
    for _ in range(most):
        best = min(left, key=lambda index: (near[index], in_file[left[index].first.file], -len(left[index].lines)))
        taken = left.pop(best)
        chosen.append(best)
        in_file[taken.first.file] += 1
        near.update(index for index, other in left.items() if _are_near(taken, other))
    return [every[index] for index in sorted(chosen)]


def quoted_lines(lines: Sequence[JudgedLine], most: int) -> str:
    """At most `most` passages of the unproven ones among `lines`, each with its reason, and a count of the rest."""
    every = passages(lines)
    named = most_telling(every, most)
    rows = [row for each in named for row in _rows(each)]
    if rest := count_lines(every) - count_lines(named):
        rows.append(trn("and {count} more unproven line", "and {count} more unproven lines", rest))
    return "\n".join(rows)


def count_lines(some: Sequence[Passage]) -> int:
    return sum(len(passage.lines) for passage in some)


def _rows(passage: Passage) -> list[str]:
    return [f"{one_line(passage.place, 400)}  {passage.reason}", *(f"    {text}" for text in passage.quote)]


def _are_near(one: Passage, other: Passage) -> bool:
    gap = max(one.first.line - other.lines[-1].line, other.first.line - one.lines[-1].line)
    return one.first.file == other.first.file and gap <= _NEAR
