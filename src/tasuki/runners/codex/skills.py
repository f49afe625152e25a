"""Tells where Codex's skills are, and leads it to those that it would miss in a run.

Codex reads a repository's skills through its executor, so no link in one leaves the sandbox.
"""

import os
from pathlib import Path

from tasuki.host.environment import Env
from tasuki.runners.codex import instructions, project
from tasuki.runners.codex.providers import codex_home
from tasuki.runners.jsonrpc import Peer
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder
from tasuki.sandbox.mounts import Mode, Mount

_BESIDE_SETTINGS = ".codex/skills"
_SHARED = ".agents/skills"


def of_user(env: Env) -> list[Path]:
    return [codex_home(env) / "skills", home_folder(env) / _SHARED]


def links(turn: Turn) -> list[Mount]:
    """Return links, for the sandbox only, from Codex's project folder to the workspace's skills."""
    folders = _in_subfolders(turn)
    if os.path.lexists(turn.workspace / _BESIDE_SETTINGS):
        folders.append(turn.workspace / _BESIDE_SETTINGS)

    parent = project.folder(turn) / _BESIDE_SETTINGS
    return [Mount(parent / str(number), Mode.LINK, path) for number, path in enumerate(folders)]


def add_without_sandbox(peer: Peer, turn: Turn) -> None:
    """Name the subfolders' skills to a Codex that works at the top of the workspace."""
    folders = _in_subfolders(turn)
    if folders:
        peer.call("skills/extraRoots/set", extraRoots=[str(folder) for folder in folders])


def _in_subfolders(turn: Turn) -> list[Path]:
    folders = []
    for subfolder in instructions.subfolders(turn):
        folders += [turn.workspace / subfolder / name for name in (_BESIDE_SETTINGS, _SHARED)]
    return [folder for folder in folders if os.path.lexists(folder)]
