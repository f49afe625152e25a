"""Makes a test's machine behave like a Mac, as far as Linux can. The processes are real."""

import shutil
import sys
from pathlib import Path

from support.files import python_importing_from
from support.paths import ROOT


def simulate_macos(tasuki):
    """Run Tasuki, with its workers, in a Python that lacks what macOS lacks. Return that Python."""
    folder = tasuki.folder / "python"
    python = python_importing_from(ROOT / "src", folder)
    if sys.platform == "linux":
        [packages] = folder.glob("lib/*/site-packages")
        shutil.copy(Path(__file__).with_name("macos_startup.py"), packages)
        (packages / "startup.pth").write_text("import macos_startup\n")  # It follows paths.pth.
    tasuki.program = [python, "-m", "tasuki"]
    return python
