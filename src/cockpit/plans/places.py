"""Where people and their tools keep plans."""

from pathlib import Path

from cockpit.project.paths import PLANS_DIR

RALPH_PLANS = ("prd.json", f"{PLANS_DIR}/prd.json", "scripts/ralph/prd.json")
_PRDS = (f"{PLANS_DIR}/*.md", f"{PLANS_DIR}/*.json", *RALPH_PLANS, "[pP][rR][dD].md")
_CHECKLISTS = ("[tT][oO][dD][oO].md", "*fix_plan.md", "IMPLEMENTATION_PLAN.md", "[pP][lL][aA][nN].md", "TASKS.md")
TASK_LISTS = (
    *(".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md", "specs/*/*tasks.md", "*/tasks.md", "*tasks.md"),
    *("docs/plans/*.md", "docs/superpowers/plans/*.md"),
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", "*tasks.json", ".beads/issues.jsonl"),
    *(f"{folder}{name}" for folder in ("", "docs/", ".ralph/") for name in _CHECKLISTS),
)
"""Finished plans, which these tools move to `archive/` or `completed/`, are not among them."""


def files_at(root: Path, patterns: tuple[str, ...]) -> list[Path]:
    return list(dict.fromkeys(path for pattern in patterns for path in sorted(root.glob(pattern)) if path.is_file()))


def plan_files(root: Path) -> list[Path]:
    """By their places alone, so that a dialog need not wait for them to be read. A design is no plan."""
    return [path for path in files_at(root, (*_PRDS, *TASK_LISTS)) if not path.stem.endswith("-design")]
