"""The ACP client, against a small agent that asks before it edits."""

import asyncio
import io
import sys

import pytest

from cockpit.agents.access import Access
from cockpit.agents.adapters.acp import Acp
from cockpit.agents.exchange import Request
from cockpit.agents.scratch_folder import ScratchFolder
from cockpit.agents.transcript import Transcript
from cockpit.project.settings import Agent

AGENT = """
import json, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def update(**fields):
    send(method="session/update", params={"sessionId": "s", "update": fields})

def turn(prompt):
    edit = {"toolCallId": "1"}
    update(sessionUpdate="tool_call", title="Write", kind="edit", rawInput={"path": "a.txt"}, **edit)
    choice = "allow_once"
    if prompt != "never ask":
        kinds = ("allow_always", "allow_once", "reject_once")
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        question = {"sessionId": "s", "toolCall": edit, "options": options}
        send(id=99, method="session/request_permission", params=question)
        choice = json.loads(input())["result"]["outcome"]["optionId"]
    update(sessionUpdate="tool_call_update", status="completed" if choice == "allow_once" else "failed", **edit)
    for piece in (model, " got ", choice):
        update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": piece})
    return {"stopReason": "max_tokens" if prompt == "ramble" else "end_turn"}

model = "usual"
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": 1, "sessionId": "s", "configOptions": []}
    model = request["params"].get("value", model)
    if request["method"] == "session/prompt":
        prompt = request["params"]["prompt"][0]["text"]
        if prompt == "crash":
            sys.exit("out of memory")
        if prompt == "log in":
            send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
            continue
        result = turn(prompt)
    send(id=request["id"], result=result)
"""


COMMAND = [sys.executable, "-S", "-c", AGENT]


@pytest.fixture
def read(tmp_path, capfd):
    """A reader's turn, with the client in this process: a new one takes a second to load the protocol."""
    from cockpit.agents.acp_client import _take_turn

    def read(prompt, command=COMMAND):
        request, events = Request("reviewer", prompt, Access.READ, tmp_path, tmp_path, 60), []
        transcript = Transcript(io.BytesIO(), {}, events.append)
        adapter = Acp(Agent(kind="acp", command=command), request, ScratchFolder(tmp_path), transcript)
        invocation = adapter.invocation()
        asyncio.run(_take_turn(invocation.stdin, *invocation.driver[-2:], command))
        printed = capfd.readouterr()
        adapter.on_stderr(printed.err.encode())
        adapter.on_stdout(printed.out.encode())
        adapter.flush()
        adapter.on_exit(0)
        return adapter, [event.line for event in events]

    return read


def test_a_writer_is_allowed_once(play, log):
    reply = play(COMMAND, kind="acp", model="big")
    assert (reply.ending, reply.answer) == ("finished", "big got allow_once")
    assert log() == "Edit a.txt\nbig got allow_once\n"


def test_a_reader_is_refused(read):
    adapter, lines = read("Go.")
    assert (adapter.failure, adapter.answer, lines[0]) == (None, "usual got reject_once", "! refused: Write")


@pytest.mark.parametrize(
    ("prompt", "cause", "words"),
    [
        ("never ask", "setup", "without asking"),
        ("log in", "login", "Authentication required"),
        ("crash", None, "out of memory"),
        ("ramble", None, "max_tokens"),
    ],
)
def test_bad_endings(read, prompt, cause, words):
    adapter, _ = read(prompt)
    assert (adapter.outage and adapter.outage[0], words in adapter.failure) == (cause, True)


def test_a_program_that_does_not_speak_the_protocol(read):
    assert read("Go.", ["echo", "hello"])[0].outage[0] == "setup"
