"""Turns a vague wish into a task: facts, then questions, then a draft that the person agrees to."""
