"""Running the project's checks, and telling new failures from old ones."""
