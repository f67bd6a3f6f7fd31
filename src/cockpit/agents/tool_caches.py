"""The caches without which a build tool refuses to start, for an agent's sandbox to allow."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_QUESTIONS = (("uv", "cache", "dir"), ("go", "env", "GOCACHE"))
_SECONDS = 10


def tool_caches(environment: Mapping[str, str], neutral_folder: str) -> list[str]:
    """Each tool is asked outside the project, so that no file which an agent can edit widens its sandbox."""
    caches = []
    for question in _QUESTIONS:
        with suppress(OSError, subprocess.SubprocessError):  # it is not installed, or is broken
            said = subprocess.check_output(
                question,
                cwd=neutral_folder,
                env={**environment, "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_SECONDS,
            )
            if (cache := Path(os.fsdecode(said).strip())).is_absolute():
                cache.mkdir(parents=True, exist_ok=True)
                caches.append(str(cache))
    return caches
