"""Sends notifications, in a process of its own: a slow or dead endpoint delays no work, and no other endpoint."""

import os
import threading
import time
from contextlib import suppress

from tasuki.board import Board
from tasuki.config import settings
from tasuki.domain.errors import Invalid
from tasuki.domain.text import plain
from tasuki.host import environment, locks, processes, wakeups
from tasuki.notifications.messages import Notification, notifications_after
from tasuki.notifications.subscriptions import advance_cursor, list_subscriptions, subscribe

_ONLY_ONE = "notifier"
_LINGER = 5.0  # seconds; more is likely to come
_PATIENCE = 600.0  # with a dead endpoint. Any dispatcher then starts it again
_ONE_BY_ONE, _IN_A_DIGEST = 10, 25


def name_of(address: str) -> str:
    """An address is its own password, so the board holds only a digest."""
    import hashlib

    return hashlib.sha256(address.encode()).hexdigest()[:20]


def ensure(board: Board) -> None:
    """Start it, if there is something to tell."""
    if (addresses := _addresses(board)) is None:
        return
    cursors = list_subscriptions(board)
    if {cursor.name for cursor in cursors} != set(addresses):
        since = (
            (board.folder.home / "config.toml").stat().st_mtime_ns // 1_000_000 if addresses else 0
        )
        subscribe(board, list(addresses), since)
    if not addresses or (lock := locks.take_if_free(board.folder.lock(_ONLY_ONE))) is None:
        return
    try:
        if any(_next_news(board, cursor.name)[0] for cursor in list_subscriptions(board)):
            folder = board.folder
            env = (
                environment.only(os.environ, environment.BASICS)
                | environment.of_database(os.environ)
                | folder.variables
            )
            argv = [*processes.TASUKI, "notify", f"--board={folder.name}", f"--background={lock}"]
            processes.detach(argv, env, folder.log, keep=[lock])
    finally:
        os.close(lock)


def await_delivery(board: Board, seconds: float = 10) -> None:
    """For a dispatcher that is about to leave, perhaps with its whole service or container."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and locks.is_held(board.folder.lock(_ONLY_ONE)):
        if not any(
            not cursor.error and notifications_after(board, cursor.event)[0]
            for cursor in list_subscriptions(board)
        ):
            return
        time.sleep(0.1)


def work(board: Board, lock: int) -> None:
    """News that comes as it leaves found it still there and started no other, so it looks once more afterwards."""
    timeout = time.monotonic() + _PATIENCE
    threads: dict[str, threading.Thread] = {}
    while True:
        addresses = _addresses(board) or {}
        for cursor in list_subscriptions(
            board
        ):  # also one that is added meanwhile, or has news again
            idle = cursor.name not in threads or not threads[cursor.name].is_alive()
            if (
                idle
                and cursor.name in addresses
                and time.monotonic() < timeout
                and _next_news(board, cursor.name)[0]
            ):
                threads[cursor.name] = threading.Thread(
                    target=_serve, args=[board, addresses[cursor.name], timeout]
                )
                threads[cursor.name].start()
        if not (busy := [thread for thread in threads.values() if thread.is_alive()]):
            break
        busy[0].join(1)
    os.close(lock)
    if not any(cursor.error for cursor in list_subscriptions(board)):
        ensure(board)


def send(address: str, title: str, text: str, *, urgent: bool = False) -> str | None:
    """Return what went wrong. It never quotes the address."""
    try:
        import apprise
    except ImportError:
        return "Apprise is not installed. Install Tasuki with its extra: `pipx install --force '.[notify]'` in the clone."
    endpoint = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Tasuki", app_desc="Tasuki"))
    if not endpoint.add(address):
        return "Apprise does not understand the address."
    kind = apprise.NotifyType.WARNING if urgent else apprise.NotifyType.INFO
    sent = endpoint.notify(plain(text), plain(title), kind, body_format=apprise.NotifyFormat.TEXT)
    return None if sent else "It cannot be reached, or it refused the message."


def _serve(board: Board, address: str, timeout: float) -> None:
    """The cursor moves only after a delivery, so one may be repeated but none is lost."""
    name, pause, active = name_of(address), 1.0, time.monotonic()
    with board.listen(wakeups.WATCHER) as listener:
        while name in (_addresses(board) or ()) and (now := time.monotonic()) < timeout:
            news, cursor = _next_news(board, name)
            if not news:
                if now > active + _LINGER:
                    return
                listener.wait(1)
                continue
            news = news[: _IN_A_DIGEST if len(news) > _ONE_BY_ONE else 1]
            title, text = _message(news)
            error = send(address, title, text, urgent=any(item.needs_person for item in news))
            if (
                error and pause > 2
            ):  # it may be the text that is refused, and that must not hold up the rest
                news = news[:1]
                error = send(address, news[0].title, "See the board for the rest.")
            advance_cursor(board, name, cursor if error else news[-1].event, error)
            time.sleep(pause if error else 0)
            pause, active = min(pause * 2, 60) if error else 1.0, time.monotonic()


def _next_news(board: Board, name: str) -> tuple[list[Notification], int]:
    """With the cursor, which is moved past the events that are no news."""
    start = cursor = next(
        (known.event for known in list_subscriptions(board) if known.name == name), 2**62
    )
    while not (found := notifications_after(board, cursor))[0] and found[1] > cursor:
        cursor = found[1]
    if cursor > start + 100:  # rarely, since each move is a write
        advance_cursor(board, name, cursor)
    return found[0], cursor


def _message(news: list[Notification]) -> tuple[str, str]:
    if len(news) == 1:
        return news[0].title, news[0].text
    return f"{len(news)} updates from Tasuki", "\n".join(item.title for item in news)


def _addresses(board: Board) -> dict[str, str] | None:
    """By their names. None while the settings cannot be read."""
    with suppress(Invalid):
        return {name_of(address): address for address in settings.of_user(board.folder.home).notify}
    return None
