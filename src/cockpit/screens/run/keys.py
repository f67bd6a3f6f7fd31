"""The Run screen's keys."""

from cockpit.base.messages import translatable
from cockpit.widgets.keys import Key

KEYS = (
    Key("start", "s", translatable("start"), translatable("Start a run, or go on with this one")),
    Key("pause", "p", translatable("pause"), translatable("Pause once the attempt is judged")),
    Key("stop", "x", translatable("stop"), translatable("Stop now; the work is saved")),
    Key("open", "enter", translatable("read"), translatable("Read the question, or the attempt, in full")),
    Key("approve", "c", translatable("confirm"), translatable("Approve the analysis, the plan or the change")),
    Key("reject", "r", translatable("send back"), translatable("Send it back with a note")),
    Key("answer", "i", translatable("answer"), translatable("Answer the agent's question")),
    Key("waive", "w", translatable("waive"), translatable("Let a finding or an audit go, with a reason")),
    Key("retry", "t", translatable("try again"), translatable("Try again, or have your own fix judged")),
    Key("skip", "S", translatable("skip"), translatable("Skip the story")),
    Key("edit", "e", translatable("edit"), translatable("Edit the plan, or the analysis")),
    Key("amend", "A", translatable("amend"), translatable("Approve your edit of the plan or the settings")),
    Key("note", "n", translatable("note"), translatable("Add a note to every later brief")),
    Key("abort", "X", translatable("abort"), translatable("Abort the run")),
    Key(
        "handover", "H", translatable("hand over"), translatable("Hand the run to the agent in the next pane, or back")
    ),
    Key("park", "P", translatable("park"), translatable("Set the run aside, or take a parked one up again")),
    Key("dismiss", "D", translatable("dismiss"), translatable("Dismiss the report of a failed hook")),
    Key("next_run", "]", translatable("next run"), translatable("Show the next run")),
    Key("previous_run", "[", translatable("run before"), translatable("Show the run before")),
    Key("next_need", "N", translatable("go to it"), translatable("Show the next run that needs you")),
    Key("runs", "R", translatable("runs"), translatable("List all runs and the queue; start another")),
    Key("verify", "v", translatable("verify"), translatable("Judge the uncommitted work")),
    Key("audit", "a", translatable("audit"), translatable("Have the uncommitted work audited blind")),
    Key("calibrate", "C", translatable("calibrate"), translatable("Test the auditor with a planted defect")),
    Key("prompt", "o", translatable("prompt"), translatable("Show the exact prompt of this call")),
    Key("earlier", "h left", translatable("earlier"), translatable("Show the agent call before this one")),
    Key("later", "l right", translatable("later"), translatable("Show the agent call after this one")),
    Key("switch", "tab", translatable("pane"), translatable("Move between the stories and the text")),
    Key("baton", "b", translatable("baton"), translatable("Read the baton and the artifacts")),
    Key("copy", "y", translatable("copy"), translatable("Copy the text pane")),
)
