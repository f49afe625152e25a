"""These modules only read the board."""
