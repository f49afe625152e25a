"""Runs `tasuki` and all that it starts under an ordinary user id, even if the tests run as root."""

import os
import stat
import sys
from pathlib import Path

from support.paths import ROOT, TOOLS
from support.requirements import require_program

NOBODY = 65534


def become_ordinary_user(tasuki):
    """Give the machine's files to `nobody`, and run its later `tasuki` commands as that user.

    This is a real other user id, with no user namespace and no capability. Python and the test's
    folder may lie below folders that only root can enter. So each command gets a mount namespace
    in which such a folder is open, and holds nothing else.
    """
    if os.geteuid() != 0:
        return
    for path in [tasuki.folder, *tasuki.folder.rglob("*")]:
        os.lchown(path, NOBODY, NOBODY)

    needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ROOT, TOOLS)]
    closed_folders = {path: _closed_ancestor(path) for path in [*needed, tasuki.folder]}
    argv = [require_program("bwrap"), "--dev-bind", "/", "/"]
    for folder in set(closed_folders.values()) - {None}:
        argv += ["--tmpfs", folder]
    for path, folder in closed_folders.items():
        if folder:
            argv += ["--dir", path, "--bind", path, path]

    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
    tasuki.program = [*argv, require_program("setpriv"), *user, *tasuki.program]


def _closed_ancestor(path):
    for folder in reversed(path.parents):
        if not folder.stat().st_mode & stat.S_IXOTH:
            return folder
    return None
