"""A story's gate: cockpit's own evidence on the diff from its base, and then the reviewer."""

import re
from collections.abc import Sequence

from cockpit.copies.ignored_backup import save_lost_ignored
from cockpit.evidence.checks.memory import Memory
from cockpit.evidence.findings import Finding, Severity, Verdict
from cockpit.evidence.inspection.protection import protected_paths
from cockpit.evidence.judgement import Judgement, Terms
from cockpit.evidence.rule_patterns import record_failures
from cockpit.pipeline import entries as e
from cockpit.pipeline.stages import Flow
from cockpit.pipeline.state import PERSON, Attempt, StoryState
from cockpit.pipeline.steps.branch import was_overtaken
from cockpit.pipeline.steps.persons_files import edits_since_work, leave_documents_of_attempt
from cockpit.pipeline.steps.reviewer import Unreviewable, review
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.rules.events import record_generation
from cockpit.text.messages import tr
from cockpit.workspace.changes import Change

_SIGNAL = re.compile(r"<ralph>\s*(?:(STORY_DONE)|BLOCKED\b\s*[:：]?\s*(.{0,4000}?))\s*</ralph>", re.DOTALL)
_MAX_EVENTS = 200


def blocked_reason(attempt: Attempt) -> str | None:
    """Only the last signal counts: an agent may quote its brief on the way."""
    signals = _SIGNAL.findall(attempt.reply.answer) if attempt.reply and attempt.reply.ending == "finished" else []
    return (signals[-1][1] or tr("no reason given")) if signals and not signals[-1][0] else None


def was_finished(attempt: Attempt) -> bool:
    """Whether its worker handed the work in."""
    if attempt.started.rung is None:
        return True
    return bool(attempt.reply and attempt.reply.ending == "finished" and not blocked_reason(attempt))


def collect(shop: Workshop, attempt: Attempt, before_edits: str | None = None) -> None:
    """Take whatever the worker left, be it no commit or five."""
    is_first, look = attempt.worked is None, shop.look()
    theirs = leave_documents_of_attempt(shop, attempt, look) if is_first or shop.state.beside else []
    look = shop.look() if theirs else look
    ref = shop.work.save(_ref_name(attempt), look.disk)
    if is_first:
        save_ignored_losses(shop, attempt)
        _record_generation(shop, attempt, look.work)
    worked = e.Worked(tree=look.work, ref=ref, subjects=_own_commits(shop), branch=shop.git.branch() or "HEAD")
    shop.record(
        worked.model_copy(update={"before_edits": before_edits, "left_alone": tuple(theirs), "base": _own_base(shop)})
    )


def _own_base(shop: Workshop) -> str | None:
    """The run's head without the work that lies under the person's commits, so that this too is judged."""
    tree = shop.git.tree_of(shop.head)
    for commit in set(shop.state.unjudged.values()):
        tree = shop.trees.overlay(tree, commit, (path for path, each in shop.state.unjudged.items() if each == commit))
    if tree == shop.git.tree_of(shop.head):
        return None
    return shop.trees.save_by_content(f"{shop.state.id}/base", tree, [shop.head]).commit


def save_ignored_losses(shop: Workshop, attempt: Attempt) -> None:
    if attempt.started.rung is not None:
        generated = Memory(shop.project).habits.generated_ignored
        save_lost_ignored(shop.trees, f"{shop.state.id}/ignored", generated)


def _own_commits(shop: Workshop) -> tuple[str, ...]:
    if shop.git.head() == shop.head:
        return ()
    listed = shop.git.attempt("log", "--format=%s", f"{shop.head}..HEAD", "--").stdout
    return tuple(subject.decode(errors="replace") for subject in listed.splitlines())


def _ref_name(attempt: Attempt) -> str:
    return f"{re.sub(r'[^0-9A-Za-z]+', '-', attempt.started.story).strip('-') or 'story'}/{attempt.number}"


def judge(shop: Workshop, story: StoryState, attempt: Attempt) -> None:
    assert attempt.worked
    if not was_finished(attempt) and not attempt.judged_before:
        shop.record(e.Judged(judgement=_unfinished(attempt)))
        return
    judgement = shop.examiner.judge(shop.git.tree_of(attempt.base), attempt.worked.tree, _terms(shop, story, attempt))
    if not shop.state.beside and _was_disturbed(shop, attempt):
        raise Again  # the checks may have seen the person's files, so this says nothing of the work
    own = [*_uncommitted_papers_changed(shop, attempt, judgement), *_commit_faults(shop, story, attempt)]
    judgement, excused = _excuse(shop.state.waivers_for(story.id), judgement, [*judgement.findings, *own])
    reviewer, answer = shop.state.settings.agent_for("reviewer"), None
    if reviewer and judgement.verdict in (Verdict.ACCEPTED, Verdict.HELD):
        try:
            same = attempt.review and attempt.review.tree == attempt.worked.tree
            answer = attempt.review if same else review(shop, reviewer, story, attempt, judgement)
            assert answer
            waivers = shop.state.waivers_for(story.id)  # the person may have waived more meanwhile
            cleared = [each for each in answer.cleared if each.finding.id not in waivers]
            answered = {finding.id for finding in (*answer.faults, *(each.finding for each in cleared))}
            unanswered = [doubt for doubt in judgement.findings if doubt.id not in answered]
            judgement, waived = _excuse(waivers, judgement, [*answer.faults, *unanswered])
            excused = list({each.finding.id: each for each in (*cleared, *waived, *excused)}.values())
        except Unreviewable as error:
            judgement = judgement.model_copy(update={"unavailable": str(error)})
    shop.record(e.Judged(judgement=judgement, review=answer, excused=tuple(excused)))
    learn_from(shop, attempt, judgement.findings)


def _was_disturbed(shop: Workshop, attempt: Attempt) -> bool:
    return was_overtaken(shop, attempt) or bool(edits_since_work(shop, attempt))


def learn_from(shop: Workshop, attempt: Attempt, findings: Sequence[Finding]) -> None:
    assert attempt.worked
    change, run = Change(shop.git, attempt.base, attempt.worked.tree), shop.state.id
    record_failures(shop.project, run, findings, change, [run, attempt.started.story, attempt.number])


def _terms(shop: Workshop, story: StoryState, attempt: Attempt) -> Terms:
    state = shop.state
    return Terms(
        in_run=True,
        plan_path=state.agreement.plan_path,
        before=attempt.started.before.model_copy(update={} if state.in_place else {"head": shop.head}),
        listed_paths=story.story.paths,
        commands=tuple(criterion.command for criterion in story.story.criteria if criterion.command),
        refactoring=story.story.refactoring,
        comments_count=story.from_person,
        needs_reproduction=state.flow is Flow.FIX and not story.is_repair,
        final_message=attempt.reply.answer if attempt.reply else attempt.started.message,
        waived=frozenset(state.waivers_for(story.id)),
        about=f"{story.story.title}\n{story.story.body}",
    )


def _unfinished(attempt: Attempt) -> Judgement:
    reply = attempt.reply
    if reply is None or reply.ending == "stopped":
        return Judgement(unavailable=tr("it was stopped"))
    if reply.ending in ("finished", "unavailable"):
        return Judgement(unavailable=blocked_reason(attempt) or reply.detail)
    fault = Finding(
        kind="timeout" if reply.ending == "timeout" else "agent-failed",
        severity=Severity.FAULT,
        message=tr("{agent} did not finish: {cause}", agent=attempt.agent, cause=reply.detail),
        suggestion=tr("What it wrote is still in the files. Go on from there, in small steps."),
    )
    return Judgement(findings=(fault,))


def _excuse(
    waivers: dict[str, str], judgement: Judgement, findings: list[Finding]
) -> tuple[Judgement, list[e.Excused]]:
    waived = [e.Excused(finding=f, by="person", reason=waivers[f.id]) for f in findings if f.id in waivers]
    return judgement.model_copy(update={"findings": tuple(f for f in findings if f.id not in waivers)}), waived


def _uncommitted_papers_changed(shop: Workshop, attempt: Attempt, judgement: Judgement) -> list[Finding]:
    """A task that was never committed can be deleted without showing in the diff from the base."""
    assert attempt.worked
    if attempt.judged_before or shop.state.beside or attempt.base != attempt.started.before.head:
        return []
    state, start = shop.state, attempt.started.start
    disk = shop.git.tree_of(attempt.worked.ref)
    in_diff = set(Change(shop.git, attempt.base, attempt.worked.tree).paths)
    hidden = set(shop.work.touched(start, disk)) - in_diff - {finding.file for finding in judgement.findings}
    protected = (
        protected_paths(Change(shop.git, start, disk), state.settings, state.agreement.plan_path) if hidden else []
    )
    message = tr("The person's uncommitted version of this file was removed.")
    return [
        Finding(kind="protected-file", severity=Severity.FAULT, file=path, message=message)
        for path in protected
        if path in hidden
    ]


def _commit_faults(shop: Workshop, story: StoryState, attempt: Attempt) -> list[Finding]:
    wanted = shop.state.settings.commit_subject(story.id, story.story.title)
    if (
        shop.state.in_place
        or not shop.state.settings.strict_commits
        or attempt.started.rung is None
        or attempt.subjects == (wanted,)
    ):
        return []
    finding = Finding(
        kind="commits",
        severity=Severity.FAULT,
        message=tr(
            "The story needs exactly one commit with its own message, and has {count}.", count=len(attempt.subjects)
        ),
        evidence="\n".join(attempt.subjects),
        expected=wanted,
        suggestion=tr("The commits are undone and the files kept. Commit them once, with that message."),
    )
    return [finding]


def _record_generation(shop: Workshop, attempt: Attempt, tree: str) -> None:
    state = shop.state
    for file in Change(shop.git, state.expected or attempt.base, tree).files[:_MAX_EVENTS]:
        operation = "create" if file.old is None else "delete" if file.new is None else "edit"
        added = [text for _, text in file.added_text]
        about = {"agent": "" if attempt.agent == PERSON else attempt.agent, "story": attempt.started.story}
        record_generation(shop.project, state.id, file.path, operation, added, len(file.removed_lines), **about)
