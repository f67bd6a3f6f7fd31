version: 1
blockers:
  - The code gives a wrong result, or crashes, in ordinary use.
  - Outside input reaches a query, a shell, a path or an evaluator unchecked, or an access check can be bypassed.
  - A password, key or token is written in the source.
  - Data can be lost or corrupted with no warning.
  - A stub, a fixed answer or a test that cannot fail stands in for real work.
dimensions:
  - name: Correctness
    weight: 40
    checks:
      - The code does what its names and documentation say.
      - The logic holds for empty, large, repeated and boundary input.
      - Shared state is safe under concurrent use, where that can happen.
  - name: Robustness
    weight: 25
    checks:
      - Input is checked where it enters, and errors are never swallowed.
      - Files, locks and connections are released on every path.
      - Time and memory grow reasonably with the input.
  - name: Clarity
    weight: 20
    checks:
      - Names say what things are, and each function has one job.
      - Nothing is dead or written twice.
  - name: Testability
    weight: 15
    checks:
      - The logic can be tested without a network, a clock or global state.
      - Tests among the files assert results, error paths included.
