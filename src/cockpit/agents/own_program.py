"""How an agent can start this installation of cockpit."""

import shutil
import sys
from pathlib import Path


def own_program() -> list[str]:
    """Plain `cockpit`, which can be committed, unless it is in a virtual environment: a hook may run outside that."""
    script, found = Path(sys.executable).with_name("cockpit"), shutil.which("cockpit")
    is_installed = found and not any(
        Path(found).parent.with_name(mark).exists() for mark in ("pyvenv.cfg", "conda-meta")
    )
    if found and is_installed and Path(found).resolve() in (script.resolve(), Path(sys.argv[0]).resolve()):
        return ["cockpit"]
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "cockpit"]
