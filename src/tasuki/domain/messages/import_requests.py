"""The error that ends a failed import."""

TEXTS = {
    "import_requests.failed": "{source}: {problem} Nothing was imported.",
}
