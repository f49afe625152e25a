"""The sandbox in which all the commands of one run are confined.

It is laid out when it is first asked about, and starts when a command needs it. After `stop`, both
happen again. Commands enter it through `shim.py`, so Tasuki and the agent start them like any other
program.
"""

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
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host import disk, environment, process_tree
from tasuki.host.environment import Env
from tasuki.sandbox import bubblewrap, layout, outside
from tasuki.sandbox.instance import Instance
from tasuki.sandbox.layout import Layout
from tasuki.sandbox.mounts import Mode, Mount, View
from tasuki.sandbox.process import BARE_PYTHON, SandboxProcess

if TYPE_CHECKING:
    from tasuki.sandbox.network.listeners import Network

_SHIM = Path(__file__).with_name("shim.py")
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
        """`folder` is the box's alone. It is created with each layout, and removed at each stop.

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
        self._instance: Instance | None = None

    @property
    def view(self) -> View:
        return self._laid_out().view

    @property
    def temp_folder(self) -> Path:
        """Return a folder that has the same path inside and outside. Inside it is /tmp as well."""
        self._laid_out()
        return self._folder / "tmp"

    @property
    def shims(self) -> Path:
        """Return a folder with the programs `bash` and `git`, which run the real ones inside.

        They wait until the sandbox is started.
        """
        # The agent sets such variables too, but the shim passes none of its own on.
        variables = {**self._owner.variables(), **environment.UNATTENDED}
        folder = self._folder / "bin"
        for name, options in (("bash", ["--notices"]), ("git", [])):
            command = shlex.join(self._shim_command([*options, name], variables))
            if not (folder / name).exists():
                folder.mkdir(exist_ok=True)
                (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
                (folder / name).chmod(0o700)
        return folder

    @property
    def granted_paths(self) -> list[Path]:
        return [Path(grant.target) for grant in self._laid_out().layout.grants if grant.is_path]

    @property
    def granted_for_writing(self) -> list[Path]:
        targets = self._laid_out().layout.granted(AccessKind.WRITE)
        return [Path(target).resolve() for target in targets]

    @property
    def has_died(self) -> bool:
        """Say whether the sandbox was killed while it was in use."""
        instance = self._instance
        if not instance or not instance.process:
            return False
        return not instance.process.is_running and instance is self._instance

    def variables(self) -> Env:
        return self._owner.variables()

    def variables_inside(self) -> Env:
        return layout.variables_inside(self._laid_out().layout, self.variables())

    def outside(self, env: Env) -> dict[str, str]:
        """Return variables with which a program outside finds no code in the workspace."""
        return outside.variables(self.workspace, env)

    def command(self, argv: Sequence[str], env: Env | None = None) -> list[str]:
        """Return a command line that runs `argv` inside, with these variables or the run's own."""
        if env is None:
            env = self._owner.variables()
        command = self._shim_command(argv, env)
        self.start()
        return command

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
        if not new:
            return
        with self._lock:
            self._added_mounts += new
            if self._instance and not self._instance.process:
                self._instance.add_mounts(new)
            else:
                self.stop()

    def remove_added_mounts(self) -> None:
        """Stop the sandbox, and let its next start have the usual view."""
        self.stop()
        self._added_mounts = []

    def connector(self, port: int) -> Callable[[], socket.socket]:
        """Return a function that connects to a port inside. It never starts the sandbox again."""
        process, _ = self._started()
        return partial(process.connect, port)

    def relays_port(self, port: int) -> bool:
        """Say whether a port inside leads to a service outside."""
        _, network = self._started()
        return port in network.ports

    def commands_started(self) -> int:
        instance = self._instance
        if not instance or not instance.process:
            return 0
        return instance.process.commands_started()

    def allows_host(self, host: str) -> bool:
        _, network = self._started()
        return network.allows_host(host)

    def refuse(self, access: SandboxAccess) -> None:
        """Record a refusal, and tell the agent about it after its next command."""
        if access in self._refused:
            return
        self._refused.add(access)
        self._owner.refused(access)

        instance = self._instance
        if instance and instance.process:
            self._notices.append(self.notice_for(access))
            instance.process.notify(self.notice_for(access))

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

        instance = self._instance
        if instance and instance.network:
            for access in refusals.find(output, instance.view, instance.network.ports):
                self.refuse(access)

    def start(self) -> None:
        """Start the sandbox, unless it runs. An agent's shims wait for this."""
        self._started()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the sandbox running during the block, and afterwards only if it was in use."""
        was_in_use = self._instance is not None
        try:
            self.start()
            yield
        finally:
            if not was_in_use:
                self.stop()

    def stop(self) -> None:
        """End every process inside, and discard all that was private to them."""
        with self._lock:
            instance, self._instance = self._instance, None
            if instance:
                instance.stop()
                disk.delete_folder_soon(self._folder)

    def _laid_out(self) -> Instance:
        with self._lock:
            if self.has_died:
                self.stop()
                raise ProgramKilled("sandbox.killed")
            if not self._instance:
                self._instance = self._lay_out()
            return self._instance

    def _lay_out(self) -> Instance:
        if not bubblewrap.program():
            raise ProgramFailed("sandbox.not_installed")
        # Nothing is reused, since a command may have put links where mounts are about to be made.
        disk.delete_folder(self._folder)
        (self._folder / "tmp").mkdir(parents=True)
        try:
            return Instance(self._folder, self._owner.lay_out(self._folder), self._added_mounts)
        except BaseException:
            disk.delete_folder(self._folder)
            raise

    def _started(self) -> tuple[SandboxProcess, "Network"]:
        with self._lock:
            instance = self._laid_out()
            if not instance.process:
                try:
                    instance.start(self.own_variables, self.refuse)
                except BaseException:
                    self.stop()
                    raise
            assert instance.process
            assert instance.network
            return instance.process, instance.network

    def _shim_command(self, argv: Sequence[str], env: Env) -> list[str]:
        self._show_virtual_env(env)
        with self._lock:
            instance = self._laid_out()
            variables = instance.variables_file(env)
        return [*BARE_PYTHON, str(_SHIM), str(instance.socket_path), str(variables), *argv]

    def _show_virtual_env(self, env: Env) -> None:
        """A package of a monorepo can have a virtual environment of its own."""
        virtual_env = env.get("VIRTUAL_ENV")
        if virtual_env and not self.view.can_read(Path(virtual_env)):
            self.add_mounts(layout.toolchain_mounts(self._laid_out().layout, env))
