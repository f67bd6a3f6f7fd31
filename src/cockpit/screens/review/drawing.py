"""The rows of the diff's items. Every change has a sign, and changed words are bold or underlined besides tinted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, zip_longest

from rich.cells import cell_len
from rich.filesize import decimal
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.base.wrapping import breaks
from cockpit.git.gateway import LINK, SUBMODULE
from cockpit.review.diffs import FileDiff, Line, changed_words
from cockpit.review.notes import OPEN_KINDS, Kind, Note
from cockpit.review.session import ReviewSession
from cockpit.screens.review.colours import Colours, visible_code
from cockpit.screens.review.diff_model import Block, DiffModel, FileLayout, has_two_sides
from cockpit.screens.review.file_tree import TreeRow
from cockpit.screens.review.items import Row, wrapped
from cockpit.screens.signs import LINE_SIGNS
from cockpit.widgets.safe_text import (
    ACCENT,
    BAD,
    DOUBT,
    GOOD,
    QUIET,
    AnyText,
    cut,
    join,
    plain,
    plain_lines,
    sign_lines,
    spread,
)

# The tints were chosen to stay red and green when cut down to 256 colours.
DARK = {
    "+": "on #0f3318",
    "-": "on #3f1518",
    "+word": "bold on #0c7522",
    "-word": "bold on #86202a",
    "keyword": "#d2a8ff",
    "string": "#a5d6ff",
    "constant": "#79c0ff",
    "name": "#ffd580",
    "comment": "italic #a8b1bb",
    "heading": "bold #79c0ff",
}
LIGHT = {
    "+": "on #d7f7d7",
    "-": "on #ffdcdc",
    "+word": "bold on #9fe89f",
    "-word": "bold on #ffadad",
    "keyword": "#7038c8",
    "string": "#0a3069",
    "constant": "#0550ae",
    "name": "#953800",
    "comment": "italic #505860",
    "heading": "bold #0550ae",
}
# On the terminal's own background, which may be any, and with NO_COLOR.
NATIVE = {
    "+": GOOD,
    "-": BAD,
    "+word": "bold underline",
    "-word": "bold underline",
    "comment": "italic",
    "heading": "bold",
}

NOTE_SIGNS: dict[Kind, tuple[str, str]] = {
    "fake": ("✗", BAD),
    "blocker": ("✗", BAD),
    "fault": ("✗", BAD),
    "doubt": ("!", DOUBT),
    "deduction": ("!", DOUBT),
    "waived": ("~", DOUBT),
    "note": ("·", QUIET),
    "fixed": ("✓", GOOD),
    "sent": ("»", QUIET),
    "draft": ("»", ACCENT),
    "question": ("»", ACCENT),
}
_MARKS = {"reviewed": ("✓", GOOD), "changed": ("↻", DOUBT), "unread": ("○", QUIET)}
_LETTERS = {"A": GOOD, "?": GOOD, "D": BAD, "M": DOUBT, "R": ACCENT}
_LONGEST_LINE = 2000
_EVIDENCE_LINES = 12
_TWO_NUMBERS_FROM = 76

Sign = tuple[str, str]
"""A character and its style."""

_NO_GUTTER: Sign = ("", "")


@dataclass
class Drawing:
    diff_model: DiffModel
    colours: Colours
    palette: dict[str, str]
    search: re.Pattern[str] | None = None
    _read_hunks: dict[FileDiff, set[str]] = field(default_factory=dict)

    def rows(self, index: int, width: int) -> Sequence[Text | Row]:
        block, (old, new) = self.diff_model.at(index)
        layout = self.diff_model.layout_at(index)
        if block.kind == "file":
            header = self._header(layout, width)
            return [Text(), *header] if index else header
        if block.note:
            return note_rows(block.note, width, inline=True)
        if block.kind == "gap":
            return [cut(_gap_row(block), width)]
        rows = [*self._hunk_mark(block.file, old, new), *self._code(block, old, new, width)]
        if new and (passage := layout.reasons.get(new.new)):
            sign, style = LINE_SIGNS[passage.first.state]
            reason = plain(passage.reason, style.removeprefix("bold "))
            is_split = self.diff_model.split and has_two_sides(block.file)
            bar = " " * ((width + 1) // 2 if is_split else 0) + "  ┃"
            return [*rows, *wrapped(reason, width, plain(f"{bar} {sign} ", style), plain(f"{bar}   ", style))]
        return rows

    def _hunk_mark(self, file: FileDiff, old: Line | None, new: Line | None) -> list[Text | Row]:
        """Above the first line of a hunk that is marked, while its file is not."""
        if file not in self._read_hunks:
            record = self.diff_model.session.record
            self._read_hunks[file] = set() if record.mark_of(file) == "reviewed" else record.read_hunks(file)
        run = file.run_of(old or new) if self._read_hunks[file] else None
        if not (run and run.key in self._read_hunks[file] and run.lines[0] in (old, new)):
            return []
        sign, style = _MARKS["reviewed"]
        return [plain(f"  {sign} {tr('reviewed')}", style)]

    def _code(self, block: Block, old: Line | None, new: Line | None, width: int) -> Sequence[Row]:
        hunks = self.diff_model.session.hunks[block.file.path]
        digits = max(3, len(str(max(hunks[-1].lines[-1].old, hunks[-1].lines[-1].new))))
        before, after = f"{old.old if old else '':>{digits}}", f"{new.new if new else '':>{digits}}"
        gutter = self._gutter(block.file, new)
        if self.diff_model.split and has_two_sides(block.file):
            half = (width - 1) // 2
            left, right = self._line(block, old, before, half), self._line(block, new, after, width - half - 1, gutter)
            return _side_by_side(left, right, half)
        both = width >= _TWO_NUMBERS_FROM and has_two_sides(block.file)
        return self._line(block, new or old, f"{before} {after}" if both else after if new else before, width, gutter)

    def _gutter(self, file: FileDiff, new: Line | None) -> Sign:
        """A file with no judged line has no column for it."""
        if (judged := self.diff_model.session.judged.get(file.path)) is None:
            return _NO_GUTTER
        return LINE_SIGNS[judged[new.new].state] if new and new.new in judged else (" ", "")

    def _line(
        self, block: Block, line: Line | None, number: str, width: int, gutter: Sign = _NO_GUTTER
    ) -> Sequence[Row]:
        if line is None:
            return ()
        file, is_old = block.file, line.sign == "-"
        text, side = _visible(file, line), file.old if is_old else file.new
        roles = self.colours.of(side, line.old if is_old else line.new) if side else []
        spans = [(start, end, self.palette.get(role, "")) for start, end, role in roles]
        if partner := block.hunk.partners.get(line) if block.hunk else None:
            other = _visible(file, partner)
            words = changed_words(text, other)[0] if is_old else changed_words(other, text)[1]
            spans += [(start, end, self.palette[f"{line.sign}word"]) for start, end in words]
        spans += [(*match.span(), "reverse") for match in self.search.finditer(text)] if self.search else []
        if (more := len(line.text) - _LONGEST_LINE) > 0:
            end, text = len(text), f"{text} … {tr('{count} more characters', count=more)}"
            spans.append((end, len(text), f"bold {DOUBT}"))
        return _code_rows(number, gutter, line.sign, text, tuple(spans), self.palette.get(line.sign, ""), width)

    def _header(self, layout: FileLayout, width: int) -> list[Text]:
        file = layout.file
        is_folded = file.path in self.diff_model.folded
        lead = join([plain("▸" if is_folded else "▾"), *_signs(self.diff_model.session, file), plain(" ")]).copy()
        lead.right_crop(1)
        tally = _tally(self.diff_model.session, layout)
        *rows, last = wrapped(plain(file.path, "bold"), width - tally.cell_len - 3, lead)
        rule = plain("─" * (width - last.cell_len - tally.cell_len - (2 if tally else 1)), QUIET)
        rows.append(join([last, rule, tally]))
        order = [tr("unproven hunks first")] if layout.is_reordered and not is_folded else []
        if facts := " · ".join([*_facts(self.diff_model.session, file), *order]):
            rows += wrapped(plain(facts, f"italic {QUIET}"), width, plain("  "))
        return rows


def file_row(diff_model: DiffModel, row: TreeRow, closed: Collection[str], width: int) -> Text:
    """When room is short, the folders are cut before the file's name."""
    session, indent = diff_model.session, plain("  " * min(row.depth, width // 10))
    if row.folder:
        read = sum(session.record.mark_of(session.files[number]) == "reviewed" for number in row.files)
        tally = plain(f"{read}/{len(row.files)}", QUIET)
        name = plain(_tail(plain(row.name).plain, width - indent.cell_len - tally.cell_len - 3), "bold")
        return spread(join([indent, plain("▸ " if row.folder in closed else "▾ "), name], ""), tally, width, 0)
    file = session.files[row.files[0]]
    lead = join([indent, join(_signs(session, file))], "")
    tally = _tally(session, diff_model.layout_at(diff_model.files[row.files[0]]))
    folder, slash, last = plain(row.name).plain.rpartition("/")
    folder = _tail(folder + slash, width - lead.cell_len - tally.cell_len - 2 - cell_len(last))
    path = join([plain(folder, QUIET), plain(last, QUIET if file.generated else "")], "")
    return spread(join([lead, path]), tally, width, 0)


def short_path(path: str, width: int) -> Text:
    return plain(_tail(plain(path).plain, width))


def note_rows(note: Note, width: int, *, inline: bool = False) -> list[Text]:
    """An `inline` note stands under its lines, so it does not quote them."""
    sign, style = NOTE_SIGNS[note.kind]
    bar = "  ┃ " if inline else ""
    first, later = plain(f"{bar}{sign} ", style), plain(f"{bar}  ", style if inline else "")
    is_range = note.last_line not in (None, note.line)
    place = note.place if not inline else note.place.rpartition(":")[2] if is_range else ""
    facts = [place, tr("its lines have changed") if note.outdated else ""]
    head = join([plain(note.label, f"bold {style}"), plain(" · ".join(filter(None, facts)), QUIET)], "  ")
    rows = wrapped(head, width, first, later)
    for line in plain_lines(note.title):
        rows += wrapped(plain(line), width, later, later)
    is_one_line = "\n" not in note.evidence.strip() and note.line and note.evidence.strip() == note.quote.strip()
    quoted = "" if inline and not note.outdated and (is_one_line or not note.evidence) else note.evidence or note.quote
    lines = plain_lines(quoted.strip("\n")) if quoted.strip() else []
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    margin = join([later, plain("│ ", QUIET)], "")
    for line in lines[:_EVIDENCE_LINES]:
        rows += wrapped(plain(line[indent:_LONGEST_LINE], QUIET), width, margin, margin)
    if (more := len(lines) - _EVIDENCE_LINES) > 0:
        rows.append(join([margin, plain(f"… {trn('{count} line', '{count} lines', more)}", QUIET)], ""))
    for line in note.advice:
        rows += wrapped(plain(line, "italic"), width, later, later)
    for line in plain_lines(note.answer) if note.answer else ():
        rows += wrapped(plain(line), width, later, later)
    return rows


def file_size(size: int) -> str:
    return trn("{count} byte", "{count} bytes", size) if size < 1000 else decimal(size)


def legend() -> list[AnyText]:
    meanings = [
        (*LINE_SIGNS["proven"], tr("a proven line: a test fails when it is made wrong")),
        (*LINE_SIGNS["run"], tr("an unproven line: tests run it, and none noticed when it was made wrong")),
        (*LINE_SIGNS["unrun"], tr("an unproven line: no test runs it")),
        (*_MARKS["unread"], tr("a file not yet reviewed; a line that was not judged")),
        (*_MARKS["reviewed"], tr("a reviewed file or hunk; a fixed finding")),
        (*_MARKS["changed"], tr("a file that changed since you marked it")),
        (*NOTE_SIGNS["fault"], tr("a fault, a blocker or a fake fix")),
        (*NOTE_SIGNS["doubt"], tr("a possible fault, or points off in an audit")),
        (*NOTE_SIGNS["waived"], tr("a finding that was dismissed or cleared")),
        (*NOTE_SIGNS["draft"], tr("your comment or question")),
        ("AMDR?", "", tr("added, modified, deleted, renamed, untracked")),
    ]
    return sign_lines(meanings, 6)


def counts(added: int, removed: int) -> Text:
    return join([plain(f"+{added}" if added else "", GOOD), plain(f"-{removed}" if removed else "", BAD)])


def _visible(file: FileDiff, line: Line) -> str:
    return visible_code((line.text.removesuffix("\r") if file.is_crlf else line.text)[:_LONGEST_LINE])


def _tail(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    while text and cell_len(text) >= width:
        text = text[1:]
    return f"…{text}" if width > 0 else ""


def _signs(session: ReviewSession, file: FileDiff) -> list[Text]:
    return [plain(*_MARKS[session.record.mark_of(file)]), plain(file.letter.strip(), _LETTERS.get(file.letter, ""))]


def _gap_row(gap: Block) -> Text:
    count = trn("{count} line", "{count} lines", len(gap.hidden)) if gap.hidden else tr("the file's other changes")
    sign, style = LINE_SIGNS["proven"]
    proven = plain(f"{sign} {tr('{count} proven', count=gap.proven)}  " if gap.proven else "", style)
    return join([plain(f"  ⋯ {count}  ", QUIET), proven, plain(gap.hunk.heading if gap.hunk else "", QUIET)], "")


def _tally(session: ReviewSession, layout: FileLayout) -> Text:
    file = layout.file
    signs = Counter(NOTE_SIGNS[note.kind] for note in layout.notes if note.kind in (*OPEN_KINDS, "draft", "question"))
    signs.update({LINE_SIGNS[state]: count for state, count in layout.unproven.items()})
    size = plain(tr("binary"), QUIET) if file.sizes else counts(*file.counts)
    read = 0 if session.record.mark_of(file) == "reviewed" else len(session.record.read_hunks(file))
    hunks = plain(f"{_MARKS['reviewed'][0]}{read}/{len(file.runs)}" if read else "", GOOD)
    return join([*(plain(f"{sign}{count}", f"bold {style}") for (sign, style), count in signs.items()), hunks, size])


def _facts(session: ReviewSession, file: FileDiff) -> Iterator[str]:
    """What the lines do not show."""
    old, new = file.old, file.new
    mode = new.mode if new else old.mode if old else ""
    is_unsure = file.unfiltered and old is not None
    said = {
        tr("changed since you marked it"): session.record.mark_of(file) == "changed",
        tr("untracked"): file.letter == "?",
        tr("deleted"): new is None,
        tr("generated"): file.generated,
        tr("changes of white space are hidden"): file.hides_space,
        "Git LFS": file.in_lfs,
        tr("shown without its git filter, so it may not have changed; verifying runs the filter"): is_unsure,
        tr("submodule"): mode == SUBMODULE,
        tr("symbolic link"): mode == LINK,
        tr("executable"): old is None and mode == "100755",
        tr("not changed"): old == new and session.subject.old is not None,
        tr("empty file"): not (old and new) and not (file.hunks or file.sizes),
        tr("no line end after the old last line"): file.unended == "-" and new is not None,
        tr("no line end after the last line"): "+" in file.unended and mode != LINK,
    }
    yield from (text for text, holds in said.items() if holds)
    if old and new and old.path != new.path:
        yield tr("renamed from {path}", path=old.path)
    if old and new and old.mode != new.mode:
        yield tr("mode {old} → {new}", old=old.mode, new=new.mode)
    if file.sizes:
        yield " → ".join(file_size(size) for size, side in zip(file.sizes, (old, new), strict=True) if side)


@lru_cache(maxsize=1024)
def _code_rows(
    number: str, gutter: Sign, sign: str, text: str, spans: tuple[tuple[int, int, str], ...], tint: str, width: int
) -> tuple[Row, ...]:
    """A line of code as rows of segments, since a page of Rich's `Text` takes longer than a frame.

    `text` is printable already. Later spans lie over earlier ones, and all of them over the `tint`.
    """
    styles = [tint] * len(text)
    for start, end, style in spans:
        styles[start:end] = [f"{under} {style}" for under in styles[start:end]]
    room = max(4, width - len(number) - len(gutter[0]) - 3)
    rows = []
    for start, end, indent in breaks(text, room):
        while (spare := room - indent - cell_len(text[start:end])) < 0:
            end -= 1  # only spaces hang over
        row = [
            Segment(f"{'' if start else number:>{len(number)}} ", _style(QUIET)),
            *([Segment(" " if start else gutter[0], _style(gutter[1]))] if gutter[0] else ()),
            Segment(f"{' ' if start else sign} {' ' * indent}", _style(f"bold {tint}")),
        ]
        position = start
        for style, run in groupby(styles[start:end]):
            row.append(Segment(text[position : (position := position + len(list(run)))], _style(style)))
        rows.append((*row, Segment(" " * spare, _style(tint))))
    return tuple(rows)


def _side_by_side(left: Sequence[Row], right: Sequence[Row], left_width: int) -> list[Row]:
    blank, rule = (Segment(" " * left_width),), Segment("│", _style(QUIET))
    return [(*(old or blank), rule, *(new or ())) for old, new in zip_longest(left, right)]


def _style(words: str) -> Style:
    return Style.parse(words.strip() or "none")
