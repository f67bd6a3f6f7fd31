"""Old tests on new code, and new tests on old code."""
