"""cockpit: what an agent says is a claim; only evidence moves work forward."""

__version__ = "0.1.0"
