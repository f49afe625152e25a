"""Everything that only reads the board."""
