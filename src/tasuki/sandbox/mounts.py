"""Describes the files that a sandbox shows. Whatever no mount shows does not exist inside."""

import os
from collections.abc import Iterable
from enum import Enum, auto
from itertools import takewhile
from pathlib import Path

from tasuki.domain.immutable import immutable

_MOST_LINKS = 40  # Linux gives up after as many.


class Mode(Enum):
    READ = auto()
    WRITE = auto()
    OVERLAY = auto()  # It can be changed inside, but the changes stay private to the sandbox.
    EMPTY = auto()  # It is an empty folder that can be written, and is discarded afterwards.
    HIDDEN = auto()  # It is an empty file or folder that cannot be changed.
    LINK = auto()  # It is a symbolic link to `source`, as it is outside.


@immutable
class Mount:
    path: Path  # It appears at this path inside.
    mode: Mode
    source: Path | None = None  # It is this path outside. The default is the same path.

    @property
    def outside(self) -> Path:
        return self.source or self.path


class View:
    """All the mounts of a sandbox.

    The mount that is nearest to a path decides about it. Of two at one path, the later one does.
    """

    def __init__(self, mounts: Iterable[Mount]) -> None:
        self._by_parts = {mount.path.parts: mount for mount in mounts}

    @property
    def mounts(self) -> list[Mount]:
        """Return the mounts in the order in which they must be made: parents come first."""
        needed = [mount for mount in self._by_parts.values() if not self._is_needless(mount)]
        return sorted(needed, key=lambda mount: mount.path.parts)

    def _is_needless(self, mount: Mount) -> bool:
        """Say whether the mount of a folder above shows this already. Each one delays the start."""
        if mount.mode is Mode.LINK:
            return self.outside_path(mount.path.parent) == mount.path.parent
        above = self.mount_of(mount.path.parent)
        if not above or above is mount or above.source or mount.source:
            return False
        return mount.mode is Mode.READ and above.mode is Mode.READ

    def mount_of(self, path: Path) -> Mount | None:
        """Return the mount that decides about a path inside. Links are not followed."""
        parts = path.parts
        while parts and parts not in self._by_parts:
            parts = parts[:-1]
        return self._by_parts.get(parts)

    def outside_path(self, path: Path) -> Path | None:
        """Return where a path inside really is, or None if it is nowhere outside."""
        mount = self.mount_of(path)
        if not mount or mount.mode in (Mode.EMPTY, Mode.HIDDEN):
            return None
        if not mount.source:
            return path
        return mount.source / path.relative_to(mount.path)

    def follow(self, path: Path) -> Path:
        """Return where an absolute path leads inside, where a link can mean another file.

        A path that leaves the view is followed no further, because its links are unknown there.
        """
        real_path = Path("/")
        remaining = list(path.parts)
        links_left = _MOST_LINKS
        while remaining:
            real_path = Path(os.path.normpath(real_path / remaining.pop(0)))
            target = self._link_target(real_path)
            if target and not links_left:
                return Path("/")
            if target:
                links_left -= 1
                real_path = real_path.parent
                remaining[:0] = target.parts
            elif not self.outside_path(real_path) and not self._leads_to_mount(real_path):
                return real_path.joinpath(*takewhile(lambda name: name != "..", remaining))
        return real_path

    def _link_target(self, path: Path) -> Path | None:
        mount = self._by_parts.get(path.parts)
        if mount and mount.mode is Mode.LINK:
            return mount.source
        outside = self.outside_path(path)
        if mount or not outside:
            return None
        try:
            return outside.readlink()
        except (OSError, ValueError):
            return None

    def _leads_to_mount(self, folder: Path) -> bool:
        return any(parts[: len(folder.parts)] == folder.parts for parts in self._by_parts)

    def can_read(self, path: Path) -> bool:
        """Say whether commands can read the file that has this path outside. Links are followed."""
        real_path = _real(path)
        return self.outside_path(real_path) == real_path

    def can_write(self, path: Path) -> bool:
        """Say whether commands can change the file that has this path outside."""
        real_path = _real(path)
        mount = self.mount_of(real_path)
        is_shown = self.outside_path(real_path) == real_path
        return mount is not None and mount.mode is Mode.WRITE and is_shown


def _real(path: Path) -> Path:
    """Follow all links. If a command replaces one meanwhile, give `/`, which no view shows."""
    try:
        return Path(os.path.realpath(path))
    except OSError:
        return Path("/")
