"""Waits for a condition or for a process, so that no test sleeps for a fixed time."""

import time

import psutil


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_pid(path):
    return int(wait_until(lambda: path.exists() and path.read_text().strip()))
