"""Errors and notices of the commands for profiles, notes, workflow files, trust and `notify`."""

TEXTS = {
    "configuring.bad_profile_name": (
        "{name!r} cannot be the name of a profile's file. Use letters, digits and '-'."
    ),
    "configuring.confirm_trust": "Do you trust the repository with these?",
    "configuring.file_skipped": "Skipped {error}",
    "configuring.no_folder": "There is no folder {folder}.",
    "configuring.no_notify_address": (
        "No address for notifications is set. Add one to {settings}, such as: notify = "
        '["ntfys://my-topic"]'
    ),
    "configuring.one_memory_action": (
        "Give only one of --search, --add, --edit, --delete, --share and --unshare."
    ),
    "configuring.profile_exists": "{path} already exists. Edit it, or choose another name.",
    "configuring.repo_with_note_id": "You can use --repo only to list, search or add notes.",
    "configuring.test_notification": "Notifications work.",
    "configuring.trust_declined": "Nothing was changed.",
}
