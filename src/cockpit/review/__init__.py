"""What a person reviews: diffs, the notes on them, their own marks and comments, and the exported report."""
