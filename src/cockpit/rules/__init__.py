"""The record of what happened, and the rules that are drawn from it. docs/rules.md describes both."""
