"""Gives a sandbox the user's toolchains, caches and settings, and hides their credentials."""
