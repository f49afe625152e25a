"""python -m tasuki.worker HOME BOARD RUN LIMITS LOCK. It inherits the run's lock, and holds it by staying alive."""

import json
import os
import sys
from pathlib import Path

from tasuki.board import Board
from tasuki.domain.errors import RunEnded, TasukiError
from tasuki.domain.limits import Limits
from tasuki.host.folders import DATABASE, BoardFolder
from tasuki.worker.execution import STORAGE_TIMEOUT, execute_run

home, name, run, limits, lock = sys.argv[1:]
try:
    folder = BoardFolder(Path(home), name, os.environ.get(DATABASE) or None)
    execute_run(
        Board(folder, Limits(**json.loads(limits)), create=False, timeout=STORAGE_TIMEOUT),
        int(run),
        int(lock),
    )
except RunEnded:
    pass
except TasukiError as error:
    sys.exit(f"Worker of run {run}: {error}")
