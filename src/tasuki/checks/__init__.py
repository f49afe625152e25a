"""Finding a project's test, lint and set-up commands, and understanding their output."""
