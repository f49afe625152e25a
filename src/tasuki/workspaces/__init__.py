"""Where work happens: worktrees, saved files, checks, commits and pull requests."""
