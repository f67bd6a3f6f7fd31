"""Rules as rows and as lines of text."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.wrapping import breaks
from cockpit.rules import rule_text
from cockpit.rules.library import RuleVersion
from cockpit.rules.mistakes import Mistake
from cockpit.rules.reporting import recurrence
from cockpit.rules.rule import ACTIVE, CANDIDATE, CONFLICT, RETIRED, STATUSES, SUGGEST
from cockpit.rules.rule_status import RuleStatus
from cockpit.screens.rules.keys import shown
from cockpit.screens.rules.rule_filter import CONFLICTS, INBOX, PREVIEW, RuleFilter
from cockpit.widgets.safe_text import (
    ACCENT,
    BAD,
    DOUBT,
    GOOD,
    KEY,
    QUIET,
    AnyText,
    join,
    plain,
    plain_lines,
    sign_lines,
    spread,
)

_SIGNS = {
    CANDIDATE: ("○", ACCENT),
    CONFLICT: ("!", BAD),
    ACTIVE: ("§", GOOD),
    SUGGEST: ("◇", DOUBT),
    RETIRED: ("–", QUIET),
}
_CHECK, _PERSONAL = "▣", "⌂"
_EXAMPLE_LINES, _SHOWN_VERSIONS = 8, 10
_ROOM_FOR_SCOPE = 70


def sign(entry: RuleStatus) -> Text:
    mark, style = _SIGNS[entry.status]
    return plain(_CHECK if entry.status == ACTIVE and entry.rule.pattern else mark, style)


def legend() -> list[AnyText]:
    signs = [(*_SIGNS[status], tr(label)) for status, label in STATUSES.items()]
    signs.insert(3, (_CHECK, GOOD, tr("enforced as a check, so it takes no room in prompts")))
    return sign_lines([*signs, (_PERSONAL, "", tr("personal")), ("3×", "", tr("hits: how often its mistake was made"))])


def row(entry: RuleStatus, width: int) -> Text:
    rule = entry.rule
    text = plain(rule.sentence(reason=False), QUIET if entry.status in (RETIRED, SUGGEST) else "")
    scope = one_line(", ".join(rule.scope), 24) if width >= _ROOM_FOR_SCOPE else ""
    personal = _PERSONAL if rule.personal and entry.status not in (CANDIDATE, RETIRED) else ""
    right = " ".join(filter(None, (scope, personal, f"{entry.hits:>2}× ")))
    return spread(join([sign(entry), text]), plain(right, QUIET), width)


def preview_row(entry: RuleStatus, why: tuple[bool, str], width: int) -> Text:
    held, reason = why
    text = plain(entry.rule.sentence(reason=False), "" if held else QUIET)
    left = join([plain("✓", GOOD) if held else plain("✗", QUIET), text])
    return spread(left, plain(f"{reason} ", ACCENT if held else QUIET), width, width * 2 // 5)


def notices(listed: RuleFilter) -> list[AnyText]:
    if (loaded := listed.loaded) is None:
        return []
    problems = loaded.statuses.problems
    lines: list[AnyText] = [plain(f"✗ {problem}", BAD) for problem in problems[:2]]
    if problems[2:]:
        lines.append(plain(tr("✗ {count} more; `cockpit rules list` names them all", count=len(problems) - 2), BAD))
    if loaded.mergeable and listed.view == INBOX:
        lines.append(plain(f"! {rule_text.merge_prompt(len(loaded.mergeable))}", DOUBT))
    if loaded.spent and listed.view not in (INBOX, CONFLICTS, PREVIEW):
        key, count = shown("tidy"), loaded.spent
        due = trn(
            "{count} rule is due to retire; {key} tidies.",
            "{count} rules are due to retire; {key} tidies.",
            count,
            key=key,
        )
        lines.append(plain(due, QUIET))
    return lines


def detail(
    entry: RuleStatus,
    versions: Sequence[RuleVersion],
    sources: Sequence[Mistake],
    times: Sequence[float],
    width: int,
) -> list[AnyText]:
    rule = entry.rule
    lines: list[AnyText] = [plain(rule.sentence(), "bold")]
    lines += [] if rule.is_worded else [plain(rule_text.frame_text(rule), DOUBT)]
    lines += [plain(f"✗ {line}", BAD) for line in plain_lines(rule.counter_example)[:_EXAMPLE_LINES] if line]
    pairs = list(rule_text.facts(entry))
    if times:
        pairs.append((tr("{count} weeks", count=rule_text.WEEKS), rule_text.sparkline(times)))
    if counts := recurrence(rule, times):
        pairs += rule_text.recurrence_facts(counts)
    lines += ["", *_table(pairs, width)]
    if sources:
        lines += ["", _heading(tr("Sources")), *(f"- {rule_text.mistake_text(each)}" for each in sources[::-1])]
    elif versions and (file := versions[-1].fields.get("source_file")):
        lines += ["", _heading(tr("Sources")), one_line(str(file))]
    elif rule.source_session:
        lines += ["", _heading(tr("Sources")), ", ".join(rule.source_session)]
    lines += ["", _heading(tr("Versions"))]
    for version in versions[::-1][:_SHOWN_VERSIONS]:
        lines.append(f"- {rule_text.version_text(version)}")
        if version.rule.sentence() != rule.sentence():
            lines.append(plain(f"  {version.rule.sentence()}", QUIET))
    return lines


def side_by_side(sides: Sequence[RuleStatus], chosen: RuleStatus, width: int) -> list[AnyText]:
    """Two sides of a conflict, the better-evidenced on the left."""
    half = max(4, (width - 3) // 2)
    columns = [
        [
            (f"{'› ' if each is chosen else ''}{each.rule.rule_id}", f"bold {ACCENT}" if each is chosen else "bold"),
            (rule_text.hits_text(each.hits), GOOD if each is sides[0] else ""),
            (", ".join(each.rule.scope) or tr("the whole project"), QUIET),
            ("", ""),
            (f"{tr('When')}: {each.rule.condition}", ""),
            (f"{tr('Do')}: {each.rule.action}", "bold"),
            (f"{tr('Because')}: {each.rule.reason}" if each.rule.reason else "", ""),
        ]
        for each in sides
    ]
    lines: list[AnyText] = []
    for (left, left_style), (right, right_style) in zip(*columns, strict=True):
        for one, other in zip_longest(_wrapped(left, half), _wrapped(right, half), fillvalue=""):
            cells = plain(set_cell_size(one, half), left_style), plain("│", QUIET), plain(other, right_style)
            lines.append(join(cells))
    return [*lines, "", plain(tr("Until you settle it, agents are told to ask, and not to choose."), QUIET)]


def empty_text(listed: RuleFilter) -> list[AnyText]:
    """What an empty list says."""
    if listed.loaded is None:
        return []
    if listed.query:
        return [tr("No rule matches `{query}`. Escape clears the filter.", query=listed.query)]
    if listed.view == CONFLICTS:
        return [tr("No two rules ask for opposite things.")]

    def step(mark: str, action: str, text: str) -> Text:
        return join([plain(mark), plain(shown(action), KEY), plain(text)])

    return [
        plain(tr("No candidate is waiting.") if listed.view == INBOX else tr("No rules yet."), "bold"),
        tr("A rule keeps an agent from repeating a mistake."),
        "",
        step("1.", "feedback", tr("Record a mistake. Runs, checks and review comments do so by themselves.")),
        step("2.", "distill", tr("Distil: a mistake made twice becomes a candidate.")),
        step("3.", "accept", tr("Accept it, and later prompts hold the rule.")),
        "",
        step("-", "new", tr("Or write a rule yourself.")),
        step("-", "import", tr("Import the rules of instruction files.")),
        step("-", "watch", tr("Watch the files, to learn from your rewrites of an agent's lines.")),
    ]


def _heading(text: str) -> Text:
    return plain(text, f"bold {ACCENT}")


def _table(pairs: Sequence[tuple[str, str]], width: int) -> Iterator[AnyText]:
    margin = max(cell_len(name) for name, _ in pairs) + 2
    for name, value in pairs:
        for number, part in enumerate(_wrapped(value, max(8, width - margin))):
            yield join([plain(set_cell_size("" if number else name, margin), QUIET), plain(part)], "")


def _wrapped(text: str, width: int) -> list[str]:
    line = plain(text).plain
    return [line[start:end].rstrip() for start, end, _ in breaks(line, width)]
