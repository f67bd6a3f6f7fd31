"""The Run screen's keys."""

from cockpit.text.messages import later
from cockpit.widgets.keys import Key

KEYS = (
    Key("start", "s", later("start"), later("Start a run, or go on with this one")),
    Key("pause", "p", later("pause"), later("Pause once the attempt is judged")),
    Key("stop", "x", later("stop"), later("Stop now; the work is saved")),
    Key("open", "enter", later("read"), later("Read the question, or the attempt, in full")),
    Key("approve", "c", later("confirm"), later("Approve the analysis, the plan or the change")),
    Key("reject", "r", later("send back"), later("Send it back with a note")),
    Key("answer", "i", later("answer"), later("Answer the agent's question")),
    Key("waive", "w", later("waive"), later("Let a finding or an audit go, with a reason")),
    Key("retry", "t", later("try again"), later("Try again, or have your own fix judged")),
    Key("skip", "S", later("skip"), later("Skip the story")),
    Key("edit", "e", later("edit"), later("Edit the plan, or the analysis")),
    Key("amend", "A", later("amend"), later("Approve your edit of the plan or the settings")),
    Key("note", "n", later("note"), later("Add a note to every later brief")),
    Key("abort", "X", later("abort"), later("Abort the run")),
    Key("handover", "H", later("hand over"), later("Hand the run to the agent in the next pane, or back")),
    Key("park", "P", later("park"), later("Set the run aside, or take a parked one up again")),
    Key("dismiss", "D", later("dismiss"), later("Dismiss the report of a failed hook")),
    Key("next_run", "]", later("next run"), later("Show the next run")),
    Key("previous_run", "[", later("run before"), later("Show the run before")),
    Key("next_need", "N", later("go to it"), later("Show the next run that needs you")),
    Key("runs", "R", later("runs"), later("List all runs and the queue; start another")),
    Key("verify", "v", later("verify"), later("Judge the uncommitted work")),
    Key("audit", "a", later("audit"), later("Have the uncommitted work audited blind")),
    Key("calibrate", "C", later("calibrate"), later("Test the auditor with a planted defect")),
    Key("prompt", "o", later("prompt"), later("Show the exact prompt of this call")),
    Key("earlier", "h left", later("earlier"), later("Show the agent call before this one")),
    Key("later", "l right", later("later"), later("Show the agent call after this one")),
    Key("switch", "tab", later("pane"), later("Move between the stories and the text")),
    Key("baton", "b", later("baton"), later("Read the baton and the artifacts")),
    Key("copy", "y", later("copy"), later("Copy the text pane")),
)
