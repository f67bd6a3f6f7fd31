"""The agent in the next pane: a record of each turn, its verdict, and rewinding. docs/turns.md describes them."""
