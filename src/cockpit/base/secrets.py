"""Recognise credentials, and mask them in what is stored or shown. Every search takes linear time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import NamedTuple

MASK = "[secret]"

MADE_UP = re.compile(
    r"(?i)example|placeholder|redacted|changeme|dummy|sample|fake|your[_-]|not[_-]?a?[_-]?real|x{6}|0{8}"
)
SECRET_NAME = re.compile(r"(?i)(?:KEY|KEY_BASE|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|SALT)$")
SHORTEST_SECRET = 8

# These two are compiled at their first use, which the first frame does not wait for.
_TOKENS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+"
    r"|(?<![A-Za-z0-9])(?:(?:AKIA|ASIA)[0-9A-Z]{16}(?![A-Za-z0-9])"
    r"|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{40,}|glpat-[A-Za-z0-9_-]{20,}"
    r"|sk-[A-Za-z0-9_-]{32,}|[sr]k_live_[A-Za-z0-9]{20,}|xox[abprs]-[A-Za-z0-9-]{20,}|AIza[A-Za-z0-9_-]{35}"
    r"|npm_[A-Za-z0-9]{36}|pypi-AgE[A-Za-z0-9_-]{50,}|hf_[A-Za-z0-9]{34,})"
)
# The value is taken whole and judged afterwards: a look-ahead would read a long line again at each label.
_LABELLED = (
    r"""(?i)(?:(?:password|passwd|secret|token|api[_-]?key)["']?\s*+[=:：]\s*+["']?|\bbearer\s++"""
    r"""|(?:密码|口令|密钥|秘钥|令牌)\s*+[是为=:：]{1,2}\s*+["'“]?+(?=[!-~]{8})"""
    r"""|://[^\s/:@]{1,100}:(?=[^\s/@]++@))(?P<value>[^\s"'`@,;()，。；”]{8,}+)(?P<call>\(?)"""
)
_SHORTEST_PART = 10


class PrivateValue(NamedTuple):
    """A value that the project keeps out of git."""

    value: str
    name: str
    file: str
    is_credential: bool
    """False for one that is merely private, such as a host's name."""


_find_private: Callable[[str], Iterable[PrivateValue]] = lambda text: ()  # noqa: E731
_typed: set[str] = set()


def set_private_values(find: Callable[[str], Iterable[PrivateValue]]) -> None:
    """`find` gives those of the project's private values that a text holds, whole or in part."""
    global _find_private
    _find_private = find


def remember_labelled(text: str) -> None:
    """Remember values typed as `password: …`, to mask them also where an agent repeats them without the label."""
    _typed.update(value for value in _labelled(text) if not MADE_UP.search(value))


def find_tokens(text: str) -> Iterator[re.Match[str]]:
    """The strings that have the format of a known service's credential."""
    return re.finditer(_TOKENS, text)


def is_slug(token: str) -> bool:
    """Whether it is made of plain words, such as a CSS class that starts with `sk-`."""
    return re.fullmatch(r"sk(?:[-_]+(?:[a-z]{1,15}|\d{1,4}))++", token) is not None


def looks_random(value: str) -> bool:
    return len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value)) >= 4


def holds_part(text: str, value: str) -> bool:
    """Whether `text` holds the start or the end of `value`, which is all that test runners print of a long one."""
    return value[:_SHORTEST_PART] in text or value[-_SHORTEST_PART:] in text


def credentials_in(text: str) -> set[str]:
    """Whatever in `text` is certain to be a credential."""
    tokens = (match[0] for match in find_tokens(text) if _is_real(match[0]))
    return {*_known(text, os.environ, _find_private(text)), *tokens}


def secrets_in(text: str) -> set[str]:
    """Whatever in `text` may be a secret, and does not say that it is made up."""
    private = (each.value for each in _find_private(text) if each.value in text)
    labelled = (value for value in _labelled(text) if not MADE_UP.search(value))
    return {*credentials_in(text), *private, *labelled}


def mask_credentials(text: str) -> str:
    """Hide only certain credentials. For text that is still to be used, such as a plan and its commands."""
    return _replace(text, _known(text, os.environ, _find_private(text)), only_real_tokens=True)


def mask(text: str, environment: Mapping[str, str] = os.environ) -> str:
    """Hide all that may be a secret. For logs and records, where masking too much breaks nothing."""
    private = list(_find_private(text))
    values = [*_known(text, environment, private), *(each.value for each in private)]
    text = _replace(text, values, only_real_tokens=False)
    for each in private:
        if each.is_credential and len(each.value) > _SHORTEST_PART:
            text = _without_beginnings(_without_beginnings(text, each.value)[::-1], each.value[::-1], MASK[::-1])[::-1]
    return re.sub(
        _LABELLED,
        lambda match: match[0][: match.start("value") - match.start()] + MASK if _is_value(match) else match[0],
        text,
    )


def mask_all(value: object) -> object:
    """Mask every text in a JSON value."""
    if isinstance(value, Mapping):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return mask(value) if isinstance(value, str) else value


def _known(text: str, environment: Mapping[str, str], private: Iterable[PrivateValue]) -> list[str]:
    variables = (environment[name] for name in _secret_names(tuple(environment)))
    credentials = (each.value for each in private if each.is_credential)
    values = (*(value for value in variables if len(value) >= SHORTEST_SECRET), *credentials, *_typed)
    return [value for value in values if value in text]


@lru_cache(maxsize=4)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return list(filter(SECRET_NAME.search, names))


def _replace(text: str, values: Iterable[str], *, only_real_tokens: bool) -> str:
    for value in sorted(set(values), key=len, reverse=True):  # an address before the password in it
        text = text.replace(value, MASK)
    return re.sub(_TOKENS, lambda match: MASK if not only_real_tokens or _is_real(match[0]) else match[0], text)


def _without_beginnings(text: str, value: str, mark: str = MASK) -> str:
    start, rest = value[:_SHORTEST_PART], value[_SHORTEST_PART:]
    first, *others = text.split(start)
    same = (sum(1 for _ in takewhile(bool, map(eq, each, rest))) for each in others)
    return mark.join([first, *(each[length:] for each, length in zip(others, same, strict=True))])


def _is_real(token: str) -> bool:
    return not (MADE_UP.search(token[:100]) or is_slug(token))


def _labelled(text: str) -> Iterator[str]:
    return (match["value"].rstrip(".") for match in re.finditer(_LABELLED, text) if _is_value(match))


def _is_value(match: re.Match[str]) -> bool:
    """Not a word, and not a call such as `token = hashlib.sha256(data)`."""
    return not match["call"] and any(map(str.isdigit, match["value"]))
