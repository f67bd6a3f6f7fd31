"""The ways in for the agent in the next pane: hooks, the MCP server, skills and tmux."""

PATIENCE_SECONDS = 10.0
"""How long a hook or an MCP tool waits for a gate before it answers that it is running."""
