"""This machine: processes, locks, wake-ups, folders and git."""
