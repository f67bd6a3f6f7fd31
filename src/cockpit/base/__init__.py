"""What everything else stands on: errors, messages, text, secrets, atomic files and locks."""
