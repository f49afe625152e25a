"""Errors and notices of `tasuki serve`."""

TEXTS = {
    "serving.port_in_use": (
        "Port {port} is in use, perhaps by another `tasuki serve`. Choose another."
    ),
    "serving.revoked": "Every earlier token and browser is shut out.",
    "serving.started": "Serving and dispatching the board {board!r}. Ctrl-C stops only this.",
}
