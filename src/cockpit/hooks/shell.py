"""Enough of the shell's grammar to tell the commands in a line from the text that they are given."""

import re

_HERE_DOCUMENT = r"""(?s)(?<!<)<<-?[ \t]*(['"\\]?)(\w+)['"]?([^\n]*)\n(.*?)(?<=\n)[ \t]*\2(?=\n|$)"""
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`"
_QUOTED = r"""\$?'[^']*'|"(?:\\.|[^"\\])*+"|\\."""
_TOKEN = (
    rf"""(?s)(#[^\n]*)|((?:&>|\d*[<>])[<>&]*[ \t]*+(?!\())|((?:{_QUOTED}|{_SUBSTITUTION}|[^\s;&|()<>])++)|([;&|()\n])"""
)


class Script:
    def __init__(self, text: str) -> None:
        self.commands: list[list[str]] = [[]]
        """The words of each simple command, without their quotes."""
        self.substituted: list[str] = []
        """The scripts inside `$(...)` and backticks."""
        self.inputs: list[str] = []
        """Here-documents, and the targets of redirections."""
        text = text.replace("\\\n", "")
        redirected = False
        for _, redirection, word, separator in re.findall(_TOKEN, self._without_here_documents(text)):
            if word:
                self._note_substitutions(re.sub(_QUOTED, lambda part: part[0] if part[0][0] == '"' else "", word))
                (self.inputs if redirected else self.commands[-1]).append(_unquoted(word))
            elif separator and self.commands[-1]:
                self.commands.append([])
            redirected = bool(redirection)
        self.commands = [words for words in self.commands if words]

    def _without_here_documents(self, text: str) -> str:
        def take(match: re.Match[str]) -> str:
            self.inputs.append(match[4])
            if not match[1]:
                self._note_substitutions(match[4])
            return match[3]

        return re.sub(_HERE_DOCUMENT, take, text) if "<<" in text else text

    def _note_substitutions(self, text: str) -> None:
        if "$(" in text or "`" in text:
            found = re.findall(_SUBSTITUTION, re.sub(r"\\.", "", text))
            self.substituted += [each[1:-1].removeprefix("(") for each in found]


def folders_named(text: str) -> list[str]:
    """Where the script changes folder to."""
    return [words[-1] for words in Script(text).commands if words[0] in ("cd", "pushd") and words[1:]]


def _unquoted(word: str) -> str:
    def content(part: re.Match[str]) -> str:
        text = part[0].removeprefix("$")
        if text[0] == '"':
            return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
        return text[1:] if text[0] == "\\" else text[1:-1]

    return re.sub(_QUOTED, content, word)
