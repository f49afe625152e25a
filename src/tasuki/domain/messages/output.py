"""Why a command does not write the file that it was asked for."""

TEXTS = {
    "output.inside_boards": "Choose a file outside the boards' own folder.",
    "output.exists": "{file} exists. Choose another name, or add --force.",
    "output.no_folder": "There is no folder {folder}.",
}
