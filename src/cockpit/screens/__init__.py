"""Screens show and forward; the core decides."""
