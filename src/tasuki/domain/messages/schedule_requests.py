"""Errors and notices about adding and firing a schedule."""

TEXTS = {
    "schedule_requests.folder_missing": (
        "The folder {folder} no longer exists. Create it again, or replace the schedule."
    ),
    "schedule_requests.nobody_assigned": (
        "Nobody is assigned, so each task of this schedule will wait for you."
    ),
    "schedule_requests.nothing_created": (
        "No task was created. Either the schedule's last task is still working, or the inbox has "
        "the reason."
    ),
    "schedule_requests.other_host": (
        "The schedule's files are on {host}, so only a dispatcher on that host can run it."
    ),
    "schedule_requests.unnamed_zone": (
        "This machine's time zone has no name. Give one, such as --tz Asia/Tokyo."
    ),
}
