"""Find an auditor's quotes in the texts that it was given."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping

from cockpit.audit.answer import BadAnswer, Quoted
from cockpit.audit.line_diff import Revision, lines_of
from cockpit.audit.report import Citation
from cockpit.audit.subject import AuditSubject
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.quotes import find_quote
from cockpit.base.secrets import mask

# What a model copies along with a line: the prompt's numbers, or a diff's signs.
_MARGINS = (re.compile(r"(?m)^\s*\d+[ +]?\|"), re.compile(r"(?m)^[+-]"))

Names = Mapping[str, list[str]]
"""The files that each name in the auditor's folder stands for."""


def cite(quoted: Quoted, subject: AuditSubject, names: Names) -> tuple[Citation, bool]:
    """Where the quote is, and whether those lines are under audit."""
    for path in files_meant(quoted.file, names):
        revision = subject.revision(path) or Revision("", subject.files[path])
        if citation := find_in_revision(quoted, path, revision):
            return citation, path not in subject.before or is_edited(citation, revision)
    raise not_found(quoted)


def find_in_revision(quoted: Quoted, path: str, revision: Revision) -> Citation | None:
    """The stated line if the quote is there; else its nearest place among the edited lines; else among any."""
    anywhere = locate(quoted, path, revision.new)
    if anywhere and (anywhere.line == quoted.line or is_edited(anywhere, revision)):
        return anywhere
    if added := locate(quoted, path, _keep(revision.new, revision.added)):
        return added
    gone = locate(quoted, path, _keep(revision.old, revision.removed))
    if not (gone or anywhere):
        gone = locate(quoted, path, revision.old)
    # A quote that is in both the old and the new text means the new, unless the auditor gave the old line.
    if gone and (not anywhere or gone.line == quoted.line):
        return gone.model_copy(update={"removed": True})
    return anywhere


def is_edited(citation: Citation, revision: Revision) -> bool:
    """Whether the lines were written, were removed, or stand on both sides of a removal."""
    return citation.removed or any(
        edit.new.start <= citation.last_line and citation.line < edit.new.stop for edit in revision.edits
    )


def locate(quoted: Quoted, path: str, text: str) -> Citation | None:
    for quote in _readings(quoted.quote):
        if line := find_quote(text, quote, quoted.line):
            return Citation(file=path, line=line, last_line=_last_line(text, quote, line), quote=mask(quote.strip()))
    return None


def files_meant(name: str, names: Names) -> list[str]:
    """Models add `./`, `b/` or their folder to a path, or leave its start out."""
    name = name.replace("\\", "/")
    if name in names:
        return names[name]
    longer = sorted((known for known in names if name.endswith(f"/{known}")), key=len)[-1:]
    shorter = [known for known in names if not name or known.endswith(f"/{name}")]
    return list(dict.fromkeys(path for known in longer or shorter for path in names[known]))


def not_found(quoted: Quoted) -> BadAnswer:
    if not quoted.quote:
        return BadAnswer(tr("an entry for `{file}` has no quote", file=one_line(quoted.file)))
    return BadAnswer(
        tr("the quote `{quote}` is not in `{file}`", quote=one_line(mask(quoted.quote)), file=one_line(quoted.file))
    )


def _readings(quote: str) -> Iterator[str]:
    yield quote
    yield from (margin.sub("", quote) for margin in _MARGINS if margin.search(quote))


def _last_line(text: str, quote: str, first: int) -> int:
    rest = lines_of(text)[first - 1 :]
    reach = 1
    while reach < len(rest) and not find_quote("\n".join(rest[:reach]), quote):
        reach *= 2
    return first + bisect_left(range(reach), True, key=lambda end: bool(find_quote("\n".join(rest[: end + 1]), quote)))


def _keep(text: str, lines: Collection[int]) -> str:
    """Those lines alone, at their own numbers. No quote can run across the others."""
    return "\n".join(line if number in lines else "\0" for number, line in enumerate(lines_of(text), 1))
