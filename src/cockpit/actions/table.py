"""Every action: who may ask for it, when it is available, and where the front ends offer it.

The hook before a tool call reads this table, so it imports nothing.
"""

# Who may.
ANYONE = "anyone"
PERSON = "person"
"""Refused to a process that cockpit launched. While a run is open, the hook denies it to any agent."""
NO_AGENT_IN_A_RUN = "no agent in a run"
"""Only the hook denies it. The person's own scripts may call it, even where cockpit launched them."""

# What an action needs. `availability.py` says why one does not hold.
OPEN_RUN = "an open run"
QUESTION = "a question that it answers"
FINDING = "a finding or an audit to waive"
NO_ATTEMPT = "no attempt under way"
IDLE_CHECKOUT = "no runner at work in the checkout"


class Action:
    def __init__(self, name: str, who: str = ANYONE, *needs: str, cli: str = "", tools: str = "") -> None:
        """`name` is what is typed after `cockpit`, and what a key is bound to.

        `cli` is the module of `cli/` that parses a top-level command, and `tools` are the MCP tools that offer it.
        """
        self.name, self.who, self.needs, self.cli, self.tools = name, who, needs, cli, tools.split()


ACTIONS = {
    action.name: action
    for action in (
        Action("init", cli="setup"),
        Action("init --undo", NO_AGENT_IN_A_RUN),
        Action("doctor", cli="setup"),
        Action("demo", cli="demo"),
        Action("run", cli="run"),
        Action("run --yes", PERSON),
        Action("status", cli="run", tools="status"),
        Action("context", cli="run", tools="context"),
        Action("approve", PERSON, QUESTION, cli="decisions"),
        Action("reject", PERSON, QUESTION, cli="decisions"),
        Action("answer", PERSON, QUESTION, cli="decisions"),
        Action("waive", PERSON, FINDING, cli="decisions"),
        Action("note", PERSON, OPEN_RUN, cli="decisions"),
        Action("amend", PERSON, OPEN_RUN, NO_ATTEMPT, cli="decisions"),
        Action("retry", PERSON, QUESTION, cli="decisions"),
        Action("skip", PERSON, OPEN_RUN, cli="decisions"),
        Action("pause", PERSON, OPEN_RUN, cli="decisions"),
        Action("stop", PERSON, OPEN_RUN, cli="decisions"),
        Action("abort", PERSON, OPEN_RUN, cli="decisions"),
        Action("findings", cli="report", tools="findings"),
        Action("report", cli="report"),
        Action("attempts", cli="report"),
        Action("restore", PERSON, IDLE_CHECKOUT, cli="report"),
        Action("runs", cli="runs"),
        Action("runs --stop-queue", PERSON),
        Action("gc", cli="runs"),
        Action("gc --yes", PERSON),
        Action("start", cli="beside", tools="start"),
        Action("advance", cli="beside", tools="advance ask_person"),
        Action("handover", PERSON, OPEN_RUN, NO_ATTEMPT, cli="beside"),
        Action("park", PERSON, OPEN_RUN, cli="beside"),
        Action("unpark", PERSON, IDLE_CHECKOUT, cli="beside"),
        Action("turns", cli="turns"),
        Action("turns --approve", PERSON),
        Action("turns --allow", PERSON),
        Action("rewind", PERSON, IDLE_CHECKOUT, cli="turns"),
        Action("split", cli="integrations"),
        Action("hook", cli="integrations"),
        Action("mcp", cli="integrations"),
        Action("verify", ANYONE, IDLE_CHECKOUT, cli="verify", tools="verify"),
        Action("check", cli="events"),
        Action("events", cli="events"),
        Action("audit", ANYONE, IDLE_CHECKOUT, cli="audit"),
        Action("audit --confirm", PERSON),
        Action("feedback", cli="feedback"),
        Action("watch", cli="feedback"),
        Action("prd", cli="prd"),
        Action("clarify", cli="clarify"),
        Action("clarify --agree", PERSON),
        # A group's own row holds for each of its commands that has none.
        Action("rules", PERSON, cli="rules"),
        Action("rules edit", NO_AGENT_IN_A_RUN),  # saving refuses a launched process all but candidates
        Action("rules inject", tools="rules"),
        Action("rules propose", tools="propose_rule"),
        *(Action(f"rules {command}") for command in ("list", "show", "distill", "import", "report")),
        Action("todo", NO_AGENT_IN_A_RUN, cli="todo"),
        Action("todo list", tools="tasks"),
        Action("todo add", tools="propose_task"),
        Action("todo summary"),
    )
}
ABOUT_TURNS = ("rewind", "turns --approve", "turns --allow")
"""The hook denies these with no run open too."""
_GROUPS = ("rules", "todo")


def denied_to_agents(arguments: list[str]) -> str | None:
    """The name of the action that `cockpit ARGUMENTS` asks for, if the hook denies it."""
    command, second = [*arguments, "", ""][:2]
    if command in _GROUPS:
        name = f"{command} {second}"
        changes = second and "--dry-run" not in arguments
        return name if changes and ACTIONS.get(name, ACTIONS[command]).who != ANYONE else None
    names = (command, *(f"{command} {flag}" for flag in arguments[1:]))
    return next((name for name in names if name in ACTIONS and ACTIONS[name].who != ANYONE), None)
