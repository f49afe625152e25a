"""Decides which files and variables the commands in a sandbox get."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host import ports_in_use
from tasuki.host.environment import Env
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount, View
from tasuki.sandbox.network import proxy_settings
from tasuki.sandbox.user_tools import caches, credentials, tool_settings, toolchains

_OWN_PROGRAMS = Path(sys.executable).parent


@immutable
class Layout:
    """What is particular to the sandbox of one workspace."""

    workspace: Path
    mounts: Sequence[Mount]  # These show the workspace, its git and the run's given files.
    hidden: Sequence[Path]  # These never show, although a folder above them may.
    grants: Sequence[SandboxAccess]
    env: Env  # The run has these variables outside. They say where the user's tools are.
    variables: Env  # Every command gets these.
    cache_folder: Path
    checkout: Path | None  # Its committed lock files name the hosts that packages come from.

    def granted(self, kind: AccessKind) -> list[str]:
        return [grant.target for grant in self.grants if grant.kind is kind]

    @property
    def open_to_runs(self) -> list[Path]:
        """Return the folders that this run can change, or that an earlier one could."""
        folders = [self.workspace, *map(Path, self.granted(AccessKind.WRITE))]
        if self.checkout:
            folders.append(self.checkout)
        return [folder.resolve() for folder in folders]


def view_of(layout: Layout, folder: Path, added: Iterable[Mount], *, overlays: bool) -> View:
    """Return all the mounts of a sandbox, whose own files are in `folder`."""
    env = layout.env
    temp_folder = folder / "tmp"

    mounts = [
        *_system_mounts(),
        *places.mount_at(Path(env.get("HOME") or Path.home()), Mode.EMPTY),
        Mount(Path("/var/tmp"), Mode.EMPTY),
        Mount(Path("/tmp"), Mode.WRITE, temp_folder),
        Mount(temp_folder, Mode.WRITE),
        *toolchain_mounts(layout, {**env, "PATH": f"{env.get('PATH', '')}:{_OWN_PROGRAMS}"}),
        *_tasuki_mounts(),
    ]
    granted = _granted_mounts(layout)
    particular = [*granted, *layout.mounts, *added]

    for_tools = [
        *caches.mounts(env, layout.cache_folder, overlays, layout.open_to_runs),
        *tool_settings.mounts(env, folder / "settings", layout.open_to_runs),
    ]
    mounts += _fitting(for_tools, View([*mounts, *particular]), layout)

    view = View([*mounts, *particular])
    hidden = [*layout.hidden, *filter(view.can_read, credentials.hidden({**os.environ, **env}))]
    hidden += _sockets_of_services(view, layout)
    hiding = [Mount(path, Mode.HIDDEN) for path in hidden]
    return View([*mounts, *hiding, *particular])  # A grant of the very path shows it after all.


def toolchain_mounts(layout: Layout, env: Env) -> list[Mount]:
    """Return the mounts that show the programs which these variables name."""
    return _outside_workspace(layout, toolchains.mounts(env, layout.open_to_runs))


def variables_inside(layout: Layout, env: Env) -> dict[str, str]:
    """Return the variables for a command that would have `env` outside."""
    variables = tool_settings.without_secrets(env)
    variables |= caches.variables(env)
    variables |= proxy_settings.variables(env=variables)
    variables["TMPDIR"] = "/tmp"
    variables.pop("XDG_RUNTIME_DIR", None)
    return variables | dict(layout.variables)


def _system_mounts() -> Iterator[Mount]:
    for folder in map(Path, places.SYSTEM_FOLDERS):
        if folder.is_symlink():
            yield Mount(folder, Mode.LINK, folder.readlink())
        elif folder.is_dir():
            yield Mount(folder, Mode.READ)


def _tasuki_mounts() -> Iterator[Mount]:
    """Show Tasuki itself, for the server and for the `tasuki` command of a run.

    It is read-only even where it lies in the workspace, because the next worker runs it outside.
    """
    package = str(Path(__file__).parents[1])
    installed = [folder for folder in sys.path if folder.endswith("-packages")]
    yield from places.follow(Path(sys.executable))[1]
    for folder in (sys.prefix, sys.base_prefix, package, *installed):
        path = Path(folder)
        if not places.is_system(path):
            yield from places.mount_at(path, Mode.READ)


def _granted_mounts(layout: Layout) -> list[Mount]:
    """Return the mounts for reading first, so that a path with both grants can be written."""
    readable = [Path(target) for target in layout.granted(AccessKind.READ)]
    writable = [Path(target) for target in layout.granted(AccessKind.WRITE)]
    open_to_runs = [layout.workspace, *(path.resolve() for path in writable)]

    mounts = []
    for mode, paths in ((Mode.READ, readable), (Mode.WRITE, writable)):
        for path in paths:
            if places.is_redirected(path, open_to_runs):
                continue
            if mode is Mode.WRITE:
                with suppress(OSError):  # A tool's cache may not exist before its first use.
                    path.mkdir(parents=True)
            mounts += places.mount_at(path, mode)
    return mounts


def _fitting(for_tools: list[Mount], others: View, layout: Layout) -> list[Mount]:
    """Return those of the tools' caches and settings that can be added to the other mounts."""
    if not Path(layout.env.get("HOME", "/")).resolve().is_relative_to(layout.workspace):
        for_tools = _outside_workspace(layout, for_tools)
    above_others = {parent for mount in others.mounts for parent in mount.path.parents}

    fitting = []
    for mount in for_tools:
        if others.outside_path(mount.path) == mount.path and not mount.path.exists():
            continue  # bubblewrap would create it among the user's own files, or fail to.
        if mount.mode is Mode.WRITE and mount.path in above_others:
            continue  # Nothing is mounted in a cache that other runs can change meanwhile.
        fitting.append(mount)
    return fitting


def _sockets_of_services(view: View, layout: Layout) -> Iterator[Path]:
    """Yield the sockets that would show, unless granted. A read-only mount does not stop them."""
    granted = [Path(target).resolve() for target in layout.granted(AccessKind.WRITE)]
    for path in ports_in_use.unix_sockets():
        is_granted = any(path.is_relative_to(folder) for folder in granted)
        if not is_granted and view.outside_path(path) == path and path.is_socket():
            yield path


def _outside_workspace(layout: Layout, mounts: Iterable[Mount]) -> list[Mount]:
    return [mount for mount in mounts if not mount.path.is_relative_to(layout.workspace)]
