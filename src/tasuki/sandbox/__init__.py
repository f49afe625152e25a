"""The one place that decides where a command in a workspace runs."""
