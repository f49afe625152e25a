"""The runner for Gemini CLI. Start reading at `runner.py`."""
