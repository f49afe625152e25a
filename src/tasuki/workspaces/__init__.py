"""A task's folder: creating it, saving its files, merging into it and cleaning it up."""
