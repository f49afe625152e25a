"""What a notification says, and why one could not be sent."""

TEXTS = {
    "notifications.apprise_missing": (
        "Apprise is not installed. Install Tasuki with its extra: `pipx install --force "
        "'.[notify]'` in the clone."
    ),
    "notifications.cancelled": "#{id} is cancelled: {title}",
    "notifications.closed_question": "{question}\n\nIt no longer waits.",
    "notifications.digest": "{count} updates from Tasuki",
    "notifications.done": "#{id} is done: {title}",
    "notifications.fleet_example": "Such as: {title}\n{command}",
    "notifications.fleet_finished": "Fleet {fleet} has run: {counts:commas}",
    "notifications.invalid_address": "Apprise does not understand the address.",
    "notifications.needs_you": "#{id} needs you: {title}",
    "notifications.not_delivered": "It cannot be reached, or it refused the message.",
    "notifications.see_the_board": "See the board for the rest.",
    "notifications.status_count": "{count:,} {status}",
    "notifications.yours_to_do": "#{id} is yours to do: {title}",
}
