"""Errors and notices about adding and firing a schedule."""

TEXTS = {
    "schedule_requests.folder_missing": "The folder {folder} is gone.",
    "schedule_requests.nobody_assigned": (
        "Nobody is assigned, so each of its tasks will wait for you."
    ),
    "schedule_requests.nothing_created": (
        "Nothing was created: its last task is still at work, or the inbox says why."
    ),
    "schedule_requests.other_host": (
        "Its files are on {host}, so only a dispatcher there can fire it."
    ),
    "schedule_requests.unnamed_zone": (
        "This machine's time zone has no name. Give one, such as --tz Asia/Tokyo."
    ),
}
