"""Work that comes in from files and from GitHub, and goes out again."""
