"""Plans and the progress log: read, validate, edit in place."""
