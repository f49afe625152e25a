"""This package holds all SQL, and is the only one that opens a database."""
