"""Errors about one value in a file, a request or a tool call. `key` is its full name."""

TEXTS = {
    "fields.bad_number": "{key} should be a number from {lowest:,} to {highest:,}, not {value}.",
    "fields.bad_whole_number": (
        "{key} should be a whole number from {lowest:,} to {highest:,}, not {value}."
    ),
    "fields.given_twice": "{key} is given twice. Keep only one.",
    "fields.missing": "{key} is missing.",
    "fields.not_a_boolean": "{key} should be true or false, not {value}.",
    "fields.not_a_list": "{key} should be a list, not {value}.",
    "fields.not_a_mapping": "{key} should hold keys and values, not {value}.",
    "fields.not_a_number": "{key} should be a number, not {value}.",
    "fields.not_a_record": "The input should hold keys and values, not {value}.",
    "fields.not_a_section": "{key} should hold keys and values, not {value}.",
    "fields.not_text": "{key} should be text, not {value}.",
    "fields.nul_character": "{key} contains a NUL character. Attach binary data as a file.",
    "fields.number_too_long": "{key} is a number that is too long.",
    "fields.value_too_long": "{key} cannot be {value}, which is too long.",
    "fields.zero_duration": "{key} should be longer than zero.",
}
