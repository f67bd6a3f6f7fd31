"""Run the tests that a reviewer or the verifier wrote. docs/shown.md describes it."""
