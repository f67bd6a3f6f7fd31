"""The one private copy of a project: for checks, read-only roles and worktrees. docs/copies.md describes it."""
