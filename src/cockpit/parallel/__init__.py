"""Several runs at once: their worktrees, the queue, the overview of them all, and pruning what is finished."""
