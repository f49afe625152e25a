"""Why the gateway refuses a request before any service has seen it."""

TEXTS = {
    "web.foreign_host": (
        "The request names a host that is not this gateway. If you use a proxy, name it with "
        "`tasuki serve --proxy`."
    ),
    "web.foreign_origin": (
        "The request comes from another site. Only the board's own pages may call the gateway."
    ),
    "web.http_error": "{problem}",
    "web.invalid_field": "{field}: {problem}.",
    "web.invalid_request": "{problems:sentences}",
    "web.request_too_large": (
        "The request is larger than the {limit:,} bytes that are allowed (limits.attachment)."
    ),
    "web.system_error": "{problem}",
    "web.token_needed": (
        "The request has no valid token. Send the token that `tasuki serve` printed, as a Bearer "
        "token."
    ),
}
