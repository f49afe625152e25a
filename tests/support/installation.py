"""An installed Tasuki that a test can upgrade in place."""

import shutil
import subprocess

import pytest

from support.files import python_importing_from
from support.paths import ROOT

RELEASED_COMMIT = "f2c4b0d"


class Installation:
    """A Python whose `tasuki` package can be replaced."""

    def __init__(self, tasuki):
        self.source = tasuki.folder / "installed/src"
        self.source.mkdir(parents=True)
        python = python_importing_from(self.source, tasuki.folder / "venv")
        tasuki.program = [python, "-m", "tasuki"]

    def install_the_release(self):
        archive = ["git", "archive", RELEASED_COMMIT, "src"]
        files = subprocess.run(archive, cwd=ROOT, capture_output=True)
        if files.returncode:
            pytest.skip("This copy of the repository does not have the released commit.")
        subprocess.run(["tar", "x"], cwd=self.source.parent, input=files.stdout, check=True)

    def install_this_version(self):
        shutil.rmtree(self.source)
        shutil.copytree(ROOT / "src", self.source)
