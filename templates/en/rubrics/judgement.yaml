version: 1
classify_faults: true
blockers:
  - The code gives a wrong result, or crashes, in ordinary use.
  - Outside input reaches a query, a shell, a path or an evaluator unchecked, or an access check can be bypassed.
  - A password, key or token is written in the source.
  - Data can be lost or corrupted with no warning.
  - A stub, a fixed answer or a test that cannot fail stands in for real work.
  - The change contradicts what was agreed.
dimensions:
  - name: Fitness
    weight: 25
    checks:
      - The change delivers what was agreed, if that is given, and nothing unrelated.
      - If a diagnosis is given, its root cause explains the symptom, and the change removes that cause.
      - Its parts work together as a whole.
  - name: Structure
    weight: 20
    checks:
      - Responsibilities are in the right places, and dependencies point one way.
      - It is no more complex than the problem.
  - name: Code
    weight: 30
    checks:
      - The logic holds at the edges, and errors are never swallowed.
      - It reads clearly, with nothing dead or written twice.
  - name: Proof
    weight: 25
    checks:
      - Tests would fail without the new behaviour, and reach its error paths.
      - No existing test was weakened.
