"""The user's project: paths, settings, templates and the run lock."""
