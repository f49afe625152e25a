"""Why clean-up has kept a workspace, or has not started."""

TEXTS = {
    "cleanup.cannot_discard": (
        "Nothing was removed, because #{id} has not ended or has no workspace of its own."
    ),
    "cleanup.failed": "{error}",
    "cleanup.process_inside": "A process is still working in the folder.",
    "cleanup.only_copy": "The folder has the only copy of {files}.",
    "cleanup.differs_from_other_host": (
        "The work continued on {host}, and this copy differs from its result."
    ),
    "cleanup.unsaved_files": "The folder has files that are not saved in git: {files}.",
    "cleanup.submodule_changed": "A submodule in the folder has changed.",
    "cleanup.not_committed": (
        "The work is not committed. `tasuki gc --uncommitted` removes the folder anyway, and "
        "`tasuki diff` still shows the work."
    ),
}
