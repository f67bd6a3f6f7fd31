version: 1
blockers:
  - It makes two statements that cannot both hold, on a point that matters.
  - Following it would lose data, expose a secret or let someone act without permission.
dimensions:
  - name: Accuracy
    weight: 40
    checks:
      - Statements, figures and examples agree with each other.
      - Claims come with their grounds.
  - name: Completeness
    weight: 30
    checks:
      - A reader could act on it without having to ask.
      - Limits and failures are covered, and no placeholder is left.
  - name: Clarity
    weight: 30
    checks:
      - What matters most comes first, and each thing is said once.
      - Each term has one meaning.
