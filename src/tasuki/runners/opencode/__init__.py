"""The runner for OpenCode. Start reading at `runner.py`."""
