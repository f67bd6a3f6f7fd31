"""The blind audit: rubrics, the auditor's folder, citations, scoring, re-audit and drift."""
