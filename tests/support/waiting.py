"""Waits for a condition or for a process, so that no test sleeps for a fixed time."""

import time

import psutil


def wait_until(condition, timeout=60):
    """Call the condition until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while True:
        began = time.monotonic()
        result = condition()
        if result:
            return result
        now = time.monotonic()
        assert now < deadline, "the condition never came true"
        # A condition that runs a command is asked less often, which leaves the CPU to the work.
        time.sleep(min(0.02 + 3 * (now - began), 0.2))


def is_alive(pid):
    """Return whether the process exists and has not exited."""
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_pid(path):
    """Wait until a command has written a process id to this file, and return it."""
    return int(wait_until(lambda: path.exists() and path.read_text().strip()))
