"""Settings, profiles and workflow files, and the drafts of tasks that are made from them."""
