"""Gather the user's provider, credentials and model for an agent that starts outside the project."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cockpit.base.decoding import read_document

_CONNECTION = r"(?i:https?_proxy|all_proxy|no_proxy)|NODE_EXTRA_CA_CERTS|NODE_TLS_\w+|SSL_CERT_\w+"


def merged(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """A later layer wins, key by key and at every depth."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            is_deeper = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged((result[key], value)) if is_deeper else value
    return result


def login_variables(variables: object, names: str, root: Path) -> dict[str, str]:
    """Those that match `names` or set up the connection. A path from the project's root is made absolute."""
    given = variables.items() if isinstance(variables, dict) else ()
    kept = {name: value for name, value in given if value is not None and re.fullmatch(f"{names}|{_CONNECTION}", name)}
    return {name: _anchored(value, root) if isinstance(value, str) else value for name, value in kept.items()}


def read_env_file(path: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(read_document(path).text), interpolate=False) if path.is_file() else {}


def _anchored(value: str, root: Path) -> str:
    return str(root / value) if os.path.isfile(root / value) else value  # noqa: PTH113  (it takes any text)
