"""The answers of the agent beside to questions about lines. A hook writes them, and the review reads them."""

import re
from pathlib import Path

from cockpit.base.files import write_atomic
from cockpit.base.secrets import mask
from cockpit.project.paths import Project

LONGEST_ANSWER = 6000
_MARK = re.compile(r"\[cockpit question ([0-9a-f]{8})\]")


def question_mark(question: str) -> str:
    return f"[cockpit question {question}]"


def keep_answer(project: Project, prompt: str, message: str) -> bool:
    """False if the prompt was no such question."""
    asked = _MARK.findall(prompt)
    for question in asked if message.strip() else ():
        write_atomic(_file(project, question), mask(message).strip()[:LONGEST_ANSWER])
    return bool(asked)


def read_answer(project: Project, question: str) -> str:
    try:
        return _file(project, question).read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""


def _file(project: Project, question: str) -> Path:
    return project.turns_dir / f"answer-{question}.txt"
