version: 1
blockers:
  - It concludes with a pass although a result in it failed.
  - It counts as passed something that was not run.
  - It makes two statements that cannot both hold, on a point that matters.
  - Following it would lose data, expose a secret or let someone act without permission.
dimensions:
  - name: Evidence
    weight: 35
    checks:
      - Each result names what was run and what came out.
      - What was observed is kept apart from what was inferred.
  - name: Coverage
    weight: 25
    checks:
      - Static checks, unit tests, the build, error paths and process are each accounted for.
      - A layer with nothing to run says so; that alone is no weakness of the report.
  - name: Error paths
    weight: 20
    checks:
      - Particular bad inputs and failures are examined, with what happens in each.
  - name: Conclusion
    weight: 20
    checks:
      - The conclusion follows from the results.
      - Each failure is classed, with a cause that someone can act on.
