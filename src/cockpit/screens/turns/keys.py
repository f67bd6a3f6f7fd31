"""The keys of the Run tab while it shows turns."""

from cockpit.screens.run.keys import KEYS as RUN_KEYS
from cockpit.widgets.keys import Key

_AS_IN_A_RUN = ("start", "stop", "verify", "audit", "calibrate", "park", "dismiss", "baton")
_FOR_SEVERAL_RUNS = ("next_run", "previous_run", "runs")

# The run's own keys come first, so one that the person has changed wins over a default here.
KEYS = (
    *(key for key in RUN_KEYS if key.action in (*_AS_IN_A_RUN, *_FOR_SEVERAL_RUNS)),
    Key("open", "enter", "review", "Open the turn, or the uncommitted work, on Review"),
    Key("since", "S", "since", "Review all that changed since the turn began"),
    Key("read", "o", "read", "Read the turn's whole prompt, files and findings"),
    Key("rewind", "u", "rewind", "Take back the turn and the later ones; it shows what would change first"),
    Key("undo", "z", "undo rewind", "Bring back what the last rewind took"),
    Key("approve", "c", "approve", "Take the turn as it is; later verdicts start after it"),
    Key("allow", "A", "see the commands", "Read the checks' new commands, and let them run"),
    Key("next_need", "N", "go to it", "Go to the next turn or run that needs you"),
    Key("last_run", "O", "run", "Show the run, or another tool's baton"),
)
