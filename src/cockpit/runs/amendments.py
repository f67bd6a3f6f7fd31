"""What the person has said in a run. It binds every later role, and overrides the documents where they differ."""

from collections.abc import Sequence

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.runs.model.amendment import Amendment
from cockpit.runs.model.entries import Edited
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState


def amendments(state: RunState) -> list[Amendment]:
    """Send-backs with their comments, answers and notes, oldest first. What was said twice counts when last said."""
    said = [each for before, each in zip([None, *state.said], state.said, strict=False) if not _repeats(each, before)]
    latest = {(each.text, each.comments, each.edit): each for each in said}
    return [each for each in said if latest[each.text, each.comments, each.edit] is each]


def _repeats(note: Amendment, before: Amendment | None) -> bool:
    """With no analyzer to take a send-back at CONFIRM, the runner also writes it down as a note."""
    is_next = before is not None and before.is_send_back and before.stage is note.stage is Stage.CONFIRM
    return bool(is_next and before and not note.is_send_back and before.text in note.text)


def amendments_text(said: Sequence[Amendment]) -> str:
    """A Markdown list."""
    return "\n".join("- " + point.replace("\n", "\n  ") for each in said for point in points_of(each))


def points_of(amendment: Amendment, *, quotes: bool = True) -> list[str]:
    """The note, and then each comment with the code that it was about: its line may have moved since."""
    points = [amendment.text] if amendment.text else []
    if edit := amendment.edit:
        patch = "".join(f"\n    {line}" for line in edit.patch.split("\n") if line and quotes)
        points.append(tr("{what}. Leave it so.", what=edit_text(edit)) + (patch and f"\n{patch}"))
    for comment in amendment.comments:
        quote = f" (`{one_line(comment.quote, 120)}`)" if quotes and comment.quote.strip() else ""
        points.append(f"{comment.place}{quote}: {comment.text}")
    return points


def edit_text(edit: Edited) -> str:
    if edit.kind == "discard":
        return tr("The person discarded the change to {place}", place=edit.place)
    return tr("The person edited {place} by hand", place=edit.place)


def amended(text: str, said: Sequence[Amendment]) -> str:
    """A design, a plan or criteria with the person's word at the end, so that every line keeps its number."""
    if not said:
        return text
    heading = tr("Amendments by the person")
    rule = tr("These override whatever else is required here, and a later one overrides an earlier one.")
    return f"{text.rstrip()}\n\n## {heading}\n\n{rule}\n\n{amendments_text(said)}\n".lstrip("\n")


def amended_document(state: RunState, stage: Stage) -> str:
    """The stage's document, with what was said since it was written, and whatever was said of the code."""
    document = state.documents[stage]
    written = document.versions[-1].seq if document.versions else 0
    return amended(document.body, [each for each in amendments(state) if each.seq > written or each.is_about_code])
