"""Put hooks and skills where an agent looks for them, and take them out again."""
