version: 1
blockers:
  - It is empty, or only repeats its headings.
  - It never says which parts of the system are affected.
  - It makes two statements that cannot both hold, on a point that matters.
  - Following it would lose data, expose a secret or let someone act without permission.
dimensions:
  - name: Requirement
    weight: 30
    checks:
      - The goal, who it serves and the data involved are stated so that a stranger could check them.
      - Assumptions are marked as such.
  - name: Reach
    weight: 25
    checks:
      - The files to change and to add are named, each with a reason.
      - Callers, stored data and other users of those parts are followed up.
      - Existing parts that can be reused are named.
  - name: Edges
    weight: 20
    checks:
      - Its constraints or risks take in bad input, failure and compatibility, where those apply.
      - Constraints are concrete enough to rule something out.
  - name: Grounds and risks
    weight: 25
    checks:
      - Conclusions rest on something observed; guesses are not passed off as facts.
      - Risks are particular to this work, and each says what guards against it.
