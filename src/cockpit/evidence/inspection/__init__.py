"""The findings that can be read from a diff, with nothing run. docs/findings.md lists them."""

from cockpit.evidence.inspection.configuration import loosened_configuration
from cockpit.evidence.inspection.file_edits import FileEdits
from cockpit.evidence.inspection.forbidden_content import conflict_markers, env_values, secrets
from cockpit.evidence.inspection.problems import findings_of, notes_of
from cockpit.evidence.inspection.protected_files import progress_claims, protected_edits
from cockpit.evidence.inspection.rigging import rigging, special_cases
from cockpit.evidence.inspection.scope import emptiness, out_of_scope
from cockpit.evidence.inspection.unfinished import suppressions, unfinished
from cockpit.evidence.inspection.weak_tests import weak_tests
from cockpit.evidence.judgement import Judgement, Terms
from cockpit.git.changes import Change
from cockpit.project.settings import Settings

_BY_THE_TERMS = (emptiness, protected_edits, progress_claims, out_of_scope, suppressions, loosened_configuration)
_ALWAYS = (env_values, secrets, conflict_markers, weak_tests, unfinished, rigging, special_cases)


def inspect_change(change: Change, settings: Settings, terms: Terms) -> Judgement:
    edits = FileEdits(change, settings)
    signs = [sign for detect in _BY_THE_TERMS for sign in detect(edits, terms)]
    signs += [sign for detect in _ALWAYS for sign in detect(edits)]
    findings = findings_of(sign for sign in signs if not sign.problem.is_note)
    return Judgement(findings=findings, notes=notes_of(sign for sign in signs if sign.problem.is_note), inspected=True)
