"""Errors and notices of `tasuki serve`."""

TEXTS = {
    "serving.port_in_use": (
        "Port {port} is in use, perhaps by another `tasuki serve`. Choose another port with --port."
    ),
    "serving.revoked": "All earlier tokens are revoked, also those in browsers.",
    "serving.started": (
        "Tasuki is serving and dispatching the board {board!r}. Ctrl-C stops the server, but not "
        "the runs."
    ),
}
