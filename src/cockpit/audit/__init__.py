"""The blind audit: rubrics, the room, citations, scoring, re-audit and drift."""
