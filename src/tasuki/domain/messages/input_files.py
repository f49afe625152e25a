"""Why a file is not read. A text that begins with "it" follows the file's name."""

TEXTS = {
    "input_files.too_large": "it is larger than the {limit:,} bytes that such a file may have.",
    "input_files.not_regular": "it is not a regular file.",
    "input_files.line_too_long": "Line {number} is longer than the {limit:,} characters allowed.",
}
