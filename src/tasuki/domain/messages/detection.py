"""Why a project's commands cannot be found from its manifests."""

TEXTS = {
    "detection.unreadable_manifest": "{path} cannot be read: {reason} Fix it, then try again.",
    "detection.system_error": "{error}.",
    # These two complete "check_results.unusable", which adds the full stop.
    "detection.unreadable_manifest_clause": (
        "{path} cannot be read: {reason} Fix it, then try again"
    ),
    "detection.no_script": "package.json has no {name} script",
}
