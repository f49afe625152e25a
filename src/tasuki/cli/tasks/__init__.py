"""The commands about tasks themselves. Each has a module, so that it loads only what it uses."""
