"""What a dispatcher reports."""

TEXTS = {
    "dispatcher.worker_keeps_dying": ("Tasuki's own worker died {count} times. {log} may say why."),
    "dispatcher.no_ray_cluster": (
        "No Ray cluster was found. Start one with `ray start --head`, or set RAY_ADDRESS."
    ),
    "dispatcher.other_database": "This node's TASUKI_DATABASE_URL leads to another database.",
    "dispatcher.ray_needs_postgres": (
        "Ray's nodes reach the board through PostgreSQL. Set TASUKI_DATABASE_URL."
    ),
    "dispatcher.ray_not_installed": (
        "Ray is not installed. Run `pip install '.[ray]'` in your clone of Tasuki, on every node."
    ),
    "dispatcher.started": (
        "Dispatching the board {board!r}, {jobs} at a time. Ctrl-C stops only this."
    ),
    "dispatcher.upgraded": (
        "A newer Tasuki has upgraded this board, so this dispatcher stops. Start it again."
    ),
}
