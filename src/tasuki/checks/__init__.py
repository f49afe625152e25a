"""Finds a project's test, lint and set-up commands, and understands their output."""
