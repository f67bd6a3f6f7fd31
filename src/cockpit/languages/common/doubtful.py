"""The kinds of mutant whose survivors mostly change nothing that a test could see, in any language.

Such a mutant is tried last, and its survival alone is no reason to show a line.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from cockpit.languages.common.mutants import LEFT_OUT, Mutant, Rank
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import Node

_PATH = r"[\w.#?]+"
_SIZE = rf"(?:len\({_PATH}\)|{_PATH}\.(?:length|size|len)(?:\(\))?)"
_NOTHING = r"""(?:None|null|nil|undefined|""|'')"""
_IS_EMPTY = re.compile(
    rf"(?:not |!)(?:{_SIZE}|{_PATH})|{_SIZE} ===? 0|{_PATH} (?:is|===?) {_NOTHING}|{_PATH}\.is_?[eE]mpty\(\)"
)
_IS_THERE = re.compile(rf"({_PATH})(?: (?:is not|!==?) {_NOTHING})?")
_HAS_ITEMS = re.compile(rf"{_SIZE} > 0|0 < {_SIZE}")
_TESTS_TYPE = re.compile(rf"(?:not |!)?(?:typeof |(?:isinstance|hasattr|Array\.isArray)\()({_PATH}).*", re.DOTALL)
_ASSIGNMENT = re.compile(r"(?:[\w<>\[\]]+ +){0,4}([\w.#]+)(?: ?: [^=\n]{1,80}?)? ?:?= ?([^\n]+?);?")
_NEUTRAL = re.compile(r"""(?i:false)|0|0\.0|-1|""|''""")
_COPY = re.compile(r"(?!(?i:true|false)$)[^\W\d][\w.]*(?:\[\w+\])?")
_SAVES_WORK = re.compile(r"[\w.#]*(?i:cache|memo(?!ry))")
_TIDIES_UP = re.compile(
    r"del \w+$|(?:await )?(?:[\w.#?]+\.)?(?:a?close|flush|release|unref|collect|freeze|clear(?:Timeout|Interval))\("
)
_FOR_INSIDERS = re.compile(r"_[a-z]\w*|(?i:verbose|debug)")
_HASHES = re.compile(r"(?i)_*hash(?:_?code)?_*")
_ORDERS = re.compile(r"(?i)__[lg][te]__|less|.*(?:cmp|compare).*")
_CHANCE = re.compile(r"\b(?:[rR]andom\w*|rand\.\w+|uuid\d?)\(")
_MOST_READ = 20_000


@dataclass
class Surroundings:
    """Where a statement stands."""

    code: str
    statement: Node
    function: Node
    """The nearest one, if any."""

    def is_doubtful(self, node: Node, mutant: Mutant) -> bool:
        """`node` is what the mutant was made from."""
        if _HASHES.fullmatch(self._function_name):
            return True
        if mutant.rank is Rank.BOUNDARY:
            return self._is_idle_boundary(node)
        if mutant.rank is Rank.LOGIC:
            return _only_protects(node.first, node.children[-1])
        is_upkeep = _SAVES_WORK.match(mutant.old) or _TIDIES_UP.match(mutant.old)
        if mutant.wording == LEFT_OUT and (is_upkeep or self._is_shortcut):
            return True
        if mutant.rank >= Rank.RESULT and _CHANCE.search(mutant.old):
            return True
        return mutant.rank >= Rank.RESULT and (self._assigns_idly or self._is_idle_value(node))

    @cached_property
    def _function_name(self) -> str:
        return self.function["name"].text

    @cached_property
    def _before(self) -> str:
        start = self.statement.start
        return self.code[max(self.function.start, start - _MOST_READ) : start] if self.function else ""

    @cached_property
    def _after(self) -> str:
        end = self.statement.end
        return self.code[end : min(self.function.end, end + _MOST_READ)]

    def _is_idle_boundary(self, comparison: Node) -> bool:
        """Where the two sides are equal, both ways lead to the same, or an earlier test has dealt with that."""
        one, other = (squeeze(each.text) for each in comparison.children[:2])
        branch, before = squeeze(self.code[comparison.end : self.statement.end][:400]), squeeze(self._before)
        for left, right in (map(re.escape, pair) for pair in ((one, other), (other, one))):
            idle = [
                rf"(?<![=!<>]){left}={right}(?![-+*/.(\[])",  # the best so far
                rf"(?:=|return)[\w.]+(?:\[0?:{left}\]|\.slice\(0{left}\))(?![+.])",  # cut to that length
                rf'\[{left}:{right}\]|(?:[rR]epeat\((?:"[^"]*")?|"\*\(){left}-{right}\)',  # a slice or padding of none
                *[rf"(?:=|return)-{left}\b"] * (right == "0"),  # the absolute value
            ]
            is_settled = right != "0" != left and re.search(rf"if\(?{left}[=!]==?{right}[):{{]", before)
            if is_settled or re.search("|".join(idle), branch):
                return True
        is_tie = _ORDERS.fullmatch(self._function_name) and self.statement.type == "return_statement"
        return bool(is_tie or _HAS_ITEMS.fullmatch(comparison.text))

    @cached_property
    def _is_shortcut(self) -> bool:
        """A test takes this way out, and gets the same without it: later code refuses or skips the same input."""
        statement = self.statement
        found = re.match(r"(raise|throw|panic|bail|break|return|continue)\b", statement.text)
        if not found or found[1] not in ("return", "continue"):
            return bool(found)
        guard = statement.enclosing("if_statement", "elif_clause", "if_expression")["condition"]
        guard = guard.first if guard.type == "parenthesized_expression" else guard
        first = statement.parent.first
        follows_work = found[1] == "continue" and first is not statement and first.field != "condition"
        has_value = not re.fullmatch(rf"\w+(?: {_NOTHING})?;?", statement.text)
        return bool(follows_work or has_value or _IS_EMPTY.fullmatch(guard.text))

    @cached_property
    def _assigns_idly(self) -> bool:
        """A start that is overwritten, a second name for a value, or a label that is only compared with itself."""
        if not (found := _ASSIGNMENT.fullmatch(self.statement.text)):
            return False
        name, value = found.groups()
        if not self.function:
            word = re.sub(r"[\W_]", "", value).upper()
            is_label = name.isupper() and value[0] in "'\"" and word and name.replace("_", "").endswith(word)
            return bool(is_label) or "Enum" in self.statement.enclosing("class_definition")["superclasses"].text
        word = rf"(?<![\w.]){re.escape(name)}\b"
        if _NEUTRAL.fullmatch(value):
            start, end = self.statement.start, self.statement.end
            around = self.code[max(start - _MOST_READ, 0) : start] + self.code[end : end + _MOST_READ]
            return re.search(rf"{word} = ", around if "." in name else self._before + self._after) is not None
        if re.fullmatch(_SIZE, value):  # one past the end is the end too
            return re.match(r"(?i)end|stop", name) is not None
        return "." not in name and bool(_COPY.fullmatch(value)) and not re.search(word, self._before)

    def _is_idle_value(self, node: Node) -> bool:
        """An option for insiders, or the 1 of a comparison, for which any positive number will do."""
        is_option = node.parent.type in ("keyword_argument", "default_parameter", "typed_default_parameter")
        if is_option:
            is_private = node.parent.type != "keyword_argument" and re.match("_[a-z]", self._function_name)
            return bool(is_private or _FOR_INSIDERS.fullmatch(node.parent["name"].text))
        compares = not self._function_name or _ORDERS.fullmatch(self._function_name)
        return bool(compares) and node.text == "1" and "-1" in self._before + self.statement.text + self._after


def _only_protects(left: Node, right: Node) -> bool:
    """The left half sees that a value has its type, or is there, before the right half hands it on."""
    if found := _TESTS_TYPE.fullmatch(left.text):
        return found[1] in right.text
    found = _IS_THERE.fullmatch(left.text)
    return bool(found and f"({found[1]})" in right.text)
