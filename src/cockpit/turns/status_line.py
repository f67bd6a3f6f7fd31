"""The agent beside in a few words, for a status bar."""

from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.project.preferences import choose_language
from cockpit.project.status_line import for_tmux, published_at
from cockpit.turns.presence import presences
from cockpit.turns.standing import needs
from cockpit.turns.store import recent_turns
from cockpit.turns.text import state_word, status_of


def with_turns(project: Project, of_run: str) -> str:
    """`of_run` is the line of the checkout's run. It stands unless the last turn came with no run open."""
    turns = recent_turns(project)
    if not turns or turns[-1].run or (of_run and published_at(project) > turns[-1].began):
        return of_run
    choose_language(project)
    if found := needs(turns):
        need = found[0]
        if need.kind == "unseen commands":
            return for_tmux(f"! {tr('new commands to allow')}")
        return for_tmux(
            f"! {tr('{agent} is not done', agent=need.turn.agent)}: {need.turn.result and need.turn.result.headline}"
        )
    changed = next((turn for turn in reversed(turns) if turn.file_count), turns[-1])
    agents = " · ".join(f"{each.turn.agent} {state_word(each.state)}" for each in presences(project, turns))
    return for_tmux(f"{status_of(changed)[0]} {tr('turn {number}', number=changed.number)} · {agents}")
