"""An agent's side of the hooks: payloads in the forms that the real programs send."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from unittest.mock import patch

from cockpit.agents.adapters import all_hooks
from cockpit.hooks.main import run_hook
from cockpit.runs import runner
from cockpit.runs.opening import opening_for
from tests.cast import PLAN, plan


def start(shop, target=None):
    return runner.run(shop.project, opening_for(shop.project, target or str(shop.root / PLAN), beside=True)).state


def building(shop, count=1, files=None, **settings):
    start(shop.set_up({PLAN: plan(count), **(files or {})}, **settings))
    shop.person.approve()
    assert shop.resume(yes=False).awaiting
    return shop


class Agent:
    def __init__(self, repo, name="claude", session="s1"):
        self.repo, self.name, self.session = repo, name, session

    def payload(self, moment, **fields):
        event = next(event for event, its in all_hooks()[self.name].events.items() if its == moment)
        return json.dumps({"session_id": self.session, "cwd": str(self.repo.root), "hook_event_name": event, **fields})

    def send(self, text):
        stdin = io.TextIOWrapper(io.BytesIO(text.encode()))
        with patch.object(sys, "stdin", stdin), redirect_stdout(io.StringIO()) as out:
            assert run_hook(self.name) == 0
        return json.loads(out.getvalue() or "{}")

    def hook(self, moment, **fields):
        return self.send(self.payload(moment, **fields))

    def hook_as_a_process(self, moment, **fields):
        """How it ended, and the packages that it loaded."""
        spy = (
            "import sys, cockpit.__main__\ntry: cockpit.__main__.main()\nfinally: print(*sys.modules, file=sys.stderr)"
        )
        command = [sys.executable, "-c", spy, "hook", self.name]
        done = subprocess.run(command, input=self.payload(moment, **fields), capture_output=True, text=True)
        assert "the hook failed" not in done.stderr
        return done, {name.partition(".")[0] for name in done.stderr.split() if not name.startswith("_")}

    def writing(self, path, text="x\n"):
        if self.name == "codex":
            body = "".join(f"+{line}\n" for line in text.splitlines())
            command = f"*** Begin Patch\n*** Add File: {path}\n{body}*** End Patch\n"
            return {"tool_name": "apply_patch", "tool_input": {"command": command}}
        arguments = {"path" if self.name == "kimi" else "file_path": str(self.repo.root / path), "content": text}
        return {"tool_name": "write_file" if self.name == "gemini" else "Write", "tool_input": arguments}

    def running(self, command):
        return {
            "tool_name": "run_shell_command" if self.name == "gemini" else "Bash",
            "tool_input": {"command": command},
        }

    def tries_to_write(self, path):
        return refusal(self.hook("before", **self.writing(path)))

    def tries_to_run(self, command):
        return refusal(self.hook("before", **self.running(command)))

    def begins(self, source="startup"):
        return heard(self.hook("start", source=source))

    def is_prompted(self, text="Go on."):
        return heard(self.hook("prompt", prompt=[{"type": "text", "text": text}] if self.name == "kimi" else text))

    def wrote(self, path, text="x\n"):
        self.repo.write({path: text})
        return heard(self.hook("after", **self.writing(path, text)))

    def stops(self, message):
        said = {"kimi": {}, "gemini": {"prompt_response": message}}.get(self.name, {"last_assistant_message": message})
        return self.hook("stop", **said)


def refusal(reply):
    return reply.get("reason") or reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def heard(reply):
    return reply.get("message") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")
