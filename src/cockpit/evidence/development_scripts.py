"""Scripts that build, release or measure a project, and are no part of its product."""

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.evidence.tree_text import occurrences
from cockpit.git.gateway import Git
from cockpit.languages import is_understood, language_of

_SCRIPTS = """/script/ /scripts/ /tools/ /devtools/ /dev/ /hack/ /*build*.* /release.* /tasks.py /*.config.* /*.conf.*
    /[Gg]ulpfile.* /Gruntfile.* /fabfile.py /dodo.py"""
_CODE = (FileKind.SOURCE, FileKind.TEST)


def is_development_script(git: Git, tree: str, kinds: FileKinds, path: str) -> bool:
    """It stands where such scripts do, and no other code names it."""
    if not matches(_SCRIPTS, path):
        return False
    users = occurrences(git, tree, language_of(path).module_of(path).name, as_word=True)
    return not any(is_understood(each) and not matches(_SCRIPTS, each) and kinds.of(each) in _CODE for each in users)
