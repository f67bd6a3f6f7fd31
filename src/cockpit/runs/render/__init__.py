"""The journal rendered for people and agents: briefs, artifacts, the baton and summaries."""
