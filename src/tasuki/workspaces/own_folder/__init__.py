"""Protects the user's own folder from a run, with checkpoints and with guarded files."""
