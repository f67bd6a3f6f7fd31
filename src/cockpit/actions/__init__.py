"""What a person or an agent can ask of cockpit. Each action exists once, and every front end calls it."""
