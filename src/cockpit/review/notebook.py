"""What the person has done in one review: comments not yet sent, files marked reviewed, and what they last saw."""

import os
from collections.abc import Callable, Collection
from typing import Literal

from pydantic import Field

from cockpit.base.files import locked, write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.records import Record, digest
from cockpit.base.side_files import read_record, write_record
from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.paths import Project
from cockpit.review.diffs import FileDiff, Side
from cockpit.runs.model.questions import Comment

Mark = Literal["reviewed", "changed", "unread"]

_KEPT_LOOKS = 2
_KEPT_MARKS = 20


class UnsentComment(Comment):
    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    subject: str
    """The key of the subject that it was written on."""
    story: str | None = None
    removed: bool = False
    """On lines that the change took out, by their old numbers."""

    def as_comment(self) -> Comment:
        text = tr("(on removed lines) {text}", text=self.text) if self.removed else self.text
        return Comment.model_validate(self.model_dump() | {"text": text, "file": printable(self.file)})


class LineQuestion(UnsentComment):
    """It is answered under its lines, and never sent back."""

    agent: str = ""
    asked_by: int | None = None
    """The process that waits for the answer. None for a question to the agent beside."""
    answer: str = ""
    failure: str = ""


class ReviewRecord(Record):
    drafts: tuple[UnsentComment, ...] = ()
    to_fix: tuple[str, ...] = ()
    """The ids of the findings that are marked to be sent back."""
    marks: dict[str, tuple[tuple[str, str], ...]] = {}
    """By path: the steps from one content to another that the person has read."""
    hunk_marks: dict[str, tuple[str, ...]] = {}
    """By path: the keys of the hunks that the person has read."""
    questions: tuple[LineQuestion, ...] = ()
    looks: dict[str, tuple[str, ...]] = {}
    """By subject: the trees last seen, the latest first."""

    def read_hunks(self, file: FileDiff) -> set[str]:
        """The keys of those that are marked, and that the file still has."""
        marked = self.hunk_marks.get(file.path)
        return {run.key for run in file.runs}.intersection(marked) if marked else set()

    def mark_of(self, file: FileDiff) -> Mark:
        """A file read in steps, story by story or round by round, counts as read."""
        if not (steps := self.marks.get(file.path)):
            return "unread"
        start, end = _step(file)
        reached = {start}
        for _ in steps:
            reached |= {new for old, new in steps if old in reached}
        if end in reached:
            return "reviewed"
        return "changed" if all(new != end for _, new in steps) else "unread"


class Notebook:
    """One for each run, and one for each checkout's work outside any run. Reading it writes nothing."""

    def __init__(self, project: Project, run: str | None) -> None:
        self.folder = project.state_dir / "review" / (run or f"checkout-{digest(project.require_git().name)[:8]}")
        self.path = self.folder / "notebook.json"

    def read(self) -> ReviewRecord:
        return read_record(self.path, ReviewRecord) or ReviewRecord()

    def put(self, draft: UnsentComment) -> None:
        """Add the draft, or replace the one with its id."""
        self._change(lambda record: {"drafts": tuple(({d.id: d for d in record.drafts} | {draft.id: draft}).values())})

    def put_question(self, question: LineQuestion, *, only_if_there: bool = False) -> None:
        def questions(record: ReviewRecord) -> dict[str, object]:
            known = {each.id: each for each in record.questions}
            is_wanted = question.id in known or not only_if_there
            return {"questions": tuple((known | {question.id: question}).values())} if is_wanted else {}

        self._change(questions)

    def mark_to_fix(self, ids: Collection[str], marked: bool) -> None:
        added = ids if marked else ()
        self._change(lambda record: {"to_fix": (*(each for each in record.to_fix if each not in ids), *added)})

    def remove(self, ids: Collection[str]) -> None:
        def rest(record: ReviewRecord) -> dict[str, object]:
            written = {"drafts": record.drafts, "questions": record.questions}
            return {name: tuple(each for each in written[name] if each.id not in ids) for name in written}

        self._change(rest)

    def mark_hunks(self, file: FileDiff, keys: Collection[str], reviewed: bool) -> None:
        """The file counts as reviewed once all of its hunks do."""
        every, record = [run.key for run in file.runs], self.read()
        was_reviewed = record.mark_of(file) == "reviewed"
        marked = set(every if was_reviewed else record.hunk_marks.get(file.path, ()))
        marked = (marked | set(keys) if reviewed else marked - set(keys)).intersection(every)
        if (is_reviewed := len(marked) == len(every)) != was_reviewed:
            self.mark([file], is_reviewed)
        self._change(lambda record: {"hunk_marks": record.hunk_marks | {file.path: tuple(sorted(marked))}})

    def mark(self, files: Collection[FileDiff], reviewed: bool) -> None:
        """Their hunks are marked too, so that a later change shows which ones are new."""

        def marks(record: ReviewRecord) -> dict[str, object]:
            by_file, by_hunk = dict(record.marks), dict(record.hunk_marks)
            for file in files:
                steps, step = by_file.get(file.path, ()), _step(file)
                others = tuple(each for each in steps if each[1] != step[1])
                by_file[file.path] = (*steps[-_KEPT_MARKS:], step) if reviewed else others
                by_hunk[file.path] = tuple(run.key for run in file.runs) if reviewed else ()
            return {"marks": by_file, "hunk_marks": by_hunk}

        self._change(marks)

    def note_look(self, reader: ReadOnlyGit, subject: str, tree: str) -> None:
        """Record that the person saw `tree`. Its objects are kept here, since git may lack them or prune them."""

        def looks(record: ReviewRecord) -> dict[str, object]:
            write_atomic(self.folder / f"{tree}.pack", reader.pack(tree))
            seen = record.looks | {subject: tuple(dict.fromkeys([tree, *record.looks.get(subject, ())]))[:_KEPT_LOOKS]}
            for pack in self.folder.glob("*.pack"):
                if all(pack.stem not in trees for trees in seen.values()):
                    pack.unlink()
            return {"looks": seen}

        if self.read().looks.get(subject, ())[:1] != (tree,):
            self._change(looks)

    def last_look(self, reader: ReadOnlyGit, subject: str, present: str) -> str | None:
        """The last tree seen that was not the `present` one."""
        tree = next((tree for tree in self.read().looks.get(subject, ()) if tree != present), None)
        if tree and reader.git.resolve(tree, "tree") is None and (self.folder / f"{tree}.pack").exists():
            reader.unpack((self.folder / f"{tree}.pack").read_bytes())
        return reader.git.resolve(tree, "tree") if tree else None

    def _change(self, fields: Callable[[ReviewRecord], dict[str, object]]) -> None:
        """Under a lock, so that two panes lose nothing of each other's."""
        with locked(self.folder / "lock"):
            record = self.read()
            write_record(self.path, record.model_copy(update=fields(record)))


def _step(file: FileDiff) -> tuple[str, str]:
    """A file that is read whole is a step from nothing."""
    return "" if file.old == file.new else _content(file.old), _content(file.new) or "deleted"


def _content(side: Side | None) -> str:
    return f"{side.mode}:{side.blob}" if side else ""
