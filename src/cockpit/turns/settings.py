"""The settings by which a turn is judged."""

from cockpit.evidence.detection import detect_checks
from cockpit.evidence.verification import checkout_settings, settings_at
from cockpit.project.paths import Project
from cockpit.project.settings import Settings


def settings_for(project: Project, base: str | None) -> tuple[Settings, list[str]]:
    """Those of `base`, or else the checkout's, and notes on them. A file that says nothing of checks loses none."""
    settings, notes = settings_at(project, base) if base else checkout_settings(project)
    if "checks" not in settings.model_fields_set:
        settings = settings.model_copy(update={"checks": tuple(detect_checks(project.root))})
    return settings, notes
