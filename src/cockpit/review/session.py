"""One subject laid out for review: its files, its report and the notes on its lines. Laying it out writes nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import psutil

from cockpit.audit.report import AuditReport
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.evidence.judgement import JudgedLine, Judgement, LineProof
from cockpit.evidence.line_report import MOST_NAMED, Passage, most_telling, passages
from cockpit.evidence.moved_lines import followed
from cockpit.evidence.report import repeats_lines
from cockpit.evidence.verification import Verification
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.find_checkout import is_outside
from cockpit.project.paths import Project
from cockpit.review import notes
from cockpit.review.diffs import CONTEXT, FileDiff, Hunk, read_diff, read_files, without_space_changes
from cockpit.review.disk_edits import DiskEdit, DiskEdits
from cockpit.review.notebook import LineQuestion, Notebook, ReviewRecord, UnsentComment
from cockpit.review.notes import OPEN_KINDS, Note
from cockpit.review.proven_code import JudgedLines, judged_in, without_proven
from cockpit.review.subjects import (
    BRANCH,
    CHANGE,
    PLAN,
    UNSUBMITTED,
    WORKING,
    Content,
    ReviewSubject,
    awaited,
    run_subjects,
    story_key,
    unsubmitted_work,
    working_subjects,
)
from cockpit.review.turn_subjects import turn_subject
from cockpit.runs.journal import Journal
from cockpit.runs.ledger import open_findings
from cockpit.runs.model import entries as e
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import local_time
from cockpit.runs.render.ledger_text import excuse_text
from cockpit.runs.render.phrases import stage_label
from cockpit.runs.render.question_text import approval_terms
from cockpit.runs.render.run_proof import proof_of_run
from cockpit.runs.store import all_run_ids, current_run_id, open_journal
from cockpit.turns.answers import read_answer
from cockpit.turns.judgements import judgement_of

Since = Literal["look", "audit", "version"]

SINCE_WORDS: dict[Since, str] = {
    "look": translatable("since I last looked"),
    "audit": translatable("since the last audit"),
    "version": translatable("since the last version"),
}
NO_RUN = ""

_WATCHED_FOLDERS = 400
_LISTED_RUNS = 100


@dataclass(frozen=True)
class ReviewRequest:
    """Whatever is left out is chosen by what awaits the person."""

    run: str | None = None
    """`NO_RUN` asks for the work outside any run."""
    subject: str | None = None
    since: Since | None = None
    round: int | None = None
    """An index into the subject's audits."""
    opened: Mapping[str, frozenset[int] | None] = field(default_factory=dict)
    """By path, the unchanged lines to show as well; None shows them all."""
    folds_proven: bool = False
    ignores_space: bool = False


@dataclass
class ReviewSession:
    reader: ReadOnlyGit
    journal: Journal | None
    """This session has its own copy, so the run stays as it was shown."""
    is_current: bool
    """Whether it is this checkout's run."""
    subjects: list[ReviewSubject]
    subject: ReviewSubject
    tree: str
    notebook: Notebook
    record: ReviewRecord
    starts: dict[Since, str] = field(default_factory=dict)
    """The earlier trees that it can be compared with."""
    since: Since | None = None
    round: int = -1
    judgement: Judgement | None = None
    proof: LineProof | None = None
    """Its lines count in `tree`. One that was rewritten since it was judged is not among them."""
    named: list[Passage] = field(default_factory=list)
    """The unproven passages that the report names."""
    judged: dict[str, JudgedLines] = field(default_factory=dict)
    """By path, those of the proof's lines that the diff holds."""
    files: list[FileDiff] = field(default_factory=list)
    """In reading order, with those that only a note is about."""
    hunks: dict[str, list[Hunk]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    terms: str = ""
    """What approving a document would put in force."""
    folders: list[Path] = field(default_factory=list)
    """The folders to watch, if the work is read from the disk."""
    exact_files: list[FileDiff] = field(default_factory=list)
    """As git has them, with their changes of white space."""
    ignores_space: bool = False
    questions: list[LineQuestion] = field(default_factory=list)
    disk_edits: Sequence[DiskEdit] = ()
    """What can be undone, where the work is in no run's record."""

    @property
    def old(self) -> str | None:
        """What `tree` is compared with."""
        return self.starts[self.since] if self.since else self.subject.old

    @property
    def awaits_checks(self) -> bool:
        """Whether the run has yet to judge what the person did to this subject."""
        state, attempt = self.state, self.subject.attempt
        if state is None or not state.is_working:
            return False
        return not _is_checked(state, self.subject) or bool(attempt and attempt.is_edited and not attempt.judged)

    @property
    def is_stored(self) -> bool:
        """Whether the repository itself has `tree`."""
        return Git(self.reader.project.root).resolve(self.tree, "tree") is not None

    @property
    def state(self) -> RunState | None:
        return self.journal.state if self.journal else None

    @property
    def report(self) -> AuditReport | None:
        return self.subject.audits[self.round][0] if self.subject.audits else None

    @property
    def report_is_stale(self) -> bool:
        """Whether the auditor saw other content. The archive that closes a run does not count."""
        seen, state = self.subject.audits[self.round][1], self.state
        is_final = state and (state.closed or state.visit.closing) and self.round == len(self.subject.audits) - 1
        return seen not in (None, self.tree, self.subject.new) and not is_final

    @property
    def is_whole(self) -> bool:
        """Whether it shows whole documents, and not a diff."""
        return self.subject.old is None and self.since is None

    @property
    def to_read(self) -> list[FileDiff]:
        return [file for file in self.files if self.is_whole or file.old != file.new]

    def find(self, key: str | None) -> ReviewSubject | None:
        return next((subject for subject in self.subjects if subject.key == key), None)

    def tree_of(self, content: Content) -> str:
        return _tree_of(self.reader, content)

    def files_of(self, subject: ReviewSubject, known: Iterable[FileDiff] = ()) -> list[FileDiff]:
        tree = self.tree_of(subject.new)
        return read_diff(self.reader, subject.old, tree, known) if subject.old else read_files(self.reader, tree)

    def draft(self, note: Note | None) -> UnsentComment | None:
        return next((draft for draft in self.record.drafts if note and draft.id == note.id), None)

    def name_of(self, note: Note | None) -> str | None:
        """By which an open finding is marked to be fixed. With no run there is no ledger, and its own id does."""
        if note is None:
            return None
        return note.id if self.state is None and note.kind in OPEN_KINDS else note.finding

    def question(self, note: Note | None) -> LineQuestion | None:
        return next((each for each in self.questions if note and each.id == note.id), None)


def load_review(
    reader: ReadOnlyGit,
    request: ReviewRequest,
    last: ReviewSession | None = None,
    verified: Verification | None = None,
) -> ReviewSession:
    """A diff that the `last` session has read is not read again. `verified` counts while the files are the same."""
    session = _choose(reader, request)
    subject, state = session.subject, session.state
    session.starts = _starts(session)
    session.since = request.since if request.since in session.starts else None
    rounds = len(subject.audits)
    session.round = rounds - 1 if request.round is None else max(0, min(request.round, rounds - 1))
    _read_files(session, last, ignores_space=request.ignores_space)
    session.questions = [_with_outcome(reader.project, each) for each in session.record.questions]
    session.disk_edits = DiskEdits(reader.project).read() if state is None or subject.key == UNSUBMITTED else ()
    untracked, unfiltered = set(subject.untracked), set(subject.unfiltered)
    for file in session.files:
        file.untracked, file.unfiltered = file.path in untracked, file.path in unfiltered
    if state and state.question and state.question.agreement and awaited(state) == subject.key:
        session.terms = approval_terms(reader.project, state)
    _annotate(session, _with_ledger(session, [*_findings(session, verified), *_comments(session)]))
    if last and state and _moment(last) == _moment(session):
        session.proof, session.named = last.proof, last.named
    else:
        session.proof = _proof(session)
        session.named = most_telling(passages(session.proof.lines), MOST_NAMED) if session.proof else []
    _lay_out_lines(session, request)
    follows_disk = state is None or subject.key == UNSUBMITTED or (state.closed and request == ReviewRequest())
    if subject.turn and not subject.is_on_disk:
        session.folders = [reader.project.turns_dir]
    else:
        session.folders = _folders(session) if follows_disk else []
    if any(not (each.answer or each.asked_by) for each in session.questions):
        session.folders.append(reader.project.turns_dir)
    return session


def refolded(session: ReviewSession, request: ReviewRequest) -> ReviewSession:
    """The same review, with the lines in view that `request` asks for. Nothing is read anew."""
    other = replace(session, files=list(session.files), hunks={}, judged={})
    _lay_out_lines(other, request)
    return other


def earlier_runs(project: Project) -> list[tuple[str, str, str]]:
    """The id, the title and the outcome of each, the latest first."""
    runs = []
    for run in reversed(all_run_ids(project)[-_LISTED_RUNS:]):
        try:
            state = open_journal(project, run).state
            runs.append((run, state.target.title, f"{stage_label(state.stage)} {local_time(state.opened.ts)}"))
        except CockpitError as error:
            runs.append((run, run, error.message))
    return runs


def _folders(session: ReviewSession) -> list[Path]:
    """The folders to watch: those of the changed files first, and then the shallowest."""
    project = session.reader.project
    changed = [file.path.rpartition("/")[0] for file in session.files]
    others = session.reader.git.fields("ls-tree", "-r", "-d", "-z", "--name-only", session.tree)
    names = list(dict.fromkeys(["", *changed, *sorted(others, key=lambda name: name.count("/"))]))
    return [project.require_git(), *(project.root / name for name in names[:_WATCHED_FOLDERS])]


def _choose(reader: ReadOnlyGit, request: ReviewRequest) -> ReviewSession:
    project = reader.project
    if of_turn := turn_subject(reader, request.subject):
        notebook, tree = Notebook(project, None), _tree_of(reader, of_turn.new)
        return ReviewSession(reader, None, False, [of_turn], of_turn, tree, notebook, notebook.read())
    current = current_run_id(project)
    run = current if request.run is None else request.run
    journal = open_journal(project, run) if run else None
    subjects = run_subjects(reader, journal) if journal else []
    if journal and run == current:
        subjects = [*unsubmitted_work(reader, journal.state), *subjects]
    wanted = [request.subject, awaited(journal.state) if journal else None, UNSUBMITTED, CHANGE]
    is_over = journal and journal.state.closed and request.run is None and not any(wanted[:2])
    if is_over or not subjects:
        working = working_subjects(reader)
        is_dirty = working[0].new != reader.git.tree_of(working[0].old or "")
        if is_dirty or not subjects:
            journal, subjects, wanted = None, working, [request.subject, WORKING if is_dirty else BRANCH, WORKING]
    subject = next((each for key in wanted for each in subjects if each.key == key), subjects[0])
    notebook = Notebook(project, run if journal else None)
    is_current = journal is not None and run == current
    tree = _tree_of(reader, subject.new)
    return ReviewSession(reader, journal, is_current, subjects, subject, tree, notebook, notebook.read())


def _tree_of(reader: ReadOnlyGit, content: Content) -> str:
    return reader.git.tree_of(content) if isinstance(content, str) else reader.tree_of_texts(content)


def _moment(session: ReviewSession) -> object:
    return session.state and (session.state.id, session.state.seq, session.subject.key, session.tree)


def _read_files(session: ReviewSession, last: ReviewSession | None, *, ignores_space: bool) -> None:
    reader, old, known = session.reader, session.old, last.exact_files if last else []
    is_same = last is not None and (last.old, last.tree) == (old, session.tree)
    if is_same:
        session.exact_files = known
    else:
        session.exact_files = read_diff(reader, old, session.tree, known) if old else read_files(reader, session.tree)
    session.files, session.ignores_space = session.exact_files, ignores_space and old is not None
    if last and is_same and last.ignores_space and ignores_space:
        session.files = last.to_read
    elif old and ignores_space:
        session.files = without_space_changes(reader, old, session.tree, session.exact_files)


def _with_outcome(project: Project, question: LineQuestion) -> LineQuestion:
    if question.answer or question.failure:
        return question
    if question.asked_by is None:
        return question.model_copy(update={"answer": read_answer(project, question.id)})
    return question if psutil.pid_exists(question.asked_by) else question.model_copy(update={"failure": tr("Stopped.")})


def _is_checked(state: RunState, subject: ReviewSubject) -> bool:
    """False from an edit of the person's until the checks have run on it."""
    if subject.attempt:
        return subject.key != story_key(subject.attempt.started.story) or not state.edited_tree(subject.story)
    if subject.stage not in (Stage.VERIFY, Stage.JUDGE):
        return True
    is_behind = state.visit.edited and state.verification and state.verification.commit != state.head
    return not (is_behind or state.edited_tree(None))


def _starts(session: ReviewSession) -> dict[Since, str]:
    """The earlier trees to compare with. An audit or look that saw the present tree is skipped for the one before."""

    def differing(contents: Sequence[Content | None]) -> str | None:
        kept = (each for each in contents if each and (not isinstance(each, str) or git.resolve(each, "tree")))
        return next((tree for tree in map(session.tree_of, kept) if tree != session.tree), None)

    subject, git = session.subject, session.reader.git
    starts: dict[Since, str | None] = {
        "look": session.notebook.last_look(session.reader, subject.key, session.tree),
        "audit": differing([seen for report, seen in reversed(subject.audits) if report.verdict != "unavailable"]),
        "version": differing([subject.previous]),
    }
    return {since: tree for since, tree in starts.items() if tree}


def _findings(session: ReviewSession, verified: Verification | None) -> Iterator[Note]:
    state, subject = session.state, session.subject
    waivers = state.waivers_for(subject.attempt.started.story if subject.attempt else None) if state else {}
    tree: str | None = session.tree
    if subject.attempt:
        session.judgement = subject.attempt.judged.judgement if subject.attempt.judged else None
        tree = subject.attempt.worked.tree if subject.attempt.worked else tree
    elif state and state.verification and subject.stage in (Stage.VERIFY, Stage.JUDGE):
        session.judgement, tree = state.verification.judgement, state.verification.commit
    elif subject.judged_turn:
        session.judgement, tree = judgement_of(session.reader.project, subject.judged_turn), subject.judged_turn.tree
    elif verified and verified.tree == session.tree and not state:
        session.judgement = verified.judgement
    if state and not _is_checked(state, subject):
        session.judgement = None
    for finding in session.judgement.findings if session.judgement else ():
        waiver = waivers.get(finding.id)
        note = notes.of_finding(finding, tree, waiver and tr("Dismissed: {why}", why=waiver))
        yield replace(note, evidence="") if session.judgement and repeats_lines(finding, session.judgement) else note
    if session.report:
        plan = session.find(PLAN)
        names = {"plan.md": list(plan.new)[-1]} if plan and subject.key == PLAN else {}
        yield from notes.of_audit(session.report, state.findings if state else {}, names)
    yield from _excused(session)


def _with_ledger(session: ReviewSession, own: list[Note]) -> list[Note]:
    """Tie the notes to the run's open findings. Where the person decides, add those that no note stands for."""
    state, subject = session.state, session.subject
    tied: dict[int, Note] = {}
    ranks: dict[str | None, int] = {}
    added = []
    for rank, found in enumerate(open_findings(state) if state else ()):
        ranks[found.id] = rank
        if (index := _index_of(found, own, subject.story.id if subject.story else None)) is not None:
            tied[index] = replace(own[index], finding=found.id)
        elif state and subject.key in (CHANGE, awaited(state)) and session.round == len(subject.audits) - 1:
            added.append(notes.of_entry(found))
    every = [*(tied.get(index, note) for index, note in enumerate(own)), *added]
    every.sort(key=lambda note: ranks.get(note.finding, len(ranks)))
    marked = session.record.to_fix
    return [replace(n, label=f"» {tr('to fix')} · {n.label}") if session.name_of(n) in marked else n for n in every]


def _index_of(found: LedgerEntry, own: list[Note], story: str | None) -> int | None:
    def stands_for(note: Note) -> bool:
        if found.source == "person":
            return note.kind == "sent" and (note.title, note.file) == (found.title, found.file)
        return note.id == (found.content_id or found.id) and bool(found.file or story in (None, found.story))

    return next((index for index, note in enumerate(own) if stands_for(note)), None)


def _proof(session: ReviewSession) -> LineProof | None:
    state, subject, git = session.state, session.subject, session.reader.git
    if state and subject.key == CHANGE:
        proof = proof_of_run(git, state)
        if proof and state.head and state.edited_tree(None):
            lines = followed(proof.lines, Change(git, state.head, session.tree))
            return proof.model_copy(update={"lines": tuple(lines)})
        return proof
    proof = session.judgement.proof if session.judgement and subject.old else None
    if proof and (judged := subject.attempt or subject.judged_turn):
        if not git.resolve(judged.tree, "tree") and subject.judged_turn:
            return None
        lines = followed(proof.lines, Change(git, judged.tree, session.tree))
        return proof.model_copy(update={"lines": tuple(lines)})
    return proof


def _excused(session: ReviewSession) -> Iterator[Note]:
    state, subject = session.state, session.subject
    accepted = [story.last for story in state.stories.values() if story.commit] if state else []
    for attempt in accepted if subject.key == CHANGE else [subject.attempt]:
        for each in attempt.judged.excused if attempt and attempt.judged else ():
            tree = attempt.worked.tree if attempt and attempt.worked else None
            yield notes.of_finding(each.finding, tree, excuse_text(each.by, each.reason))


def _comments(session: ReviewSession) -> Iterator[Note]:
    """The drafts, and what was last sent back: the person will want to see whether it was heeded."""
    entries = session.journal.entries if session.journal else []
    sent = next((entry for entry in reversed(entries) if isinstance(entry, e.SentBack) and entry.comments), None)
    paths = {file.path for file in session.files}
    for number, comment in enumerate(sent.comments if sent else ()):
        if comment.file in paths:
            yield notes.of_comment(comment, number)
    yield from map(notes.of_comment, session.record.drafts)
    yield from (notes.of_question(each) for each in session.questions if each.file in paths)


def _annotate(session: ReviewSession, found: list[Note]) -> None:
    known = {file.path for file in session.files}
    cited = [note.file for note in found if note.file and note.file not in known and note.kind in OPEN_KINDS]
    session.files = [*session.files, *read_files(session.reader, session.tree, [] if session.since else cited)]
    by_path = {file.path: file for file in session.files}
    session.notes = [notes.placed(session.reader, n, by_path[n.file]) if n.file in by_path else n for n in found]


def _lay_out_lines(session: ReviewSession, request: ReviewRequest) -> None:
    """Choose each file's hunks, and put the files with findings first, and then those with unproven lines."""
    by_file: dict[str, dict[int, JudgedLine]] = {}
    for line in session.proof.lines if session.proof else ():
        by_file.setdefault(line.file, {})[line.line] = line
    for file in session.files:
        own, opened = by_file.get(file.path, {}), request.opened.get(file.path, frozenset())
        hunks = _hunks(session, file, opened, own)
        if judged := {line.line: line for hunk in hunks for line in judged_in(hunk.lines, own)}:
            session.judged[file.path] = judged
            if request.folds_proven and opened is not None:
                hunks = without_proven(hunks, judged, opened | _noted_lines(session, file))
        session.hunks[file.path] = hunks
    flagged = {note.file for note in session.notes if note.kind in OPEN_KINDS}
    unproven = {path for path, judged in session.judged.items() if any(line.is_unproven for line in judged.values())}
    session.files.sort(
        key=lambda f: (f.path not in flagged, f.path not in unproven, is_outside(f.path), f.generated, f.path)
    )


def _spans_of_notes(session: ReviewSession, file: FileDiff, *, removed: bool) -> list[range]:
    own = [n for n in session.notes if n.file == file.path and n.removed == removed and not n.outdated]
    return [range(n.line, (n.last_line or n.line) + 1) for n in own if n.line]


def _noted_lines(session: ReviewSession, file: FileDiff) -> set[int]:
    """In the new text. A removed line counts as the one that took its place."""
    new, old = ({n for span in _spans_of_notes(session, file, removed=side) for n in span} for side in (False, True))
    return new | {row.new for hunk in file.hunks if old for row in hunk.lines if row.sign == "-" and row.old in old}


def _hunks(session: ReviewSession, file: FileDiff, wanted: frozenset[int] | None, judged: JudgedLines) -> list[Hunk]:
    """The file's hunks, widened to show the `wanted` lines, those of every note, and the unproven ones."""
    if session.is_whole:
        wanted = None
    elif wanted is not None:
        spans = _spans_of_notes(session, file, removed=False)
        spans += [range(n, n + 1) for n, line in judged.items() if line.is_unproven and not session.since]
        shown = {line.new for hunk in file.hunks for line in hunk.lines if line.sign != "-"} if spans else set()
        hidden = [span for span in spans if not shown.issuperset(span)]
        wanted |= {number for span in hidden for number in range(span.start - CONTEXT, span.stop + CONTEXT)}
    text = session.reader.text(file.new.blob) if file.new and file.has_text and wanted != frozenset() else None
    return file.hunks if text is None else file.widened(text, wanted)
