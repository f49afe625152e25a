"""Tells a person who is away that a task has ended or needs them."""
