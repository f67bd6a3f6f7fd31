"""Answer an agent's hooks."""
