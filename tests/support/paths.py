"""Where the repository, its virtual environment and the pinned tools are."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
TOOLS = ROOT / ".tools"
