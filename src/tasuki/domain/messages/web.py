"""Why the gateway refuses a request before any service has seen it."""

TEXTS = {
    "web.foreign_host": "That is not this gateway's host. For a proxy, see `tasuki serve --help`.",
    "web.foreign_origin": "Only the board's own pages may call it.",
    "web.http_error": "{problem}",
    "web.invalid_field": "{field}: {problem}.",
    "web.invalid_request": "{problems:sentences}",
    "web.request_too_large": "A request can have {limit:,} bytes (limits.attachment).",
    "web.system_error": "{problem}",
    "web.token_needed": "Send the token that `tasuki serve` printed, as a Bearer token.",
}
