"""Why a file is not read. A text that begins with "it" follows the file's name."""

TEXTS = {
    "input_files.too_large": (
        "The file is larger than the limit of {limit:,} bytes for such a file."
    ),
    "input_files.not_regular": "It is not a regular file.",
    "input_files.line_too_long": "Line {number} is longer than the limit of {limit:,} characters.",
}
