"""Writes docs/commands.md from the commands' own help."""

import click

from tasuki.cli.app import COMMON_OPTIONS
from tasuki.cli.main import SECTIONS, tasuki


def pages(full, parent):
    own = [param for param in full.params if param not in COMMON_OPTIONS]
    command = click.Command(
        full.name, params=own, help=full.help, epilog=full.epilog, add_help_option=False
    )
    context = click.Context(command, parent, full.name)
    name = f"{parent.info_name} {full.name}".removeprefix("tasuki ")
    yield f"### {name}\n\n```\n{command.get_help(context)}\n```"
    for inner in getattr(full, "commands", {}).values():
        yield from pages(inner, context)


def reference():
    root = click.Context(tasuki, info_name="tasuki", terminal_width=110)
    parts = [
        "# Commands",
        "Every command also takes `--json`, `--verbose`, `--board NAME` and `--help`. `make docs` writes this page.",
    ]
    for title, section in SECTIONS.items():
        parts.append(f"## {title}")
        for name in (name for names in section.values() for name in names.split()):
            parts += pages(tasuki.get_command(root, name), root)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
