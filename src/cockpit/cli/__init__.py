"""Thin commands over the core."""
