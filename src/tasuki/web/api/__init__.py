"""Everything that the page can do, as JSON."""
