version: 1
blockers: [Money is held in a float.]
dimensions:
  - {name: Correctness, weight: 70, checks: [Totals are rounded once.]}
  - {name: Clarity, weight: 30}
classify_faults: false
