"""A task as a plan of one story, for the flows that have no design stage."""

import re
from pathlib import PurePath

from cockpit.base.decoding import decode
from cockpit.base.front_matter import split_front_matter
from cockpit.base.markdown import sections
from cockpit.plans.fields import Body, criterion_of
from cockpit.plans.ids import id_for_position
from cockpit.plans.labels import Meaning, is_refactoring, meaning_of
from cockpit.plans.model import Plan, Story
from cockpit.plans.plan_file import with_criteria_warning
from cockpit.plans.rows import read_rows
from cockpit.tasks.content import title_of, without_notes
from cockpit.tasks.file_names import USUAL_PREFIXES, parse_name, words_of


def task_as_plan(data: bytes, name: str) -> Plan:
    """The story's id is the start of the file's name, such as `step03`."""
    text = without_notes(decode(data, name).text)
    stem = PurePath(name).stem
    file_name = parse_name(stem)
    numbered = file_name.parts and file_name.series in USUAL_PREFIXES
    title = title_of(text) or words_of(file_name.slug if numbered else stem) or stem
    body = Body([row for row in read_rows(text, name) if row.kind != "heading" or row.text != title], name)
    criteria = tuple(map(criterion_of, body.stated_criteria or body.checklist()))
    story = Story(
        id=file_name.prefix + file_name.number if numbered else id_for_position(1),
        title=title,
        criteria=tuple(criterion for criterion in criteria if re.search(r"\w", criterion.text)),
        body=split_front_matter(text)[1].strip(),
        line=1,
        paths=body.paths(),
        refactoring=is_refactoring(title, *body.values(Meaning.KIND)),
    )
    parts = {meaning_of(section.title): section.body for section in reversed(sections(text))}
    goals, non_goals = parts.get(Meaning.GOALS, ""), parts.get(Meaning.NON_GOALS, "")
    return with_criteria_warning(Plan(title=title, stories=(story,), goals=goals, non_goals=non_goals))
