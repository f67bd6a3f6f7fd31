"""Reading and showing text that cockpit did not write."""
