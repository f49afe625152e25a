"""The commands trust, notify, boards and completion."""

import sys

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.config import settings, trust
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.messages import Message
from tasuki.git import checkouts
from tasuki.host.folders import expanded, real

_MAX_SCHEME_LENGTH = 20


@command("trust", "", "--revoke")
@options.repo
@click.option("--revoke", is_flag=True, help="Revoke all trust in the repository.")
def trust_repository(app: App, repo: str | None, revoke: bool) -> None:
    """Allow what a repository's files ask for.

    It shows the commands, variables and rights, and at a terminal it asks. A change to any of them
    needs your trust again.
    """
    folder = real(expanded(repo or "."))
    if not folder.is_dir():
        raise Invalid("configuring.no_folder", folder=folder)
    top = checkouts.top_of(folder) or folder
    app.require_person()

    privileges = []
    if not revoke:
        privileges = app.builder.catalog_of(top).privileges()
    shown = [str(privilege) for privilege in privileges]
    if privileges and not app.json:
        # The later lines of a script must not look like further entries.
        entries = [text.replace("\n", "\n      ") for text in shown]
        output.say("\n  ".join([f"{top} asks that:", *entries]))
        if output.at_terminal() and not click.confirm(str(Message("configuring.confirm_trust"))):
            raise Refused("configuring.trust_declined")
    trust.grant(app.folder.home, top, privileges)

    if privileges:
        result = "Trusted."
    elif revoke:
        result = "The repository is no longer trusted."
    else:
        result = f"{top} asks for nothing that needs trust."
    app.reply({"repo": str(top), "trusted": shown}, result)


@command("notify")
@click.option("--background", "lock", type=int, hidden=True)
def notify(app: App, lock: int | None) -> None:
    """Send a test message to each address under `notify` in your settings."""
    from tasuki.notifications import sender

    if lock is not None:  # Tasuki has started this process to send the board's notifications.
        sender.run(app.board, lock)
        return

    home = app.board.folder.home
    addresses = settings.of_user(home).notify
    if not addresses:
        raise Refused("configuring.no_notify_address", settings=home / "config.toml")

    results = []
    for address in addresses:
        # Only the scheme is shown, because the rest of an address can be a secret.
        scheme = address.partition("://")[0][:_MAX_SCHEME_LENGTH]
        error = sender.send(address, "Tasuki", Message("configuring.test_notification"))
        results.append({"service": scheme, "error": error})

    lines = [f"{result['service']}: {result['error'] or 'sent'}" for result in results]
    app.reply(results, "\n".join(lines))
    if any(result["error"] for result in results):
        sys.exit(1)


@command("boards")
def boards(app: App) -> None:
    """List the boards. Adding a task with --board NAME makes a new one."""
    documents = []
    rows = []
    for name in app.board.names():
        is_current = name == app.board.folder.name
        location = _location_of(app, name)
        documents.append({"name": name, "current": is_current, "path": location})
        rows.append([name, "*" if is_current else "", location])
    app.reply(documents, lambda: output.table(["NAME", "IN USE", "WHERE"], rows))


@command(
    "completion",
    "bash >> ~/.bashrc",
    "zsh >> ~/.zshrc",
    "fish > ~/.config/fish/completions/tasuki.fish",
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(app: App, shell: str) -> None:
    """Print the script that completes commands, ids, profiles and choices."""
    from click.shell_completion import get_completion_class

    completion_class = get_completion_class(shell)
    assert completion_class
    root_command = click.get_current_context().find_root().command
    script = completion_class(root_command, {}, "tasuki", "_TASUKI_COMPLETE").source()
    app.reply({"shell": shell, "script": script}, script)


def _location_of(app: App, board_name: str) -> str:
    """Return a board's folder, or the database that holds all the shared boards."""
    folder = app.board.folder
    if folder.url:
        return app.board.place
    return str(folder.path.with_name(board_name))
