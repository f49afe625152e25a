"""What a person is told while they wait for tasks."""

TEXTS = {
    "following.answer_refused": "Nothing was done. {problem}\nType one of: {choices:commas}.",
    "following.dispatcher_keeps_stopping": (
        "The dispatcher keeps stopping. `{command}` will show why.\n{log}"
    ),
    "following.or_in_words": "Or in words:\n{examples}",
    "following.paused": "#{id} waits for your word: {steps}.\n{commands:lines}",
    "following.slow": "{question}\nIt goes on. `{command}` stops it.",
    "following.timed_out": "#{id} waits {waiting}. The work goes on.",
    "following.what_should_change": "What should change?",
    "following.work_goes_on": "The work goes on. `{command}` picks it up.",
}
