"""What the runner does next, a module for each stage or part of one. Every step follows from the journal."""
