"""What the command and the Todo screen can do with a talk. Each action is saved before it returns."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cockpit.actions.availability import require
from cockpit.agents.access import Access
from cockpit.agents.exchange import Reply, Request
from cockpit.agents.launch import ask
from cockpit.agents.process_tree import ASIDE_ROLE
from cockpit.agents.supervisor import never
from cockpit.agents.transcript import AgentEvent
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.front_matter import split_front_matter
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.clarifier.talk import KnownTask, Talk, TalkRound, Talks, encodable
from cockpit.copies.private_copy import private_copy
from cockpit.project.paths import Project
from cockpit.project.settings import load_settings
from cockpit.project.templates import render
from cockpit.runs.analyzer_questions import answered, read_questions
from cockpit.tasks.content import title_of, without_notes
from cockpit.tasks.renumbering import require_own_number
from cockpit.tasks.store import MAX_TITLE, PendingChange, TaskStore
from cockpit.tasks.task import Task
from cockpit.tasks.template import TaskTemplate, load_template

# JSON can spell half a character, which no file can hold.
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_FENCED = re.compile(r"(`{3,}|~{3,})(?:markdown|md)?[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)
REPAIRS = 2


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


@dataclass(frozen=True)
class Proposal:
    """What the person is asked to agree to."""

    summary: str
    path: str
    text: str
    diff: str | None
    """None for a new task."""

    @property
    def heading(self) -> str:
        if self.diff is None:
            return tr("It would create {path}", path=self.path)
        message = translatable("It would change {path}") if self.diff else translatable("{path} stays as it is")
        return tr(message, path=self.path)


class Clarifier:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.talks = Talks(project)
        self._store = TaskStore(project)

    def about_idea(self, idea: str, parent: Task | None = None) -> Talk:
        """The open talk about it, or a new one."""
        if not (idea := encodable(idea).strip()):
            raise CockpitError(tr("say what to clarify: an idea or a task"))
        if parent:
            require_own_number(self._store.read(), parent)
        talk = self.find(idea)
        if talk and (parent is None or self._trace(talk.parent) == parent):
            return talk
        return self.talks.save(Talk(idea=idea, parent=parent and KnownTask(file=parent.file, text=parent.text)))

    def about_task(self, task: Task) -> Talk:
        if task.problem:
            raise CockpitError(task.problem, task.file)
        return self.find(task) or self.talks.save(Talk(task=KnownTask(file=task.file, text=task.text)))

    def find(self, subject: str | Task) -> Talk | None:
        """The open talk about a task or an idea, or with that id."""
        talks = self.talks.all()[0]
        if isinstance(subject, str):
            return next((talk for talk in talks if encodable(subject).strip() in (talk.id, talk.idea or None)), None)
        return next((talk for talk in talks if (task := self._trace(talk.task)) and task.file == subject.file), None)

    def advance(
        self, talk: Talk, should_stop: Callable[[], bool] = never, on_event: Callable[[AgentEvent], None] | None = None
    ) -> Talk:
        """Let the agent work, if it is its turn, until there are questions or a draft of the task as it is now."""
        with self.talks.holding(talk):
            while (talk := self._with_task_as_it_is(talk)).stage == "agent":
                talk = self._consult(talk, should_stop, on_event)
            return talk

    def is_current(self, talk: Talk) -> bool:
        """Whether its task is still as the talk last saw it."""
        task = self._trace(talk.task)
        return talk.task == (task and KnownTask(file=task.file, text=task.text))

    def reply(self, talk: Talk, words: str) -> Talk:
        """Answer all the open questions, in words or with picks like `1A, 2B`. Or say what the draft gets wrong."""
        if not (words := encodable(words).strip()):
            raise CockpitError(tr("the answer is empty"))
        if talk.stage == "agent":
            raise CockpitError(tr("nothing is being asked; `cockpit clarify {talk}` goes on", talk=talk.id))
        lines = answered(talk.questions, words, ()).lines if talk.questions else (words,)
        return self._say(talk, lines, len(talk.last.questions))

    def reply_to_next(self, talk: Talk, words: str) -> Talk:
        """Answer the first open question. With no words it is passed over, and stays for the agent to ask again."""
        lines = (f"{talk.questions[0].text} → {encodable(words).strip()}",) if words.strip() else ()
        return self._say(talk, lines, talk.last.passed + 1)

    def proposal(self, talk: Talk) -> Proposal:
        text = talk.last.draft
        if talk.task:
            old, file = talk.task.text.rstrip("\n").split("\n"), talk.task.file
            lines = difflib.unified_diff(old, text.rstrip("\n").split("\n"), f"a/{file}", f"b/{file}", lineterm="")
            return Proposal(talk.last.summary, file, text, "\n".join(lines))
        parent = self._require(talk.parent)
        draft = PendingChange(self._store, self._store.read())
        draft.create(parent.parts if parent else (), title_of(text) or "", text)
        return Proposal(talk.last.summary, draft.created[0], text, None)

    def agree(self, talk: Talk) -> Task:
        """Write the draft as a task. Nothing else here writes to the project."""
        require("clarify --agree", self.project)
        if talk.stage != "draft":
            raise CockpitError(tr("there is no draft to agree to; `cockpit clarify {talk}` goes on", talk=talk.id))
        with self.talks.holding(talk):
            task = self._write(talk)
            self.talks.end(talk)
        return task

    def discard(self, talk: Talk) -> Path:
        """End the talk, and give the path where its record is kept."""
        with self.talks.holding(talk):
            return self.talks.end(talk)

    def _write(self, talk: Talk) -> Task:
        text, task = talk.last.draft, self._require(talk.task)
        # It is there already if cockpit was killed between writing it and ending the talk.
        tasks = [task] if task else self._store.read().tasks
        if written := next((each for each in tasks if each.text == text), None):
            return written
        if not (task and talk.task):
            return self._store.add(title_of(text) or "", parent=self._require(talk.parent), text=text).tasks[0]
        if task.text != talk.task.text:
            message = tr("edited since the draft was made, so nothing was written; clarify it again for a new draft")
            raise CockpitError(message, task.file)
        return self._store.rewrite(task, text).tasks[0]

    def _say(self, talk: Talk, lines: tuple[str, ...], passed: int) -> Talk:
        with self.talks.holding(talk):
            return self.talks.save(talk.with_last(said=(*talk.last.said, *lines), passed=passed))

    def _with_task_as_it_is(self, talk: Talk) -> Talk:
        task = self._require(talk.task)
        if not (task and talk.task) or (now := KnownTask(file=task.file, text=task.text)) == talk.task:
            return talk
        if talk.stage == "draft" and task.text not in (talk.task.text, talk.last.draft):
            talk = talk.with_last(outdated=True)
        return self.talks.save(talk.model_copy(update={"task": now}))

    def _trace(self, known: KnownTask | None) -> Task | None:
        return self._store.read().trace(known.file, known.text) if known else None

    def _require(self, known: KnownTask | None) -> Task | None:
        task = self._trace(known)
        if known and (not task or task.problem):
            raise CockpitError((task and task.problem) or tr("has been moved or deleted"), known.file)
        return task

    def _consult(
        self, talk: Talk, should_stop: Callable[[], bool], on_event: Callable[[AgentEvent], None] | None
    ) -> Talk:
        settings, template = load_settings(self.project), load_template(self.project)
        name, folder = settings.agent_for("analyzer") or "", self.talks.folder(talk)
        write_prompt = partial(render, self.project, "prompts/clarifier.md", talk=talk, template=template)
        answer, problems, costs = "", list[str](), []
        with private_copy(self.project, settings) as copy:
            for _ in range(1 + REPAIRS):
                call, seconds = len(list(folder.glob("call-*"))) + 1, settings.limits.attempt_seconds
                prompt, logs = write_prompt(answer=answer, problems=problems), folder / f"call-{call}"
                request = Request(
                    ASIDE_ROLE, prompt, Access.EXPLORE, copy.root, logs, seconds, "", call, copy.variables
                )
                reply = ask(self.project, settings.agents[name], request, should_stop=should_stop, on_event=on_event)
                answer = _answer_of(reply, name).replace(f"{copy.root}/", "")
                costs += [] if reply.cost_usd is None else [reply.cost_usd]
                found = read_round(answer, talk.task.text if talk.task else "")
                if not (problems := shortcomings(found, template)):
                    found = found.model_copy(update={"cost_usd": sum(costs) if costs else None})
                    return self.talks.save(talk.model_copy(update={"rounds": (*talk.rounds, found)}))
        cause = " ".join(problems)
        raise CockpitError(tr("{agent} gave no usable answer, and the talk is kept. {cause}", agent=name, cause=cause))


def _answer_of(reply: Reply, agent: str) -> str:
    if reply.ending == "stopped":
        raise Stopped
    if reply.ending != "finished":
        message = tr("{agent} could not answer, and the talk is kept: {cause}", agent=agent, cause=reply.detail)
        raise CockpitError(message)
    return reply.answer
