"""Commands about trust, notifications and boards."""

import sys

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.config import settings
from tasuki.config import trust as trusted
from tasuki.domain.errors import Invalid, Refused
from tasuki.git import checkouts
from tasuki.host.folders import expanded


@command("trust", "", "--revoke")
@options.repo
@click.option("--revoke", is_flag=True, help="Take all trust back.")
def trust(app: App, repo: str | None, revoke: bool) -> None:
    """Allow what a repository's files ask for.

    It shows the commands, variables and rights, and at a terminal it asks. A change to any of them needs trust anew.
    """
    if not (folder := expanded(repo or ".").resolve()).is_dir():
        raise Invalid(f"There is no folder {folder}.")
    top = checkouts.top_of(folder) or folder
    app.require_person()
    privileges = [] if revoke else app.builder.catalog_of(top).privileges()
    if privileges and not app.json:
        output.say("\n  ".join([f"{top} asks that:", *privileges]))
        if output.at_terminal() and not click.confirm("Trust it with these?"):
            raise Refused("Nothing was changed.")
    trusted.grant(app.folder.home, top, privileges)
    done = (
        "Trusted."
        if privileges
        else "Its trust is taken back."
        if revoke
        else f"{top} asks for nothing that needs trust."
    )
    app.reply({"repo": str(top), "trusted": privileges}, done)


@command("notify")
@click.option("--background", "lock", type=int, hidden=True)
def notify(app: App, lock: int | None) -> None:
    """Send a test message to each address under `notify` in your settings."""
    from tasuki.notifications import sender

    if lock is not None:
        sender.work(app.board, lock)
        return
    home = app.board.folder.home
    if not (addresses := settings.of_user(home).notify):
        raise Refused(
            f'No address is set. Add one to {home / "config.toml"}, such as: notify = ["ntfys://my-topic"]'
        )
    found = [
        {
            "service": address.partition("://")[0][:20],
            "error": sender.send(address, "Tasuki", "Notifications work."),
        }
        for address in addresses
    ]
    app.reply(found, "\n".join(f"{item['service']}: {item['error'] or 'sent'}" for item in found))
    sys.exit(any(item["error"] for item in found))


@command("boards")
def boards(app: App) -> None:
    """List the boards. Adding a task with --board NAME makes a new one."""
    own = app.board.folder
    found = [
        {
            "name": name,
            "current": name == own.name,
            "path": app.board.place if own.url else str(own.path.with_name(name)),
        }
        for name in app.board.names()
    ]
    rows = ([board["name"], "*" if board["current"] else "", board["path"]] for board in found)
    app.reply(found, lambda: output.table(["NAME", "IN USE", "WHERE"], rows))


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

    completer = get_completion_class(shell)
    assert completer
    script = completer(
        click.get_current_context().find_root().command, {}, "tasuki", "_TASUKI_COMPLETE"
    ).source()
    app.reply({"shell": shell, "script": script}, script)
