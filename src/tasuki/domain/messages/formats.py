"""Errors in reading a file, TOML or JSON. Most of them follow the name of the file."""

TEXTS = {
    "formats.file_not_utf8": "{path} is not UTF-8. Save it as UTF-8.",
    "formats.file_unreadable": "{path} cannot be read: {reason}.",
    "formats.invalid_json": "The file is not valid JSON: {problem}.",
    "formats.invalid_toml": "The file is not valid TOML: {problem}.",
    "formats.nested_too_deeply": "The file is nested too deeply.",
    "formats.not_an_object": "The file should hold one JSON object.",
    "formats.number_too_long": "The file has a number that is too long.",
    "formats.too_many_containers": "The file has more than {most:,} tables and lists.",
    "formats.too_many_key_parts": "The file has a key with more than {most} parts.",
    "formats.word_too_long": "The file has a number or a key of more than {most} characters.",
}
