"""The lines that `cockpit run` prints as entries are added to the journal."""

from cockpit.audit.report import headline
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.evidence.report import SIGNS, summary_marks
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import Move
from cockpit.runs.render.phrases import VERDICT_WORDS, clock_time

_SHOWN_FINDINGS = 4


def narrate(entry: e.Entry) -> list[str]:
    if isinstance(entry, e.Replaced):
        return [f"  {line}" for line in entry.replacement.lines]
    if isinstance(entry, e.Worked) and entry.left_alone:
        return ["  " + tr("Yours, and left out of the story: {files}", files=one_line(", ".join(entry.left_alone)))]
    if isinstance(entry, e.Called):
        return [f"{entry.story or entry.role}: {entry.agent}" + (f" ({entry.role})" if entry.story else "")]
    if isinstance(entry, e.Judged):
        judgement = entry.judgement
        marks = judgement.unavailable or "  ".join(f"{SIGNS[mark]} {text}" for mark, text in summary_marks(judgement))
        found = [f"    {one_line(f'{each.place} {each.message}')}" for each in judgement.findings[:_SHOWN_FINDINGS]]
        return [f"  {tr(VERDICT_WORDS[judgement.verdict])}: {one_line(marks)}", *found]
    if isinstance(entry, e.Committed):
        return ["  " + tr("committed as {commit}", commit=entry.commit[:10])]
    if isinstance(entry, e.Written):
        return [f"  {one_line(problem)}" for problem in entry.problems]
    if isinstance(entry, e.Audited):
        fakes = [f"    {each.id} {one_line(each.title)}: {each.why_fake}" for each in entry.report.fake_fixes]
        return [f"  {headline(entry.report)}", *fakes]
    if isinstance(entry, e.Limited):
        return [tr("{agent} is rate-limited until {time}", agent=entry.agent, time=clock_time(entry.until))]
    if isinstance(entry, e.Moved) and entry.move not in (Move.PASS, Move.ABORT):
        return [f"→ {entry.move}"]
    return []
