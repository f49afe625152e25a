"""What a notification says, and why one could not be sent."""

TEXTS = {
    "notifications.apprise_missing": (
        "Apprise is not installed. To install it, run `pipx install --force '.[notify]'` in your "
        "clone of Tasuki."
    ),
    "notifications.cancelled": "#{id} is cancelled: {title}",
    "notifications.closed_question": "{question}\n\nThis question no longer needs an answer.",
    "notifications.digest": "{count} updates from Tasuki",
    "notifications.done": "#{id} is done: {title}",
    "notifications.fleet_example": "One of its tasks is: {title}\n{command}",
    "notifications.fleet_finished": "Fleet {fleet} has run: {counts:commas}",
    "notifications.invalid_address": (
        "Apprise does not understand the address. Correct it under `notify` in config.toml."
    ),
    "notifications.needs_you": "#{id} needs you: {title}",
    "notifications.not_delivered": "The service cannot be reached, or it refused the message.",
    "notifications.see_the_board": "See the board for the details.",
    "notifications.status_count": "{count:,} {status}",
    "notifications.yours_to_do": "#{id} is ready for you to do: {title}",
}
