"""Work that comes in from files."""
