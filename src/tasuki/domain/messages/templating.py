"""Why a cell of a sheet cannot be put into a path or a command."""

TEXTS = {
    "templating.empty_folder_name": (
        "The cell in the column {column} is empty, so Tasuki cannot use it as a folder name. Fill "
        "in the cell."
    ),
    "templating.cell_is_code": (
        "The command would run {placeholder} as code. Pass it to a script as an argument."
    ),
    "templating.cell_in_here_document": (
        "You cannot use {placeholder} in or after a here-document. Begin the command with "
        "x={placeholder}; and write $x there."
    ),
    "templating.unclear_command": (
        "Tasuki cannot parse this command, so {placeholder} might be read as code. "
        "Correct the command, or move it into a script and pass {placeholder} as an argument."
    ),
    "templating.unclear_place": (
        "{placeholder} might be read as code at this place in the command. "
        "Pass it to a script as an argument."
    ),
}
