"""Which headings, bold lines, list items or table rows of a document are its stories."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.plans.fields import Body
from cockpit.plans.ids import Named, id_for_position, id_key, split_id
from cockpit.plans.labels import NARRATIVE, NOT_A_STORY, STORIES_HEADING, Meaning, fold, meaning_of
from cockpit.plans.rows import Row

MAX_CANDIDATES = 10_000

_OWN_PARTS = (Meaning.TITLE, Meaning.DESCRIPTION, Meaning.CRITERIA)
_FORMS = ("cells", "item", "text", "heading")
"""From the least to the most likely to be a story itself and not a mention of one."""


@dataclass(eq=False)
class Candidate:
    head: Row
    named: Named
    rows: Sequence[Row]
    parents: tuple[Row, ...]
    file: str

    @property
    def family(self) -> tuple[str, int, str, int]:
        """What the stories of one plan share: the kind and level of their row, and the form of their id."""
        parts = len(re.findall(r"\d+", self.named.id)) if self.named.id else -1
        return self.head.kind, self.head.level or self.head.depth, self.named.prefix, parts

    @property
    def end(self) -> int:
        return self.rows[-1].end if self.rows else self.head.end

    @cached_property
    def body(self) -> Body:
        return Body(self.rows or cells_as_fields(self.head), self.file)

    @property
    def states_criteria(self) -> bool:
        return bool(self.body.stated_criteria)

    @property
    def under_stories_heading(self) -> bool:
        return any(STORIES_HEADING.search(fold(parent.text)) for parent in self.parents[-2:] if parent.level > 1)

    @property
    def parent_line(self) -> int:
        return self.parents[-1].line if self.parents else -1


def find_stories(rows: Sequence[Row], name: str) -> list[Candidate]:
    """The likeliest family of candidates, and the others that belong with it, in document order."""
    candidates = _candidates(rows, name)
    families: dict[object, list[Candidate]] = {}
    for candidate in candidates:
        families.setdefault(candidate.family, []).append(candidate)
    wrappers = _wrappers(candidates)
    scores = {key: _score(family, wrappers) for key, family in families.items()}
    best = max(scores, key=lambda key: scores[key], default=None)
    if best is None or not scores[best][0]:
        return []
    stories = _members(families[best], wrappers)
    taken = {line for story in stories for line in range(story.head.line, story.end)}
    ids = {id_key(story.named.id) for story in stories}
    for other in candidates:
        lines = range(other.head.line, other.end)
        if id_key(other.named.id) not in ids and taken.isdisjoint(lines) and _belongs(other, stories):
            stories.append(other)
            taken.update(lines)
    stories.sort(key=lambda story: story.head.line)
    for position, story in enumerate(stories, 1):
        story.named = replace(story.named, id=story.named.id or id_for_position(position))
    return stories


def _score(family: list[Candidate], wrappers: set[Candidate]) -> tuple[int, bool, int, int, int]:
    """How sure it is that these are stories (0: they are not), then what settles a tie."""
    own = [candidate for candidate in family if candidate not in wrappers]
    stated = sum(candidate.states_criteria for candidate in own)
    listed = sum(bool(candidate.body.criteria) for candidate in own)
    first = family[0]
    if first.named.says_story:
        prominent = first.head.kind in ("heading", "text") or first.under_stories_heading
        certainty = 5 if prominent or listed or most_narrate(own) else 0
    elif stated and first.named.prefix and not NOT_A_STORY.fullmatch(first.named.prefix):
        certainty = 4
    elif stated > 1 or (stated and first.under_stories_heading):
        certainty = 3
    else:
        certainty = _by_shape(own) if own else 0
    return certainty, stated > 0, stated or listed, _FORMS.index(first.head.kind), len(own)


def _by_shape(family: list[Candidate]) -> int:
    """The certainty from the layout alone, for stories whose id and labels are in an unknown language."""
    first, half = family[0], len(family) / 2
    if NOT_A_STORY.fullmatch(first.named.prefix):
        return 0
    if first.head.kind == "heading" and most_narrate(family) and (first.named.prefix or len(family) > 1):
        return 2
    if not first.named.prefix:
        numbered = first.named.id and first.head.kind == "heading"
        return int(bool(numbered) and all(candidate.under_stories_heading for candidate in family))
    if first.under_stories_heading:
        return 2
    lists = [candidate.body.criteria for candidate in family]
    boxed = sum(any(item[0].ticked is not None for item in items) for items in lists)
    labels = Counter(fold(group.name) for story in family for group in story.body.groups if group.name and group.items)
    same_label = max(labels.values(), default=0) > max(half, 1) and sum(map(bool, lists)) > half
    return int(first.head.kind == "heading" and (boxed > half or same_label))


def most_narrate(family: list[Candidate]) -> bool:
    """Whether most of them begin like "As a shopper, I want"."""
    openings = (" ".join(row.text for row in (story.head, *story.rows[:4])) for story in family)
    return sum(bool(NARRATIVE.search(text.replace("*", ""))) for text in openings) > len(family) / 2


def _members(family: list[Candidate], wrappers: set[Candidate]) -> list[Candidate]:
    """The family without what only looks like it: other numbered sections, and later notes on a story."""
    if not family[0].named.prefix:
        own = [story for story in family if story not in wrappers]
        sure = [story for story in own if story.states_criteria or most_narrate([story])]
        parents = {story.parent_line for story in sure if story.under_stories_heading}
        return [each for each in own if each in sure or (each.parent_line in parents and each.body.criteria)] or own
    parent_of: dict[str, int] = {}
    for story in sorted(family, key=lambda story: (not story.states_criteria, not story.body.criteria)):
        parent_of.setdefault(id_key(story.named.id), story.parent_line)
    in_place = {story for story in family if story.parent_line == parent_of[id_key(story.named.id)]}
    return [story for story in family if story.states_criteria or story in in_place or not story.named.title]


def _belongs(other: Candidate, stories: list[Candidate]) -> bool:
    model = stories[0]
    if other.head.kind != model.head.kind or not other.named.prefix or not model.named.prefix:
        return False
    if other.named.prefix == model.named.prefix or (other.named.says_story and model.named.says_story):
        return other.head.kind == "heading" or other.head.depth == model.head.depth
    if other.family[1] != model.family[1] or NOT_A_STORY.fullmatch(other.named.prefix):
        return False
    beside = any(story.parent_line == other.parent_line for story in stories)
    alike = other.states_criteria or (not model.states_criteria and bool(other.body.criteria))
    return alike and (beside or (other.states_criteria and not model.named.says_story))


def _wrappers(candidates: list[Candidate]) -> set[Candidate]:
    """The candidates that hold a story, such as epics and chapters."""
    found: set[Candidate] = set()
    for index, outer in enumerate(candidates):
        for inner in islice(candidates, index + 1, None):
            if not outer.head.line < inner.head.line < outer.end:
                break
            says_story = inner.named.says_story and (inner.head.kind != "item" or not outer.named.says_story)
            if says_story or inner.states_criteria:
                found.add(outer)
                break
    return found


def _candidates(rows: Sequence[Row], name: str) -> list[Candidate]:
    names = [_name(row) for row in rows]
    if sum(map(bool, names)) > MAX_CANDIDATES:
        raise CockpitError(tr("more than the limit of {limit} headings and ids", limit=MAX_CANDIDATES), name)
    _move_ids_to_headings(rows, names)
    found: list[Candidate] = []
    parents: tuple[Row, ...] = ()
    for index, (row, named) in enumerate(zip(rows, names, strict=True)):
        if row.kind == "heading":
            parents = tuple(parent for parent in parents if parent.level < row.level)
        if named:
            end = index + 1
            while end < len(rows) and not _ends(row, named, rows[end], names[end]):
                end += 1
            found.append(Candidate(row, named, rows[index + 1 : end], parents, name))
        if row.kind == "heading":
            parents = (*parents, row)
    return found


def _move_ids_to_headings(rows: Sequence[Row], names: list[Named | None]) -> None:
    """A heading with no id takes that of the `ID: US-001` line under it, if there is only one."""
    headings = [index for index, row in enumerate(rows) if row.kind == "heading"]
    for start, end in pairwise([*headings, len(rows)]):
        given = [(index, named) for index in range(start + 1, end) if (named := _id_field(rows[index]))]
        heading = names[start]
        if len(given) == 1 and heading and not STORIES_HEADING.search(fold(heading.title)):
            names[given[0][0]] = None
            if not heading.prefix:
                names[start] = Named(given[0][1].id, heading.title)


def _id_field(row: Row) -> Named | None:
    label = row.label if row.depth <= 1 and row.kind != "heading" else None
    named = split_id(label[1]) if label and meaning_of(label[0]) is Meaning.ID else None
    return named if named and named.prefix else None


def _name(row: Row) -> Named | None:
    if given := _id_field(row):
        return given
    if row.kind == "heading":
        named = split_id(row.unboxed)
        if named and named.prefix:
            return named
        return None if meaning_of(row.text) else named or Named("", row.unboxed)
    if row.kind == "cells":
        named = split_id(row.unboxed.partition(" | ")[0])
        title = next(iter(row.cells[1:]), "")
        return Named(named.id, named.title or title) if named and named.prefix else None
    if row.kind == "item" or (row.kind == "text" and not row.depth):
        named = split_id(row.unboxed)
        if named and named.prefix:
            punctuated = re.search(rf"{re.escape(named.id)}\W*?[:：—–\]]", row.text[:200]) or not named.title
            return named if punctuated or row.kind == "item" or row.text.startswith(("**", "__")) else None
    return None


def _is_sibling(named: Named, other: Named) -> bool:
    """After `API-1`, `UI-1` starts another story. `AC-1` or `Step 1` is a part of this one."""
    part = named.says_story or NOT_A_STORY.fullmatch(other.prefix)
    return other.prefix == named.prefix or other.says_story or not part


def _ends(head: Row, named: Named, row: Row, row_named: Named | None) -> bool:
    sibling = row_named is not None and row.kind == head.kind and _is_sibling(named, row_named)
    if head.kind == "heading":
        # `### Acceptance criteria` straight after `### US-001` is still the story's.
        own_part = row.level == head.level and named.prefix and meaning_of(row.text) in _OWN_PARTS
        return row.kind == "heading" and row.level <= head.level and not own_part
    if head.kind == "text" or _id_field(head):
        return sibling or row.kind == "rule" or (row.kind == "heading" and meaning_of(row.text) not in _OWN_PARTS)
    return head.kind == "cells" or row.depth < head.depth or (row.kind == "item" and row.depth == head.depth)


def cells_as_fields(row: Row) -> list[Row]:
    """A story that is a table row has its columns for labels."""
    fields: list[Row] = []
    for column, cell in list(zip(row.columns, row.cells, strict=False))[1:]:
        if meaning_of(column) is Meaning.CRITERIA:
            fields.append(Row("text", row.line, row.end, f"**{column.strip('*')}:**"))
            parts = map(str.strip, re.split(r"<br ?/?>", cell))
            entries = (re.sub(r"^(?:[-•*]|\d+[.、)])\s*(?:\[.\])?", "", part).strip() for part in parts)
            fields += [Row("item", row.line, row.end, entry, 1) for entry in entries if entry]
        elif cell:
            fields.append(Row("text", row.line, row.end, f"**{column.strip('*')}:** {cell}"))
    return fields
