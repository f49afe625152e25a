"""What a run is given: its briefing, its skills and the board tools."""
