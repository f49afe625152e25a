"""Tasuki: a durable task board for AI agents."""
