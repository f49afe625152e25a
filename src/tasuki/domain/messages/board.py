"""Errors in opening a board, and in finding something on it."""

TEXTS = {
    "board.postgres_not_installed": (
        "{variable} is set, but Tasuki was installed without PostgreSQL support. Run `pipx "
        "install --force '.[postgres]'` in your clone of Tasuki."
    ),
    "board.run_not_found": "There is no run {run} on the board {board!r}.",
    "board.task_not_found": (
        "There is no task #{id} on the board {board!r}. Run `tasuki list` to see its tasks."
    ),
}
