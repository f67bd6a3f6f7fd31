"""Where talks are kept. The Todo screen counts them before anything heavy has loaded."""

from pathlib import Path

from cockpit.project.paths import Project


def talks_dir(project: Project) -> Path:
    """The open talks, each with a folder of its name for prompts and transcripts. An ended talk moves into that."""
    return project.checkout_dir / "clarifier"


def talk_files(project: Project) -> list[Path]:
    return sorted(talks_dir(project).glob("talk-*.json"))
