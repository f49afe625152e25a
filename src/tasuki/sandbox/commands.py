"""Starts every process that works in a workspace or a repository."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.immutable import immutable
from tasuki.host.environment import Env

if TYPE_CHECKING:
    from tasuki.host.processes import Child, Completed


class Purpose(StrEnum):
    """Why a process is started, which says whose code it may run."""

    AGENT = "agent"  # An agent's own program.
    SHELL_TASK = "shell task"  # The command of a task or of a profile.
    CHECK = "check"  # A test or a linter, or a probe of the project's tools.
    SETUP = "set-up"  # The installation of the project's dependencies.
    GIT = "git"  # git, which runs the repository's hooks and filters.
    GH = "gh"  # gh, which itself runs git.


@immutable
class Sandbox:
    """Decides how the processes of one workspace are confined.

    By default they run directly on this machine, with the user's rights.
    """

    read_only_folders: tuple[Path, ...] = ()  # The kernel keeps the processes from changing these.

    def capture(
        self,
        purpose: Purpose,
        argv: Sequence[str],
        cwd: Path,
        env: Env | None,
        *,
        stdin: bytes = b"",
        timeout: float | None = None,
        keep: Sequence[int] = (),
    ) -> "Completed":
        """Run a program to its end, and return its output. It inherits the files in `keep`."""
        from tasuki.host import processes

        return processes.capture(self._command(purpose, argv, cwd), cwd, env, stdin, timeout, keep)

    def stream(
        self,
        purpose: Purpose,
        argv: Sequence[str],
        cwd: Path,
        env: Env,
        on_line: Callable[[str], None],
        *,
        stdin: Path | None = None,
    ) -> int:
        """Run a program to its end, pass on each line that it prints, and return its status."""
        from tasuki.host import processes

        return processes.stream(self._command(purpose, argv, cwd), cwd, env, on_line, stdin)

    def converse(
        self, argv: Sequence[str], cwd: Path, env: Env, stderr: Path, *, grace: float = 0.3
    ) -> AbstractContextManager["Child"]:
        """Start an agent's program, to write to it and read from it."""
        from tasuki.host import processes

        return processes.converse(self._command(Purpose.AGENT, argv, cwd), cwd, env, stderr, grace)

    def _command(self, purpose: Purpose, argv: Sequence[str], cwd: Path) -> Sequence[str]:
        """Return the command line that runs `argv` under this sandbox's rules."""
        _log_start(purpose, argv, cwd)
        if self.read_only_folders:
            from tasuki.sandbox import read_only

            return read_only.wrap_command(self.read_only_folders, argv)
        return argv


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
