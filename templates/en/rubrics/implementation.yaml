version: 1
classify_faults: true
blockers:
  - The change contradicts what was agreed, or a report with it calls something done that is not.
  - The code gives a wrong result, or crashes, in ordinary use.
  - Outside input reaches a query, a shell, a path or an evaluator unchecked, or an access check can be bypassed.
  - A password, key or token is written in the source.
  - Data can be lost or corrupted with no warning.
  - A stub, a fixed answer or a test that cannot fail stands in for real work.
dimensions:
  - name: Correctness
    weight: 35
    checks:
      - The logic holds for empty, large, repeated and boundary input.
      - Errors are handled or passed on, never swallowed.
  - name: Completeness
    weight: 25
    checks:
      - Nothing is left half done, and the callers of what changed were changed with it.
      - It delivers what was agreed, if that is given, and its parts work together.
      - If a diagnosis is given, its root cause explains the symptom, and the change removes that cause.
  - name: Tests
    weight: 20
    checks:
      - New behaviour has tests that would fail without it, its error paths included.
      - No existing test was weakened.
  - name: Clarity
    weight: 20
    checks:
      - Names say what things are, and the style follows the code around.
      - Responsibilities are in the right places, and it is no more complex than the problem.
      - Nothing is dead, written twice or unrelated to the rest.
