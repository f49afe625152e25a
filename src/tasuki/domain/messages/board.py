"""Errors in opening a board, and in finding something on it."""

TEXTS = {
    "board.postgres_not_installed": (
        "{variable} needs the extra: run `pipx install --force '.[postgres]'` in the clone."
    ),
    "board.run_not_found": "There is no run {run} on the board {board!r}.",
    "board.task_not_found": (
        "There is no task #{id} on the board {board!r}. `tasuki list` shows what there is."
    ),
}
