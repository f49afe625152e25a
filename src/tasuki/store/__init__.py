"""All SQL, and the one place that opens the database."""
