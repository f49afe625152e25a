"""Starts every process that works in a workspace or a repository, inside its sandbox or outside."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.immutable import immutable
from tasuki.domain.text import Excerpt
from tasuki.host.environment import Env

if TYPE_CHECKING:
    from tasuki.host.processes import Child, Completed
    from tasuki.sandbox.box import Box

_SEARCHED_OUTPUT = 1 << 18  # This many bytes of a failed command's output can show a refusal.


class Purpose(StrEnum):
    """Why a process is started, which says whose code it may run."""

    AGENT = "agent"  # An agent's own program.
    AGENT_TOOL = "tool"  # A command or a file tool of the built-in agent.
    SHELL_TASK = "shell task"  # The command of a task or of a profile.
    CHECK = "check"  # A test or a linter, or a probe of the project's tools.
    SETUP = "set-up"  # The installation of the project's dependencies.
    PREVIEW = "preview"  # The project's dev server.
    SHELL = "shell"  # A shell that a person types into.
    HOOK = "hook"  # A git that runs the repository's hooks, or looks into its submodules.
    GIT = "git"  # Tasuki's own git. See git/guard.py.
    GH = "gh"  # gh, which itself runs git.


# These need the user's logins, so they never run inside.
_OUTSIDE = (Purpose.AGENT, Purpose.GIT, Purpose.GH)


@immutable
class Sandbox:
    """Decides how the processes of one workspace are confined.

    Without a `box`, they run directly on this machine, with the user's rights.
    """

    box: "Box | None" = None
    read_only_folders: tuple[Path, ...] = ()  # The kernel keeps the processes from changing these.

    def capture(
        self,
        purpose: Purpose,
        argv: Sequence[str],
        cwd: Path,
        env: Env,
        *,
        stdin: bytes = b"",
        timeout: float | None = None,
        keep: Sequence[int] = (),
    ) -> "Completed":
        """Run a program to its end, and return its output. It inherits the files in `keep`."""
        from tasuki.host import processes

        if self.box and purpose is Purpose.AGENT:
            self.box.start()  # The program may call a shim.
        argv, env = self._prepare(purpose, argv, cwd, env)
        result = processes.capture(argv, cwd, env, stdin, timeout, keep)
        if self.box and purpose not in _OUTSIDE and result.returncode != 0:
            output = (result.stdout + result.stderr)[-_SEARCHED_OUTPUT:]
            self.box.notice_refusals(os.fsdecode(output))
        return result

    def stream(
        self,
        purpose: Purpose,
        argv: Sequence[str],
        cwd: Path,
        env: Env,
        on_line: Callable[[str], None],
        *,
        stdin: Path | None = None,
        timeout: float | None = None,
    ) -> int:
        """Run a program to its end, pass on each line that it prints, and return its status."""
        from tasuki.host import processes

        argv, env = self._prepare(purpose, argv, cwd, env)
        if not self.box:
            return processes.stream(argv, cwd, env, on_line, stdin, timeout)

        output = Excerpt(_SEARCHED_OUTPUT)

        def keep_and_pass_on(line: str) -> None:
            output.add(line)
            on_line(line)

        status = processes.stream(argv, cwd, env, keep_and_pass_on, stdin, timeout)
        if status != 0:
            self.box.notice_refusals(output.text())
        return status

    @contextmanager
    def converse(
        self, argv: Sequence[str], cwd: Path, env: Env, stderr: Path, *, grace: float = 0.3
    ) -> Iterator["Child"]:
        """Start an agent's program, to write to it and read from it.

        The sandbox starts while the program loads.
        """
        from tasuki.host import processes

        argv, env = self._prepare(Purpose.AGENT, argv, cwd, env)
        with processes.converse(argv, cwd, env, stderr, grace) as child:
            if self.box:
                self.box.start()
            yield child

    @contextmanager
    def serving(self, argv: Sequence[str], cwd: Path, env: Env) -> Iterator["Child"]:
        """Start a dev server. Its input stays open, because many exit when that ends."""
        from tasuki.host import processes

        argv, env = self._prepare(Purpose.PREVIEW, argv, cwd, env)
        with processes.converse(argv, cwd, env, Path(os.devnull)) as child:
            yield child

    def interact(self, argv: Sequence[str], cwd: Path, env: Env) -> int:
        """Run a program for the person at this terminal, and return its exit status."""
        from tasuki.host import pseudo_terminal
        from tasuki.sandbox import take_terminal
        from tasuki.sandbox.process import BARE_PYTHON

        if not self.box:
            return pseudo_terminal.run_attached(argv, cwd, env)
        argv = [*BARE_PYTHON, take_terminal.__file__, *argv]
        argv, env = self._prepare(Purpose.SHELL, argv, cwd, env)
        return pseudo_terminal.run_apart(argv, cwd, env)

    def _prepare(
        self, purpose: Purpose, argv: Sequence[str], cwd: Path, env: Env
    ) -> tuple[Sequence[str], Env]:
        """Return the command line and the variables that run `argv` under this sandbox's rules."""
        _log_start(purpose, argv, cwd)
        if self.box and purpose in _OUTSIDE:
            return argv, self.box.outside(env)
        if self.box:
            return self.box.command(argv, env), self.box.own_variables
        if self.read_only_folders:
            from tasuki.sandbox import read_only

            return read_only.wrap_command(self.read_only_folders, argv), env
        return argv, env


UNCONFINED = Sandbox()


def _log_start(purpose: Purpose, argv: Sequence[str], cwd: Path) -> None:
    """Log the program without its arguments, which may hold secrets."""
    import logging

    log = logging.getLogger(__name__)
    if purpose in (Purpose.GIT, Purpose.GH):
        words = [word for word in argv if not word.startswith("-") and "=" not in word]
        log.debug("Running `%s` in %s", " ".join(words[:2]), cwd)
    else:
        log.info("Starting %s (%s) in %s", argv[0], purpose, cwd)
