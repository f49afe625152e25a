"""Writes bubblewrap's command lines, and finds out whether it can start on this machine."""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tasuki.domain.errors import ProgramKilled
from tasuki.host import processes
from tasuki.sandbox import outside
from tasuki.sandbox.mounts import Mode, Mount, View

# Root would keep its capabilities inside without --cap-drop.
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL")
_KERNEL_FOLDERS = ("--dev", "/dev", "--proc", "/proc")
_OVERLAY_VERSION = (0, 11)
_TEMP = Path("/tmp")


@cache
def program() -> str | None:
    """Return the path of bubblewrap, or None if it is not installed."""
    if sys.platform != "linux":
        return None
    path = outside.path_for_system_programs(None, os.environ.get("PATH", os.defpath))
    return shutil.which("bwrap", path=path)


@cache
def trial(isolation: tuple[str, ...] = _ISOLATION) -> str | None:
    """Start an empty sandbox. Return None if that works, and otherwise what bubblewrap said.

    That is "" if it is not installed. The real options are used, because some systems allow
    namespaces and refuse only a new /proc.
    """
    bwrap = program()
    if not bwrap:
        return ""
    argv = [bwrap, *isolation, "--ro-bind", "/", "/", *_KERNEL_FOLDERS, "/bin/sh", "-c", ":"]
    result = processes.capture(argv, Path("/"), {})
    if processes.was_killed(result.returncode):  # That says nothing about this machine.
        raise ProgramKilled("sandbox.killed")
    if result.returncode == 0:
        return None
    return result.stderr.decode(errors="replace").strip() or f"exit status {result.returncode}"


@cache
def has_overlay() -> bool:
    """Say whether this bubblewrap has the options that `Mode.OVERLAY` needs."""
    bwrap = program()
    if not bwrap:
        return False
    version = processes.capture([bwrap, "--version"], Path("/"), {}).stdout.split()[-1:]
    numbers = [int(part) for part in b"".join(version).split(b".") if part.isdigit()]
    return tuple(numbers) >= _OVERLAY_VERSION


def command_line(view: View, overlay_folder: Path | None) -> list[str]:
    """Return the start of a command line that shows only this view, and has no network.

    The changes to overlays are kept in `overlay_folder`. Without one, overlays are read-only.
    """
    argv = [program() or "bwrap", *_ISOLATION, *_KERNEL_FOLDERS]
    read_only_afterwards = ["/"]  # Otherwise a write outside the view would seem to succeed.
    for number, mount in enumerate(_safe_mounts(view)):
        if mount.mode is Mode.OVERLAY and overlay_folder:
            argv += _overlay_options(mount, overlay_folder / str(number))
        elif mount.mode is Mode.HIDDEN and not mount.path.is_file() and not _is_special(mount.path):
            argv += ["--tmpfs", str(mount.path)]
            read_only_afterwards.append(str(mount.path))
        else:
            argv += _options(mount)

    for path in read_only_afterwards:
        argv += ["--remount-ro", path]
    return argv


def _options(mount: Mount) -> list[str]:
    source, inside = str(mount.outside), str(mount.path)
    match mount.mode:
        case Mode.WRITE if mount.outside.is_relative_to("/dev"):
            return ["--dev-bind-try", source, inside]
        case Mode.WRITE:
            return ["--bind-try", source, inside]
        case Mode.EMPTY:
            return ["--tmpfs", inside]
        case Mode.HIDDEN:
            return ["--ro-bind", os.devnull, inside]
        case Mode.LINK:
            return ["--symlink", source, inside]
        case _:
            return ["--ro-bind-try", source, inside]


def _overlay_options(mount: Mount, folder: Path) -> list[str]:
    changes, work = folder / "changes", folder / "work"
    changes.mkdir(parents=True)
    work.mkdir()
    source = ["--overlay-src", str(mount.outside)]
    return [*source, "--overlay", str(changes), str(work), str(mount.path)]


def _is_special(path: Path) -> bool:
    return path.exists() and not path.is_dir()


def _safe_mounts(view: View) -> Iterator[Mount]:
    """Yield the mounts in order, with care for those that lie in a folder that runs can change.

    One that would be made through a link there is left out, since the link could lead anywhere.
    For the others, each folder on the way is mounted on itself. A command could otherwise rename
    that folder, and put files of its own where the mount was.
    """
    fixed_folders: set[Path] = set()
    for mount in view.mounts:
        parent = view.mount_of(mount.path.parent)
        if not parent or parent.mode not in (Mode.WRITE, Mode.OVERLAY) or parent.path == _TEMP:
            yield mount
            continue

        relative = mount.path.relative_to(parent.path)
        on_the_way = list(reversed(relative.parents[:-1]))
        if any((parent.outside / name).is_symlink() for name in [*on_the_way, relative]):
            continue
        for name in on_the_way:
            if parent.mode is Mode.WRITE and parent.path / name not in fixed_folders:
                fixed_folders.add(parent.path / name)
                yield Mount(parent.path / name, Mode.WRITE, parent.outside / name)
        yield mount
