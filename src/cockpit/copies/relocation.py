"""Map real paths to their places in a copy, also inside commands, variables and files."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import quote


class Relocation:
    def __init__(self, places: Mapping[str, str], outside: str = "") -> None:
        """`places` maps the checkout and its environments. Any other real path lies under `outside`."""
        self.places = dict(sorted(places.items(), key=lambda place: -len(place[0])))
        self.outside = outside

    def path(self, real: str) -> str:
        for source, target in self.places.items():
            if is_inside(real, source):
                return target + real[len(source) :]
        return self.outside + real

    def text(self, text: str) -> str:
        """A command, a variable or a file. The path may be escaped for a shell, or be part of a URL."""
        return self._mention.sub(lambda match: self._spellings[match[0]], text) if self.places else text

    def content(self, data: bytes) -> bytes:
        is_named = any(spelling in data for spelling in self._encoded)
        return os.fsencode(self.text(os.fsdecode(data))) if is_named and b"\0" not in data else data

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Those that name a real place, changed to name the copy's."""
        moved = {name: self.text(value) for name, value in environment.items() if name not in ("PWD", "OLDPWD")}
        return {name: value for name, value in moved.items() if value != environment[name]}

    def back(self, text: str) -> str:
        """Output from the copy, with the real paths in place of the copy's."""
        for source, target in self.places.items():
            text = text.replace(target, source)
        return text

    @cached_property
    def _spellings(self) -> dict[str, str]:
        # The plain spelling comes last, so that it wins where escaping changes nothing.
        ways = (quote, lambda path: path.replace(" ", "\\ "), str)
        places = {source: target for source, target in self.places.items() if source.isprintable()}
        return {spell(source): spell(target) for spell in ways for source, target in places.items()}

    @cached_property
    def _encoded(self) -> list[bytes]:
        return [os.fsencode(spelling) for spelling in self._spellings]

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        choices = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True))) or "(?!)"
        return re.compile(rf"(?<![\w.@~}})-])(?:{choices})(?![\w-]|\.\w)")


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
