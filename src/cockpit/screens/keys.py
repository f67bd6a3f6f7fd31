"""The keys that every screen has."""

from cockpit.widgets.keys import MOTION_KEYS, Key

TABS = (
    Key("run", "1", "Run", "Show the run"),
    Key("todo", "2", "Todo", "Show the tasks"),
    Key("review", "3", "Review", "Review the change"),
    Key("rules", "4", "Rules", "Show the rules"),
)
HELP = Key("help", "?", "help", "List the keys")
INIT = Key("init", "I", "init", "Write cockpit.yaml for this project")
EVERYWHERE = (
    *MOTION_KEYS,
    *TABS,
    INIT,
    Key("feedback", "f", "feedback", "Record a mistake, for a rule to be learned from"),
    Key("paste", "@", "to agent", "Paste the task, brief, failures or comments into the agent's pane"),
    Key("theme", "T", "theme", "Try the next theme"),
    Key("preferences", "f2", "settings", "Edit your keys, theme and notifications"),
    Key("palette", ":", "palette", "Find a command by its name"),
    HELP,
    Key("quit", "q", "quit", "Quit; a run goes on without this pane"),
)
