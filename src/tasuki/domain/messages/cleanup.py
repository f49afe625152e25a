"""Why clean-up has kept a workspace, or has not started."""

TEXTS = {
    "cleanup.cannot_discard": (
        "#{id} is not an ended task with a workspace of its own. Nothing was removed."
    ),
    "cleanup.failed": "{error}",
    "cleanup.process_inside": "a process is working in it",
    "cleanup.only_copy": "its files are nowhere else: {files}",
    "cleanup.differs_from_other_host": (
        "the work went on on {host}, and this copy differs from its result"
    ),
    "cleanup.unsaved_files": "git does not hold {files}",
    "cleanup.submodule_changed": "a submodule in it has changed",
    "cleanup.not_committed": (
        "its work is not committed (--uncommitted removes it; `tasuki diff` still shows it)"
    ),
}
