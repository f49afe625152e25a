"""Sends notifications from a process of its own, with a thread for each endpoint.

This way, a slow or dead endpoint delays neither the work nor another endpoint.
"""

import os
import threading
import time

from tasuki.board import Board
from tasuki.config import settings
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, Text
from tasuki.domain.text import plain
from tasuki.host import environment, locks, processes, wakeups
from tasuki.notifications.messages import Notification, notifications_after
from tasuki.notifications.subscriptions import advance_cursor, list_subscriptions, subscribe

_LOCK_NAME = "notifier"  # The lock allows only one such process for each board.

# These times are in seconds.
_IDLE_TIMEOUT = 5.0  # A thread waits this long for more, because events often come in bursts.
_LIFETIME = 600.0  # A dead endpoint is tried this long. Then any dispatcher starts a new process.
_FIRST_RETRY_DELAY = 1.0
_LONGEST_RETRY_DELAY = 60.0

_ATTEMPTS_WITH_FULL_TEXT = 2
_MOST_SENT_SEPARATELY = 10  # If more than these are waiting, they are sent as digests.
_MOST_IN_A_DIGEST = 25
_MOST_UNRECORDED_EVENTS = 100


def name_of(address: str) -> str:
    """Return the name of an endpoint. It is a digest, because an address is its own password."""
    import hashlib

    return hashlib.sha256(address.encode()).hexdigest()[:20]


def start_if_needed(board: Board) -> None:
    """Start the sending process, if there is something to send and it is not running."""
    addresses = _addresses(board)
    if addresses is None:
        return
    _update_subscriptions(board, list(addresses))
    if not addresses:
        return

    lock = locks.take_if_free(board.folder.lock(_LOCK_NAME))
    if lock is None:
        return
    try:
        if any(_pending(board, cursor.name) for cursor in list_subscriptions(board)):
            _start_process(board, lock)
    finally:
        os.close(lock)


def await_delivery(board: Board, seconds: float = 10) -> None:
    """Wait until everything is sent that can be.

    A dispatcher does this before it exits, because its whole service or container may end with it.
    """
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and locks.is_held(board.folder.lock(_LOCK_NAME)):
        if not _is_delivering(board):
            return
        time.sleep(0.1)


def run(board: Board, lock: int) -> None:
    """Run the sending process, which has inherited the lock, until all its threads have ended."""
    deadline = time.monotonic() + _LIFETIME
    threads: dict[str, threading.Thread] = {}
    while True:
        _start_threads(board, threads, deadline)
        running = [thread for thread in threads.values() if thread.is_alive()]
        if not running:
            break
        running[0].join(1)

    # An event that came just now found the lock still held, and so started no other process.
    os.close(lock)
    if not any(cursor.error for cursor in list_subscriptions(board)):
        start_if_needed(board)


def send(address: str, title: Text, text: Text, *, urgent: bool = False) -> str | None:
    """Send one notification. Return what went wrong, in words that never quote the address."""
    try:
        import apprise
    except ImportError:
        return str(Message("notifications.apprise_missing"))

    endpoint = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Tasuki", app_desc="Tasuki"))
    if not endpoint.add(address):
        return str(Message("notifications.invalid_address"))

    kind = apprise.NotifyType.INFO
    if urgent:
        kind = apprise.NotifyType.WARNING
    body_format = apprise.NotifyFormat.TEXT
    if not endpoint.notify(plain(str(text)), plain(str(title)), kind, body_format=body_format):
        return str(Message("notifications.not_delivered"))
    return None


def _addresses(board: Board) -> dict[str, str] | None:
    """Return the user's addresses by name, or None while the settings cannot be read."""
    try:
        user_settings = settings.of_user(board.folder.home)
        return {name_of(address): address for address in user_settings.notify}
    except Invalid:
        return None


def _update_subscriptions(board: Board, names: list[str]) -> None:
    """Follow a change of the settings. A new endpoint hears of what happened after the change."""
    if {cursor.name for cursor in list_subscriptions(board)} == set(names):
        return
    changed_at = 0
    if names:
        changed_at = (board.folder.home / "config.toml").stat().st_mtime_ns // 1_000_000
    subscribe(board, names, changed_at)


def _start_process(board: Board, lock: int) -> None:
    folder = board.folder
    env = environment.only(os.environ, environment.BASICS)
    env |= environment.database_variables(os.environ) | folder.variables
    argv = [*processes.TASUKI, "notify", f"--board={folder.name}", f"--background={lock}"]
    processes.detach(argv, env, folder.error_log, keep=[lock])


def _is_delivering(board: Board) -> bool:
    """Say whether a working endpoint still has notifications to receive."""
    for cursor in list_subscriptions(board):
        if not cursor.error:
            notifications, _ = notifications_after(board, cursor.event)
            if notifications:
                return True
    return False


def _start_threads(board: Board, threads: dict[str, threading.Thread], deadline: float) -> None:
    """Start a thread for each endpoint that needs one, also if it is new or its thread ended."""
    addresses = _addresses(board) or {}
    for cursor in list_subscriptions(board):
        name = cursor.name
        is_served = name in threads and threads[name].is_alive()
        if is_served or name not in addresses or time.monotonic() >= deadline:
            continue
        if _pending(board, name):
            threads[name] = threading.Thread(target=_serve, args=[board, addresses[name], deadline])
            threads[name].start()


def _serve(board: Board, address: str, deadline: float) -> None:
    """Send to one endpoint until it is idle, or is removed from the settings."""
    name = name_of(address)
    failures = 0
    last_active = time.monotonic()
    with board.listen(wakeups.WATCHER) as listener:
        while name in (_addresses(board) or {}):
            now = time.monotonic()
            if now >= deadline:
                return

            notifications, position = _read_ahead(board, name)
            if not notifications:
                if now > last_active + _IDLE_TIMEOUT:
                    return
                listener.wait(1)
                continue

            # The cursor moves only after a delivery, so one may be repeated but none is lost.
            last_event_id, error = _send_next(address, notifications, failures)
            if error:
                advance_cursor(board, name, position, error)
                time.sleep(min(_FIRST_RETRY_DELAY * 2**failures, _LONGEST_RETRY_DELAY))
                failures += 1
            else:
                advance_cursor(board, name, last_event_id)
                failures = 0
            last_active = time.monotonic()


def _send_next(
    address: str, notifications: list[Notification], failures: int
) -> tuple[int, str | None]:
    """Send the first notification or a digest. Return the last event in it, and any error."""
    first = notifications[0]
    if len(notifications) > _MOST_SENT_SEPARATELY:
        batch = notifications[:_MOST_IN_A_DIGEST]
        title = Message("notifications.digest", count=len(batch))
        text: Text = Message("text.lines", parts=[item.title for item in batch])
    else:
        batch = [first]
        title = first.title
        text = first.text

    error = send(address, title, text, urgent=any(item.needs_person for item in batch))
    if error and failures >= _ATTEMPTS_WITH_FULL_TEXT:
        # The endpoint may be refusing this very text, and that must not hold up the rest.
        return first.event, send(address, first.title, Message("notifications.see_the_board"))
    return batch[-1].event, error


def _pending(board: Board, name: str) -> list[Notification]:
    notifications, _ = _read_ahead(board, name)
    return notifications


def _read_ahead(board: Board, name: str) -> tuple[list[Notification], int]:
    """Return an endpoint's next notifications, and an event before them up to which none is due."""
    positions = {cursor.name: cursor.event for cursor in list_subscriptions(board)}
    if name not in positions:
        return [], 0

    position = positions[name]
    while True:
        notifications, last_event_id = notifications_after(board, position)
        if notifications or last_event_id <= position:
            break
        position = last_event_id

    # The skipped events are recorded only now and then, because each record is a write.
    if position > positions[name] + _MOST_UNRECORDED_EVENTS:
        advance_cursor(board, name, position)
    return notifications, position
