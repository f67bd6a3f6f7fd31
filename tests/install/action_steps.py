"""Run the shell steps of `action.yml` as GitHub's runner does. This Python stands in for actions/setup-python.

python action_steps.py FOLDER     installs cockpit with the action, and prints the PATH that later steps get
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
SHELL_STEPS = [step for step in ACTION["runs"]["steps"] if "run" in step]


def run_action(workspace, temporary, environment, *, event=None, inputs=None, steps=SHELL_STEPS):
    """The last step that ran, and the environment after it. `event` holds values such as `github.base_ref`."""
    values = {"steps.python.outputs.python-path": sys.executable, "github.base_ref": ""}
    values |= {"github.event.merge_group.base_sha": "", **(event or {})}
    values |= {f"inputs.{name}": _filled(each["default"], values) for name, each in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in (inputs or {}).items()}
    done = None
    for step in steps:
        name, _, unwanted = step.get("if", "").partition(" != ")
        if name and values[name] == unwanted.strip("'"):
            continue
        with tempfile.NamedTemporaryFile("r", dir=temporary) as added:
            own = {"RUNNER_TEMP": str(temporary), "GITHUB_ACTION_PATH": str(ROOT), "GITHUB_PATH": added.name}
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", _filled(step["run"], values)],
                cwd=Path(workspace, _filled(step.get("working-directory", "."), values)),
                env=environment | own | {key: _filled(text, values) for key, text in step["env"].items()},
                capture_output=True,
                encoding="utf-8",
            )
            path = os.pathsep.join([*added.read().splitlines(), environment["PATH"]])
        environment = environment | {"PATH": path}
        if done.returncode:
            break
    return done, environment


def _filled(text, values):
    def first_value(match):
        return next(filter(None, (values[name.strip()] for name in match[1].split("||"))), "")

    return re.sub(r"\$\{\{(.*?)\}\}", first_value, text)


if __name__ == "__main__":
    ended, after = run_action(Path.cwd(), sys.argv[1], dict(os.environ), inputs={"install-only": "true"})
    print(after["PATH"])
    sys.exit(ended.returncode and ended.stdout + ended.stderr)
