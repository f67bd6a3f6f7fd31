"""A commit message, and the forms in which a project's hook may want it."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from rich.cells import cell_len

from cockpit.runs.model.landing import Wording

WIDTH = 72
_SHORT = 50
_LEAST_THOUGHT = 12
TYPED = re.compile(r"([a-z]+(?:\([\w ./,-]{1,40}\))?!?: )(\S.*)")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?:\s|$)|[。！？\n]")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_PAUSE = re.compile(r"[;:,] |[；：，]| [-–—] | \(|（| (?:so that|because|instead of|in order to) ")
# Alone, a clause that starts like this is half a thought.
_CONDITION = re.compile(r"(?i)(?:if|when|whenever|while|after|before|once|unless|for|in|on|at|as|with)\b|如果|当|若|在")
_EXAMPLE = r"(?:e\.g\.|i\.e\.|such as|for example|for instance)"
_BEFORE_AN_EXAMPLE = re.compile(rf"\b{_EXAMPLE}$")
_GOES_ON = re.compile(rf", (?:{_EXAMPLE}|and |or )| \(|（")


@dataclass(frozen=True)
class Message:
    subject: str
    paragraphs: tuple[str, ...]
    """A line that starts with `- ` is an item of a list."""
    trailers: tuple[str, ...] = ()
    story: str = ""
    """The id that the subject names, if any."""
    brief: str = ""
    """Words for a subject that has to be short, and cannot be cut."""
    breaks_words: bool = False

    @property
    def text(self) -> str:
        body = ("\n".join(map(self._wrapped, each.split("\n"))) for each in self.paragraphs)
        return "\n\n".join(filter(None, (self.subject, *body, "\n".join(self.trailers)))) + "\n"

    def _wrapped(self, line: str) -> str:
        indent = "  " if line.startswith("- ") else ""
        breaks = self.breaks_words or bool(_CHINESE.search(line))  # it has no spaces to break at
        return textwrap.fill(line, WIDTH, subsequent_indent=indent, break_long_words=breaks, break_on_hyphens=False)


def first_thought(text: str, limit: int = WIDTH) -> str:
    """The first sentence. If that is too long, as many of its clauses as fit, or else as few as make a thought."""
    sentence = " ".join(_SENTENCE_END.split(text.strip(), 1)[0].split())
    pauses = [each.start() for each in _PAUSE.finditer(sentence) if _is_closed(sentence[: each.start()])]
    pauses = [end for end in pauses if not _BEFORE_AN_EXAMPLE.search(sentence[max(end - 16, 0) : end])]
    main = ""
    if _CONDITION.match(sentence):
        start = next((end for end in pauses if not _GOES_ON.match(sentence, end)), len(sentence))
        pauses = [end for end in pauses if end > start]
        main = sentence[start + 1 :].strip() if sentence[start : start + 1] in ",，" else ""
    ends = [end for end in pauses if end >= _LEAST_THOUGHT and not _is_in_a_list(sentence, end)] + [len(sentence)]
    fitting = takewhile(lambda end: cell_len(sentence[:end]) <= limit, ends)
    thought = sentence[: max(fitting, default=ends[0])]
    # A condition that fills the line gives way to what happens then.
    gives_way = len(main) >= _LEAST_THOUGHT and cell_len(thought) > WIDTH and not _CONDITION.match(main)
    return first_thought(main, limit) if gives_way else thought


def _is_closed(text: str) -> bool:
    return text.count("(") == text.count(")") and not (text.count("`") % 2 or text.count('"') % 2)


def _is_in_a_list(sentence: str, end: int) -> bool:
    return bool(re.match(r",(?: \S+){1,2}(?:,| and | or )|, (?:and|or) \S+$", sentence[end:]))


def uncapitalized(words: str) -> str:
    """A name such as `API` or `HttpClient` stays as it is."""
    return words[0].lower() + words[1:] if re.match(r"[A-Z][a-z]*(?:[ ,-]|$)", words) else words


def split_type(subject: str) -> tuple[str, str]:
    found = TYPED.fullmatch(subject)
    return (found[1], found[2]) if found else ("", subject)


def _lower(message: Message) -> Message:
    """`feat: US-001 - Title` becomes `feat: title (US-001)`."""
    kind, words = split_type(message.subject)
    if message.story and (found := re.fullmatch(rf"{re.escape(message.story)}\W+(.+)", words)):
        title = found[1].rstrip(".")
        words = f"{title.lower() if title.istitle() else title} ({message.story})"
    first, space, rest = words.rstrip(".").partition(" ")
    return replace(message, subject=f"{kind}{first.lower()}{space}{rest}")


def _short(message: Message) -> Message:
    """The whole subject goes into the body."""
    lowered = _lower(message)
    if len(lowered.subject) <= _SHORT:
        return lowered
    kind, words = split_type(lowered.subject)
    kind = re.sub(r"\(.*\)", "", kind)
    short = kind + first_thought(words, _SHORT - len(kind))
    subject = short if len(short) <= _SHORT or not message.brief else kind + message.brief
    if words.endswith(label := f" ({message.story})") and len(subject + label) <= _SHORT:
        subject += label
    return replace(lowered, subject=subject, paragraphs=(split_type(message.subject)[1], *message.paragraphs))


def _strictest(message: Message) -> Message:
    """All in lower case, with no scope, and with no long line even where a word has to be broken."""
    kind, words = split_type((short := _short(message)).subject)
    return replace(short, subject=(re.sub(r"\(.*\)", "", kind) + words).lower(), breaks_words=True)


def _untyped(message: Message) -> Message:
    words = split_type((short := _short(message)).subject)[1]
    return replace(short, subject=words[:1].upper() + words[1:], breaks_words=True)


_FORMS: dict[str, Callable[[Message], Message]] = {
    "": lambda message: message,
    "lower": _lower,
    "short": _short,
    "strictest": _strictest,
    "untyped": _untyped,
}


def in_the_words_of(message: Message, given: str) -> Message:
    """The person's first line is the subject. Any others end the body, where a hook looks for a footer."""
    subject, *more = given.strip().split("\n")
    footer = tuple(line.strip() for line in more if line.strip())
    return replace(message, subject=subject.strip(), trailers=(*footer, *message.trailers), breaks_words=True)


def forms_of(message: Message, wording: Wording) -> Iterator[tuple[str, Message]]:
    """Each with its name, in the order in which to try them, and none twice."""
    if given := wording.given.get(message.subject):
        yield wording.form, in_the_words_of(message, given)
        return
    forms = {name: reword(message) for name, reword in _FORMS.items()}
    if wording.given:
        example = in_the_words_of(message, [*wording.given.values()][-1])
        start = re.match(r"[^:]{1,40}: |\S+ ", example.subject + " ")
        for name in ("lower", "short"):
            words = split_type(forms[name].subject)[1]
            forms[f"person-{name}"] = replace(example, subject=f"{start[0] if start else ''}{words}")
        forms["person"] = replace(example, paragraphs=(split_type(message.subject)[1], *message.paragraphs))
    seen = set()
    for name in sorted(forms, key=lambda name: name != wording.form or name == "person"):
        if forms[name].text not in seen:
            seen.add(forms[name].text)
            yield name, forms[name]


def usual_form(message: Message, wording: Wording) -> Message:
    return next(forms_of(message, wording))[1]
