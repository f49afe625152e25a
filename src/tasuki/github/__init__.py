"""Works with issues, pull requests and their feedback, through the user's `gh`."""
