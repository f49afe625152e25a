"""python -m tasuki.worker HOME BOARD RUN LIMITS. It inherits the run's lock, and holds it by staying alive."""

import json
import sys
from pathlib import Path

from tasuki.board import Board
from tasuki.domain.errors import RunEnded, TasukiError
from tasuki.domain.limits import Limits
from tasuki.host.folders import BoardFolder
from tasuki.worker.lifecycle import see_through

home, name, run, limits = sys.argv[1:]
try:
    see_through(Board(BoardFolder(Path(home), name), Limits(**json.loads(limits)), create=False), int(run))
except RunEnded:
    pass
except TasukiError as error:
    sys.exit(f"Worker of run {run}: {error}")
