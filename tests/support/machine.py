"""A user's machine in miniature: a home, a cleared environment, the real `tasuki` command and real repositories."""

import json
import subprocess
from contextlib import suppress

import psutil

from support.files import write
from support.fork_server import can_fork
from support.paths import BIN
from support.waiting import wait_until
from tasuki.board import Board
from tasuki.host.folders import BoardFolder

AGENTS = ("claude", "codex", "gemini", "opencode")
COMMAND_TIMEOUT = 240


class Machine:
    def __init__(self, folder, fork_server=None):
        self.fork_server = fork_server
        self.folder = self.cwd = folder
        self.home = folder / "tasuki"
        self.bin = folder / "bin"
        self.program = [BIN / "tasuki"]
        self._started = []
        git = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        write(folder, {"home/.gitconfig": git})
        for agent in AGENTS:  # these stand before any that is installed on this machine
            write(self.bin, {agent: "#!/bin/sh\necho 'this test gave no agent' >&2; exit 1\n"})
            (self.bin / agent).chmod(0o755)
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TASUKI_HOME": str(self.home),
        }

    def __call__(self, *args, status=0, stdin="", env=None):
        """Run `tasuki ARGS` to its end and check its exit status. `status=None` accepts any."""
        done = self._run([str(arg) for arg in args], self.env | (env or {}), stdin)
        assert "tasuki/__main__.py" not in done.stderr, f"it crashed:\n{done.stderr}"
        if status is not None:
            said = f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
            assert done.returncode == status, said
        return done

    def _run(self, args, env, stdin):
        if self.fork_server and self.program == [BIN / "tasuki"] and can_fork(env):
            return self.fork_server.run(args, self.cwd, env, stdin, COMMAND_TIMEOUT)
        return subprocess.run(
            [*self.program, *args],
            cwd=self.cwd,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=COMMAND_TIMEOUT,
            check=False,
        )

    def shell(self, lines, status=0):
        options = {"cwd": self.cwd, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 240}
        done = subprocess.run(["sh", "-ec", lines], capture_output=True, encoding="utf-8", **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def refused(self, *args, status=1, **options):
        return self(*args, status=status, **options).stderr

    def add(self, title, *args):
        return self.json("add", title, *args)["id"]

    def workspace(self, task):
        with Board(BoardFolder(self.home, "default", self.env.get("TASUKI_DATABASE_URL"))) as board:
            return board.folder.workspace(task)

    def show(self, task):
        return self.json("show", task)

    def step(self, root, name):
        return self.show(next(step["id"] for step in self.show(root)["steps"] if step["step"] == name))

    def outcomes(self, task):
        return [run["outcome"] for run in self.show(task)["runs"]]

    def dispatch_until_idle(self, *args):
        self("dispatch", "--until-idle", *args)

    def start(self, *args, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
        process = subprocess.Popen([*self.program, *map(str, args)], cwd=self.cwd, env=self.env, **quiet | options)
        self._started.append(process)
        return process

    def worker_pid(self, task):
        return wait_until(lambda: next((run["pid"] for run in self.show(task)["runs"] if not run["outcome"]), None))

    def add_to_path(self, program):
        (self.bin / program.name).unlink(missing_ok=True)
        (self.bin / program.name).symlink_to(program)

    def limits(self, **values):
        write(self.home, {"config.toml": "[limits]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items())})

    def role(self, name, script, **settings):
        """A profile whose agent is a shell script."""
        write(self.folder, {f"roles/{name}.sh": script})
        self.profile(name, **{"runner": "command", "command": f"sh -e {self.folder}/roles/{name}.sh"} | settings)

    def profile(self, name, **settings):
        lines = "".join(f"{key}: {value}\n" for key, value in settings.items())
        write(self.home, {f"agents/{name}.md": f"---\n{lines}---\nYou are the {name}.\n"})

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.cwd, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def repo(self, files=None, name="repo"):
        """Make a repository with one commit, and go there."""
        self.cwd = self.folder / name
        write(self.cwd, files or {"README.md": "A project.\n"})
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "feat: begin")
        return self.cwd

    def processes(self):
        """Those that this machine started, known by its home in their environment."""
        everyone = psutil.process_iter(["environ"])
        return [one for one in everyone if (one.info["environ"] or {}).get("TASUKI_HOME") == str(self.home)]

    def shut_down(self):
        while found := self.processes():
            for process in found:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        for process in self._started:
            process.communicate()
