"""The entry point. A command's module is imported only when it is used, and errors become exit statuses here."""

import io
import os
import sys
from importlib import import_module

import click

from tasuki.cli import output
from tasuki.cli.app import COMMON_OPTIONS
from tasuki.domain.errors import TasukiError
from tasuki.domain.messages import unknown

SECTIONS = {
    "From a goal to a pull request": {
        "workflows": "orchestrate test lint verify commit pr feedback say run start wait",
        "landing": "land",
        "demo": "demo",
    },
    "Tasks": {
        "adding": "add",
        "tasks": "edit assign link unlink comment attach archive",
        "control": "retry cancel",
        "schedules": "schedule",
        "importing": "import export",
        "reading": "list show context logs diff events",
        "questions": "inbox answer",
    },
    "Doing the work": {
        "serving": "serve",
        "dispatching": "dispatch",
        "runs": "claim heartbeat progress complete block request-changes delegate sharpen remember recall",
    },
    "Agents": {
        "profiles": "profiles memory",
        "mcp": "install mcp",
    },
    "Settings and upkeep": {
        "definitions": "workflows",
        "settings": "trust notify boards completion",
        "upkeep": "stats backup gc",
        "doctor": "doctor",
    },
}
_MODULES = {
    name: module
    for section in SECTIONS.values()
    for module, names in section.items()
    for name in names.split()
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            ctx.fail(str(unknown("command", cmd_name, _MODULES, list_known=False)))
        found = vars(import_module(f"tasuki.cli.{_MODULES[cmd_name]}")).values()
        return next(
            item for item in found if isinstance(item, click.Command) and item.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            commands = filter(
                None,
                (
                    self.get_command(ctx, name)
                    for names in section.values()
                    for name in names.split()
                ),
            )
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (f"{command.name:<15}", command.get_short_help_str(90))
                        for command in commands
                    ]
                )


@click.group(
    cls=Commands,
    params=[*COMMON_OPTIONS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='\b\nExamples:\n  tasuki demo\n  tasuki orchestrate "Add retry to the HTTP client"\n  tasuki add --help',
)
@click.version_option(package_name="tasuki", prog_name="tasuki")
def tasuki() -> None:
    """A durable task board for AI agents."""


def main() -> None:
    if os.name != "posix":
        sys.exit("Tasuki needs Linux or macOS. On Windows, run it inside WSL.")
    for stream in (
        sys.stdout,
        sys.stderr,
    ):  # cron and bare containers may name an encoding without Japanese
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        tasuki(prog_name="tasuki")
    except TasukiError as error:
        output.note(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        output.note(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
        sys.exit(1)
