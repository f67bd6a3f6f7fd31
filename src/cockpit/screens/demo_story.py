"""The demo's story: from what the project and the screen hold now, what to say and which one key to ask for."""

from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.rules.editing import Editor
from cockpit.rules.rule import ACTIVE, CANDIDATE
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.turns.model import Turn

GO_ON = "go on"
"""No action of a screen: the guide's own key, which has the script play its next part."""


class Step(NamedTuple):
    text: str
    action: str = ""
    """Empty while there is only something to watch."""
    purpose: str = ""
    """What the key does, to follow "Press KEY to"."""
    tab: str = "run"
    answer: str = ""
    """The action to choose in the dialog that it opens, if not the first."""


def beside_step(played: int, turn: Turn, *, is_reviewed: bool, is_on_review: bool) -> Step:
    """After the agent's `played` scenes. `turn` is the last."""
    if played == 1:
        if turn.rewound_to:
            return Step(tr("The files are as they were before that turn."), GO_ON, tr("give the agent another prompt"))
        if not is_reviewed:
            text = tr("The agent said “done”. cockpit ran the tests itself, and one fails.")
            return Step(text, "open", tr("see the failure"))
        if is_on_review:
            return Step(tr("This is the turn on Review, with the failure that goes back to the agent."), "rewind")
        return Step(tr("The agent did not mend it. Any turn can be taken back."), "rewind", tr("rewind it"))
    if played == 2:
        if not is_reviewed:
            text = tr("Now the tests pass. But cockpit made each new line wrong, and no test noticed.")
            return Step(text, "open", tr("see those lines"))
        if is_on_review:
            return Step(tr("Under each line with △ is the wrong code that the weak test let through."), GO_ON)
        text = tr("Beside a real agent, one key pastes these lines into its pane.")
        return Step(text, GO_ON, tr("have the script mend its test"))
    text = tr("Every line is proven now. For larger work there are runs, in which cockpit launches the agents.")
    return Step(text, GO_ON, tr("commit this and start a run"))


def run_step(project: Project, state: RunState) -> Step:
    if state.closed:
        return Step(tr("That is the story. For a project of your own, begin with `cockpit init`."), "quit", tr("quit"))
    match state.topic:
        case None:
            return Step(_while_at(state.stage))
        case Topic.CONFIRM:
            return Step(tr("The analysis passed a blind audit, and waits for you."), "approve", tr("approve it"))
        case Topic.PLAN:
            text = tr("The design passed, once cockpit had caught a fake fix. The plan waits for you.")
            return Step(text, "approve", tr("approve it"))
        case Topic.BLOCKED:
            return _rule_step(project)
        case Topic.REVIEW:
            text = tr("Each story is now a commit backed by evidence.")
            return Step(text, "approve", tr("approve and merge"), answer="merge")
    return Step(tr("This is off the story's path. “Needs you” shows the keys that answer it."))


def _while_at(stage: Stage) -> str:
    if stage is Stage.IMPLEMENT:
        return tr("Scripted agents build the stories. What fails goes back to them, and then to another agent.")
    return tr("Scripted agents are at work. No stage passes on their word.")


def _rule_step(project: Project) -> Step:
    rules = Editor(project).library.rules
    if any(rule.status == ACTIVE for rule in rules):
        return Step(tr("The rule is in every later prompt, and is checked too."), "retry", tr("let the agents go on"))
    if any(rule.status == CANDIDATE and rule.is_worded for rule in rules):
        return Step(tr("The rule is only a candidate until you accept it."), "accept", tr("accept it"), "rules")
    text = tr("A debug print was sent back twice. A repeated mistake can become a rule.")
    return Step(text, "distill", tr("have the rule drafted"), "rules")
