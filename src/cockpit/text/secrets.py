"""Recognise credentials, and mask them before anything is stored or shown."""

import os
import re
from collections.abc import Iterator, Mapping

MASK = "[secret]"

_TOKENS = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+"
    r"|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"
    r"|\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,})"
    r"|\b(?:sk-[\w-]{32,}|[sr]k_live_[A-Za-z0-9]{20,})"
    r"|\b(?:xox[abprs]-[A-Za-z0-9-]{20,}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|hf_[A-Za-z0-9]{34,})"
)
_LABELLED = re.compile(
    r"""(?i)((?:password|passwd|secret|token|api[_-]?key)["']?\s*[=:]\s*["']?|\bbearer\s+|://[^\s/:@]{1,100}:(?=[^\s/@]+@))"""
    r"""(?=[^\s"'@,;()]*\d)[^\s"'@,;()]{8,}"""
)
_SECRET_NAME = re.compile(r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)$")


def find_tokens(text: str) -> Iterator[re.Match[str]]:
    """Strings whose very form says that they are a credential."""
    return _TOKENS.finditer(text)


def mask(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """Hide tokens, labelled passwords, and the values of the environment's secret variables."""
    for name, value in environment.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, MASK)
    return _LABELLED.sub(lambda match: match[1] + MASK, _TOKENS.sub(MASK, text))
