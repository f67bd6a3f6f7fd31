"""Proof for each changed line: whether a test would notice if it were wrong. docs/lines.md describes it."""
