"""What a change does to the checkout outside the project's folder. The project's own checks cannot vouch for that."""

from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.evidence.examination import EvidenceSource, Examination
from cockpit.evidence.judgement import Finding, Judgement, first_lines
from cockpit.git.changes import Change
from cockpit.project.find_checkout import is_outside
from cockpit.project.finding_kinds import FindingKind

_MOST_LISTED = 30


class OutsideSource(EvidenceSource):
    def gather(self) -> Judgement:
        change = self.change
        compared = change.git.compare(change.base, change.tree)
        if not (outside := {path: new for path, (_, new) in compared.items() if is_outside(path)}):
            return Judgement()
        files = name_list(list(outside))
        if not _is_one_agents_work(self.examination):
            return Judgement(notes=[tr("Also changed outside this project, and not judged: {files}", files=files)])
        finding = Finding(
            kind=FindingKind.OUTSIDE_PROJECT,
            message=tr("Changed outside this project, where its checks may not look: {files}.", files=files),
            file=min(outside),
            evidence=first_lines(_MOST_LISTED, list(outside)),
            content="\n".join(f"{item.mode} {item.id} {path}" for path, item in outside.items()),
            expected=tr("The change stays within the project's folder."),
            suggestion=tr("Undo the change to these files, or say why the work needs it."),
        )
        return Judgement(findings=[finding])


def change_to_inspect(examination: Examination) -> Change:
    """An agent answers for all that it wrote. A branch may also hold other projects' work, for them to judge."""
    change = examination.change
    if _is_one_agents_work(examination) or not change.git.folder:
        return change
    outside = filter(is_outside, change.git.compare(change.base, change.tree))
    return Change(change.git, change.base, examination.check_runner.trees.overlay(change.tree, change.base, outside))


def _is_one_agents_work(examination: Examination) -> bool:
    return examination.terms.in_run or examination.check_runner.project.is_for_turns
