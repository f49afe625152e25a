"""The runner for Codex. Start reading at `runner.py`."""
