"""The first few of a list, and how many more there are."""

from collections.abc import Iterable, Sequence

from cockpit.base.messages import tr


def name_list(names: Iterable[str], most: int = 3) -> str:
    shown = list(names)
    rest = len(shown) - most
    return ", ".join(shown) if rest <= 0 else tr("{names} and {count} more", names=", ".join(shown[:most]), count=rest)


def at_most(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *and_more(len(lines) - most)]


def and_more(count: int) -> list[str]:
    """The line that ends a shortened list; none if nothing was left out."""
    return [tr("and {count} more", count=count)] if count > 0 else []
