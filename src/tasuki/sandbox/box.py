"""The sandbox in which all the commands of one run are confined.

It starts when it is first needed, and again after `stop`. Commands enter it through `shim.py`, so
Tasuki and the agent start them like any other program.
"""

import marshal
import os
import shlex
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tasuki.domain.errors import ProgramFailed, ProgramKilled
from tasuki.domain.sandbox import SandboxAccess
from tasuki.host import disk, environment, process_tree
from tasuki.host.environment import Env
from tasuki.sandbox import bubblewrap, layout, outside
from tasuki.sandbox.layout import Layout
from tasuki.sandbox.mounts import Mode, Mount, View
from tasuki.sandbox.process import BARE_PYTHON, SandboxProcess

if TYPE_CHECKING:
    from tasuki.sandbox.network.listeners import Network

_SHIM = Path(__file__).with_name("shim.py")
# An agent sets such variables so that no command waits for a key, but the shim passes none on.
_UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0"}
_NOTICE = (
    "[tasuki] The sandbox refused {kind} {target}. If you cannot do without it, call the tasuki "
    "tool `block` with a question, and name it in the argument `{argument}`.\n"
)
_ARGUMENTS_OF_BLOCK = {"host": "hosts", "read": "read", "write": "write", "port": "ports"}
_KINDS_IN_NOTICE = {
    "host": "the host",
    "read": "reading",
    "write": "writing to",
    "port": "the person's own service on the port",
}


class Owner(Protocol):
    """Says what a sandbox holds, and learns what it has refused."""

    def lay_out(self, folder: Path) -> Layout:
        """Describe the sandbox that is about to start. `folder` is empty, and lasts as long."""

    def variables(self) -> Env:
        """Return the variables for a command that is given none. This may run a command."""

    def refused(self, access: SandboxAccess) -> None:
        """Record a refusal. Any thread may call this."""


class Box:
    def __init__(self, folder: Path, workspace: Path, env: Env, owner: Owner) -> None:
        """`folder` is the box's alone. It is created at each start, and removed at each stop.

        `env` has the user's variables without any login. They say where the user's tools are.
        """
        self.workspace = workspace
        self.base_variables = env
        # These show which run the sandbox's own processes belong to.
        self.own_variables = environment.only(env, ["TASUKI_HOME", process_tree.VARIABLE])
        self.only_for_agent: Sequence[Path] = ()  # `around_agent` shows these, but no command.
        self._folder = folder
        self._owner = owner
        self._lock = threading.RLock()
        self._added_mounts: list[Mount] = []
        self._refused: set[SandboxAccess] = set()
        self._notices: list[str] = []
        self._running: _Running | None = None

    @property
    def view(self) -> View:
        return self._started().view

    @property
    def temp_folder(self) -> Path:
        """Return a folder that has the same path inside and outside. Inside it is /tmp as well."""
        self._started()
        return self._folder / "tmp"

    @property
    def shims(self) -> Path:
        """Return a folder with the programs `bash` and `git`, which run the real ones inside."""
        variables = {**self._owner.variables(), **_UNATTENDED}
        folder = self._folder / "bin"
        for name, options in (("bash", ["--notices"]), ("git", [])):
            command = shlex.join(self.command([*options, name], variables))
            if not (folder / name).exists():
                folder.mkdir(exist_ok=True)
                (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
                (folder / name).chmod(0o700)
        return folder

    @property
    def granted_paths(self) -> list[Path]:
        return [Path(grant.target) for grant in self._started().layout.grants if grant.is_path]

    @property
    def has_died(self) -> bool:
        """Say whether the sandbox was killed while it was in use."""
        running = self._running
        return running is not None and not running.process.is_running and running is self._running

    def variables(self) -> Env:
        return self._owner.variables()

    def variables_inside(self) -> Env:
        return layout.variables_inside(self._started().layout, self.variables())

    def outside(self, env: Env) -> dict[str, str]:
        """Return variables with which a program outside finds no code in the workspace."""
        return outside.variables(self.workspace, env)

    def command(self, argv: Sequence[str], env: Env | None = None) -> list[str]:
        """Return a command line that runs `argv` inside, with these variables or the run's own."""
        if env is None:
            env = self._owner.variables()
        self._show_virtual_env(env)

        with self._lock:
            running = self._started()
            variables = layout.variables_inside(running.layout, env)
            data = marshal.dumps({os.fsencode(k): os.fsencode(v) for k, v in variables.items()})
            if data not in running.variable_files:
                path = self._folder / f"variables-{len(running.variable_files)}"
                path.write_bytes(data)
                running.variable_files[data] = str(path)
        socket_path = str(self._folder / "socket")
        return [*BARE_PYTHON, str(_SHIM), socket_path, running.variable_files[data], *argv]

    def around_agent(self, argv: Sequence[str], own_mounts: Iterable[Mount]) -> list[str]:
        """Return a command line that gives an agent's program the same view, and its own files.

        It keeps the network outside, where its model is. It can still use the shims.
        """
        needed = [
            Mount(self._folder, Mode.READ),
            Mount(Path(os.path.realpath("/etc/resolv.conf")), Mode.READ),
            *(Mount(path, Mode.READ) for path in self.only_for_agent),
        ]
        view = View([*needed, *self.view.mounts, *own_mounts])
        return [*bubblewrap.command_line(view, None), "--share-net", "--die-with-parent", *argv]

    def add_mounts(self, mounts: Iterable[Mount]) -> None:
        """Change the view. A running sandbox is stopped for that, so call this before the rest."""
        new = [mount for mount in mounts if mount not in self._added_mounts]
        if new:
            self.stop()
            self._added_mounts += new

    def remove_added_mounts(self) -> None:
        """Stop the sandbox, and let its next start have the usual view."""
        self.stop()
        self._added_mounts = []

    def connector(self, port: int) -> Callable[[], socket.socket]:
        """Return a function that connects to a port inside. It never starts the sandbox again."""
        return partial(self._started().process.connect, port)

    def commands_started(self) -> int:
        return self._started().process.commands_started()

    def allows_host(self, host: str) -> bool:
        return self._started().network.allows_host(host)

    def refuse(self, access: SandboxAccess) -> None:
        """Record a refusal, and tell the agent about it after its next command."""
        if access in self._refused:
            return
        self._refused.add(access)
        self._owner.refused(access)

        running = self._running
        if running:
            self._notices.append(self.notice_for(access))
            running.process.notify(self.notice_for(access))

    @staticmethod
    def notice_for(access: SandboxAccess) -> str:
        """Tell an agent what was refused, and how to ask for it."""
        kind, argument = _KINDS_IN_NOTICE[access.kind], _ARGUMENTS_OF_BLOCK[access.kind]
        return _NOTICE.format(kind=kind, target=access.target, argument=argument)

    def take_notices(self) -> str:
        """Return the new notices of refusals, for an agent that does not use the shim `bash`."""
        count = len(self._notices)  # Another thread may add one meanwhile.
        return "".join(self._notices.pop(0) for _ in range(count))

    def notice_refusals(self, output: str) -> None:
        """Record the files and ports that a command's output shows it was refused."""
        from tasuki.sandbox import refusals

        running = self._running
        if running:
            for access in refusals.find(output, running.view, running.network.ports):
                self.refuse(access)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the sandbox running during the block, and afterwards only if it ran before."""
        was_running = self._running is not None
        try:
            self._started()
            yield
        finally:
            if not was_running:
                self.stop()

    def stop(self) -> None:
        """End every process inside, and discard all that was private to them."""
        with self._lock:
            running, self._running = self._running, None
            if running:
                running.network.close()
                running.process.stop()
                disk.delete_folder(self._folder)

    def _started(self) -> "_Running":
        with self._lock:
            if self.has_died:
                self.stop()
                raise ProgramKilled("sandbox.killed")
            if not self._running:
                self._running = self._start()
            return self._running

    def _start(self) -> "_Running":
        if not bubblewrap.program():
            raise ProgramFailed("sandbox.not_installed")
        if not bubblewrap.has_overlay():
            return self._start_once(overlays=False)
        try:
            return self._start_once(overlays=True)
        except ProgramKilled:
            raise
        except ProgramFailed:  # Overlays do not work on every kernel and file system.
            return self._start_once(overlays=False)

    def _start_once(self, *, overlays: bool) -> "_Running":
        # Nothing is reused, since a command may have put links where mounts are about to be made.
        disk.delete_folder(self._folder)
        (self._folder / "tmp").mkdir(parents=True)
        overlay_folder = None
        if overlays:
            overlay_folder = self._folder / "overlays"
        try:
            described = self._owner.lay_out(self._folder)
            view = layout.view_of(described, self._folder, self._added_mounts, overlays=overlays)
            argv = bubblewrap.command_line(view, overlay_folder)
            process = SandboxProcess(argv, self.own_variables, self._folder / "socket")

            # The network's code and settings are read while bubblewrap makes its mounts.
            from tasuki.sandbox.network.listeners import Network

            network = Network(described, self.refuse)
            process.wait_until_ready()
            network.open(process.new_socket)
        except BaseException:
            disk.delete_folder(self._folder)
            raise
        return _Running(described, view, process, network)

    def _show_virtual_env(self, env: Env) -> None:
        """A package of a monorepo can have a virtual environment of its own."""
        virtual_env = env.get("VIRTUAL_ENV")
        if virtual_env and not self.view.can_read(Path(virtual_env)):
            self.add_mounts(layout.toolchain_mounts(self._started().layout, env))


class _Running:
    """What belongs to one start of the sandbox."""

    def __init__(
        self, described: Layout, view: View, process: SandboxProcess, network: "Network"
    ) -> None:
        self.layout = described
        self.view = view
        self.process = process
        self.network = network
        self.variable_files: dict[bytes, str] = {}  # The key is the file's content.
