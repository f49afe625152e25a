"""The serve command."""

import errno
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Any

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.domain.errors import Refused
from tasuki.host import locks, wakeups
from tasuki.host.folders import BoardFolder

PORT = 7420
_LOCK = "gateway-"  # A gateway holds a lock with this name and its port.


@command("serve", "", "--port 8080 --no-open", "--revoke", creates=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Default: {PORT}, or else a free one.",
)
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
@options.jobs
@options.launcher
@click.option(
    "--proxy",
    metavar="HOST",
    multiple=True,
    help="The name of your own proxy in front of it. Repeatable.",
)
@click.option(
    "--revoke",
    is_flag=True,
    help="First shut out every earlier token and browser, also while it runs.",
)
def serve(app: App, port: int | None, no_open: bool, proxy: tuple[str, ...], **given: Any) -> None:
    """Run the dispatcher, the schedules, the API and the web board.

    It listens on 127.0.0.1 only, and prints the board's address with a token. Stopping it stops no run.
    If it is already running, --revoke only prints its new address.
    """
    gateway(app, port, browse=not no_open and output.at_terminal(), proxies=proxy, **given)


def gateway(
    app: App,
    port: int | None,
    *,
    browse: bool,
    jobs: int | None = None,
    launcher: str = "local",
    proxies: tuple[str, ...] = (),
    revoke: bool = False,
) -> None:
    from tasuki.board import Board
    from tasuki.cli.dispatching import launcher_named
    from tasuki.dispatcher import background
    from tasuki.dispatcher.loop import dispatching
    from tasuki.web import server
    from tasuki.web.dependencies import Gateway
    from tasuki.web.tokens import Tokens

    board, tokens = app.board, Tokens(app.folder.home)
    if revoke:
        tokens.revoke_all()
        for folder in (
            board.folder.path.parent.iterdir()
        ):  # This wakes the open event streams, which then end.
            wakeups.notify(folder / board.folder.wakeups.name, {wakeups.WATCHER})
        output.note("Every earlier token and browser is shut out.")
        running = _running_port(board.folder, port)
        if running:
            _print_address(app, running, tokens.issue())
            return
    listener = _listen(port)
    port = int(listener.getsockname()[1])
    # The pages get a connection of their own, so that a slow search delays no run.
    web = server.application(
        Gateway(Board(board.folder, board.limits), background.ensure), tokens, proxies
    )
    token = tokens.issue()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        suppress(KeyboardInterrupt),
        locks.holding(board.folder.lock(f"{_LOCK}{port}")),
        dispatching(board, jobs or board.limits.jobs, launcher_named(app, launcher)) as dispatcher,
        server.serving(web, listener),
    ):
        _print_address(app, port, token)
        if output.at_terminal():
            output.note(
                f"Serving and dispatching the board {board.folder.name!r}. Ctrl-C stops only this."
            )
        if browse:
            threading.Thread(
                target=_browse, args=[_address(port, tokens.ticket(token))], daemon=True
            ).start()
        dispatcher.work(lambda _: True)


def _address(port: int, token: str) -> str:
    return f"http://127.0.0.1:{port}/?token={token}"


def _print_address(app: App, port: int, token: str) -> None:
    app.reply({"url": _address(port, token), "token": token}, _address(port, token))


def _running_port(folder: BoardFolder, wanted: int | None) -> int | None:
    """Find a running gateway of this board, on the wanted port if one is named."""
    for lock in sorted(folder.lock(_LOCK).parent.glob(f"{_LOCK}*")):
        port = int(lock.name.removeprefix(_LOCK))
        if wanted in (None, port) and locks.is_held(lock):
            return port
    return None


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", PORT if port is None else port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        if port is None:
            return _listen(0)
        raise Refused(
            f"Port {port} is in use, perhaps by another `tasuki serve`. Choose another."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _browse(address: str) -> None:
    """Not in a text browser, which would take over the terminal."""
    with suppress(webbrowser.Error):
        if (browser := webbrowser.get()).name not in (
            "www-browser",
            "links",
            "elinks",
            "lynx",
            "w3m",
        ):
            browser.open(address)
