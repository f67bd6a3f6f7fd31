"""A model on loopback that follows a script, in the four wire formats that the agents speak.

The API key names the script, so each role of a run can have its own. A script is a list of steps, and a request
gets the step after as many tool results as it holds. A step may be a function of the request, as JSON text.
"""

import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_TOOL_RESULT = re.compile(r'"type": "(?:tool_result|\w+_call_output)"|"role": "tool"|"functionResponse": ')
_numbers = count()


@dataclass
class Call:
    tool: str
    arguments: dict | str


@dataclass
class Refusal:
    status: int
    retry_after: int | None = None


def anthropic_messages(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": step.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    message = {"id": f"msg_{next(_numbers)}", "role": "assistant", "model": "claude-sonnet-4-5", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": 100, "output_tokens": 0}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def openai_responses(step):
    name = f"item_{next(_numbers)}"
    if not isinstance(step, Call):
        item = {"type": "message", "id": name, "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.tool, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": name, "name": step.tool, "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def openai_chat(step):
    delta, reason = {"content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{next(_numbers)}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
    return [{"id": "chat", "object": "chat.completion.chunk", "choices": [choice], "usage": usage}]


def google_content(step):
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if isinstance(step, Call) else {"text": step}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS = {
    "/messages": anthropic_messages,
    ":streamRawPredict": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": google_content,
}


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = defaultdict(list)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def heard(self, script):
        """Every string of every request that was made with this script's key."""
        assert self.requests[script], f"nobody called the model as `{script}`"
        return "\n".join(_strings(self.requests[script]))


def _strings(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    else:
        yield str(value)


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        script = re.search(r"dummy-(\w+)", str(self.headers))[1]
        self.server.requests[script].append({"path": self.path, "headers": dict(self.headers), "body": body})
        wire = next((wire for end, wire in FORMATS.items() if self.path.partition("?")[0].endswith(end)), None)
        steps, text = self.server.scripts[script], json.dumps(body)
        step = steps[min(len(_TOOL_RESULT.findall(text)), len(steps) - 1)] if wire else Refusal(404)
        step = step(text) if callable(step) else step
        if isinstance(step, Refusal):
            return self._refuse(step)
        if isinstance(step, Call) and '"name": "exec"' in text:  # Codex may offer its tools only through JavaScript
            step = Call("exec", f"text(await tools.{step.tool}({json.dumps(step.arguments)}))")
        events = map(_server_sent, wire(step))
        return self._answer(200, "text/event-stream", "".join(events) + "data: [DONE]\n\n" * (wire is openai_chat))

    def _refuse(self, refusal):
        error = {"type": "error", "error": {"code": refusal.status, "message": "the script refuses"}}
        self._answer(refusal.status, "application/json", json.dumps(error), refusal.retry_after)

    def _answer(self, status, content_type, text, retry_after=None):
        self.send_response(status)
        self.send_header("content-type", content_type)
        if retry_after:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
