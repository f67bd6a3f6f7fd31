"""How much a launched agent may do."""

from enum import StrEnum


class Access(StrEnum):
    WRITE = "write"
    """Edits files and runs commands in its folder."""
    EXPLORE = "explore"
    """Runs commands and searches the web, in a private copy of the project."""
    READ = "read"
    """Reads a private copy of the project."""
    BLIND = "blind"
    """Sees its prompt and its folder, and nothing of the project or the user."""
