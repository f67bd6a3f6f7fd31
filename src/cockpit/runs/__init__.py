"""Runs: the stage table, the journal, briefs, gates and the runner."""
