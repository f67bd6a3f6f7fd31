"""Confirm or send back what a review shows. Both are refused if the run is no longer as it was shown."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cockpit.actions.availability import require_caller
from cockpit.actions.decisions import Decisions, record_comments
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked, write_atomic
from cockpit.base.messages import tr
from cockpit.project.archive import history_file
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.review.diffs import FileDiff, read_diff
from cockpit.review.notebook import UnsentComment
from cockpit.review.notes import Note
from cockpit.review.session import ReviewSession
from cockpit.review.subjects import CHANGE, ReviewSubject, agreed_texts, awaited
from cockpit.runs.approvals import correction, present_agreement
from cockpit.runs.journal import Stale
from cockpit.runs.ledger import open_findings
from cockpit.runs.model import entries as e
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.questions import Agreement, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.artifacts import FILES, archive_folder, artifact_text
from cockpit.runs.render.harness_folder import outside_text
from cockpit.runs.render.rejection import sent_back_text


class Changed(CockpitError):
    """What was to be approved is no longer what was shown."""

    def __init__(self, files: list[FileDiff]) -> None:
        super().__init__(tr("it has changed since it was shown, so nothing is approved; look again"))
        self.files = files


def to_confirm(session: ReviewSession) -> ReviewSubject | None:
    """What a confirmation would cover."""
    state = session.state
    if state is None or not session.is_current:
        return None
    if state.stage is Stage.DONE:
        return session.find(awaited(state) or (CHANGE if state.can_merge else None))
    return session.find(awaited(state)) if state.question and "approve" in state.question.answers else None


def unreviewed(session: ReviewSession) -> list[str]:
    """Of the whole subject, even where only its latest changes are in view."""
    files = session.files_of(session.subject, session.exact_files) if session.since else session.to_read
    # cockpit wrote these itself, from the journal, when the run closed.
    state = session.state
    archive = (archive_folder(state), history_file(state.settings.archive_folder)) if state and state.closed else ()
    unread = [f for f in files if session.record.mark_of(f) != "reviewed" and not f.path.startswith(archive)]
    return [file.path for file in sorted(unread, key=lambda file: file.generated)]


def confirm(session: ReviewSession, decisions: Decisions, *, way: str = "", flow: Flow | None = None) -> None:
    """Raises `Changed`, with the difference, if anything that was shown has changed."""
    shown, now = session.state, decisions.state
    assert shown
    if _binding(shown) != _binding(now):
        raise Changed(_difference(session, decisions.project, now))
    # Read before the decision, which has the question asked afresh and the edited document written anew.
    difference = _difference(session, decisions.project, now) if correction(decisions.project, now) else []
    try:
        if flow and not difference:
            decisions.switch_flow(flow)
        else:
            decisions.approve(merge=way == "merge", squash=way == "squash", pr=way == "pr")
    except Stale:
        raise Changed(difference) from None


def held_story(session: ReviewSession) -> str | None:
    """The held story that sending back would mean: the one in view, or else the one that is asked about."""
    state = session.state
    subject = session.subject if session.subject.story or not state else session.find(awaited(state))
    story = subject.story if subject else None
    return story.id if story and story.status is StoryStatus.HELD else None


def can_send_back(session: ReviewSession) -> bool:
    state = session.state
    if state is None or not session.is_current:
        return False
    topics = (Topic.CONFIRM, Topic.PLAN, Topic.REVIEW, Topic.DOUBT, Topic.LADDER, Topic.FAILED)
    return state.can_reopen if state.closed else bool(held_story(session)) or state.topic in topics


def outgoing(session: ReviewSession) -> list[UnsentComment]:
    """The drafts that would be sent, at the lines where they stand now. One story's agent gets no other's."""
    state = session.state
    story = held_story(session) or (state.question.story if state and state.question else None)
    places = {note.id: note for note in session.notes if note.kind == "draft" and note.line}
    return [
        draft.model_copy(update={"line": note.line, "last_line": note.last_line})
        if (note := places.get(draft.id))
        else draft
        for draft in session.record.drafts
        if story is None or draft.story == story
    ]


def marked_to_fix(session: ReviewSession) -> list[LedgerEntry]:
    """A mark lapses when its finding closes."""
    return [each for each in open_findings(session.state) if each.id in session.record.to_fix] if session.state else []


def marked_notes(session: ReviewSession) -> list[Note]:
    """With no run: the findings that are to go with the comments."""
    return [] if session.state else [each for each in session.notes if session.name_of(each) in session.record.to_fix]


def send_back(session: ReviewSession, decisions: Decisions, note: str, *, redesign: bool = False) -> None:
    """The drafts go only once the journal has them."""
    shown, drafts = session.state, outgoing(session)
    assert shown
    story = held_story(session)
    if shown.id != decisions.state.id or (not story and _binding(shown) != _binding(decisions.state)):
        raise Stale
    comments = [draft.as_comment() for draft in drafts]
    fix = [each.id for each in marked_to_fix(session)]
    if not (story or fix) and shown.topic is Topic.LADDER:
        decisions.retry(feedback_text(note, drafts))
        record_comments(decisions.project, shown.id, note, comments)
    else:
        decisions.reject(note, comments, fix=fix, story=story, redesign=redesign)
    session.notebook.mark_to_fix(fix, False)
    session.notebook.remove([draft.id for draft in drafts])


def export_comments(session: ReviewSession, note: str) -> tuple[str, Path]:
    """With no run to take them: the comments as text for any agent, and the file that keeps that text."""
    project, drafts, folder = session.reader.project, outgoing(session), session.notebook.folder
    require_caller("reject", project)
    marked = marked_notes(session)
    found = [f"- {each.place}: {each.title}".replace("- : ", "- ") for each in marked]
    text = "\n".join([feedback_text(note, drafts), *found])
    with locked(folder / "lock"):
        numbers = [int(each.stem[5:]) for each in folder.glob("sent-*.md") if each.stem[5:].isdecimal()]
        path = folder / f"sent-{max(numbers, default=0) + 1}.md"
        write_atomic(path, text + "\n")
    record_comments(project, f"review-{session.tree[:12]}", note, [draft.as_comment() for draft in drafts])
    session.notebook.remove([draft.id for draft in drafts])
    session.notebook.mark_to_fix([each.id for each in marked], False)
    return text, path


def feedback_text(note: str, drafts: Sequence[UnsentComment]) -> str:
    return sent_back_text(e.SentBack(note=note, comments=tuple(draft.as_comment() for draft in drafts)))


def _binding(state: RunState) -> object:
    """What an approval is bound to. Two rounds can ask the same question, so the question is not enough."""
    return state.id, state.question, state.base, state.head, [each.body for each in state.documents.values()]


def _difference(session: ReviewSession, project: Project, now: RunState) -> list[FileDiff]:
    shown, reader = session.state, session.reader
    assert shown
    if shown.question and shown.question.agreement:
        before, after = _documents(shown, shown.question.agreement), _documents(now, present_agreement(project, now))
        for stage in (Stage.ANALYZE, Stage.DESIGN):
            if FILES[stage] in after and (edited := outside_text(project, FILES[stage])) is not None:
                before, after = {**before, FILES[stage]: artifact_text(now, stage)}, {**after, FILES[stage]: edited}
        return read_diff(reader, reader.tree_of_texts(before), reader.tree_of_texts(after))
    if shown.head is None:
        return []
    return read_diff(reader, shown.head, now.head if now.head and now.head != shown.head else reader.disk().tree)


def _documents(state: RunState, agreement: Agreement) -> Mapping[str, str]:
    documents = {name: state.documents[stage].body for stage, name in FILES.items() if state.documents[stage].versions}
    return {SETTINGS_FILE: agreement.settings_text, **agreed_texts(state, agreement), **documents}
