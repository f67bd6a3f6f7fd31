"""Code that runs inside or around a project's test runner, and writes down each test's result.

It imports nothing else of cockpit. What runs in the project's Python works from Python 3.7 on.
"""
