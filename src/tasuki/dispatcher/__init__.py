"""Claims ready tasks, launches their workers and notices when one dies."""
