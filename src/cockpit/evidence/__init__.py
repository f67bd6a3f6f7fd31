"""What cockpit finds out for itself about a change."""
