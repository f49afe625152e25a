"""Errors that can arise anywhere."""

TEXTS = {
    "errors.at_place": "{place}: {error}",
    "errors.unknown_name": "Unknown {kind} {name!r}. {hints:sentences}",
    "errors.did_you_mean": "Did you mean {name!r}?",
    "errors.known_names": "The known names are: {names:commas}.",
    "errors.cycle": "That would make a cycle: {path:arrows} (each waits for the next).",
}
