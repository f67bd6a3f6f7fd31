"""Decide what became of an earlier finding. The auditor's "fixed" is a claim; the edit is the evidence."""

import re

from cockpit.audit.answer import Names, Previous, files_meant, find_in_revision, locate, not_found
from cockpit.audit.line_diff import Revision
from cockpit.audit.report import AuditFinding, Citation, Fake
from cockpit.audit.subject import AuditSubject, is_prose
from cockpit.base.quotes import find_quote
from cockpit.base.secrets import MASK, mask
from cockpit.git.hunks import PatchHunk
from cockpit.languages import changes_code

_HIDDEN = re.compile(r"<!--.*?-->", re.DOTALL)
# Every revision of an artifact raises its version, and a list renumbers itself when an item goes.
_BOOKKEEPING = re.compile(
    r"(?im)^\W*(?:artifact |产物|文档)?(?:version|版本)\W*v?[\d.]+\W*?$|^\s*(?:\d+[.)、]\s|[-*+] \[.\])"
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+|[<>=≤≥]")


def between(earlier: AuditSubject, now: AuditSubject, path: str) -> Revision:
    """What happened to a file from one audit to another. One that left a change is back as it was before it."""
    old = earlier.files.get(path, "" if path in earlier.before else now.before.get(path, ""))
    return Revision(old, now.files.get(path, "" if path in now.before else earlier.before.get(path, "")))


def judge_fix(
    finding: AuditFinding, claim: Previous, baseline: AuditSubject, last: AuditSubject, now: AuditSubject, names: Names
) -> AuditFinding:
    """`baseline` is the subject when the finding was last seen open, and `last` that of the last audit."""
    path = _present_path(finding, last, now)
    moved = path != finding.file
    own, latest = (
        Revision(each.files.get(finding.file, ""), now.files[path]) if moved else between(each, now, path)
        for each in (baseline, last)
    )
    finding = _followed(finding, path, latest)
    hollow = _hollow(path, own)
    if not claim.fixed:
        if find_quote(mask(own.new), finding.quote) or finding.removed:
            return finding
        if hollow in ("comment", "description"):
            return _faked(finding, hollow)
        fresh = locate(claim, path, own.new)
        return finding.model_copy(update=dict(fresh)) if fresh else finding
    if hollow and not finding.elsewhere:
        return _faked(finding, hollow)
    for cited in files_meant(claim.file, {**{name: [name] for name in baseline.paths}, **names}):
        revision = own if cited == path else between(baseline, now, cited)
        if evidence := find_in_revision(claim, cited, revision):
            edits = [edit for edit in revision.edits if _shows(evidence, edit)]
            fake = _hollow(cited, revision) or (_hollow(cited, revision.only(edits)) if edits else "no_evidence")
            return _faked(finding, fake) if fake else finding.model_copy(update={"status": "fixed", "fix": evidence})
    if hollow:
        return _faked(finding, hollow)
    raise not_found(claim)


def _present_path(finding: AuditFinding, last: AuditSubject, now: AuditSubject) -> str:
    """Renaming a file fixes nothing: the finding moves with its lines."""
    if finding.file in now.files:
        return finding.file
    arrived = (path for path in now.files if path not in last.files)
    return next((path for path in arrived if find_quote(mask(now.files[path]), finding.quote)), finding.file)


def _followed(finding: AuditFinding, path: str, revision: Revision) -> AuditFinding:
    line = finding.line if finding.removed else revision.follow(finding.line)
    place = {"file": path, "line": line, "last_line": line + len(finding.lines) - 1}
    return finding.model_copy(update={**place, "status": "open", "fake": None})


def _faked(finding: AuditFinding, why: Fake) -> AuditFinding:
    return finding.model_copy(update={"status": "fake_fix", "fake": why})


def _shows(evidence: Citation, edit: PatchHunk) -> bool:
    """A deletion leaves nothing to quote, so the lines on either side of the gap show it."""
    lines = edit.old if evidence.removed else edit.new or range(edit.new.start - 1, edit.new.start + 1)
    return any(line in lines for line in evidence.lines)


def _hollow(path: str, revision: Revision) -> Fake | None:
    """Why a revision can have repaired nothing; None if it may have."""
    if revision.old == revision.new:
        return "unchanged"
    # A credential does its harm in a comment too, and deleting it is the whole repair.
    if mask(revision.new).count(MASK) < mask(revision.old).count(MASK):
        return None
    if not is_prose(path):
        return None if changes_code(path, revision.old, revision.new) else "comment"
    old, new = _words(revision.old), _words(revision.new)
    if old == new:
        return "comment"
    # The same words in a new order can be a repair (of the order of steps); fewer of them cannot.
    return "description" if _is_within(new, old) else None


def _words(text: str) -> list[str]:
    return _WORD.findall(_BOOKKEEPING.sub("", _HIDDEN.sub("", text)).casefold())


def _is_within(part: list[str], whole: list[str]) -> bool:
    rest = iter(whole)
    return all(word in rest for word in part)
