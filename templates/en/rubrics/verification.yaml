version: 1
blockers:
  - It calls something sound although what it reports shows a failure.
  - It counts as tested something that it says was not run.
  - It makes two statements that cannot both hold, on a point that matters.
dimensions:
  - name: Error paths
    weight: 40
    checks:
      - Particular bad inputs and failures are examined, with what happens in each.
      - Where the code has no way to fail, saying so with a reason is enough.
  - name: Evidence
    weight: 35
    checks:
      - Each statement names the place in the code, or the test, that it rests on.
      - What was observed is kept apart from what was inferred.
  - name: Gaps
    weight: 25
    checks:
      - It says which paths a test covers. Admitting that none does is no weakness of the report.
      - Any conclusion follows from what it reports.
