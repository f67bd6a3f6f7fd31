"""The wheel holds all that the program reads, and the command line helps."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from cockpit import __version__
from cockpit.cli.main import cockpit

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_styles_templates_and_translations(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    packed = set(zipfile.ZipFile(tmp_path / f"cockpit_harness-{__version__}-py3-none-any.whl").namelist())
    folders = {"styles": "cockpit/styles", "templates": "cockpit/templates", "src/cockpit": "cockpit"}
    wanted = {
        f"{inside}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, inside in folders.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "cockpit/styles/app.tcss" in wanted and wanted - packed == set()


def test_version_help_and_completion(repo):
    assert __version__ in repo.cockpit("--version").stdout
    listed = repo.cockpit("--help").stdout
    assert [name for name in cockpit.list_commands(None) if f"\n  {name} " not in listed] == []
    asking = {"_COCKPIT_COMPLETE": "bash_complete", "COMP_WORDS": "cockpit run --flow q", "COMP_CWORD": "3"}
    done = subprocess.run([sys.executable, "-m", "cockpit"], env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.strip() == "plain,quick"
