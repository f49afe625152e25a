"""Settings, profiles and workflow files, and building new tasks from them."""
