"""The user's project: paths, settings, git, atomic writes and locks."""
