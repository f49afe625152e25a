"""Sends the standard library's log records to a board's files, and to the terminal with -v.

Only Tasuki's own loggers are configured. No record holds a prompt, an environment or the output
of a command, because those may contain secrets.
"""

import fcntl
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from tasuki.domain.text import plain
from tasuki.host.folders import BoardFolder

VERBOSE = "TASUKI_VERBOSE"  # A verbose dispatcher sets this for its workers.
LARGEST_FILE = 5 << 20  # A larger file is renamed to NAME.1, in place of the one before it.

_FORMAT = logging.Formatter("%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s")
_ROOT = logging.getLogger("tasuki")


class _SharedFileHandler(logging.Handler):
    """Appends to a file that many processes share, which `RotatingFileHandler` cannot do."""

    def __init__(self, path: Path, level: int) -> None:
        super().__init__(level)
        self._path = path
        self.setFormatter(_FORMAT)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A full disk must not stop a run.
            rotate(self._path)
            with self._path.open("a", encoding="utf-8") as file:
                file.write(plain(self.format(record)) + "\n")


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(plain(_FORMAT.format(record)), file=sys.stderr, flush=True)


def write_to_files(folder: BoardFolder) -> None:
    """Log into the board's folder. Warnings also go to errors.log, where `doctor` finds them."""
    for handler in list(_ROOT.handlers):
        if isinstance(handler, _SharedFileHandler):
            _ROOT.removeHandler(handler)
    _ROOT.addHandler(_SharedFileHandler(folder.activity_log, logging.DEBUG))
    _ROOT.addHandler(_SharedFileHandler(folder.error_log, logging.WARNING))
    _ROOT.setLevel(logging.DEBUG if os.environ.get(VERBOSE) else logging.INFO)


def warn_in(folder: BoardFolder, logger_name: str, text: str) -> None:
    """Log a warning in a board's files from any process, also from one that does not log there."""
    record = logging.LogRecord(logger_name, logging.WARNING, "", 0, text, None, None)
    for path in (folder.activity_log, folder.error_log):
        _SharedFileHandler(path, logging.WARNING).handle(record)


def show_on_stderr() -> None:
    """Show every record of this process, and have the processes that it starts log in detail."""
    os.environ[VERBOSE] = "1"
    if not any(isinstance(handler, _TerminalHandler) for handler in _ROOT.handlers):
        _ROOT.addHandler(_TerminalHandler())
    _ROOT.setLevel(logging.DEBUG)


def rotate(path: Path) -> None:
    """Move a log aside if it is full."""
    with suppress(FileNotFoundError):
        if path.stat().st_size < LARGEST_FILE:
            return
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if path.stat().st_size >= LARGEST_FILE:  # Another process may have been first.
                path.replace(f"{path}.1")
