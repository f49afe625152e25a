"""Bringing tasks in from files and other tools, and writing them out again."""
