"""The ACP client, against a small agent that asks before it edits."""

import sys

import pytest

from cockpit.agents.exchange import Access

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


@pytest.fixture
def acp(play, repo):
    repo.write({"agent.py": AGENT})
    return lambda **options: play([sys.executable, "agent.py"], kind="acp", **options)


def test_a_writer_is_allowed_once(acp, log):
    reply = acp(model="big")
    assert (reply.ending, reply.answer) == ("finished", "big got allow_once")
    assert log() == "Edit a.txt\nbig got allow_once\n"


def test_a_reader_is_refused(acp, log):
    assert acp(access=Access.READ).answer == "usual got reject_once"
    assert log().startswith("! refused: Write\n")


@pytest.mark.parametrize(
    ("prompt", "cause", "words"),
    [
        ("never ask", "setup", "without asking"),
        ("log in", "login", "Authentication required"),
        ("crash", None, "out of memory"),
        ("ramble", None, "max_tokens"),
    ],
)
def test_bad_endings(acp, prompt, cause, words):
    reply = acp(prompt=prompt, access=Access.READ)
    assert (reply.ending, reply.outage and reply.outage.cause) == ("unavailable" if cause else "failed", cause)
    assert words in reply.detail


def test_a_program_that_does_not_speak_the_protocol(play):
    assert play(["echo", "hello"], kind="acp").outage.cause == "setup"
