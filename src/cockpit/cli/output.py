"""What commands print: results on stdout, messages on stderr, nothing wrapped and no control sequence."""

import json
import sys
from collections.abc import Callable
from typing import TypeVar

from cockpit.base.printable import printable

Callback = TypeVar("Callback", bound=Callable[..., object])


def json_option(command: Callback) -> Callback:
    import click  # the quick commands print without it

    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")(command)


def show(text: str) -> None:
    print(printable(text), flush=True)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show_result(document: object, text: str, as_json: bool) -> None:
    if as_json:
        show_json(document)
    else:
        show(text)


def show_json(document: object, *, compact: bool = False) -> None:
    """`compact` is for long lists: indenting takes several times as long as encoding."""
    text = json.dumps(document, ensure_ascii=False, indent=None if compact else 2)
    # Escaping what a terminal would act on leaves the JSON's meaning as it is.
    escapes = {ord(char): f"\\u{ord(char):04x}" for char in set(text) if printable(char) != char}
    print(text.translate(escapes), flush=True)
