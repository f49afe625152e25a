"""Writes the files that a test needs, and reads the commands in the manual."""

import re
import sysconfig
import textwrap
import venv

from support.paths import ROOT


def write(folder, files):
    """Write each text, without its common indentation, to its path in the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")


def shell_blocks(page):
    """Return the blocks of shell commands on a page of the manual."""
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def python_importing_from(first, folder):
    """Make a Python with Tasuki's dependencies that imports from `first`, and return its path."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "paths.pth").write_text(f"{first}\n{sysconfig.get_path('purelib')}\n")
    return str(folder / "bin/python")
