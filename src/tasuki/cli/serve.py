"""The serve command, which runs the gateway and a dispatcher in one process."""

import errno
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Message
from tasuki.host import locks, wakeups
from tasuki.host.folders import BoardFolder

_DEFAULT_PORT = 7420
_ANY_FREE_PORT = 0
_LOCK_PREFIX = "gateway-"  # A gateway holds a lock whose name is this and its port.
_TEXT_BROWSERS = ("www-browser", "links", "elinks", "lynx", "w3m")


@command("serve", "", "--port 8080 --no-open", "--revoke", creates=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Default: {_DEFAULT_PORT}, or else a free one.",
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
    help="First revoke all earlier tokens, even if the gateway is running.",
)
def serve(
    app: App,
    port: int | None,
    no_open: bool,
    jobs: int | None,
    launcher: str,
    proxy: tuple[str, ...],
    revoke: bool,
) -> None:
    """Run the dispatcher, the schedules, the API and the web board.

    It listens on 127.0.0.1 only, and prints the board's address with a token. Stopping it stops no
    run. If it is already running, --revoke only prints its new address.
    """
    from tasuki.web.tokens import Tokens

    if revoke:
        folder = app.board.folder
        tokens = Tokens(folder.home)
        tokens.revoke_all()
        _wake_event_streams(folder)
        output.note(Message("serving.revoked"))

        running_port = _running_port(folder, port)
        if running_port:
            _print_address(app, running_port, tokens.issue())
            return

    open_browser = output.at_terminal() and not no_open
    run_gateway(app, port, open_browser=open_browser, jobs=jobs, launcher=launcher, proxies=proxy)


def run_gateway(
    app: App,
    port: int | None,
    *,
    open_browser: bool,
    jobs: int | None = None,
    launcher: str = "local",
    proxies: tuple[str, ...] = (),
) -> None:
    """Serve and dispatch the board until the process is interrupted or terminated."""
    from tasuki.board import Board
    from tasuki.cli.dispatch import launcher_named
    from tasuki.dispatcher import background
    from tasuki.dispatcher.loop import dispatching
    from tasuki.web import server
    from tasuki.web.dependencies import Gateway
    from tasuki.web.tokens import Tokens

    board = app.board
    tokens = Tokens(app.folder.home)
    listener = _listen(port)
    port = int(listener.getsockname()[1])

    # The pages get a connection of their own, so that a slow search delays no run.
    gateway = Gateway(Board(board.folder, board.limits), background.ensure)
    web_app = server.create_app(gateway, tokens, proxies)
    token = tokens.issue()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        suppress(KeyboardInterrupt),
        locks.holding(board.folder.lock(f"{_LOCK_PREFIX}{port}")),
        dispatching(board, jobs or board.limits.jobs, launcher_named(app, launcher)) as dispatcher,
        server.serving(web_app, listener),
    ):
        _print_address(app, port, token)
        if output.at_terminal():
            output.note(Message("serving.started", board=board.folder.name))
        if open_browser:
            address = _address(port, tokens.issue_ticket(token))
            threading.Thread(target=_open_in_browser, args=[address], daemon=True).start()
        dispatcher.work(lambda _: True)


def _wake_event_streams(folder: BoardFolder) -> None:
    """Wake the streams of all boards, so that they see that their token is revoked and end."""
    for board_path in folder.path.parent.iterdir():
        wakeups.notify(board_path / folder.wakeups.name, {wakeups.WATCHER})


def _address(port: int, token: str) -> str:
    return f"http://127.0.0.1:{port}/?token={token}"


def _print_address(app: App, port: int, token: str) -> None:
    address = _address(port, token)
    app.reply({"url": address, "token": token}, address)


def _running_port(folder: BoardFolder, wanted_port: int | None) -> int | None:
    """Find a running gateway of this board, on the wanted port if one is named."""
    lock_folder = folder.lock(_LOCK_PREFIX).parent
    for lock in sorted(lock_folder.glob(f"{_LOCK_PREFIX}*")):
        port = int(lock.name.removeprefix(_LOCK_PREFIX))
        if wanted_port in (None, port) and locks.is_held(lock):
            return port
    return None


def _listen(wanted_port: int | None) -> socket.socket:
    """Listen on the wanted port. Without one, use the default port, or any if that is taken."""
    port = wanted_port
    if port is None:
        port = _DEFAULT_PORT
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        if wanted_port is None:
            return _listen(_ANY_FREE_PORT)
        raise Refused("serving.port_in_use", port=port) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_in_browser(address: str) -> None:
    """Open the address, but not in a text browser, which would take over the terminal."""
    with suppress(webbrowser.Error):
        browser = webbrowser.get()
        if browser.name not in _TEXT_BROWSERS:
            browser.open(address)
