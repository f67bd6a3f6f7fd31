"""The analyzer's lettered questions, and the person's answer to them."""

import re
import string
import unicodedata
from collections.abc import Collection

from pydantic import BaseModel, Field, ValidationError

from cockpit.base.agent_answers import last_json_object
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.runs.model.entries import Answered
from cockpit.runs.model.questions import Choice

_PICK = re.compile(r"\s*(\d+)\s*[.:)]?\s*([A-Za-z])(?![A-Za-z'’])[\s,;、。.]*")
_LETTER = re.compile(r"^\s*[A-Z][.)、]\s+")
_MAX_QUESTIONS = 5


class _GivenQuestion(BaseModel):
    text: str = Field(min_length=1)
    options: list[str] = Field(default=[], max_length=8)
    default: str = "A"


class _Questions(BaseModel):
    questions: list[_GivenQuestion] = Field(min_length=1)


def read_questions(answer: str, *, open_ended: bool = False) -> tuple[Choice, ...]:
    """Empty when the answer holds no usable questions. With `open_ended`, a question needs no options."""
    try:
        asked = _Questions.model_validate(last_json_object(answer, "questions")).questions
    except ValidationError:
        return ()
    if not open_ended and any(len(each.options) < 2 for each in asked):
        return ()
    return tuple(
        Choice(
            text=each.text,
            options=tuple(_LETTER.sub("", option) for option in each.options),
            default=max(0, string.ascii_uppercase[: len(each.options)].find(each.default.strip().upper()[:1])),
        )
        for each in asked[:_MAX_QUESTIONS]
    )


def answered(choices: tuple[Choice, ...], reply: str, agents: Collection[str]) -> Answered:
    """`reply` is picks such as "1A, 2B", free text, or picks and then text. With no text, the rest take defaults."""
    picks, rest, position = {}, unicodedata.normalize("NFKC", reply), 0
    while pick := _PICK.match(rest, position):
        number, index = int(pick[1]), string.ascii_uppercase.index(pick[2].upper())
        if not (0 < number <= len(choices) and index < len(choices[number - 1].options)):
            raise CockpitError(tr("there is no option {pick}", pick=f"{number}{pick[2].upper()}"))
        picks[number], position = choices[number - 1].options[index], pick.end()
    free = (rest[position:] if position else reply).strip()
    lines = [f"{choices[number - 1].text} → {option}" for number, option in sorted(picks.items())]
    unpicked = [choice for number, choice in enumerate(choices, 1) if number not in picks]
    if free:
        lines.append(" ".join([*(_as_asked(each, choices) for each in unpicked), f"→ {free}"]))
    assumed = (f"{each.text} → {each.options[each.default]}" for each in unpicked if each.options and not free)
    first_agent = next((option for option in picks.values() if option in agents), None)
    return Answered(lines=tuple(lines), assumptions=tuple(assumed), first_agent=first_agent)


def _as_asked(choice: Choice, choices: tuple[Choice, ...]) -> str:
    """Free text may point to a number, a letter or a default, which a fresh agent has never seen."""
    number = f"{choices.index(choice) + 1}. " if len(choices) > 1 else ""
    options = "; ".join(
        f"{letter}. " + (tr("{option} (the default)", option=option) if index == choice.default else option)
        for index, (letter, option) in enumerate(zip(string.ascii_uppercase, choice.options, strict=False))
    )
    return f"{number}{choice.text}" + (f" [{options}]" if options else "")


def questions_text(choices: tuple[Choice, ...]) -> str:
    return "\n".join(_as_asked(each, choices) for each in choices)
