"""Tasks: Markdown files under `todo/`, whose folder is their status and whose number is their place."""
