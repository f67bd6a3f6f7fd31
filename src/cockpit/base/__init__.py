"""What every other package uses: errors, messages, text, secrets, atomic files and locks."""
