"""Knowing the user's secrets, and keeping them out of the board and of commits."""
