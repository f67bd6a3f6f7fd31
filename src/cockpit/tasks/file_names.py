"""File names: the number in one, and new ones in the style that the project already uses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

Parts = tuple[int, ...]
Value = TypeVar("Value")

SUFFIXES = (".md", ".markdown")
USUAL_PREFIXES = frozenset(("", "step", "task", "todo", "步骤", "任务"))

_SLUG_BYTES = 80
_NAME = re.compile(
    r"(?!(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?!\d))"  # a date is no number
    r"([^\W\d_]*[-_ ]?)(\d{1,9}(?:[.．]\d{1,9})*)([-_ .＿－、：\u3000]+|$|(?=[^\x00-\xff]))(.*)",
    re.DOTALL,
)


class Name(NamedTuple):
    """`step01.02_log_in` is `step`, `01.02`, `_` and `log_in`."""

    prefix: str
    number: str
    separator: str
    slug: str
    parts: Parts

    @property
    def series(self) -> str:
        return self.prefix.rstrip("-_ ").casefold()


def parse_name(stem: str) -> Name:
    """With no number, all of it is the slug."""
    if not (found := _NAME.fullmatch(stem)):
        return unnumbered(stem)
    prefix, number, separator, slug = found.groups()
    return Name(prefix, number, separator, slug, tuple(map(int, number.replace("．", ".").split("."))))


def unnumbered(stem: str) -> Name:
    return Name("", "", "", stem, ())


def own_series(names: Iterable[Name]) -> set[str]:
    """The unusual prefixes that a project numbers by. One `oauth2_login` makes none; `feat01` or `PAY-7` does."""
    first: dict[str, Parts] = {}
    series = set()
    for name in names:
        deliberate = name.number[0] == "0" or len(name.parts) > 1 or (name.prefix.isupper() and name.prefix[-1] == "-")
        if first.setdefault(name.series, name.parts) != name.parts or deliberate:
            series.add(name.series)
    return series


def words_of(slug: str) -> str:
    spaced = slug.replace("_", " ") if "_" in slug or " " in slug else slug.replace("-", " ")
    return unicodedata.normalize("NFC", " ".join(spaced.split()))


class Naming:
    """Names new files as most of the project's tasks are named. With no tasks, the style is `step01.02_log_in`."""

    def __init__(self, names: Sequence[Name]) -> None:
        self._names = [name for name in names if name.parts]
        self.prefix = _commonest((name.prefix for name in self._names), "step")
        self.separator = _commonest((name.separator for name in self._names if name.separator.strip(".")), "_")
        self._joiner = max("_- ", key=lambda mark: (sum(mark in name.slug for name in names), mark == self.separator))
        self._written = {name.parts: name.number for name in self._names}
        self._widths: dict[int, int] = {}

    def number(self, parts: Parts) -> str:
        """The number as a file has it, or else padded like the others of its level."""
        if parts in self._written:
            return self._written[parts]
        last = str(parts[-1]).zfill(self._width(len(parts)))
        return f"{self.number(parts[:-1])}.{last}" if parts[1:] else last

    def slug(self, title: str) -> str:
        from cockpit.base.secrets import mask  # here, since listing the tasks must not pay for it

        plain = unicodedata.normalize("NFKC", mask(title)).lower()
        words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in plain).split()
        return self._joiner.join(words).encode()[:_SLUG_BYTES].decode(errors="ignore").rstrip(self._joiner) or "task"

    def stem(self, parts: Parts, slug: str, like: Name | None = None) -> str:
        """`like` is the name that the file has now, whose own spelling stays."""
        prefix, separator = (like.prefix, like.separator) if like and like.parts else (self.prefix, self.separator)
        if slug and not separator.strip(".") and not (like and like.parts and slug == like.slug):
            separator = self.separator
        return f"{prefix}{self.number(parts)}{separator}{slug}"

    def _width(self, depth: int) -> int:
        if depth not in self._widths:
            written = [re.split("[.．]", name.number)[depth - 1] for name in self._names if len(name.parts) >= depth]
            usual = min(map(len, written), default=0) or (self._width(depth - 1) if depth > 1 else 2)
            self._widths[depth] = _commonest((len(text) for text in written if text[1:] and text[0] == "0"), usual)
        return self._widths[depth]


def _commonest(values: Iterable[Value], default: Value) -> Value:
    return next((value for value, _ in Counter(values).most_common(1)), default)
