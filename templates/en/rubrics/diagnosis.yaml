version: 1
blockers:
  - It names no root cause, or only repeats the symptom as the cause.
  - It makes two statements that cannot both hold, on a point that matters.
  - Following it would lose data, expose a secret or let someone act without permission.
dimensions:
  - name: Root cause
    weight: 45
    checks:
      - It names the file and line, and explains how they lead to the whole symptom.
      - The cause rests on something observed; a guess is marked as one.
      - It is where the fault begins, and not a later place where the fault shows.
  - name: Reproduction
    weight: 20
    checks:
      - What happens and what should happen are both stated.
      - A command is given with what it printed, or the reason why the fault could not be reproduced.
  - name: Fix
    weight: 25
    checks:
      - The fix removes the cause, and does not hide the symptom.
      - It is the smallest change that does so, and names every file that it touches.
  - name: Risks
    weight: 10
    checks:
      - It says what else the fix could affect.
