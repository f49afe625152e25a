"""Errors about durations, times, cron expressions and time zones."""

TEXTS = {
    "times.cron_too_long": "A cron expression may have at most {most} characters.",
    "times.duration_too_long": "{text!r} is more than 100 years. Give a shorter duration.",
    "times.invalid_cron": (
        "{cron!r} is not a cron expression: {problem}. Write minute, hour, day, month and weekday, "
        'such as "0 7 * * mon-fri".'
    ),
    "times.not_a_duration": "{text!r} is not a duration. Write it like 90s, 30m or 2h.",
    "times.not_a_time": (
        "{text!r} is not a time. Write the year first (2027-03-01 09:00), a time of day (09:00), "
        "or a duration from now (30m)."
    ),
    "times.unknown_zone": "{hint} Give a name such as Asia/Tokyo.",
    "times.year_out_of_range": "{text!r} is too far away. Give a year from {first} to {last}.",
}
