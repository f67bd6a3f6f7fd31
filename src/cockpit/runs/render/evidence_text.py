"""cockpit's evidence in plain sentences, for an agent that has never seen its marks."""

from collections.abc import Iterator

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import CheckStatus, CheckSummary, Judgement, LineProof

_OUTCOMES: dict[CheckStatus, str] = {
    "passed": translatable("The check `{name}` passed."),
    "failed": translatable("The check `{name}` failed."),
    "known": translatable(
        "The check `{name}` fails, as it did before this change. That is not held against the change."
    ),
    "skipped": translatable("The check `{name}` was not run."),
    "unavailable": translatable("The check `{name}` could not be run."),
}


def evidence_in_words(judgement: Judgement) -> str:
    said = [*map(_check, judgement.checks), *_cross_check(judgement), *_lines(judgement.proof)]
    if judgement.inspected and not any(each.kind.traits.mark == "diff" for each in judgement.findings):
        said.append(
            tr(
                "A scan of the diff for such things as stubs and skipped tests left nothing open. "
                "It does not judge the logic."
            )
        )
    return "\n".join(f"- {each}" for each in (*said, *judgement.notes))


def _check(check: CheckSummary) -> str:
    status = "passed" if check.flaky and check.status == "known" and not check.known_failures else check.status
    said = [tr(_OUTCOMES[status], name=one_line(check.name, 200))]
    if check.total is not None:
        said.append(tr("Tests that pass: {passed} of {total}.", passed=check.passed, total=check.total))
    if check.flaky:
        said.append(tr("These pass only at times: {names}", names=one_line(", ".join(check.flaky), 300)))
    return " ".join(said)


def _cross_check(judgement: Judgement) -> Iterator[str]:
    cross = judgement.cross_check
    if cross and cross.old_total:
        old = tr(
            "Of the tests as they were before the change, {passed} of {total} pass on the new code.",
            passed=cross.old_passed,
            total=cross.old_total,
        )
        if cross.old_passed != cross.old_total and not any(
            f.kind.traits.mark == "old tests" for f in judgement.findings
        ):
            old += " " + tr("The rest are not held against it: they were skipped, failed before, or were excused.")
        yield old
    if cross and cross.proving:
        yield tr(
            "These pass with the change and fail without it: {names}", names=one_line(", ".join(cross.proving), 300)
        )


def _lines(proof: LineProof | None) -> Iterator[str]:
    if proof is None:
        return
    if proof.judged:
        yield tr(
            "Changed lines that are proven: {proven} of {total}. Proven means that a test failed when cockpit altered "
            "the line on purpose. Such a line can still be wrong, "
            "since the test may expect the wrong thing or miss a case.",
            proven=len(proof.proven),
            total=proof.judged,
        )
    if untried := len(proof.lines) - proof.judged:
        yield tr("Changed lines of which cockpit could not tell whether a test guards them: {count}.", count=untried)
    elif not proof.complete:
        yield tr("Time ran out before cockpit could tell for each changed line whether a test guards it.")
