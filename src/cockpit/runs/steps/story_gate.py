"""A story's gate: cockpit's own evidence on the diff from its base, and then the reviewer."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Literal

from cockpit.agents.asking import AskedQuestion, question_in
from cockpit.base.messages import tr
from cockpit.copies.ignored_backup import save_lost_ignored
from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.checks.result_cache import ResultCache
from cockpit.evidence.inspection.protected_files import protected_paths
from cockpit.evidence.judgement import Finding, Judgement, Terms, Verdict
from cockpit.evidence.rule_patterns import record_failures
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.rules.event_log import record_generation
from cockpit.runs.asked_changes import amended_commands, standing_commands
from cockpit.runs.commit_message import forms_of
from cockpit.runs.ledger import waivers_by_wording
from cockpit.runs.model import entries as e
from cockpit.runs.model.proof import goes_back_for_proof, why_worse
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import PERSON, Attempt, RunState, StoryState
from cockpit.runs.render.commit_words import story_message
from cockpit.runs.step_context import RetryStep, StepContext
from cockpit.runs.steps import persons_word
from cockpit.runs.steps.branch import person_moved_checkout
from cockpit.runs.steps.persons_files import edits_since_work, leave_documents_of_attempt
from cockpit.runs.steps.reviewer import Unreviewable, review, shown_on
from cockpit.runs.steps.shown_tests import with_shown_defects
from cockpit.runs.verifying_stories import is_checkpoint, only_verifies

_SIGNAL = re.compile(r"<ralph>\s*(?:(STORY_DONE)|BLOCKED\b\s*[:：]?\s*(.{0,4000}?))\s*</ralph>", re.DOTALL)
_MAX_EVENTS = 200


def blocked_reason(attempt: Attempt) -> str | None:
    """Only the last signal counts: an agent may quote its brief on the way."""
    signals = _SIGNAL.findall(attempt.reply.answer) if attempt.reply and attempt.reply.ending == "finished" else []
    if signals and not signals[-1][0] and signals[-1][1]:
        return str(signals[-1][1])
    if asked := untagged_question(attempt):
        return asked.text
    return tr("no reason given") if signals and not signals[-1][0] else None


def untagged_question(attempt: Attempt) -> AskedQuestion | None:
    return question_in(attempt.reply.answer) if attempt.reply and attempt.worked and attempt.worked.asks else None


def was_finished(attempt: Attempt) -> bool:
    """Whether its worker handed the work in."""
    if attempt.started.rung is None:
        return True
    return bool(attempt.reply and attempt.reply.ending == "finished" and not blocked_reason(attempt))


def collect(context: StepContext, attempt: Attempt, before_edits: str | None = None) -> None:
    """Record the files that the worker left, whether or not it committed them."""
    is_first, snapshot = attempt.worked is None, context.snapshot()
    theirs = leave_documents_of_attempt(context, attempt, snapshot) if is_first or context.state.beside else []
    snapshot = context.snapshot() if theirs else snapshot
    ref = context.checkout.save(_ref_name(attempt), snapshot.disk)
    if is_first:
        save_ignored_losses(context, attempt)
        _record_generation(context, attempt, snapshot.work)
    worked = e.Worked(
        tree=snapshot.work,
        ref=ref,
        subjects=_own_commits(context),
        branch=context.git.branch() or "HEAD",
        before_edits=before_edits,
        left_alone=tuple(theirs),
        base=_own_base(context),
        asks=_only_asks(context, attempt, snapshot.disk),
    )
    context.record(worked)


def _only_asks(context: StepContext, attempt: Attempt, disk: str) -> bool:
    reply, story = attempt.reply, context.state.stories[attempt.started.story]
    if not (reply and reply.ending == "finished" and question_in(reply.answer)):
        return False
    signals = _SIGNAL.findall(reply.answer)
    if signals and (signals[-1][1] or (signals[-1][0] and _verifies(context.state, story))):
        return False  # it gave its reason, or it has done a story that needs no change
    changed = context.checkout.touched(attempt.started.start, disk, context.examiner.generated())
    return set(changed) <= {context.progress_log}


def _own_base(context: StepContext) -> str | None:
    """The run's head without the work that lies under the person's commits, so that this too is judged."""
    tree, unjudged = context.git.tree_of(context.head), context.state.unjudged
    for commit in set(unjudged.values()):
        tree = context.trees.overlay(tree, commit, (path for path in unjudged if unjudged[path] == commit))
    if tree == context.git.tree_of(context.head):
        return None
    return context.trees.save_by_content(f"{context.state.id}/base", tree, [context.head]).commit


def save_ignored_losses(context: StepContext, attempt: Attempt) -> None:
    if attempt.started.rung is not None:
        generated = ResultCache(context.project).observed.generated_ignored
        save_lost_ignored(context.trees, f"{context.state.id}/ignored", generated)


def _own_commits(context: StepContext) -> tuple[str, ...]:
    if context.git.head() == context.head:
        return ()
    listed = context.git.attempt("log", "--format=%s", f"{context.head}..HEAD", "--").stdout
    return tuple(subject.decode(errors="replace") for subject in listed.splitlines())


def _ref_name(attempt: Attempt) -> str:
    return f"{re.sub(r'[^0-9A-Za-z]+', '-', attempt.started.story).strip('-') or 'story'}/{attempt.number}"


def judge(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    state, tried = context.state, attempt.proof_try_if("made")
    if not was_finished(attempt) and not attempt.judged_before:
        unfinished = _unfinished(attempt)
        if tried:
            was_cut_short = attempt.reply is None or attempt.reply.ending == "stopped"
            context.record(e.ProofDropped(why=why_worse(tried.judgement, unfinished) or "", again=was_cut_short))
        else:
            context.record(e.Judged(judgement=unfinished))
        return
    if tried and attempt.tree == tried.worked.tree:
        context.record(e.ProofDropped(why=tr("The agent changed nothing.")))
        return
    evidence = attempt.evidence_at_hand or _gather_evidence(context, story, attempt)
    evidence = with_shown_defects(context, story, attempt, evidence)
    judgement, excused = _excuse(state.waivers_for(story.id), evidence, list(evidence.findings))
    asked_for = persons_word.asked_for(context, story, judgement)
    judgement, following = _excuse(asked_for, judgement, list(judgement.findings))
    excused += [each.model_copy(update={"by": "cockpit"}) for each in following]
    if tried and (why := why_worse(tried.judgement, judgement)):
        context.record(e.ProofDropped(why=why))
    elif goes_back_for_proof(state, story, attempt, judgement) and any(map(runs_tests, state.settings.checks)):
        context.record(e.ProofAsked(judgement=evidence))
    else:
        _review_and_record(context, story, attempt, judgement, excused)


def _gather_evidence(context: StepContext, story: StoryState, attempt: Attempt) -> Judgement:
    base, terms = context.git.tree_of(attempt.base), _terms(context, story, attempt)
    judgement = context.examiner.judge(base, attempt.tree, terms, partial(_take_regenerated, context, attempt))
    if not context.state.beside and _was_disturbed(context, attempt):
        raise RetryStep  # the checks may have seen the person's files, so this says nothing of the work
    own = [*_uncommitted_process_files_changed(context, attempt, judgement), *_commit_faults(context, story, attempt)]
    if judgement.verdict is Verdict.ACCEPTED:
        own += _left_to_confirm(context, story, attempt)
    judgement = persons_word.weighed(context, story, attempt, judgement)
    return judgement.model_copy(update={"findings": (*judgement.findings, *own)})


def _review_and_record(
    context: StepContext, story: StoryState, attempt: Attempt, judgement: Judgement, excused: list[e.Excused]
) -> None:
    reviewer, answer = context.state.settings.agent_for("reviewer"), None
    if (
        reviewer
        and judgement.verdict in (Verdict.ACCEPTED, Verdict.HELD)
        and not _has_only_verified(context, story, attempt)
        and not persons_word.is_for_the_person(judgement)
    ):
        try:
            same = attempt.review and attempt.review.tree == attempt.tree
            answer = attempt.review if same else review(context, reviewer, story, attempt, judgement)
            assert answer
            waivers = context.state.waivers_for(story.id)  # the person may have waived more meanwhile
            waivers |= waivers_by_wording(context.state, answer.faults)
            cleared = [each for each in answer.cleared if each.finding.id not in waivers]
            answered = {finding.id for finding in (*answer.faults, *(each.finding for each in cleared))}
            unanswered = [doubt for doubt in judgement.findings if doubt.id not in answered]
            judgement, waived = _excuse(waivers, judgement, [*answer.faults, *unanswered])
            excused = list({each.finding.id: each for each in (*cleared, *waived, *excused)}.values())
        except Unreviewable as error:
            findings = (*shown_on(context, story, attempt), *judgement.findings)
            judgement = judgement.model_copy(update={"findings": findings, "unavailable": str(error)})
    context.record(e.Judged(judgement=judgement, review=answer, excused=tuple(excused)))
    learn_from(context, attempt, judgement.findings)


def _take_regenerated(context: StepContext, attempt: Attempt, tree: str) -> None:
    assert attempt.worked
    saved = context.trees.with_changes(context.git.tree_of(attempt.worked.ref), attempt.tree, tree)
    ref = context.checkout.save(_ref_name(attempt), saved)
    context.record(e.Worked(tree=tree, ref=ref, branch=attempt.worked.branch, base=attempt.worked.base))


def _was_disturbed(context: StepContext, attempt: Attempt) -> bool:
    return person_moved_checkout(context, attempt) or bool(edits_since_work(context, attempt))


def learn_from(context: StepContext, attempt: Attempt, findings: Sequence[Finding]) -> None:
    run, change = context.state.id, context.change_of(attempt)
    record_failures(context.project, run, findings, change, [run, attempt.started.story, attempt.number])


def _terms(context: StepContext, story: StoryState, attempt: Attempt) -> Terms:
    state = context.state
    return Terms(
        in_run=True,
        plan_path=state.agreement.plan_path,
        before=attempt.started.before.model_copy(update={} if state.in_place else {"head": context.head}),
        listed_paths=story.story.paths,
        commands=amended_commands(
            context.trees, state, (each.command for each in story.story.criteria if each.command)
        ),
        earlier_commands=standing_commands(context.trees, state),
        verifies=_verifies(state, story),
        refactoring=story.story.refactoring,
        keeps_behaviour=story.story.refactoring and not story.is_repair and state.flow is not Flow.FIX,
        comments_count=story.from_person,
        needs_reproduction=state.flow is Flow.FIX and not story.is_repair,
        final_message=attempt.reply.answer if attempt.reply else attempt.started.message,
        waived=frozenset(state.waivers_for(story.id)),
        about=f"{story.story.title}\n{story.story.body}",
    )


def _verifies(state: RunState, story: StoryState) -> Literal["by commands", "by checks"] | None:
    if story.is_repair or state.flow is Flow.FIX:
        return None
    if not only_verifies(story.story, state.settings.checks):
        return "by checks" if is_checkpoint(story.story) else None
    criteria = story.story.criteria
    return "by commands" if criteria and all(each.command for each in criteria) else "by checks"


def _has_only_verified(context: StepContext, story: StoryState, attempt: Attempt) -> bool:
    """Then there is nothing to review, and nothing for the agent to commit."""
    return bool(_verifies(context.state, story)) and set(context.change_of(attempt).paths) <= {context.progress_log}


def _left_to_confirm(context: StepContext, story: StoryState, attempt: Attempt) -> list[Finding]:
    """A checkpoint may ask for what no check shows, such as a try by hand. The agent's word is no evidence of that."""
    if only_verifies(story.story, context.state.settings.checks) or not _has_only_verified(context, story, attempt):
        return []
    doubt = Finding(
        kind=FindingKind.NO_CHANGE,
        severity=Severity.DOUBT,
        message=tr("Nothing changed, and the checks pass. They cannot show all that this story asks to verify."),
        evidence="\n".join(each.text for each in story.story.criteria if not each.command) or story.story.title,
        suggestion=tr("If it holds, dismiss this. If not, send it back with what is wrong."),
    )
    return [doubt]


def _unfinished(attempt: Attempt) -> Judgement:
    reply = attempt.reply
    if reply is None or reply.ending == "stopped":
        return Judgement(unavailable=tr("it was stopped"))
    if reply.ending in ("finished", "unavailable"):
        return Judgement(unavailable=blocked_reason(attempt) or reply.detail)
    fault = Finding(
        kind=FindingKind.TIMEOUT if reply.ending == "timeout" else FindingKind.AGENT_FAILED,
        message=tr("{agent} did not finish: {cause}", agent=attempt.agent, cause=reply.detail),
        suggestion=tr("What it wrote is still in the files. Go on from there, in small steps."),
    )
    return Judgement(findings=(fault,))


def _excuse(
    waivers: dict[str, str], judgement: Judgement, findings: list[Finding]
) -> tuple[Judgement, list[e.Excused]]:
    waived = [e.Excused(finding=f, by="person", reason=waivers[f.id]) for f in findings if f.id in waivers]
    return judgement.model_copy(update={"findings": tuple(f for f in findings if f.id not in waivers)}), waived


def _uncommitted_process_files_changed(context: StepContext, attempt: Attempt, judgement: Judgement) -> list[Finding]:
    """A task that was never committed can be deleted without showing in the diff from the base."""
    assert attempt.worked
    if attempt.judged_before or context.state.beside or attempt.base != attempt.started.before.head:
        return []
    state, start = context.state, attempt.started.start
    disk = context.git.tree_of(attempt.worked.ref)
    in_diff = set(context.change_of(attempt).paths)
    hidden = set(context.checkout.touched(start, disk)) - in_diff - {finding.file for finding in judgement.findings}
    if not hidden:
        return []
    protected = protected_paths(Change(context.git, start, disk), state.settings, state.agreement.plan_path)
    message, kind = tr("The person's uncommitted version of this file was removed."), FindingKind.PROTECTED_FILE
    return [Finding(kind=kind, file=path, message=message) for path in protected if path in hidden]


def _commit_faults(context: StepContext, story: StoryState, attempt: Attempt) -> list[Finding]:
    state, count = context.state, len(attempt.subjects)
    is_checked = state.settings.strict_commits and not state.in_place and attempt.started.rung is not None
    if not is_checked or _has_only_verified(context, story, attempt):
        return []
    # The project's hook may have made the agent reword it.
    wanted, *others = (form.subject for _, form in forms_of(story_message(state, story), state.wording))
    if count == 1 and attempt.subjects[0] in (
        wanted,
        *others,
        state.settings.commit_subject(story.id, story.story.title),
    ):
        return []
    finding = Finding(
        kind=FindingKind.COMMITS,
        message=tr("The story needs exactly one commit with its own message, and has {count}.", count=count),
        evidence="\n".join(attempt.subjects),
        expected=wanted,
        suggestion=tr("The commits are undone and the files kept. Commit them once, with that message."),
    )
    return [finding]


def _record_generation(context: StepContext, attempt: Attempt, tree: str) -> None:
    state, tried = context.state, attempt.proof_try_if("made")
    earlier = tried.worked.tree if tried else state.expected or attempt.base
    for file in Change(context.git, earlier, tree).files[:_MAX_EVENTS]:
        operation = "create" if file.old is None else "delete" if file.new is None else "edit"
        added = [text for _, text in file.added_text]
        about = {"agent": "" if attempt.agent == PERSON else attempt.agent, "story": attempt.started.story}
        record_generation(context.project, state.id, file.path, operation, added, len(file.removed_lines), **about)
