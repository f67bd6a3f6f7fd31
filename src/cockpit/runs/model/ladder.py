"""The ladder: the agents that try a story in turn, each on a rung with a number of attempts."""

from cockpit.evidence.judgement import Verdict
from cockpit.project.settings import Rung
from cockpit.runs.model.state import Attempt, RunState, StoryState


def rungs(state: RunState) -> list[Rung]:
    """The approved ladder, with the agent that the person chose for this run in front."""
    ladder, first = list(state.settings.rungs), state.first_agent
    if first not in state.settings.agents:
        return ladder
    own = next((rung for rung in ladder if rung.agent == first and not rung.router), None)
    if own:
        ladder.remove(own)
    return [own or Rung(agent=first or ""), *ladder]


def failures(story: StoryState, rung: int) -> list[Attempt]:
    """Only a rejection costs an attempt."""
    attempts = story.attempts[story.ladder_from :]
    return [attempt for attempt in attempts if attempt.started.rung == rung and attempt.verdict is Verdict.REJECTED]


def attempts_left(state: RunState, story: StoryState) -> list[int]:
    """How many attempts each rung has left for the story."""
    left = []
    for index, rung in enumerate(rungs(state)):
        failed = failures(story, index)
        stuck = len(failed) > 1 and _signature(failed[-1]) == _signature(failed[-2])
        left.append(0 if stuck else max(0, rung.attempts - len(failed)))
    return left


def next_rung(state: RunState, story: StoryState, now: float) -> int | None:
    """None when the ladder is spent. A rate-limited agent gives way to a later one, but not to the router."""
    ladder = rungs(state)
    remaining = [index for index, left in enumerate(attempts_left(state, story)) if left]
    if not remaining:
        return None
    candidates = [remaining[0], *(index for index in remaining[1:] if not ladder[index].router)]
    return min(candidates, key=lambda index: max(now, state.limits.get(ladder[index].agent, 0)))


def _signature(attempt: Attempt) -> tuple[str | None, list[tuple[str, str | None]]]:
    """If two attempts have the same diff and the same failure, that agent gets no third."""
    tree = attempt.worked.tree if attempt.worked else None
    return tree, [(finding.kind, finding.file) for finding in attempt.findings]
