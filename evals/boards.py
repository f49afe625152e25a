"""Drives one of the eval's boards through Tasuki's command line."""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from home import EvalError, Home

_UNFINISHED = ("triage", "todo", "ready", "running", "blocked", "review")
_SECONDS_TO_EXIT = 30
_TIMED_OUT = 124


class Board:
    """A board that has no unfinished task and no process once its `with` block has ended."""

    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self._folder = home.path / "boards" / name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._stop()
        except KeyboardInterrupt:  # Only the first Ctrl-C raises this.
            self._stop()
            raise

    def json(self, command: str, *args: str | Path) -> Any:
        """Run a command that must succeed, and return its JSON."""
        status, output, errors = self._tasuki(command, *args)
        if status:
            raise EvalError(f"`tasuki {command}` failed:\n{errors}")
        return json.loads(output)

    def wait(self, task_id: int, seconds: float) -> tuple[dict[str, Any], bool]:
        """Wait until a task ends or asks. Return it, and whether the time ran out first."""
        status, output, errors = self._tasuki("wait", str(task_id), f"--timeout={seconds:.0f}s")
        if not output.startswith("{"):
            raise EvalError(f"`tasuki wait` failed:\n{errors}")
        return json.loads(output), status == _TIMED_OUT

    def remove(self) -> None:
        """Remove what an interrupted eval has left of this board."""
        if self._folder.exists():
            self._stop()
            shutil.rmtree(self._folder)

    def _tasuki(self, command: str, *args: str | Path) -> tuple[int, str, str]:
        argv = [sys.executable, "-m", "tasuki", command, "--json", *args]
        done = self.home.run(*argv, board=self.name)
        return done.returncode, done.stdout, done.stderr.strip()

    def _stop(self) -> None:
        """Cancel every task. The dispatcher then exits, because it has nothing to do."""
        if not self._folder.exists():
            return
        self.json("cancel", *(f"--status={status}" for status in _UNFINISHED))
        _, alive = psutil.wait_procs(self._processes(), timeout=_SECONDS_TO_EXIT)
        for process in alive:
            print(f"Process {process.pid} of the board {self.name} still runs.", file=sys.stderr)

    def _processes(self) -> list[psutil.Process]:
        wanted = {"TASUKI_HOME": str(self.home.path), "TASUKI_BOARD": self.name}
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if wanted.items() <= process.environ().items():
                    found.append(process)
        return found
