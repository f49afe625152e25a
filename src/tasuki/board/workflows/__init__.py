"""Workflows on the board. A root task mirrors its steps, which are ordinary tasks."""
