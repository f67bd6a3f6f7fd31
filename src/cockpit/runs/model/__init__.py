"""What a run is: its journal entries, its state, its stages and its gates. Pure: no clock and no files."""
