"""The runner for Claude Code. Start reading at `runner.py`."""
