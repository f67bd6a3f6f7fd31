"""Global names that a module reads, and neither defines nor imports."""

import builtins
import re
import symtable
import warnings

_ANY_NAME = re.compile(r"\bimport +\*|\bglobals\(\)")


def undefined_names(text: str) -> set[str]:
    """Empty where any name could be defined, or where the syntax is newer than cockpit's own Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [] if _ANY_NAME.search(text) else [symtable.symtable(text, "", "exec")]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    read, defined = set[str](), set(dir(builtins))
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() or table.get_type() == "module":
                is_defined = symbol.is_assigned() or symbol.is_imported() or symbol.is_parameter()
                (defined if is_defined else read).add(symbol.get_name())
    return {name for name in read - defined if not name.endswith("__")}
