"""Runs in worktrees of their own: open one, remove it, and prune what finished runs leave."""
