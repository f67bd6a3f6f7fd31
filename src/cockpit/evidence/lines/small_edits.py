"""Edits that are themselves mutants: a statement stays, but loses or gains a part, or gets another operator or value.

A mutant of such a line breaks all of it, and so says nothing of that part. That the tests pass either way does.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.base.secrets import mask
from cockpit.evidence.lines.conditions import is_reworded
from cockpit.evidence.lines.targets import ChangedLines
from cockpit.languages.common.mutants import as_quote, is_prose
from cockpit.languages.common.mutator import ChangedStatement

_ALIKE = 0.55
_MOST_PAIRS = 2500
_MOST_TOKENS = 300
_VALUE = re.compile(r"""(?s)\d.*|\w{0,2}["'`].*|(?i:true|false|none|null|nil|undefined)""")
_OPERATOR = re.compile(r"[<>]=?|[=!]==?|&&|\|\||\?\?|[-+*/%!]|[-+*/]=|//|and|or|not|in|is")
# What a linter or a newer version of a language adds, takes out or exchanges.
_IDLE = """self this cls list tuple keys cast typing object new else return const let var final mut as clone iter
    into_iter to_string to_owned as_str as_ref int32 int64 uint64 float64 byte rune"""
_SYNONYMS = ({"==", "is", "==="}, {"!=", "is not", "!=="})


class _Lost(NamedTuple):
    tokens: Collection[str]
    said: str
    """The text of the changed functions that a statement calls."""
    undefined: set[str]
    """Functions and parameters that are gone, and so had to go where they were used."""

    def tells(self, went: Sequence[str]) -> bool:
        lost = (re.escape(each) for each in _telling(went) if each in self.tokens)
        is_lost = not all(re.search(rf"(?<!\w){each}(?!\w)", self.said) for each in lost)
        return is_lost and self.undefined.isdisjoint(went)


def small_edits(added: ChangedLines, removed: ChangedLines) -> Iterator[tuple[str, int, str]]:
    """The file, the line and the edit in words. What only moves to another changed statement does not count."""
    came, went = added.statements, removed.statements
    old, new = (Counter(token for _, each in side for token in each.tokens) for side in (went, came))
    defined = {token for _, each in came if each.is_head for token in each.tokens}
    helpers = {each.node["name"].text for _, each in came if each.is_head} - old.keys()
    changed = {each.function["name"].text: each.function for _, each in came if each.function["name"]}
    undefined = {token for _, each in went if each.is_head for token in _declared(each)} - new.keys()
    before = defaultdict(list)
    for path, statement in went:
        before[path, statement.hunk].append(statement)
    fewer, gone, gained = old - new, old.keys() - new.keys(), (new - old).keys() - defined
    per_hunk = Counter((path, statement.hunk) for path, statement in came)
    for path, statement in came:
        others = before[path, statement.hunk]
        if not statement.is_head and len(others) * per_hunk[path, statement.hunk] <= _MOST_PAIRS:
            # A function that is new or changed may say once what its callers each said.
            names = set(statement.tokens) - {statement.function["name"].text}
            called = [changed[name] for name in names if name in changed]
            said = "".join(function.text for function in called).replace("'", '"')
            lost = gone if called or not helpers.isdisjoint(statement.tokens) else fewer
            for words in _edits(statement, others, _Lost(lost, said, undefined), gained):
                yield path, statement.lines.start, words


def _edits(
    statement: ChangedStatement, others: Sequence[ChangedStatement], lost: _Lost, gained: Collection[str]
) -> Iterator[str]:
    now = statement.tokens[:_MOST_TOKENS]
    alike = [SequenceMatcher(None, each.tokens[:_MOST_TOKENS], now) for each in others if each.kind == statement.kind]
    best = max(alike, key=SequenceMatcher.ratio, default=None)
    if best is None or best.ratio() < _ALIKE or "super" in now:
        return
    was: Sequence[str] = best.a  # type: ignore[attr-defined]
    # The line's own mutant shows whether the tests would notice a condition that is turned round.
    if is_reworded(was, now):
        return
    for tag, start, end, new_start, new_end in best.get_opcodes():
        went, came = was[start:end], now[new_start:new_end]
        is_qualifier = re.fullmatch(r"(?:\w+(?:\.|::))+", "".join(went))
        if tag == "delete" and not is_qualifier and lost.tells(went):
            yield tr("`{old}` was taken out", old=quoted_tokens(went))
        elif tag == "insert" and _acts(came) and any(each in gained for each in _telling(came)):
            yield tr("`{new}` was put in", new=quoted_tokens(came))
        elif tag == "replace" and _is_other_value(went, came) and (went[0] in lost.tokens or came[0] in gained):
            yield tr("`{old}` became `{new}`", old=quoted_tokens(went), new=quoted_tokens(came))


def _declared(head: ChangedStatement) -> list[str]:
    """A function's name, and those of its parameters."""
    parameters = head.node["parameters"].children
    return [head.node["name"].text, *(name.text for each in parameters for name in each.find("identifier")[:1])]


def _telling(tokens: Sequence[str]) -> list[str]:
    """An `and` tells nothing where its operand is still there."""
    operators = [each for each in tokens if _OPERATOR.fullmatch(each)]
    words = [each for each in tokens if (re.search(r"\w", each) or _VALUE.fullmatch(each)) and each not in operators]
    return [each for each in words or operators if each not in _IDLE.split()]


def _acts(tokens: Sequence[str]) -> bool:
    """It has a value, an operator or a call. A name alone may be a loop's variable."""
    return "for" not in tokens and any(_is_constant(each) or each.startswith("(") for each in tokens)


def _is_constant(token: str) -> bool:
    return bool(_VALUE.fullmatch(token) or _OPERATOR.fullmatch(token))


def _is_other_value(went: Sequence[str], came: Sequence[str]) -> bool:
    is_synonym = any({" ".join(went), " ".join(came)} <= each for each in _SYNONYMS)
    is_wording = all(map(is_prose, (*went, *came)))
    return all(map(_is_constant, (*went, *came))) and not (is_synonym or is_wording)


def quoted_tokens(tokens: Sequence[str]) -> str:
    text = re.sub(r" ?([.(\[=]) ?| ([,:)\]])|(@) ", r"\1\2\3", " ".join(tokens))
    return as_quote(mask(text.strip("., ")))
