"""What a dispatcher reports."""

TEXTS = {
    "dispatcher.worker_keeps_dying": ("Tasuki's own worker died {count} times. {log} may say why."),
    "dispatcher.no_ray_cluster": (
        "No Ray cluster was found. Start one with `ray start --head`, or set RAY_ADDRESS."
    ),
    "dispatcher.other_database": "Its TASUKI_DATABASE_URL leads to another database.",
    "dispatcher.ray_needs_postgres": (
        "Ray's nodes reach the board through PostgreSQL. Set TASUKI_DATABASE_URL."
    ),
    "dispatcher.ray_not_installed": (
        "That needs the extra: run `pip install '.[ray]'` in the clone, on every node."
    ),
    "dispatcher.newer_format": (
        "This board was written by a newer Tasuki (format {stored}; this one reads up to {known}). "
        "Upgrade Tasuki to open it."
    ),
    "dispatcher.upgraded": (
        "A newer Tasuki has upgraded this board, so this dispatcher stops. Start it again."
    ),
}
