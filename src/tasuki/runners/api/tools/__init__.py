"""The built-in agent's tools. The worker carries them out."""
