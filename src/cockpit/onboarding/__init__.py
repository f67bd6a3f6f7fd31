"""A first look at cockpit, and setting a project up for it."""
