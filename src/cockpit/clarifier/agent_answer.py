"""Reads the agent's answer, and holds its draft to the project's template."""

import re

from cockpit.base.front_matter import split_front_matter
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.clarifier.talk import TalkRound
from cockpit.runs.analyzer_questions import read_questions
from cockpit.tasks.content import title_of, without_notes
from cockpit.tasks.store import MAX_TITLE
from cockpit.tasks.template import TaskTemplate

# JSON can spell half a character, which no file can hold.
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_FENCED = re.compile(r"(`{3,}|~{3,})(?:markdown|md)?[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)


def read_round(answer: str, original: str) -> TalkRound:
    """If the answer has questions, its draft is dropped, since that would hold guesses."""
    answer = printable(answer)
    draft, rest = _tagged(answer, "task")
    facts, rest = _tagged(rest, "facts")
    summary, rest = _tagged(rest, "summary")
    if questions := read_questions(_HALF_CHARACTER.sub(lambda found: found[1] or "?", rest), open_ended=True):
        return TalkRound(facts=facts, questions=questions)
    if fenced := _FENCED.fullmatch(draft):
        draft = fenced[2]
    return TalkRound(facts=facts, summary=summary, draft=draft and _with_records_of(original, draft))


def shortcomings(found: TalkRound, template: TaskTemplate) -> list[str]:
    """The reasons why the round cannot be shown to the person."""
    if found.questions:
        return []
    if not found.draft:
        return [tr("It holds neither questions nor a task.")]
    gaps, title = template.gaps(found.draft), title_of(found.draft)
    return [
        *([] if title and len(title) <= MAX_TITLE else [tr("The task needs a short `#` title.")]),
        *(tr("The section “{title}” is missing.", title=title) for title in gaps.missing),
        *(tr("The section “{title}” is empty.", title=title) for title in gaps.empty),
        *([] if found.summary else [tr("The summary is missing.")]),
    ]


def _tagged(answer: str, tag: str) -> tuple[str, str]:
    """What stands between the tags, and the answer without it. Prose that only names a tag opens nothing."""
    end = answer.rfind(f"</{tag}>")
    openings = list(re.finditer(rf"(?:^|(?<=>))[ \t]*<{tag}>", answer[: max(end, 0)], re.MULTILINE))
    if not openings:
        return "", answer
    return answer[openings[-1].end() : end].strip(), answer[: openings[-1].start()] + answer[end:]


def _with_records_of(original: str, draft: str) -> str:
    """The draft with the original's front matter and cockpit's notes. Notes that the agent made up are dropped."""
    front_matter, body = split_front_matter(original)
    head = "\n".join(original.split("\n")[: front_matter.count("\n") + 2]) if front_matter else ""
    notes = [line for line in body.split("\n") if line and not without_notes(line)]
    parts = ["" if split_front_matter(draft)[0] else head, without_notes(draft).strip(), *notes]
    return "\n\n".join(filter(None, parts)) + "\n"
