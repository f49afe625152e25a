"""Runs slow searches for registries side by side, and remembers their results between runs."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tasuki.host import processes
from tasuki.host.environment import Env
from tasuki.sandbox.network.registries.settings import Registry
from tasuki.sandbox.user_tools.cleaned_settings import without_logins

Search = Callable[[], list[Registry]]

_TIMEOUT = 25  # A program that a search starts is ended after this many seconds.
_LONGEST_WAIT = 30  # A search that takes more seconds goes on, but nobody waits for it.
_RETRY_AFTER = 20  # A search that has failed is started again after this many seconds.
_FRESH = 24 * 3600  # A remembered result is used for this many seconds.
_KEPT = 30 * _FRESH

log = logging.getLogger(__name__)


def run_program(argv: list[str], cwd: Path, env: Env, stdin: bytes = b"") -> processes.Completed:
    """Run a program for a search, outside the sandbox."""
    completed = processes.capture(argv, cwd, env, stdin, _TIMEOUT)
    if processes.was_killed(completed.returncode):
        raise InterruptedError  # This is no answer, so it must not be remembered as one.
    return completed


class Searches:
    """Runs each search once, in a daemon thread, however many connections wait for it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._started: dict[str, float] = {}
        self._running: set[str] = set()
        self._results: dict[str, list[Registry]] = {}

    def results(self, searches: Mapping[str, Search]) -> Iterator[Registry]:
        """Start those searches that are new, and yield what each one finds as soon as it ends."""
        with self._changed:
            for name, search in searches.items():
                self._start_if_due(name, search)
            last_start = max((self._started[name] for name in searches), default=0)

        waiting = set(searches)
        while waiting:
            with self._changed:
                timeout = last_start + _LONGEST_WAIT - time.monotonic()
                ended = self._changed.wait_for(lambda: waiting - self._running, timeout)
            if not ended:
                return
            waiting.difference_update(ended)
            for name in sorted(ended):
                yield from self._results.get(name, [])

    def _start_if_due(self, name: str, search: Search) -> None:
        if name in self._results or name in self._running:
            return
        if name in self._started and time.monotonic() < self._started[name] + _RETRY_AFTER:
            return
        self._started[name] = time.monotonic()
        self._running.add(name)
        threading.Thread(target=self._run, args=[name, search], daemon=True).start()

    def _run(self, name: str, search: Search) -> None:
        try:
            self._results[name] = search()
        except Exception as error:  # Another program's output can have any shape.
            log.info("Could not learn the registries of %s: %s", name, type(error).__name__)
        finally:
            with self._changed:
                self._running.remove(name)
                self._changed.notify_all()


class Remembered:
    """Keeps the result of one search, in a file named after all that the result depends on."""

    def __init__(self, folder: Path, depends_on: object) -> None:
        import hashlib

        digest = hashlib.sha256(repr(depends_on).encode()).hexdigest()
        self._path = folder / f"registries-{digest[:32]}.json"

    def read(self) -> list[Registry] | None:
        """Return the last result, however old it is."""
        try:
            rows = json.loads(self._path.read_bytes())
            return [Registry(url, tuple(samples), (), name) for url, samples, name in rows]
        except (OSError, ValueError, TypeError):
            return None

    def read_or_search(self, search: Search) -> list[Registry]:
        with suppress(OSError):
            if time.time() - self._path.stat().st_mtime < _FRESH:
                remembered = self.read()
                if remembered is not None:
                    return remembered

        found = list(dict.fromkeys(replace(r, url=without_logins(r.url)) for r in search()))
        with suppress(OSError):  # A full disk only makes the next run slower.
            self._write(found)
        return found

    def _write(self, found: list[Registry]) -> None:
        folder = self._path.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        rows = [[registry.url, registry.samples, registry.ecosystem] for registry in found]
        temporary = self._path.with_suffix(f".{os.urandom(6).hex()}")
        temporary.write_text(json.dumps(rows), "utf-8")
        temporary.replace(self._path)

        for path in folder.glob("registries-*"):
            if time.time() - path.stat().st_mtime > _KEPT:
                path.unlink()
