"""The runner for any agent that speaks ACP. Those for Gemini CLI and OpenCode build on it."""
