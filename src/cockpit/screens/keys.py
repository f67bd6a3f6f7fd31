"""The keys that every screen has."""

from cockpit.base.messages import translatable
from cockpit.widgets.keys import MOTION_KEYS, Key

TABS = (
    Key("run", "1", translatable("Run"), translatable("Show the run")),
    Key("todo", "2", translatable("Todo"), translatable("Show the tasks")),
    Key("review", "3", translatable("Review"), translatable("Review the change")),
    Key("rules", "4", translatable("Rules"), translatable("Show the rules")),
)
HELP = Key("help", "?", translatable("help"), translatable("List the keys"))
INIT = Key("init", "I", translatable("init"), translatable("Write cockpit.yaml for this project"))
EVERYWHERE = (
    *MOTION_KEYS,
    *TABS,
    INIT,
    Key("feedback", "f", translatable("feedback"), translatable("Record a mistake, for a rule to be learned from")),
    Key(
        "paste",
        "@",
        translatable("to agent"),
        translatable("Paste the task, brief, failures or comments into the agent's pane"),
    ),
    Key("theme", "T", translatable("theme"), translatable("Try the next theme")),
    Key("preferences", "f2", translatable("settings"), translatable("Edit your keys, theme and notifications")),
    Key("palette", ":", translatable("palette"), translatable("Find a command by its name")),
    HELP,
    Key("quit", "q", translatable("quit"), translatable("Quit; a run goes on without this pane")),
)
