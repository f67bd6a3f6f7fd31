"""The Run tab while no run is open: the turns of the agent beside, or else the files."""
