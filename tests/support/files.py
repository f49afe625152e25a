"""Writes the files that a test needs, and reads the commands in the manual."""

import re
import sysconfig
import textwrap
import venv

from support.paths import ROOT


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")


def shell_blocks(page):
    """The shell commands of a page of the manual."""
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def python_importing_from(first, folder):
    """A Python with our dependencies, which imports from `first` and not from this clone."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "paths.pth").write_text(f"{first}\n{sysconfig.get_path('purelib')}\n")
    return str(folder / "bin/python")
