"""A user's machine in miniature: a home, a cleared environment, `tasuki` and real repositories."""

import json
import os
import resource
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from support.files import write
from support.fork_server import can_fork
from support.paths import BIN
from support.waiting import wait_until
from tasuki.board import Board
from tasuki.host.folders import BoardFolder
from tasuki.services import task_details
from tasuki.services.boards import open_board

AGENTS = ("claude", "codex", "gemini", "opencode")


class BuiltIn(str):
    """The runner `api` with one provider. It equals "api", so that a test can use it as a name."""

    def __new__(cls, provider, model):
        agent = super().__new__(cls, "api")
        agent.provider, agent.model, agent.label = (
            provider,
            f"{provider}:{model}",
            f"api-{provider}",
        )
        return agent


BUILT_IN = (
    BuiltIn("anthropic", "claude-sonnet-4-5"),
    BuiltIn("openai", "gpt-5.1"),
    BuiltIn("google", "gemini-2.5-pro"),
)
# A conformance test has these parameters: each vendor's agent, and `api` with each provider.
EVERY_AGENT = (*AGENTS, *(pytest.param(agent, id=agent.label) for agent in BUILT_IN))
COMMAND_TIMEOUT = 240
NO_AGENT = """#!/bin/sh
echo 'this test gave no agent' >&2
[ "$1" = --version ]
"""
GIT_CONFIG = """
    [user]
    name = Test
    email = test@example.invalid
    [init]
    defaultBranch = main
"""
# Tasuki's own pytest plug-ins would take most of the time of a small project's tests.
PYTEST = f"""#!{sys.executable}
import os, sys, pytest
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
sys.exit(pytest.console_main())
"""


def label(agent):
    return getattr(agent, "label", agent)


class Machine:
    """Runs commands as one user would. The `tasuki` fixture is one, so tests call `tasuki(...)`.

    A test may change `cwd`, `env`, `program` and `resource_limits`. With a `fork_server`, commands
    are forked from it unless the test has changed `program`. Without one, each command starts a new
    interpreter.
    """

    def __init__(self, folder, fork_server=None):
        self.folder = self.cwd = folder
        self.home = folder / "tasuki"
        self.bin = folder / "bin"
        self.program = [BIN / "tasuki"]
        self.resource_limits = {}  # It has the arguments of `setrlimit` for each command.
        self.fork_server = fork_server
        self._started = []
        write(folder, {"home/.gitconfig": GIT_CONFIG})
        for agent in AGENTS:  # These hide any agent that is installed on the real machine.
            write(self.bin, {agent: NO_AGENT})
            (self.bin / agent).chmod(0o755)
        write(self.bin, {"pytest": PYTEST})
        (self.bin / "pytest").chmod(0o755)
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TASUKI_HOME": str(self.home),
        }

    # Running commands

    def __call__(self, *args, status=0, stdin="", env=None):
        """Run `tasuki ARGS` to its end and check its exit status. `status=None` accepts any."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self._popen(args, self.env | (env or {}), encoding="utf-8", **pipes) as process:
            try:
                stdout, stderr = process.communicate(stdin, COMMAND_TIMEOUT)
            finally:
                process.kill()
        assert "tasuki/__main__.py" not in stderr, f"it crashed:\n{stderr}"
        if status is not None:
            assert process.returncode == status, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def start(self, *args, **options):
        """Start `tasuki ARGS` with the options of `subprocess.Popen`, and do not wait for it."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = self._popen(args, self.env, **quiet | options)
        self._started.append(process)
        return process

    def _popen(self, args, env, **options):
        args = [str(arg) for arg in args]
        if self.fork_server and self.program == [BIN / "tasuki"] and can_fork(env):
            return self.fork_server.start(
                args, cwd=self.cwd, env=env, resource_limits=self.resource_limits, **options
            )
        if self.resource_limits:
            options["preexec_fn"] = self._set_resource_limits
        return subprocess.Popen([*self.program, *args], cwd=self.cwd, env=env, **options)

    def _set_resource_limits(self):
        for number, limits in self.resource_limits.items():
            resource.setrlimit(number, limits)

    def shell(self, script, status=0):
        """Run a script in `sh` and return its output. Each `tasuki` in it is a new interpreter."""
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=COMMAND_TIMEOUT,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def json(self, *args, **options):
        """Run a command with `--json` and return what it printed."""
        return json.loads(self(*args, "--json", **options).stdout)

    def refused(self, *args, status=1, **options):
        """Run a command that must fail and return its error message."""
        return self(*args, status=status, **options).stderr

    def git(self, *args, cwd=None):
        """Run a git command that must succeed and return its output."""
        done = subprocess.run(
            ["git", *args],
            cwd=cwd or self.cwd,
            env=self.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    # Tasks

    def add(self, title, *args):
        """Add a task and return its id."""
        return self.json("add", title, *args)["id"]

    def dispatch_until_idle(self, *args):
        """Run every task that can run now."""
        self("dispatch", "--until-idle", *args)

    def show(self, task):
        """Return the task's JSON, as `tasuki show --json` prints it.

        Tests look at tasks very often, so this reads the board in the test's own process. It runs
        the command only if the test has changed something that the answer could depend on.
        """
        if self.program != [BIN / "tasuki"] or self.env.keys() & {"TASUKI_BOARD", "TZ"}:
            return self.json("show", task)
        with open_board(self._board_folder(), create=False) as board:
            return json.loads(json.dumps(task_details.show(board, int(task))))

    def step(self, root, name):
        """Return the JSON of the named step of a workflow."""
        steps = self.show(root)["steps"]
        return self.show(next(step["id"] for step in steps if step["step"] == name))

    def outcomes(self, task):
        """Return the outcome of each of the task's runs."""
        return [run["outcome"] for run in self.show(task)["runs"]]

    def workspace(self, task):
        """Return the folder that the task's workspace has or will have."""
        with Board(self._board_folder()) as board:
            return board.folder.workspace(task)

    def _board_folder(self):
        return BoardFolder(self.home, "default", self.env.get("TASUKI_DATABASE_URL"))

    def worker_pid(self, task):
        """Wait until the task has a live worker, and return its process id."""

        def live_worker():
            return next((run["pid"] for run in self.show(task)["runs"] if not run["outcome"]), None)

        return wait_until(live_worker)

    # Setting the machine up

    def add_to_path(self, program):
        """Make an outside program available under its own name."""
        (self.bin / program.name).unlink(missing_ok=True)
        (self.bin / program.name).symlink_to(program)

    def limits(self, **values):
        """Replace the user's config.toml with one that sets these limits."""
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in values.items())
        write(self.home, {"config.toml": f"[limits]\n{lines}"})

    def role(self, name, script, **settings):
        """Write a profile whose agent is a shell script."""
        write(self.folder, {f"roles/{name}.sh": script})
        scripted = {"runner": "command", "command": f"sh -e {self.folder}/roles/{name}.sh"}
        self.profile(name, **scripted | settings)

    def profile(self, name, **settings):
        """Write one of the user's own profiles."""
        if isinstance(settings.get("runner"), BuiltIn):
            settings.setdefault("model", settings["runner"].model)
        lines = "".join(f"{key}: {value}\n" for key, value in settings.items())
        write(self.home, {f"agents/{name}.md": f"---\n{lines}---\nYou are the {name}.\n"})

    def repo(self, files=None, name="repo"):
        """Make a repository with one commit, and go there."""
        self.cwd = self.folder / name
        write(self.cwd, files or {"README.md": "A project.\n"})
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "feat: begin")
        return self.cwd

    # Processes

    def processes(self):
        """Return the processes of this machine, which have its home in their environment."""
        found = []
        for pid in _pids_that_may_have(f"TASUKI_HOME={self.home}"):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get("TASUKI_HOME") == str(self.home):
                    found.append(process)
        return found

    def processes_named(self, name):
        """Return this machine's processes of one program. An id from a sandbox names no process."""
        found = []
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                if process.name() == name:
                    found.append(process)
        return found

    def shut_down(self):
        """Kill every process of this machine."""
        while found := self.processes():
            for process in found:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        for process in self._started:
            process.communicate()


def _pids_that_may_have(variable):
    """Rule out most processes on Linux, which is much cheaper than parsing their environments."""
    if sys.platform != "linux":
        return psutil.pids()
    pids = []
    for pid in psutil.pids():
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb", 0) as environment:  # noqa: PTH123
            if os.fsencode(variable) in environment.read():
                pids.append(pid)
    return pids
