"""The two programs, each with a home of its own and a board of a given shape."""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from support.files import write
from support.machine import Machine
from support.paths import ROOT

from tasuki.board import Board
from tasuki.board.tasks.batches import add_batch
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.imported import ImportedEvent, ImportedHistory, ImportedRun
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import TaskConfig
from tasuki.host.folders import BoardFolder

HERMES = ROOT / ".tools/hermes/bin"


def timed(function, *args, **options):
    began = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - began


class Tasuki(Machine):
    def __init__(self, folder, done=0, ready=0, waiting=0, command="true"):
        folder.mkdir()
        super().__init__(folder)
        self.board = Board(BoardFolder(self.home, "default"))
        now = self.board.now()
        history = [ImportedEvent(kind, {}, now) for kind in ("claimed", "completed")]
        past = ImportedHistory(
            Status.DONE,
            runs=[ImportedRun(1, "command", Ending(Outcome.COMPLETED, "Done."), now, now)],
            events=history,
        )
        config, total = TaskConfig(command=command), done + ready + waiting

        def row(number):
            after = (done + number % ready + 1,) if number >= done + ready else ()
            draft = NewTask(f"Task {number}", "x" * 200, config, after=after)
            return replace(draft, history=past if number < done else None)

        for start in range(0, total, 50_000):
            add_batch(
                self.board, [row(number) for number in range(start, min(start + 50_000, total))]
            )

    def command(self, *args):
        subprocess.run(
            [*self.program, *args], env=self.env, cwd=self.folder, capture_output=True, check=True
        )

    @contextmanager
    def dispatching(self, *options):
        try:
            dispatcher = self.start("dispatch", *options)
            time.sleep(1)
            yield psutil.Process(dispatcher.pid)
        finally:
            self.shut_down()


class Hermes:
    def __init__(self, folder, done=0, ready=0, waiting=0):
        folder.mkdir()
        self.folder = folder
        self.env = {
            "HOME": str(folder),
            "HERMES_HOME": str(folder / "home"),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        self._side = [HERMES / "python", Path(__file__).with_name("hermes_side.py")]
        self.ask("fill", done, ready, waiting)

    def ask(self, *args):
        done = subprocess.run(
            [*self._side, *map(str, args)], env=self.env, capture_output=True, check=True
        )
        return json.loads(done.stdout)

    def command(self, *args):
        said = subprocess.run(
            [HERMES / "hermes", "kanban", *args], env=self.env, capture_output=True, check=True
        )
        assert b"t_" in said.stdout, said  # its exit status says nothing

    @contextmanager
    def dispatching(self, setting, sleeps=False):
        """`default` and `floor` are its gateway, at 60 s and 1 s. `best` is its deprecated daemon, at 0.01 s."""
        worker = "exec sleep 600" if sleeps else f"exec {' '.join(map(str, self._side))} work"
        config = "kanban:\n  dispatch_interval_seconds: 1\n" * (setting == "floor")
        write(self.folder, {"worker": f"#!/bin/sh\n{worker}\n", "home/config.yaml": config})
        (self.folder / "worker").chmod(0o755)
        env = self.env | {"HERMES_BIN": str(self.folder / "worker")}
        env |= {} if setting == "default" else {"HERMES_KANBAN_CRASH_GRACE_SECONDS": "0"}
        how = (
            ["kanban", "daemon", "--force", "--interval", "0.01"]
            if setting == "best"
            else ["gateway", "run"]
        )
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen([HERMES / "hermes", *how], env=env, **quiet) as process:
            try:
                time.sleep(15)
                yield psutil.Process(process.pid)
            finally:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
