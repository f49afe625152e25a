"""What a person is told while they wait for tasks."""

TEXTS = {
    "following.answer_refused": "Nothing was done. {problem}\nType one of: {choices:commas}.",
    "following.dispatcher_keeps_stopping": (
        "The dispatcher keeps stopping. Run `{command}` to see why.\n{log}"
    ),
    "following.or_in_words": "You can also use one of these phrases:\n{examples}",
    "following.paused": "#{id} is waiting for your decision: {steps}.\n{commands:lines}",
    "following.slow": "{question}\nThe run continues. To stop it, run `{command}`.",
    "following.timed_out": "#{id} waits {waiting}. The work continues.",
    "following.what_should_change": "What should change?",
    "following.work_goes_on": "The work continues. To follow it again, run `{command}`.",
}
