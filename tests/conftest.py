import os
import signal

import pytest
from hypothesis import settings

from cockpit.base.messages import set_language
from cockpit.evidence import examiner
from cockpit.evidence.lines.source import LinesSource
from tests.cast import Shop
from tests.support import HOSTILE_GIT, Repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Under `nohup` the programs that tests start would ignore the hangups that tests send them.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def own_world(tmp_path_factory, monkeypatch):
    """No test sees the user's git settings, agents' logins or language. Its git settings are hostile instead."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    (home / "hostile.gitattributes").write_text("* diff=hostile\n")
    (home / "hostile.order").write_text("*[!y]\n")
    for name in list(os.environ):
        if name.startswith(
            ("GIT_", "GITHUB_", "XDG_", "ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "KIMI_", "TMUX", "VIRTUAL_ENV")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in HOSTILE_GIT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    # The scratch projects' own pytest runs start several times faster without this suite's plug-ins.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    yield
    set_language("en")


@pytest.fixture(autouse=True)
def _line_proof_on_request(request, monkeypatch):
    """It would run the checks of every judged change many times more. Only a `fresh` cockpit has it anyway."""
    if not request.node.get_closest_marker("line_proof"):
        monkeypatch.setattr(examiner, "SOURCES", tuple(each for each in examiner.SOURCES if each is not LinesSource))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "my shop")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "my shop")
