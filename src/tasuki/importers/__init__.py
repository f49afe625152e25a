"""Brings tasks in from files and from other tools, and writes them out again."""
