"""Recognises the user's secrets, and keeps them out of the board, of commits and of pushes."""
