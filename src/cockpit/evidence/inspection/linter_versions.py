"""Linters that a change moves to a later version, which may bring rules of its own."""

import re

from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdits

_PINNING_KINDS = (FileKind.DEPENDENCIES, FileKind.RUNNER_SETUP, FileKind.TOOLING)
# What stands between a name and its version in a requirement, a manifest, a lock file or pre-commit's settings.
_BETWEEN = r"""(?:[\w-]*(?:\.git)?\s+rev:|"\nversion|(?:-lint)?)[ "':=~^>@v]{1,8}"""


def is_upgraded(edits: FileEdits, linter: str) -> bool:
    pin = re.compile(rf"(?:(?<![\w-])|mirrors-){linter}{_BETWEEN}(\d{{1,4}})\.(\d{{1,4}})")
    for edit in (edit for edit in edits.all if edit.kind in _PINNING_KINDS):
        old, new = ([tuple(map(int, each)) for each in pin.findall(side.text)] for side in (edit.old, edit.new))
        if old and new and max(new) > max(old):
            return True
    return False
