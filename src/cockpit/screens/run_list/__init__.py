"""Several runs in one pane: their feeds, their panel on the Run screen, and the queue."""
