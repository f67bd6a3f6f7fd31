"""What the language modules share: their interface, its defaults, and the parser."""
