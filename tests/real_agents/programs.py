"""How each real program is aimed at the scripted model, and what its tools are called."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from tests.real_agents.scripted_model import Call


@dataclass(frozen=True)
class Program:
    settings: dict
    """Its entry in cockpit.yaml."""
    key: str
    """The variable that holds its API key."""
    tools: tuple[str, str, str, str]
    """The tools that write, read and run, and the name of their path argument."""
    env: dict = field(default_factory=dict)
    home: dict = field(default_factory=dict)
    """Files of the user's home. <model> in them, and in `env`, stands for the model's address."""

    def agent(self, model, script):
        """The settings of an agent that follows `script`."""
        for name, text in self.home.items():
            path = Path.home() / name
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text.replace("<model>", model.url))
        env = {name: value.replace("<model>", model.url) for name, value in self.env.items()}
        return {**self.settings, "env": {**env, self.key: f"dummy-{script}"}}

    def write(self, path, text):
        if self is CODEX:
            added = "".join(f"+{line}\n" for line in text.splitlines())
            return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")
        return Call(self.tools[0], {self.tools[3]: str(path), "content": text})

    def read(self, path):
        return self.run(f"cat '{path}'") if self is CODEX else Call(self.tools[1], {self.tools[3]: str(path)})

    def run(self, command):
        return Call(self.tools[2], {"cmd" if self is CODEX else "command": command})


CLAUDE = Program(
    {"kind": "claude"},
    "ANTHROPIC_API_KEY",
    ("Write", "Read", "Bash", "file_path"),
    {"ANTHROPIC_BASE_URL": "<model>", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
)
CODEX = Program(
    {"kind": "codex"},
    "SCRIPTED_KEY",
    ("", "", "exec_command", ""),
    home={
        ".codex/config.toml": """\
developer_instructions = "CANARY-user-settings"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "<model>/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
    },
)
KIMI = Program(
    {"kind": "kimi"},
    "KIMI_MODEL_API_KEY",
    ("Write", "Read", "Bash", "path"),
    {
        "KIMI_MODEL_NAME": "scripted",
        "KIMI_MODEL_BASE_URL": "<model>/v1",
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
    },
)
GEMINI = Program(
    {"kind": "gemini", "model": "gemini-2.5-pro"},
    "GEMINI_API_KEY",
    ("write_file", "read_file", "run_shell_command", "file_path"),
    {"GOOGLE_GEMINI_BASE_URL": "<model>"},
    {
        ".gemini/settings.json": """\
{
  // People do write comments here.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}"""
    },
)
_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "<model>/v1", "apiKey": "{env:SCRIPTED_KEY}"},
    "models": {"scripted": {}},
}
OPENCODE = Program(
    {"kind": "opencode"},
    "SCRIPTED_KEY",
    ("write", "read", "bash", "filePath"),
    {f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")}
    | {"npm_config_offline": "true"},
    {
        ".config/opencode/opencode.json": json.dumps(
            {
                "model": "scripted/scripted",
                "provider": {"scripted": _PROVIDER},
                "permission": {"*": "allow", "bash": "allow", "edit": "allow"},
            }
        )
    },
)
ACP = Program(
    {"kind": "acp", "command": ["gemini", "--acp", "--skip-trust", "--model", "gemini-2.5-pro"]},
    GEMINI.key,
    GEMINI.tools,
    GEMINI.env,
    GEMINI.home,
)

BLINDABLE = {"claude": CLAUDE, "codex": CODEX, "kimi": KIMI, "gemini": GEMINI, "opencode": OPENCODE}
PROGRAMS = {**BLINDABLE, "acp": ACP}
