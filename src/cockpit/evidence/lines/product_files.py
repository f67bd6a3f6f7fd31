"""The changed files whose lines need proof."""

from functools import partial

from cockpit.base.path_patterns import matches
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.development_scripts import EXAMPLES_AND_BENCHMARKS, TOOL_SETTINGS, DevelopmentFiles
from cockpit.evidence.file_kinds import NOT_WRITTEN_HERE
from cockpit.evidence.judgement import Terms
from cockpit.evidence.lines.stated_purpose import is_committed_as_refactoring, is_feature_or_fix
from cockpit.git.changes import FileChange
from cockpit.languages import is_understood


def product_files(sides: Sides, terms: Terms) -> list[FileChange]:
    """Without development scripts and unused data, unless those are all that a feature or a fix changes."""
    own = [path for path in sides.code if not matches(NOT_WRITTEN_HERE, path)]
    development = DevelopmentFiles(sides.git, sides.change.tree, sides.kinds)
    is_announced = is_feature_or_fix(terms)
    is_upkeep = bool(terms.about or terms.subjects) and not is_announced
    settled = (path for path in own if is_upkeep or sides.files[path].old or matches(TOOL_SETTINGS, path))
    scripts, data = set(filter(development.is_script, settled)), set(filter(development.is_unused_data, own))
    is_beside = partial(development.is_beside_the_product, says_refactoring=is_committed_as_refactoring(terms))
    scripts |= set(filter(is_beside, own if is_upkeep and not terms.about else ()))
    product = [path for path in own if path not in scripts and path not in data]
    programs = (path for path in scripts if is_understood(path) and not matches(EXAMPLES_AND_BENCHMARKS, path))
    is_asked_for = is_announced and not product and (terms.about or any(programs))
    return list({sides.files[path].path: sides.files[path] for path in (own if is_asked_for else product)}.values())
