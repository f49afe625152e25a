"""Errors in reading a file, TOML or JSON. Most of them follow the name of the file."""

TEXTS = {
    "formats.file_not_utf8": "{path} is not UTF-8. Save it as UTF-8.",
    "formats.file_unreadable": "{path} cannot be read: {reason}.",
    "formats.invalid_json": "not valid JSON: {problem}.",
    "formats.invalid_toml": "not valid TOML: {problem}.",
    "formats.nested_too_deeply": "it is nested too deeply.",
    "formats.not_an_object": "it should hold one JSON object.",
    "formats.number_too_long": "it holds a number that is too long.",
    "formats.too_many_containers": "it has more than {most:,} tables and lists.",
    "formats.too_many_key_parts": "it has a key with more than {most} parts.",
    "formats.word_too_long": "it has a number or a key of more than {most} characters.",
}
