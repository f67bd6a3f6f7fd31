"""Set a project up: `init`, `doctor`, the demo, and the agents' hooks and skills."""
