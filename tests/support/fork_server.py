"""Starts Tasuki's processes by forking an interpreter that has already imported Tasuki.

A new interpreter needs about 0.1 seconds to import Tasuki, and the tests start many thousands. A
fork is still a process of its own that runs Tasuki's real entry point. It gets the caller's
folder, environment, descriptors, resource limits and network. When it starts a dispatcher or a
worker, it asks the same server for that process.

A fork cannot show a fault in Tasuki's start-up, such as a missing import, because every module is
already loaded. `make trials` therefore runs the `smoke` tests again with `--no-fork`.
"""

import atexit
import contextlib
import ctypes
import fcntl
import functools
import gc
import importlib
import importlib.metadata
import os
import pickle
import pkgutil
import resource
import runpy
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

# Few processes need these parts of Tasuki, and their large libraries would slow down every fork.
NOT_PRELOADED = {"__main__", "web", "mcp", "sdk_client", "sdk_transports", "ray", "postgres"}
NOT_PRELOADED |= {"model_service", "fetch_script"}
# These commands do need such a part.
LARGE_COMMANDS = {"serve": "tasuki.web", "mcp": "tasuki.mcp"}
# Tasuki imports these libraries only when it needs them, which is often.
PRELOADED_LIBRARIES = ["dotenv", "encodings.utf_8_sig", "hashlib", "psutil", "tomllib", "yaml"]

PYTHON = [sys.executable, "-P", "-E", "-X", "utf8"]
PYTHON_MODULE = [*PYTHON, "-m"]
RESOURCES = range(16)  # Linux has this many resource limits, and Python does not name them all
LARGEST_REQUEST = 1 << 17
CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None)
_STARTING_A_SERVER = threading.Lock()


@dataclass
class Request:
    """Describes a process to start. The descriptors themselves travel beside it on the socket."""

    argv: list[str]  # The module comes first.
    cwd: str
    env: dict[str, str]
    descriptor_numbers: list[int]
    resource_limits: list[tuple[int, int]]


class ForkedProcess(subprocess.Popen):
    """A `Popen` of `python -m MODULE ...` whose process comes from the server at `address`.

    It replaces one private method of `Popen`, and so inherits the handling of pipes and text.
    """

    def __init__(self, address, args, resource_limits=None, **options):
        self._address = address
        self._resource_limits = resource_limits or {}
        super().__init__(args, **options)

    def _execute_child(self, args, _executable, _preexec, _close_fds, pass_fds, cwd, env, *rest):
        pipe_ends = rest[3:9]
        stdin, _, _, stdout, _, stderr = pipe_ends
        descriptors = {number: number for number in (0, 1, 2, *pass_fds)}
        for number, descriptor in enumerate((stdin, stdout, stderr)):
            if descriptor != -1:
                descriptors[number] = descriptor
        request = Request(
            argv=args[len(PYTHON_MODULE) :],
            cwd=str(cwd or Path.cwd()),
            env=dict(os.environ if env is None else env),
            descriptor_numbers=list(descriptors),
            resource_limits=[
                self._resource_limits.get(number) or resource.getrlimit(number)
                for number in RESOURCES
            ],
        )
        self._connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._connection.connect(self._address)
        with Path("/proc/thread-self/ns/net").open("rb") as network:
            attached = [network.fileno(), *descriptors.values()]
            socket.send_fds(self._connection, [pickle.dumps(vars(request))], attached)
        self._close_pipe_fds(*pipe_ends)
        self.pid = self._receive(b"pid")

    def _receive(self, what):
        label, _, number = self._connection.recv(100).partition(b" ")
        assert label == what, "the fork server failed, and wrote the reason to stderr"
        return int(number)

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None:
            seconds = None if timeout is None else max(timeout, 0)
            if not select.select([self._connection], [], [], seconds)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._receive(b"status")
            self._connection.close()
        return self.returncode


class ForkServer:
    """Forks `tasuki` commands for as long as the `with` block lasts. It works only on Linux.

    A command in LARGE_COMMANDS has a server process of its own, so that the others stay small.
    With `postgres`, the servers also load the code for that database.
    """

    def __init__(self, postgres=False):
        self._extra_modules = ["tasuki.store.postgres"] if postgres else []

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="forks-")
        self._servers = {}
        return self

    def __exit__(self, *_):
        for server in self._servers.values():
            server.communicate()
        self._folder.cleanup()

    def start(self, arguments, **options):
        """Start `tasuki ARGUMENTS` with the options of `subprocess.Popen`, and `resource_limits`."""
        package = LARGE_COMMANDS.get(arguments[0] if arguments else None, "tasuki")
        address = f"{self._folder.name}/{package}"
        with _STARTING_A_SERVER:
            if package not in self._servers:
                self._servers[package] = _start_server(address, package, self._extra_modules)
        return ForkedProcess(address, [*PYTHON_MODULE, "tasuki", *arguments], **options)


def can_fork(env):
    """Return whether a fork would behave like a new interpreter with this environment."""
    read_at_start_up = [name for name in env if name.startswith(("PYTHON", "LC_", "LD_"))]
    return not read_at_start_up and env.get("LANG", "C.UTF-8") == "C.UTF-8"


def _start_server(address, package, extra_modules):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen(1000)
        # The padding reserves the memory that `_show_in_proc` writes to.
        return subprocess.Popen(
            [*PYTHON, __file__, str(listener.fileno()), package, *extra_modules, " " * 2000],
            cwd="/",
            env={"LANG": "C.UTF-8", "PADDING": " " * 30_000},
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


# The rest of this file runs in the server and in its forks.


def _preload(package):
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if module.name in NOT_PRELOADED:
            continue
        importlib.import_module(f"{package}.{module.name}")
        if module.ispkg:
            _preload(f"{package}.{module.name}")


def _serve(listener):
    """Fork for each connection, and report the fork's exit status on that connection.

    In a fork this returns the connection. The server itself exits when its input ends.
    """
    running = {}  # The key is a descriptor that becomes readable when the fork exits.
    while True:
        for ready in select.select([0, listener, *running], [], [])[0]:
            if ready == 0:
                sys.exit()
            if ready in running:
                pid, connection = running.pop(ready)
                os.close(ready)
                status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                with connection, contextlib.suppress(OSError):  # The caller may be gone.
                    connection.send(b"status %d" % status)
                continue
            connection, _ = listener.accept()
            pid = os.fork()
            if pid == 0:
                listener.close()
                for _, other in running.values():
                    other.close()
                return connection
            running[os.pidfd_open(pid)] = (pid, connection)


def _become_requested_process(connection):
    """Read the request, take on everything that it describes, and return it."""
    message, attached, _, _ = socket.recv_fds(connection, LARGEST_REQUEST, maxfds=64)
    if not message:
        sys.exit()  # The caller was killed before it could ask.
    request = Request(**pickle.loads(message))
    network, *descriptors = attached

    os.setsid()
    os.chdir(request.cwd)
    if not os.path.sameopenfile(network, os.open("/proc/self/ns/net", os.O_RDONLY)):
        assert LIBC.setns(network, CLONE_NEWNET) == 0
    for number, limits in zip(RESOURCES, request.resource_limits, strict=True):
        resource.setrlimit(number, limits)
    os.environ.clear()
    os.environ.update(request.env)
    time.tzset()
    sys.argv = request.argv
    _show_in_proc([*PYTHON_MODULE, *request.argv], request.env)

    with connection, contextlib.suppress(OSError):  # The caller may be gone.
        connection.send(b"pid %d" % os.getpid())
    _keep_only(dict(zip(request.descriptor_numbers, descriptors, strict=True)))
    _reopen_standard_streams()
    return request


def _show_in_proc(command, env):
    """Make `ps` and /proc show this command and environment, and not those of the server."""
    fields = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    command_start, command_end, env_start, env_end = map(int, fields[45:49])
    variables = [f"{name}={value}" for name, value in env.items()]
    areas = [(command_start, command_end, command), (env_start, env_end, variables)]
    for start, end, words in areas:
        size = end - start
        text = os.fsencode("\0".join(words))[: size - 1]
        ctypes.memmove(start, text.ljust(size, b"\0"), size)


def _keep_only(descriptors):
    """Give each descriptor the number that is its key, and close all the others."""
    highest = max(descriptors)
    copies = {
        number: fcntl.fcntl(descriptor, fcntl.F_DUPFD, highest + 1)
        for number, descriptor in descriptors.items()
    }
    os.closerange(0, highest + 1)
    for number, copy in copies.items():
        os.dup2(copy, number)
    os.closerange(highest + 1, os.sysconf("SC_OPEN_MAX"))


def _reopen_standard_streams():
    """Replace the server's streams, which remember what kind of file they were opened on."""
    options = {"encoding": "utf-8", "newline": "\n", "closefd": False}
    sys.stdin = sys.__stdin__ = os.fdopen(0, "r", errors="surrogateescape", **options)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", errors="surrogateescape", **options)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", **options)


def _fork_detached_processes(address):
    """Send to the server every `python -m tasuki...` that Tasuki starts in a new session."""

    class Popen(subprocess.Popen):
        def __new__(cls, args, *_, **options):
            runs_a_module = list(args)[: len(PYTHON_MODULE)] == PYTHON_MODULE
            is_detached = options.get("start_new_session")
            if runs_a_module and is_detached and can_fork(options.get("env") or {}):
                return ForkedProcess(address, args, **options)
            return super().__new__(cls)

    subprocess.Popen = Popen


def _read_entry_points_once():
    """Spare each fork the search for plug-ins, which reads a file of every installed package."""
    importlib.metadata.entry_points = functools.cache(importlib.metadata.entry_points)
    importlib.metadata.entry_points(group="tasuki.runners")


def _compile_templates_once():
    """Spare each gateway the compilation of the English pages, which is half of its start."""
    rendering = sys.modules.get("tasuki.web.rendering")
    if rendering:
        rendering._environment("en")


def _prepare_row_readers_once():
    """Spare each fork the inspection of the classes whose rows it is sure to read."""
    from tasuki.domain import history, runs, tasks, workspaces
    from tasuki.store import codec

    for cls in (tasks.Task, runs.Run, workspaces.WorkspaceRecord, history.Question):
        codec.row_reader(cls)


def _run(module):
    """Run the module as `python -m` would, and return its exit status."""
    if not hasattr(sys.modules.get(module), "__path__"):
        sys.modules.pop(module, None)  # runpy warns about a module that is already loaded.
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _main():
    status = None

    @atexit.register
    def exit_quickly():
        """Skip the last part of Python's shutdown, which costs more than most commands do."""
        if status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    listener = socket.socket(fileno=int(sys.argv[1]))
    _fork_detached_processes(listener.getsockname())
    _read_entry_points_once()
    for library in [*PRELOADED_LIBRARIES, *sys.argv[3:-1]]:
        importlib.import_module(library)
    _preload("tasuki")
    _preload(sys.argv[2])
    _prepare_row_readers_once()
    _compile_templates_once()
    gc.freeze()  # Otherwise each fork would copy the memory that its garbage collector visits.

    request = _become_requested_process(_serve(listener))
    status = _run(request.argv[0])
    sys.exit(status)


if __name__ == "__main__":
    _main()
