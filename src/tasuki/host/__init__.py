"""This machine: processes, locks, wake-ups and folders."""
