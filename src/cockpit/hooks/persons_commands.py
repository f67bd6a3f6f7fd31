"""Find a command of the person's in a shell line, however it is spelt. Talking about one is no such command."""

import re

from cockpit.actions.table import denied_to_agents
from cockpit.hooks.shell import Script

# Their arguments are text or files, never a command.
_TAKE_TEXT = "echo printf grep egrep rg ag git gh cat tee sed awk head tail ls cd cp mv rm mkdir touch which jq curl"
_READ_SCRIPTS = r"(?:ba|z|da|k|fi)?sh|python[\d.]*|source|\.|eval"
_LAUNCHERS = ("-m", "xargs", "env", "run", "uvx", "sudo", "exec", "command", "nohup", "time")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "export", "alias")
_PROGRAM = r"(?i)(?:^|^-\w*m|[/ =])cockpit(?:[./]__main__(?:\.py)?|[@=][\w.=]+)?[)`]?$"
_MAX_DEPTH = 6


def persons_command(text: str, depth: int = 0) -> str | None:
    """Such as `cockpit rules accept`."""
    script = Script(text)
    commands = _expanded(script.commands)
    # With a shell at the end of a pipe, what is only printed is run as well.
    is_fed = any(_reads_a_script(words) for words in commands)
    inner = [*script.substituted, *(script.inputs if is_fed else ())]
    for words in commands:
        program = next((word for word in words if word != "xargs" and not word.startswith("-")), "")
        if is_fed or _name(program) not in _TAKE_TEXT.split():
            if found := _among(words):
                return found
            inner += [] if _takes_prose(words) else [word for word in words if re.search(r"[\s,]", word)]
    for each in inner if depth < _MAX_DEPTH else ():
        # The second reading finds the list of arguments in another language's code.
        for reading in (each, re.sub(r"""[][,'"()]""", " ", each)) if depth == 0 and "[" in each else (each,):
            if reading != text and (found := persons_command(reading, depth + 1)):
                return found
    return None


def _expanded(commands: list[list[str]]) -> list[list[str]]:
    """Without keywords and assignments, and with the variables and aliases that the line itself sets filled in."""
    values: dict[str, str] = {}
    result = []
    for words in commands:
        while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
            name, _, value = words[0].partition("=")
            values |= {name: value} if value else {}
            words = words[1:]
        filled: list[str] = []
        for index, word in enumerate(words):
            value = values.get(word.strip("${}"), "") if word.startswith("$") or index == 0 else ""
            filled += value.split() or [word]
        result += [filled] if filled else []
    return result


def _among(words: list[str]) -> str | None:
    for index, word in enumerate(words):
        if re.search(_PROGRAM, word):
            arguments = [each for each in words[index + 1 :] if each != "--"]
            is_run = index == 0 or words[index - 1] in _LAUNCHERS or words[index - 1].startswith("-I")
            if is_run and (arguments[0].startswith(("$", "`", "{}")) if arguments else "xargs" in words):
                return "cockpit …"  # only the shell knows which
            if found := _persons(arguments):
                return f"cockpit {found}"
            if index == 0 and _takes_prose(words):
                return None
    return None


def _persons(arguments: list[str]) -> str | None:
    while arguments and arguments[0].startswith("--run"):
        arguments = arguments[1 if "=" in arguments[0] else 2 :]
    if arguments[-1:] in (["--help"], ["-h"]) and not any(word.startswith("-") for word in arguments[:-1]):
        return None
    return denied_to_agents(arguments)


def _takes_prose(words: list[str]) -> bool:
    """As in `cockpit advance -m "next, cockpit approve"`. Only `cockpit check` runs its arguments."""
    index = next((index for index, word in enumerate(words) if _name(word) == "cockpit"), len(words))
    return words[index + 1 : index + 2] not in ([], ["check"])


def _reads_a_script(words: list[str]) -> bool:
    has_own = any(not word.startswith("-") for word in words[1:]) and words[0] not in ("source", ".", "eval")
    return bool(re.fullmatch(_READ_SCRIPTS, _name(words[0]))) and not has_own


def _name(program: str) -> str:
    return program.rpartition("/")[2]
