"""Errors in starting programs, and in reaching a run's worker."""

TEXTS = {
    "processes.bad_board_name": (
        "{name!r} cannot name a board. Use up to 64 letters, digits, '.', '-' and '_'."
    ),
    "processes.no_answer": "`{program}` gave no answer in {seconds} seconds.",
    "processes.no_folder": "The folder {folder} does not exist.",
    "processes.not_installed": (
        "`{program}` is not installed, or not on PATH. Install it, then try again."
    ),
    "processes.not_started": "`{program}` could not be started: {cause}.",
    "processes.no_socket": (
        "Checks, set-up commands and git hooks cannot use the board that runs them."
    ),
    "processes.worker_gone": "Run {run} has ended, or its worker is gone.",
    "processes.other_task": "This run belongs to #{own}, so it cannot do that to #{id}.",
    "processes.older_worker": (
        "Tasuki was upgraded during this run, and its worker can no longer use the board. "
        "Retry the task. Its files are kept."
    ),
    "processes.unexpected": "{exception}: {cause}",
}
