"""How long after a worker is killed its run is on record as crashed, with its process tree gone."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tasuki.board import Board
from tasuki.domain.tasks import Draft, Orders
from tasuki.host.folders import BoardFolder

ROUNDS = 30


def one_kill(board):
    task = board.add(Draft("sleep", orders=Orders(command="echo up; sleep 600", attempts=1)))
    while not any(run.activity for run in board.timeline(task)[0][1]):
        time.sleep(0.02)
    [run] = board.timeline(task)[0][1]
    killed = board.now()
    os.kill(run.pid, signal.SIGKILL)
    while not (ended := board.run(run.id).ended_at):
        time.sleep(0.02)
    return ended - killed


with tempfile.TemporaryDirectory() as home, Board(BoardFolder(Path(home).resolve(), "default")) as board:
    env = {"TASUKI_HOME": home, "PATH": os.defpath}
    with subprocess.Popen(
        [sys.executable, "-m", "tasuki", "dispatch"], env=env, stderr=subprocess.DEVNULL
    ) as dispatcher:
        try:
            times = [one_kill(board) for _ in range(ROUNDS)]
        finally:
            dispatcher.terminate()
print(f"{ROUNDS} kills: median {statistics.median(times):.0f} ms, longest {max(times)} ms")
