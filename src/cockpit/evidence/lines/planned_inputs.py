"""Make other inputs for the calls that probes have listed, in languages whose probes make none themselves."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from cockpit.evidence.lines.trial import Trial
from cockpit.languages.common.mutants import Mutant, is_prose
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.nearby_values import in_turns, usable_seeds
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node

_NOTE = "^"
_MOST_CALLS, _MOST_INPUTS = 20, 300
_MOST_OWN_SEEDS = 6
_MOST_ITEMS = 5000
_LARGEST = 10**8
"""A loop up to a larger number would take too long, and a call that takes one has no such loop."""
_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_NUMBERS = ("number", "integer", "float", "int_literal", "float_literal")
_LITERALS = (*_NUMBERS, "string", "interpreted_string_literal", "rune_literal")


def planned_inputs(trial: Trial, mutator: Mutator, mutant: Mutant) -> dict[tuple[int, int], str]:
    """By a call's digest and the input's index: the line that asks a probe for it. The calls are of all sizes."""
    calls = {}
    for note in sorted((note for _, note in trial.notes_of(_NOTE)), key=lambda each: (len(each), each)):
        with suppress(ValueError, OverflowError):  # a trial that is ended may leave half a line
            digest, places, compared = json.loads(note[1:])
            calls[digest] = [*map(_from_json, places)], [*map(_from_json, compared)]
    if not calls or mutant.is_doubtful:
        return {}
    own = _literals_near(mutator.node_around(mutant.edit), mutator.source)
    literals = [*(own if mutant.seeds is None else mutant.seeds)]
    planned = {}
    for digest, (places, compared) in islice(calls.items(), 0, None, 1 + len(calls) // (_MOST_CALLS + 1)):
        compared += [] if mutant.seeds is None else places[:_MOST_OWN_SEEDS]  # one input may take another's value
        takes_huge = any(map(_is_huge, places))
        seeds = usable_seeds(each for each in (*compared, *literals) if takes_huge or not _is_huge(each))
        if any(type(each) is float and not each.is_integer() for each in seeds):  # JavaScript has one type of number
            places = [float(each) if type(each) is int else each for each in places]
        for index, (place, value) in enumerate(islice(in_turns(places, seeds), _MOST_INPUTS)):
            planned[digest, index] = f"{digest}\t{index}\t{place}\t{_as_json(value)}"
    return planned


def _is_huge(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) > _LARGEST


def _from_json(noted: Any) -> object:
    """A collection is the indices of its items."""
    match noted:
        case {"items": count}:
            return list(range(min(count, _MOST_ITEMS)))
        case {"keys": count}:
            return dict.fromkeys(range(min(count, _MOST_ITEMS)))
        case {"time": milliseconds}:
            return _EPOCH + milliseconds * _MILLISECOND
    return noted


def _as_json(value: object) -> str:
    if isinstance(value, datetime):
        value = (value - _EPOCH) // _MILLISECOND
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(list(value) if isinstance(value, dict) else value, separators=(",", ":"), ensure_ascii=False)


def _literals_near(mutated: Node, source: ParsedFile) -> Iterator[object]:
    return literals_in(mutated.enclosing(*source.function_types) or mutated.parent, near=mutated.start)


def literals_in(node: Node, near: int = 0) -> Iterator[object]:
    """Those that Python reads the same way, which most are. The nearest to an offset come first."""
    for literal in sorted(node.find(*_LITERALS), key=lambda each: abs(each.start - near)):
        if not (is_prose(literal.text) or re.search(r"\\[^nrt\\'\"]", literal.text)):
            with suppress(ValueError, SyntaxError):
                yield ast.literal_eval(literal.text)
