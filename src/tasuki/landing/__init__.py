"""Putting a task's work on a branch. The run that does it is `worker/kinds/landing.py`."""
