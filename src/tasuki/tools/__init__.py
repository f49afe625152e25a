"""What a run is given: its briefing, its workspace and the board tools."""
