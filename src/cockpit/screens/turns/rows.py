"""A turn, and the uncommitted work, as lines."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import and_more
from cockpit.screens.presence_lines import age_of
from cockpit.screens.review.items import wrapped
from cockpit.screens.run.signs import SIGNS
from cockpit.turns import text
from cockpit.turns.model import DUE, ChangedFile, Turn, TurnVerdict
from cockpit.widgets.safe_text import (
    BAD,
    DOUBT,
    GOOD,
    QUIET,
    AnyText,
    cut,
    flow,
    join,
    plain,
    plain_lines,
    sign_lines,
    spread,
)

_STYLES = dict(SIGNS.values())
_BAR_CELLS = 12
_LEAST_HEADLINE_LINES = 3
_ROOM_FOR_FILE_COUNT = 54


def status(turn: Turn, *, is_stalled: bool) -> tuple[str, str]:
    return ("○", tr("not verified")) if is_stalled else text.status_of(turn)


def turn_row(turn: Turn, width: int, *, digits: int, is_stalled: bool, names_agent: bool) -> Text:
    sign, words = status(turn, is_stalled=is_stalled)
    is_past = bool(turn.rewound_to) or (turn.ended is not None and not turn.file_count)
    if turn.file_count and not turn.rewound_to:
        files = trn("{count} file", "{count} files", turn.file_count)
        counts = _counts(turn.added, turn.removed)
        size = join([plain(files if width >= _ROOM_FOR_FILE_COUNT or not counts else "", QUIET), counts])
    else:
        size = plain(words, QUIET)
    when = plain(age_of(turn.ended or turn.began), QUIET)
    when.align("right", max(4, when.cell_len))
    agent = plain(f"{one_line(turn.agent)}:" if names_agent else "", QUIET)
    prompt = plain(one_line(turn.prompt, width) or tr("(no prompt)"), QUIET if is_past else "")
    left = join([plain(sign, _STYLES[sign]), plain(f"{turn.number:>{digits}}", QUIET), agent, prompt])
    return spread(left, join([size, when]), width, width // 2)


def damaged_row(number: int, digits: int) -> Text:
    return plain(f"○ {number:>{digits}} {tr('unreadable')}", QUIET)


def turn_details(turn: Turn, width: int, most: int, most_files: int, *, stalled_hint: Text | None) -> list[Text]:
    """At most `most` lines, the verdict first. `stalled_hint` is the key that has a stalled turn verified."""
    sign, words = status(turn, is_stalled=stalled_hint is not None)
    is_due, lines = turn.unjudged == DUE, list[Text]()
    if not turn.rewound_to and (is_due or (turn.file_count and not turn.result) or turn.approved):
        state = plain(" · ".join(filter(None, (words, one_line(turn.progress) if stalled_hint is None else ""))))
        lines += wrapped(join([state, stalled_hint or Text()], "  "), width, plain(f"{sign} ", _STYLES[sign]))
    remarks = [row for remark in _remarks(turn) for row in wrapped(plain(remark, QUIET), width)]
    if turn.result and not is_due:
        lines += verdict_lines(turn.result, width, most - len(lines) - len(remarks) - min(2, turn.file_count))
    if not turn.file_count and turn.ended and turn.last_words:
        lines += _at_most(wrapped(plain(f"“{turn.last_words}”", QUIET), width), 3, width)
    room = max(1, min(most_files, most - len(lines) - len(remarks)))
    return _at_most([*lines, *file_lines(turn.files, turn.file_count, width, room), *remarks], most, width)


def prompt_lines(turn: Turn, width: int, most: int) -> list[Text]:
    written = [line for line in plain_lines(turn.prompt) if line.strip()][: most + 1]
    lines = [row for line in written for row in wrapped(plain(line, "bold"), width)]
    return _at_most(lines, most, width)


def verdict_lines(verdict: TurnVerdict, width: int, room: int) -> list[Text]:
    """The first finding, the marks, and a bar of the proven lines. What else was found fills the rest of `room`."""
    style = {"rejected": BAD, "held": DOUBT}.get(verdict.verdict, QUIET)
    marks = [_mark(mark, label) for mark, label in verdict.marks]
    if verdict.judged:
        label = trn(
            "{proven} of {count} line proven", "{proven} of {count} lines proven", verdict.judged, proven=verdict.proven
        )
        marks = [join([mark, _bar(verdict)]) if mark.plain.endswith(label) else mark for mark in marks]
    summary = flow(marks, width)
    first = wrapped(plain(verdict.headline, style), width) if verdict.headline else []
    first = _at_most(first, max(_LEAST_HEADLINE_LINES, room - len(summary)), width)
    further = [row for mark, words in verdict.further for row in wrapped(plain(words), width, _mark(mark, ""))]
    return [*first, *summary, *_at_most(further, room - len(first) - len(summary), width)]


def file_lines(files: Sequence[ChangedFile], count: int, width: int, most: int) -> list[Text]:
    """A line each if there is room, and else side by side. `count` includes those that are not listed."""
    labels = [_file_label(file, width) for file in files[: most * 6]]
    if count <= most and count == len(labels):
        return labels
    lines, shown = flow(labels, width), len(labels)
    while shown and len(lines) + (shown < count) > most:
        shown -= 1 if shown < 20 else shown // 10
        lines = flow(labels[:shown], width)
    if not shown:
        return [plain(trn("{count} file", "{count} files", count), QUIET)]
    return [*lines, *(plain(line, QUIET) for line in and_more(count - shown))]


def paragraphs(texts: Iterable[tuple[str, str]]) -> list[AnyText]:
    return [line for words, style in texts if words for line in ("", plain(words, style))]


def legend() -> list[AnyText]:
    meanings = [
        (*SIGNS["good"], tr("proven by evidence that cockpit gathered")),
        (*SIGNS["bad"], tr("failed")),
        (*SIGNS["doubt"], tr("waits for your decision")),
        (*SIGNS["working"], tr("at work now")),
        (*SIGNS["waiting"], tr("waiting")),
        (*SIGNS["ahead"], tr("not done yet, or not judged")),
        (*SIGNS["partial"], tr("some lines are unproven")),
        (*SIGNS["unrun"], tr("an unproven line: no test runs it")),
        ("■□", "", tr("the shares of proven and of unproven lines")),
        (*SIGNS["rewound"], tr("rewound")),
        (*SIGNS["dismissed"], tr("approved by you, with its findings dismissed")),
        (*SIGNS["skipped"], tr("no change")),
    ]
    return sign_lines(meanings, 2)


def _remarks(turn: Turn) -> list[str]:
    found = text.remarks(turn)
    if turn.caught and turn.verdict == "accepted":
        found.insert(0, tr("Its first “done” was false, and it mended this: {fault}", fault=turn.caught))
    elif turn.sent_back:
        found.insert(0, trn("Sent back once.", "Sent back {count} times.", turn.sent_back))
    return found


def _mark(mark: str, label: str) -> Text:
    sign, style = SIGNS.get(mark, SIGNS["ahead"])
    return plain(f"{sign} {label}", style)


def _bar(verdict: TurnVerdict) -> Text:
    """It is full only if every line is proven."""
    cells = min(_BAR_CELLS, verdict.judged)
    full = cells * verdict.proven // verdict.judged
    return join([plain("■" * full, GOOD), plain("□" * (cells - full), DOUBT)], "")


def _counts(added: int, removed: int) -> Text:
    return join([plain(f"+{added}" if added else "", GOOD), plain(f"-{removed}" if removed else "", BAD)])


def _file_label(file: ChangedFile, width: int) -> Text:
    """A long path loses its beginning, since its end tells more."""
    if file.change == "deleted":
        size = plain(tr("deleted"), BAD)
    else:
        size = plain(tr("binary"), QUIET) if file.added is None else _counts(file.added, file.removed or 0)
    path, room = plain(" ".join(plain_lines(file.path))), max(4, width - size.cell_len - 1)
    if path.cell_len > room:
        path = plain(cut(plain(path.plain[::-1]), room).plain[::-1])
    return join([path, size])


def _at_most(lines: list[Text], most: int, width: int) -> list[Text]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], cut(join([lines[most - 1], plain("…", QUIET)]), width)] if most > 0 else []
