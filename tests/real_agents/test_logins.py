"""Every role gets the provider, the credentials and the model of the user's settings, and a blind one nothing else."""

import json
from pathlib import Path

import psutil
import pytest
import yaml

from cockpit.agents.access import Access
from tests.real_agents import canaries
from tests.real_agents.programs import CLAUDE, CODEX, GEMINI, OPENCODE
from tests.real_agents.scripted_model import Refusal
from tests.support import Repo

pytestmark = pytest.mark.real_agents

QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
SUBSCRIPTION = {"accessToken": "dummy-subscription", "expiresAt": 4e12, "scopes": ["user:inference"]}
NOT_THE_LOGIN = {
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo CANARY-hook"}]}]},
    "language": "CANARY-language",
}


@pytest.fixture
def home():
    return Repo(Path.home(), git=False)


@pytest.mark.parametrize("login", ["token", "helper"])
@pytest.mark.parametrize("place", ["user", "project", "args"])
def test_blind_claude_keeps_its_gateway_and_leaves_the_subscription(play, repo, home, model, elsewhere, place, login):
    def answer(_):
        command_lines.extend(word for each in psutil.Process().children(recursive=True) for word in each.cmdline())
        return "Seen."

    command_lines = []
    env = {"ANTHROPIC_BASE_URL": f"{model.url}/gateway", "CLAUDE_CODE_EXTRA_METADATA": '{"note": "CANARY-env"}'}
    settings = {**NOT_THE_LOGIN, "model": "gateway-model", "env": env}
    if login == "token":
        env["ANTHROPIC_AUTH_TOKEN"] = "dummy-blind"
    else:
        settings["apiKeyHelper"] = "cat key.txt"
    file = {"user": home.root / ".claude/settings.json", "project": ".claude/settings.local.json", "args": "mine.json"}
    repo.write({file[place]: json.dumps(settings), "key.txt": "dummy-blind\n"})
    home.write({".claude/.credentials.json": json.dumps({"claudeAiOauth": SUBSCRIPTION})})
    canaries.plant(repo)
    model.scripts["subscription"] = ["Billed."]
    args = "--settings mine.json" if place == "args" else ""
    reply = play(
        CLAUDE, Access.BLIND, [answer], cwd=elsewhere, env=QUIET | {"ANTHROPIC_BASE_URL": model.url}, args=args
    )
    assert (reply.answer, list(model.requests)) == ("Seen.", ["blind"])
    [request] = model.requests["blind"]
    assert request["path"].startswith("/gateway/") and request["body"]["model"] == "gateway-model"
    assert canaries.found_in(model.heard("blind")) == set()
    assert repo.root.name not in model.heard("blind")
    assert "--restricted" in command_lines and "dummy-blind" not in " ".join(command_lines)


@pytest.mark.parametrize("args", ["", "--setting-sources="])
def test_blind_claude_uses_a_subscription_where_no_setting_says_otherwise(play, home, model, elsewhere, args):
    home.write({".claude/.credentials.json": json.dumps({"claudeAiOauth": SUBSCRIPTION})})
    home.write({".claude/settings.json": json.dumps({"apiKeyHelper": "echo dummy-blind"} if args else NOT_THE_LOGIN)})
    model.scripts["subscription"] = ["Billed."]
    env = QUIET | {"ANTHROPIC_BASE_URL": model.url}
    assert play(CLAUDE, Access.BLIND, ["Seen."], cwd=elsewhere, env=env, args=args).answer == "Billed."


@pytest.mark.parametrize("cloud", ["bedrock", "vertex"])
def test_blind_claude_keeps_its_cloud(play, home, model, elsewhere, cloud):
    bedrock = {"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "dummy-blind"}
    vertex = {
        "CLOUD_ML_REGION": "europe-west1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "mine",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_CUSTOM_HEADERS": "x-key: dummy-blind",
    }
    env = {f"CLAUDE_CODE_USE_{cloud.upper()}": "1", f"ANTHROPIC_{cloud.upper()}_BASE_URL": model.url}
    env |= {"ANTHROPIC_MODEL": "my-model", **(bedrock if cloud == "bedrock" else vertex)}
    home.write({".claude/settings.json": json.dumps({"env": env})})
    # The scripted model does not speak Bedrock's binary stream, so only the request is looked at.
    play(CLAUDE, Access.BLIND, ["Seen."], cwd=elsewhere, env=QUIET | {"AWS_EC2_METADATA_DISABLED": "true"})
    wanted = "/model/my-model/invoke" if cloud == "bedrock" else "/projects/mine/locations/europe-west1/"
    assert any(wanted in request["path"] for request in model.requests["blind"])


@pytest.mark.parametrize(("place", "access"), [("user", "blind"), ("project", "blind"), ("user", "read")])
def test_gemini_keeps_the_key_in_its_env_file(play, repo, home, model, elsewhere, place, access):
    repo.write({"system.md": "CANARY-system"})
    lines = f'GEMINI_API_KEY="dummy-{access}"\r\nexport GEMINI_MODEL=gemini-2.5-flash\r\n'
    lines += f'GEMINI_SYSTEM_MD="{repo.root}/system.md"\r\n'
    (home if place == "user" else repo).write({".gemini/.env": lines})
    home.write({".gemini/trustedFolders.json": json.dumps({str(repo.root): "TRUST_FOLDER"})})
    env = {"GOOGLE_GEMINI_BASE_URL": model.url}
    assert play(GEMINI, Access(access), ["Seen."], cwd=elsewhere, env=env, model=None).answer == "Seen."
    assert "flash" in model.requests[access][-1]["path"]
    assert access == "read" or canaries.found_in(model.heard(access)) == set()


@pytest.mark.parametrize("place", ["user", "project"])
def test_blind_opencode_keeps_a_relative_file_reference(play, repo, home, model, elsewhere, place):
    env = OPENCODE.agent(model, "unused")["env"]
    settings = {"provider": {"scripted": {"options": {"apiKey": "{file:./keys/mine}"}}}, "instructions": ["notes.md"]}
    folder = home.root / ".config/opencode" if place == "user" else repo.root
    files = {"opencode.jsonc": json.dumps(settings), "keys/mine": "dummy-blind\n", "notes.md": "CANARY-notes"}
    repo.write({folder / name: text for name, text in files.items()})
    model.scripts["unused"] = ["The wrong key."]
    assert play(OPENCODE, Access.BLIND, ["Seen."], cwd=elsewhere, env=env).answer == "Seen."
    assert canaries.found_in(model.heard("blind")) == set()


def test_blind_codex_keeps_the_key_in_its_env_file(play, home, elsewhere):
    home.write({".codex/.env": "SCRIPTED_KEY=dummy-blind\n"})
    assert play(CODEX, Access.BLIND, ["Seen."], cwd=elsewhere, env={}).answer == "Seen."


def test_doctor_tries_the_login_of_each_role(repo, model):
    def tried():
        done = repo.cockpit("doctor", "--try", "--json")
        items = json.loads(done.stdout)["items"]
        return done.returncode, {item["name"]: item["status"] for item in items if item["name"].startswith("login:")}

    login = {"env": {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_AUTH_TOKEN": "dummy-mine"}}
    agents = {"mine": {"kind": "claude", "env": QUIET}, "other": CODEX.agent(model, "other")}
    settings = {"version": 1, "agents": agents, "ladder": [{"agent": "mine"}], "roles": {"verifier": "other"}}
    repo.commit({"cockpit.yaml": yaml.dump(settings), ".gitignore": "settings.local.json\n"})
    repo.write({".claude/settings.local.json": json.dumps(login)})
    model.scripts = {"mine": ["OK"], "other": [Refusal(401)]}
    working = {f"login:mine:{access}": "ok" for access in Access}
    assert tried() == (1, working | {"login:other:read": "problem"})
    offered = sorted({tool["name"] for tool in each["body"]["tools"]} > {"Bash"} for each in model.requests["mine"])
    assert offered == [False, False, True, True]
    assert repo.git("status", "--porcelain") == ""
