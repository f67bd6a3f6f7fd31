"""The line proof of a whole run, joined from those of its stories."""

from contextlib import suppress

from cockpit.evidence.judgement import JudgedLine, LineProof
from cockpit.evidence.moved_lines import followed
from cockpit.git.changes import Change
from cockpit.git.gateway import Git, GitError
from cockpit.runs.model.state import RunState


def proof_of_run(git: Git, state: RunState) -> LineProof | None:
    """Its lines count in the run's head. Each has the state that the last story to write it gave it."""
    attempts = sorted((story.last for story in state.accepted if story.last), key=lambda each: each.started.seq)
    proofs = [(each.tree, each.judged.judgement.proof) for each in attempts if each.worked and each.judged]
    tried = [(tree, proof) for tree, proof in proofs if proof and proof.lines]
    if not (tried and state.base and state.head):
        return None
    with suppress(GitError):  # git may have collected an old run's trees
        lines: list[JudgedLine] = []
        for (tree, proof), later in zip(tried, [*(tree for tree, _ in tried[1:]), state.head], strict=True):
            latest = {(line.file, line.line): line for line in (*lines, *proof.lines)}
            lines = followed(latest.values(), Change(git, tree, later))
        files = {file.path: file for file in Change(git, state.base, state.head).files}
        kept = [line for line in lines if line.file in files and line.line in files[line.file].added_lines]
        kept.sort(key=lambda line: (line.file, line.line))
        return LineProof(complete=all(proof and proof.complete for _, proof in proofs), lines=tuple(kept))
    return None
