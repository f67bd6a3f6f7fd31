"""Hold git to its defaults wherever a setting of the user's would change what cockpit reads from it.

Each command gets only what concerns it, since hooks and filters inherit `-c`. Identity, signing, hooks, filters, line
ends and ignore rules stay the user's.
"""

import os
from collections.abc import Mapping, Sequence

_DROPPED_VARIABLES = {
    *("GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_ATTR_SOURCE", "GIT_CONFIG", "GIT_NAMESPACE", "GIT_GRAFT_FILE"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
_DIFFS = "diff diff-tree diff-index diff-files"
_LOGS = "log show rev-list"
_SETTINGS = (
    (_DIFFS, "diff.context=3 diff.renames=true diff.renameLimit=1000 diff.suppressBlankEmpty=false"),
    (_DIFFS, "diff.autoRefreshIndex=false core.bigFileThreshold=512m"),
    (f"{_DIFFS} {_LOGS} status", f"core.abbrev=auto diff.orderFile={os.devnull}"),
    (_LOGS, "log.showSignature=false log.follow=false log.showRoot=true i18n.logOutputEncoding=UTF-8"),
    (f"grep {_LOGS}", "grep.patternType=basic"),
    # The user's attributes may call any file binary. cockpit has these read no file that needs a filter.
    ("grep diff diff-tree", f"core.attributesFile={os.devnull}"),
    ("status", "status.renames=true status.showUntrackedFiles=normal"),
    ("apply", "apply.whitespace=nowarn apply.ignoreWhitespace=no merge.conflictStyle=merge merge.default=text"),
    ("commit commit-tree merge", "i18n.commitEncoding=UTF-8"),  # as cockpit writes its messages
    ("grep read-tree reset checkout fetch", "submodule.recurse=false"),
)
# For what has no setting that turns it off, or has one for each driver or submodule.
_OPTIONS = (
    (f"{_DIFFS} log show grep", "--no-color --no-textconv"),
    (f"{_DIFFS} log show", "--no-ext-diff --no-relative --src-prefix=a/ --dst-prefix=b/"),
    (_DIFFS, "--diff-algorithm=myers --indent-heuristic --inter-hunk-context=0 --submodule=short"),
    (f"{_DIFFS} status", "--ignore-submodules=none"),
    ("grep", "--no-line-number --no-column"),
)


def fixed_command(command: Sequence[str]) -> list[str]:
    """The caller's own settings and options come later, and so win."""
    at = 1
    while at < len(command) and command[at].startswith("-"):
        at += 2 if command[at] in ("-c", "-C") else 1
    name = command[at] if at < len(command) else ""
    settings = (word for setting in _for(name, _SETTINGS) for word in ("-c", setting))
    return [command[0], *settings, *command[1 : at + 1], *_for(name, _OPTIONS), *command[at + 1 :]]


def fixed_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _DROPPED_VARIABLES}


def _for(name: str, table: Sequence[tuple[str, str]]) -> list[str]:
    return [word for names, words in table if name in names.split() for word in words.split()]
