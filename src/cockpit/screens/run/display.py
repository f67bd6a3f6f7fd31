"""Fill the Run screen's panels from a run."""

import time
from functools import partial
from pathlib import Path

from cockpit.agents.exchange import PROMPT_FILE
from cockpit.base.decoding import read_document
from cockpit.base.messages import language, tr, translatable
from cockpit.project.paths import Project
from cockpit.runs.journal import Journal
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.entries import Committed, Replaced
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import MAIN_PATH, Stage
from cockpit.runs.model.state import AgentCall, Attempt, RunState, StoryState
from cockpit.runs.model.timeline import Timeline
from cockpit.runs.render.phrases import next_action, stage_name
from cockpit.screens.run import panels
from cockpit.screens.run.agent_calls import CallOutput, call_title, log_folder
from cockpit.screens.run.keys import KEYS
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.machine import Machine, Node, StoryRows
from cockpit.screens.run.stage_rows import stage_rows
from cockpit.screens.run.story_rows import story_rows
from cockpit.screens.run.timeline_lines import TimelineLines
from cockpit.screens.turn_feed import TurnFeed
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import DOUBT, QUIET, plain

_ROWS_FOR_OUTPUT = 5
_GO_ON = translatable("go on")
_LABELS = {
    (Topic.PAUSED, "start"): _GO_ON,
    (Topic.EDITED, "retry"): _GO_ON,
    (Topic.BUDGET, "retry"): _GO_ON,
    (Topic.BASELINE, "approve"): translatable("go on anyway"),
    (Topic.INCOMPLETE, "approve"): translatable("go on without them"),
}


def _label(topic: Topic, action: str) -> str:
    """Under a question that is not about a finding, a bare "dismiss" would seem to close the question."""
    if action == "waive" and topic not in (Topic.HELD, Topic.DOUBT, Topic.FAILED):
        return translatable("dismiss a finding")
    return _LABELS.get((topic, action), "")


class RunDisplay:
    def __init__(self, project: Project, journal: Journal, layout: RunLayout, turns: TurnFeed) -> None:
        self._turns = turns
        self.project, self.journal, self.layout = project, journal, layout
        self._stories: list[StoryState] = []
        self._listed_at = 0
        self._present: Node = MAIN_PATH[0]
        self._drawn: tuple[object, Machine] | None = None
        self._story_rows: tuple[object, StoryRows] = (None, lambda index, width: [])
        self._timeline, self._output = Timeline(), CallOutput(journal)
        self.timeline_lines = TimelineLines(self._timeline)
        self._picked: AgentCall | None = None
        self._follows = True
        """Whether the screen follows what is happening now. It does until the person picks a story or a call."""
        self._asked = self.state.question
        self._text: tuple[object, str] = (None, "")
        self.is_first_frame = False
        """The text can need git and a Markdown parser, so it follows the first frame."""

    @property
    def state(self) -> RunState:
        return self.journal.state

    @property
    def story(self) -> StoryState | None:
        """The one under the cursor."""
        node = self.layout.machine.node
        return None if isinstance(node, Stage) or node >= len(self._stories) else self._stories[node]

    @property
    def stage(self) -> Stage | None:
        """The one under the cursor, unless a question or the summary is in view."""
        node, state = self.layout.machine.node, self.state
        return node if isinstance(node, Stage) and not (self._follows and (state.question or state.closed)) else None

    @property
    def is_deciding(self) -> bool:
        """An approval is asked for, which has to be read."""
        question = self.state.question
        return bool(question and (question.agreement or question.topic is Topic.REVIEW) and not self.state.parked)

    @property
    def call(self) -> AgentCall | None:
        return self._picked if not self._follows else self.state.calls[-1] if self.state.calls else None

    @property
    def attempt(self) -> Attempt | None:
        state = self.state
        if not self._follows:
            last = self.story.last if self.story and not self._picked else None
            return panels.attempt_of(state, self._picked) or last
        story = self._story_in_hand()
        attempts = story.attempts if story and not state.closed else []
        judged = [each for each in attempts if each.judged or each.proof_try]
        return judged[-1] if judged else None

    @property
    def editable_file(self) -> Path | None:
        """The analysis while that awaits confirmation, or else the plan."""
        state = self.state
        if state.stage is Stage.CONFIRM and state.documents[Stage.ANALYZE].versions:
            return self.project.harness_dir / "_analysis.md"
        agreement = (state.question and state.question.agreement) or state.agreement
        name = agreement.plan_path or state.target.path
        return self.project.root / name if name else None

    @property
    def _shows_tool_calls(self) -> bool:
        """Whether the text is what the agent beside is doing."""
        state, agents = self.state, self._turns.agents
        return bool(self._follows and state.awaiting and not state.question and agents and agents[0].activity)

    def folders(self) -> list[Path]:
        return [log_folder(self.journal.folder, self.call)] if self.call and not self.call.reply else []

    def offers(self, running: bool) -> list[tuple[str, str]]:
        """The actions that "Needs you" shows, each with its label if the usual one would mislead."""
        question, actions = self.state.question, self.state.open_decisions
        if question is None:
            offers = [(action, "") for action in actions]
            if self.state.closed:
                return [("open", ""), *offers]
            return offers if running or self.state.awaiting else [*offers, ("start", _GO_ON), ("abort", "")]
        if question.topic is Topic.PAUSED:
            actions = ["start", *(action for action in actions if action != "retry")]
        elif question.topic is Topic.EDITED and question.detail:
            actions.append("amend")
        elif question.topic is not Topic.INTERVIEW and self._document():
            actions.insert(0, "open")
        if question.topic in (Topic.LADDER, Topic.FAILED, Topic.BUDGET, Topic.UNAVAILABLE):
            actions += ["waive", "abort"]
        elif question.topic in (Topic.CONFIRM, Topic.PLAN, Topic.REVIEW) and open_findings(self.state):
            actions.append("waive")
        return [(action, _label(question.topic, action)) for action in dict.fromkeys(actions)]

    def pick(self) -> None:
        """The person has moved the cursor."""
        story = self.story
        self._follows = self.layout.machine.node == self._present
        self._picked = story.last.call if story and story.last else None

    def step_call(self, by: int) -> None:
        calls = self.state.calls
        index = calls.index(self.call) if self.call else len(calls)
        shows_call = not (self._follows and self._document())
        index += by if shows_call else max(0, by)
        self._follows = index >= len(calls) or (index == len(calls) - 1 and not self._document())
        self._picked = calls[max(0, min(index, len(calls) - 1))]
        stage = self._timeline.events[self._picked.called.seq - 1].stage
        self.layout.machine.select(self._node_of(self.state.stories.get(self._picked.called.story or ""), stage))

    def prompt(self) -> str:
        assert self.call
        return read_document(log_folder(self.journal.folder, self.call) / PROMPT_FILE).text

    def review_subject(self) -> str | None:
        """What is in view, as the Review screen names it. None if it is nothing that it could show."""
        from cockpit.review.subjects import CHANGE, awaited, story_key

        state, story, attempt = self.state, self.story, self.attempt
        if self._follows and state.question and state.question.topic in (Topic.BLOCKED, Topic.UNAVAILABLE):
            return None  # what matters is the question's own text
        if self._follows and (state.question or state.closed):
            return awaited(state) or (CHANGE if state.closed and state.head else None)
        if attempt and attempt.worked:
            owner = state.stories[attempt.started.story]
            return story_key(owner.id, None if attempt is owner.last else attempt.number)
        return story_key(story.id) if story and any(each.worked for each in story.attempts) else None

    def details(self) -> tuple[str, str]:
        """A title, and the full text of what is in view."""
        from cockpit.runs.render.rejection import attempt_feedback

        state, story = self.state, self.story
        if self._follows and state.question:
            return state.question.summary, self._document() or state.question.summary
        if story is None:
            return state.target.title, self._document() or state.target.text
        criteria = "\n".join(f"- {criterion.text}" for criterion in story.story.criteria)
        attempts = [attempt_feedback(attempt) for attempt in reversed(story.attempts)]
        text = "\n\n".join([*attempts, f"## {tr('The story')}", story.story.body or criteria])
        return f"{story.id} {story.story.title}", text

    def show(self, running: bool, *, is_queued: bool, in_text: bool) -> None:
        """`in_text`: the keys scroll the text, to which the machine then gives way if room is short."""
        state, layout = self.state, self.layout
        if state.question is not self._asked:
            self._asked, self._follows = state.question, self._follows or state.question is not None
        if self._listed_at != state.seq:  # most updates are for the agent's output
            self._listed_at, self._stories = state.seq, state.in_order()
            self._timeline.catch_up(self.journal.entries)
            self._present = self._present_node()
        if self._follows:
            layout.machine.node = self._present
        gives_way = in_text and bool(state.question or state.closed or layout.is_short)
        layout.show(
            layout.heading,
            [] if layout.is_short or layout.runs.display else lambda width: [panels.heading(state, width)],
        )
        self._show_activity(running)
        self._show_evidence(is_hidden=self.is_deciding and self._follows if layout.is_split else gives_way)
        layout.show_machine(self._machine(running, is_queued), gives_way=gives_way)
        if not self.is_first_frame:
            self._show_text(running)
        share = 1 if self.is_deciding or gives_way else 0.7 if state.question or state.closed else 0.5
        # While the cursor moves, the text keeps its rows whatever is in it, so that the timeline does not jump.
        least = layout.size.height if not self._follows else _ROWS_FOR_OUTPUT if running else 0
        layout.show_timeline([] if self.is_first_frame else self.timeline_lines.latest(), share, least)

    def _machine(self, running: bool, is_queued: bool) -> Machine:
        """It is made again only for a new journal entry, or a new second on its clock."""
        state, stories = self.state, self._stories
        if state.parked:
            present = "parked"
        elif state.question or not (running or state.awaiting or is_queued):
            present = "doubt"
        else:
            present = "waiting" if is_queued or state.limit_waited_for(time.time()) else "working"
        version, uncounted = (state.seq, present, language()), state.uncounted_seconds(time.time()) if running else 0
        if self._story_rows[0] != version:
            self._story_rows = (version, lambda index, width: story_rows(state, stories[index], present, width))
        if self._drawn is None or self._drawn[0] != (version, int(uncounted)):
            stages = stage_rows(state, self._timeline, present, uncounted)
            ways = [(way.source, way.target) for way in self._timeline.ways_back]
            self._drawn = ((version, int(uncounted)), Machine(stages, ways, len(stories), self._story_rows[1]))
        return self._drawn[1]

    def _show_activity(self, running: bool) -> None:
        state = self.state
        doing = panels.activity(state, self.journal.folder) if running else ""
        if state.parked:
            doing = tr("Parked. {key} takes it up again.", key=next(key.shown for key in KEYS if key.action == "park"))
        elif state.awaiting and not state.question:
            doing = next_action(state)
        claim = None if self.is_first_frame else self._baton_claim()
        # The text of a question or a summary has these lines already.
        replaced = [] if state.question or state.closed else self._just_replaced()
        warnings = [plain(f"! {line}", DOUBT) for line in (claim, *replaced) if line]
        lines = [*warnings, *([plain(f"{'–' if state.parked else '…'} {doing}", QUIET)] if doing else [])]
        agents = self._turns.agents if state.beside and not state.closed else []
        if self._shows_tool_calls:  # the text's title says it
            agents = agents[1:]
        if not agents:
            self.layout.show(self.layout.activity, lines)
            return
        from cockpit.screens.presence_lines import presence_lines  # only a beside run loads the code of turns

        self.layout.show(self.layout.activity, lambda width: [*presence_lines(agents, width), *lines])

    def _baton_claim(self) -> str | None:
        from cockpit.runs.render.harness_folder import baton_claim  # here, since the first frame does without it

        return baton_claim(self.project, self.state)

    def _show_evidence(self, *, is_hidden: bool) -> None:
        state, attempt = self.state, self.attempt
        if attempt:
            title = tr("Evidence · {story}, try {number}", story=attempt.started.story, number=attempt.number)
        else:
            title = (
                tr("Evidence") if state.verification or state.head or state.failed_audit else tr("Before any change")
            )
        is_hidden |= bool(state.question and state.question.agreement) if self._follows else attempt is None
        told = self._document() if self._follows and state.question else ""
        lines = partial(panels.evidence, state, attempt, findings_first=self.layout.is_short, told=told)
        self.layout.show(self.layout.evidence, lines if not is_hidden and lines(80) else [], title)

    def _just_replaced(self) -> list[str]:
        """The files that cockpit last replaced on disk, until a story is committed."""
        entries = reversed(self.journal.entries) if self.state.replaced else ()
        last = next((each for each in entries if isinstance(each, Replaced | Committed)), None)
        return last.replacement.lines if isinstance(last, Replaced) else []

    def _show_text(self, running: bool) -> None:
        call, story = self.call, self.story
        if self._follows and (text := self._document()):
            title = tr("Summary") if self.state.closed else tr("To decide")
            self.layout.show_text(title, partial(panels.decision_lines, text), self.state.question)
        elif self._shows_tool_calls:
            from cockpit.screens.presence_lines import activity_lines, presence_title

            agents = self._turns.agents
            steps = partial(activity_lines, agents[0], self.layout.size.height)
            self.layout.show_text(presence_title(agents[0]), steps, agents[0].turn.number, follows=True)
        elif call:
            title = call_title(self.state, call, running)
            if running and call.reply is None and self.layout.is_reading(id(call)):
                self.layout.text.set_title(f"{title} · {tr('scrolled back')}")  # new output would shift the lines
            else:
                self.layout.show_text(title, self._output.lines(call), id(call), follows=True)
        elif not self._follows and (stage := self.stage):
            lines = self.timeline_lines.latest(stage=stage) or [plain(tr("Nothing has happened here."), QUIET)]
            self.layout.show_text(stage_name(stage), lines, stage, follows=True)
        elif story and not self._follows:
            self.layout.show_text(story.id, partial(markdown_lines, self.details()[1].partition("\n\n")[2]), story.id)
        else:
            about = self.state.active_story or self.state.next_story()
            title, text = (about.id, about.story.body) if about else ("", self.state.target.text)
            self.layout.show_text(title, partial(markdown_lines, text), title)

    def _document(self) -> str:
        """The question in full, or the summary. It is kept until the journal has a new entry."""
        state = self.state
        if self._text[0] != state.seq and not self.is_first_frame:
            from cockpit.runs.render.question_text import question_details
            from cockpit.runs.render.summary import summary_text

            text = question_details(self.project, state, state.question) if state.question else ""
            if state.closed:  # its first line has the stage, the title and the time, which are on the screen
                text = summary_text(self.project, state).partition("\n")[2].lstrip("\n")
            self._text = (state.seq, text)
        return self._text[1]

    def _story_in_hand(self) -> StoryState | None:
        state = self.state
        return state.stories.get((state.question and state.question.story) or state.active_story_id or "")

    def _present_node(self) -> Node:
        state, stage = self.state, self._timeline.stage
        if state.closed:
            return MAIN_PATH[-1]
        story = self._story_in_hand() or (state.next_story() if stage is Stage.IMPLEMENT else None)
        return self._node_of(story, stage)

    def _node_of(self, story: StoryState | None, stage: Stage) -> Node:
        place = next((index for index, each in enumerate(self._stories) if each is story), None)
        return place if place is not None else stage if stage in MAIN_PATH else MAIN_PATH[0]
