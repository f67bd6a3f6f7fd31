"""`--help` in the person's language. It is translated a sentence at a time, from `base/zh/help/`."""

import re
from collections.abc import Iterable

import click

from cockpit.base.messages import catalogue, language

_SENTENCE_END = re.compile(r"(?<=\.) +")
_CLICKS_NOTE = re.compile(r"  (\[.*\])$")
_EXAMPLES_COMMENT = re.compile(r"(?m)(?<=\S  ) *([a-z].*)$")
_VERBATIM = "\b"


def translated(sentence: str) -> str:
    return catalogue(f"{language()}/help").get(sentence, sentence)


class TranslatedHelp(click.HelpFormatter):
    """click wraps at spaces and counts characters, so the wrapping is done here too."""

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        self.write(f"{translated('Usage:')}{prog} {args}\n")

    def write_heading(self, heading: str) -> None:
        super().write_heading(translated(heading))

    def write_text(self, text: str) -> None:
        for index, paragraph in enumerate(text.split("\n\n")):
            self.write("\n" if index else "")
            if paragraph.startswith(_VERBATIM):
                examples = _EXAMPLES_COMMENT.sub(
                    lambda found: found[0].replace(found[1], translated(found[1])), paragraph
                )
                self.write("".join(f"{' ' * self.current_indent}{line}\n" for line in examples.split("\n")[1:]))
            else:
                self._write_wrapped("", _prose(paragraph), self.current_indent)

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        listed = list(rows)
        column = self.current_indent + min(max((len(term) for term, _ in listed), default=0), col_max) + col_spacing
        for term, meaning in listed:
            lead = " " * self.current_indent + term
            if len(lead) + col_spacing > column:
                self.write(f"{lead}\n")
                lead = ""
            prose, *note = _CLICKS_NOTE.split(meaning)
            notes = re.sub(r"[a-z]{2,}(?=[:;\]])", lambda word: translated(word[0]), "".join(note))
            self._write_wrapped(lead, f"{_prose(prose)} {notes}".strip(), column)

    def _write_wrapped(self, lead: str, text: str, column: int) -> None:
        from cockpit.base.wrapping import breaks  # here, since only help needs it

        for start, end, _ in breaks(text, max(10, self.width - column)):
            self.write(f"{'' if start else lead:<{column}}{text[start:end]}".rstrip() + "\n")


def _prose(text: str) -> str:
    return "".join(map(translated, _SENTENCE_END.split(" ".join(text.split()))))
