"""Why a worker failed or stopped a run."""

TEXTS = {
    "worker.vanished": "Its worker was killed, or its machine went down.",
    "worker.not_prepared": "The run could not be prepared: {error}",
    "worker.fault": "A fault in Tasuki itself. Please report it.\n\n{traceback}",
    "worker.worktree_lost": "Its worktree was lost before the files were saved.",
    "worker.setup_failed": "The new worktree could not be set up.\n\n{report}",
    "worker.agent_not_installed": "{advice} Then retry.",
    "worker.needs_trust": (
        "This needs your trust first: {privileges:semicolons}\n"
        "Run `tasuki trust` in {folder}, then retry."
    ),
    "worker.lease_lost": "The lease could not be renewed. {cause}",
    "worker.database_silent": "The database did not answer.",
    "worker.timed_out": (
        "It was stopped after {limit:duration}; its files are kept. "
        "`tasuki edit {id} --max-runtime {more:duration}` allows more."
    ),
    "worker.agent_silent": "The agent gave no sign of life for {limit:duration} (limits.silence).",
}
